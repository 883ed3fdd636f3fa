"""`gridwar watch`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from baselines.cli import options
from baselines.cli.showing import show
from baselines.evolution.gallery import evolved
from gym_gridwar import mission
from gym_gridwar.tanks.opponents import OPPONENTS, is_sparring
from gym_gridwar.utils.checks import check_float, check_int, printable

_DEFAULT_WORLD = "m30-4e"
_TICKS_PER_GIF_FRAME = 3  # Keeps the file small.
_TICKS_AFTER_THE_END = 20


def watch(
    players: Annotated[
        list[str],
        typer.Argument(metavar="PLAYER...", help="One mission policy, or two to ten tanks."),
    ],
    world: Annotated[
        str | None, typer.Option(help=f"A world's name, or a file. Default: {_DEFAULT_WORLD}.")
    ] = None,
    case: options.Case = None,
    static: options.Static = False,
    observation: options.Observation = "sensors",
    settings: options.Settings = None,
    field: options.FieldSize = "800x600",
    cooling: options.Cooling = 0.1,
    seed: Annotated[int, options.int_option("Fixes all that is left to chance.")] = 0,
    out: Annotated[
        Path | None, options.path_option("Record a .gif or .mp4; open no window.")
    ] = None,
    terminal: Annotated[bool, typer.Option("--terminal", help="Draw in the terminal.")] = False,
    fps: Annotated[
        float | None, typer.Option(help="Actions or ticks a second. Default: 8 or 30.")
    ] = None,
) -> None:
    """Watch a policy play one mission, or tanks fight one round."""
    check_int("--seed", seed, 0)
    if fps is not None:
        check_float("--fps", fps, 0.5, 1000)
    if out and terminal:
        raise ValueError("--out and --terminal are two places to draw; choose one")
    if len(players) > 1:
        if world or case or static or settings:
            raise ValueError("--world, --case, --static and --set are for one mission policy")
        _watch_tanks(players, options.field_size(field), cooling, seed, out, terminal, fps or 30)
        return
    if players[0].lower() in OPPONENTS or evolved(players[0]) or is_sparring(players[0]):
        raise ValueError(
            f"{players[0]} is a tank; name its opponent too, as in: {players[0]} walls"
        )
    from baselines.evaluation.rollout import rollout
    from gym_gridwar.mission.render.scene import scene_of
    from gym_gridwar.mission.render.text import terminal_text

    ((name, player),) = options.make_policies(players, settings).items()
    env = mission.MissionEnv(
        world or _DEFAULT_WORLD,
        case=case,
        static=static,
        observation=observation,
        render_mode="rgb_array",
    )
    player.check_env(env)
    steps = rollout(player, env, seed, {"world": env.reset(seed=seed)[1]["world"]})
    pictures = (
        terminal_text(scene_of(env.worlds, env.slots[0])) if terminal else env.render()
        for _ in steps
    )
    show(pictures, out, terminal, fps or 8)
    end = env.vehicle
    print(
        printable(f"{name} on {env.world.name}: {mission.Outcome(end.outcome).label}"),
        f"(time {end.time}, fuel left {end.fuel}, resistance {end.resistance})",
    )


def _watch_tanks(
    players: list[str],
    size: tuple[int, int],
    cooling: float,
    seed: int,
    out: Path | None,
    terminal: bool,
    fps: float,
) -> None:
    from gym_gridwar.tanks.match import Match
    from gym_gridwar.tanks.physics.field import Field
    from gym_gridwar.tanks.render.text import scene_text
    from gym_gridwar.tanks.seats.roster import Roster

    options.allow_local_modules(players)
    match = Match(Roster(players), Field(len(players), size, cooling), 1, seed)
    draw: Any = scene_text
    if not terminal:
        from gym_gridwar.tanks.render.frame import scene_frame as draw
    stride = _TICKS_PER_GIF_FRAME if out and out.suffix.lower() == ".gif" else 1

    def pictures() -> Iterator[Any]:
        match.next_round()
        while not match.is_decided:
            if match.tick_count % stride == 0:
                yield draw(match.scene)
            match.tick()
        for after in range(0, _TICKS_AFTER_THE_END + stride, stride):
            yield draw(replace(match.scene, afterglow=after))

    show(pictures(), out, terminal, fps / stride)
    print(match.scene.caption)
