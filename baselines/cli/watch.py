"""`gridwar watch`."""

import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.live import Live
from rich.text import Text

from baselines.cli import options
from gym_gridwar import mission
from gym_gridwar.checks import printable, real_number
from gym_gridwar.video import write_video


def watch(
    policy: Annotated[str, typer.Argument(help="A baseline's name, or module:attribute.")],
    world: options.OneWorld = "m30-4e",
    case: options.Case = None,
    static: options.Static = False,
    observation: options.Observation = "sensors",
    seed: Annotated[int, typer.Option(help="Seeds the policy, and draws one of many worlds.")] = 0,
    settings: options.Settings = None,
    out: Annotated[Path | None, typer.Option(help="Record a .gif or .mp4; open no window.")] = None,
    terminal: Annotated[bool, typer.Option("--terminal", help="Draw in the terminal.")] = False,
    fps: Annotated[float, typer.Option(help="Actions a second.")] = 8,
) -> None:
    """Watch a policy play one mission."""
    from baselines.evaluation import play

    real_number("--fps", fps, 0.5, 1000)
    if out and terminal:
        raise ValueError("--out and --terminal are two places to draw; choose one")
    ((name, player),) = options.make_policies([policy], settings).items()
    env = mission.MissionEnv(
        world,
        case=case,
        static=static,
        observation=observation,
        render_mode="ansi" if terminal else "rgb_array",
    )
    drawn = env.reset(seed=seed)[1]["world"]
    pictures = (env.render() for _ in play(player, env, drawn, seed))
    if out:
        write_video(out, pictures, fps)
    elif terminal:
        _show_in_terminal(pictures, fps)
    else:
        _show_in_window(pictures, fps)
    end = env.vehicle
    print(
        printable(f"{name} on {env.world.name}: {mission.Outcome(end.outcome).label}"),
        f"(time {end.time}, fuel left {end.fuel}, resistance {end.resistance})",
    )


def _show_in_terminal(pictures: Iterable[str], fps: float) -> None:
    with Live(console=Console(), auto_refresh=False) as live:
        for picture in pictures:
            live.update(Text.from_ansi(picture, no_wrap=True, overflow="crop"), refresh=True)
            if sys.stdout.isatty():
                time.sleep(1 / fps)


def _show_in_window(pictures: Iterable[Any], fps: float) -> None:
    from gym_gridwar.window import Window, has_display

    if not has_display():
        raise ValueError("there is no display; add --out FILE.gif or --terminal")
    window = Window()
    try:
        for picture in pictures:
            window.show(picture, fps)
            if window.dismissed:
                return
        for _ in range(20):  # Two seconds to take the ending in.
            window.show(picture, 10)
    finally:
        window.close()
