"""`gridwar play`."""

from functools import partial
from typing import Annotated

import typer

from baselines.cli import options
from baselines.runs.progress import progress_bar
from gym_gridwar.utils.checks import check_float, check_int


def play(
    opponents: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TANK]...", help=f"To fight as a tank. {options.TANK_HELP}"),
    ] = None,
    world: Annotated[str | None, typer.Option(help=f"{options.WORLD_HELP} Default: m30.")] = None,
    case: options.Case = None,
    level: Annotated[str | None, typer.Option(help="easy, normal (the default) or hard.")] = None,
    enemy: Annotated[
        str | None,
        typer.Option(help="online-ea (the default), exhaustive, random or module:attribute."),
    ] = None,
    field: options.FieldSize = "800x600",
    cooling: options.Cooling = 0.1,
    speed: Annotated[
        float | None, typer.Option(help="Actions or ticks a second. Default: 4 or 30.")
    ] = None,
    fps: Annotated[float, typer.Option(help="At most. It does not change the speed.")] = 60,
    seed: Annotated[int | None, options.int_option("Fixes all that is left to chance.")] = None,
) -> None:
    """Drive the vehicle past evolving enemies; or name opponents, and fight them as a tank."""
    speed = check_float("--speed", (30 if opponents else 4) if speed is None else speed, 0.1, 1000)
    check_float("--fps", fps, 1, 1000)
    if seed is not None:
        check_int("--seed", seed, 0)
    if opponents and (world or case or level or enemy):
        raise ValueError("--world, --case, --level and --enemy are for the vehicle; name no tank")
    options.allow_local_modules([*(opponents or []), enemy or ""])
    from gym_gridwar.display.window import Window, has_display

    if not has_display():
        raise ValueError("there is no display, and playing needs a window")
    from baselines.play import loop, tank, vehicle

    with progress_bar("games", 1):
        game = (
            tank.TankPlay(opponents, options.field_size(field), cooling, seed)
            if opponents
            else vehicle.VehiclePlay(
                seed,
                world=world or "m30",
                case=case,
                level=level or "normal",
                enemy=enemy or "online-ea",
            )
        )
    window = Window()
    try:
        loop.run(game, window, speed, fps, partial(print, flush=True))
    finally:
        window.close()
