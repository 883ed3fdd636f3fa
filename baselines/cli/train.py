"""`gridwar train`."""

from pathlib import Path
from typing import Annotated

import typer

from baselines.cli import options
from baselines.cli.output import can_plot
from gym_gridwar._util.checks import printable
from gym_gridwar._util.files import check_writable


def train(
    game: Annotated[str, typer.Argument(help="mission or duel.")],
    out: Annotated[Path | None, options.path("The weight file. Default: GAME.npz.")] = None,
    steps: Annotated[int | None, options.whole("Default: as for the reference agent.")] = None,
    seed: Annotated[int, options.whole("Fixes the run, on one machine.")] = 0,
) -> None:
    """Train an agent as the reference agents were trained, with SB3's PPO."""
    from baselines.learned import training

    path = out or Path(f"{game.strip().lower()}.npz")
    if path.suffix.lower() != ".npz":
        raise ValueError(f"{path}: end the name in .npz")
    check_writable(path)
    network = training.train(game, steps=steps, seed=seed, progress=True)
    network.save(path)
    print(f"Trained in {network.training['seconds']} s: {printable(str(path))}")
    if can_plot("matplotlib"):
        from baselines.plots.learning_curves import plot_curves

        plot_curves([network], path.with_suffix(".png"))
        print(f"Its learning curve: {printable(str(path.with_suffix('.png')))}")
