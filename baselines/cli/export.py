"""`gridwar export`."""

from pathlib import Path
from typing import Annotated

import typer

import baselines
from baselines.cli import options
from gym_gridwar.tanks.robocode.installation import NotInstalledError, find_installation
from gym_gridwar.utils.checks import printable


def export(
    policy: Annotated[
        str, typer.Argument(help="The policy: ppo-duel, trained, an .npz file, or an SB3 .zip.")
    ],
    name: Annotated[str, typer.Option(help="The robot's Class or package.Class.")] = "Trained",
    out: Annotated[Path, options.path_option("The folder to write to.")] = Path(),
    lock_radar: Annotated[
        bool, typer.Option("--lock-radar", help="Lock the radar. By default it is as in training.")
    ] = False,
    frame_skip: Annotated[
        int | None,
        options.int_option("The ticks for each action. By default it is as in training."),
    ] = None,
) -> None:
    """Turn a feed-forward duel policy into a robot for real Robocode."""
    source, jar = baselines.export(
        policy, out, name=name, lock_radar=lock_radar or None, frame_skip=frame_skip
    )
    print(printable(str(source)))
    try:
        find_installation()
        print(printable(str(jar)))
    except NotInstalledError as error:
        print(printable(f"No jar: {error}"))
