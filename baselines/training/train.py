"""`baselines.train`."""

from collections.abc import Mapping
from typing import Any

from baselines.learned.policy import Agent
from baselines.training.recipes import Plan, plan_of
from baselines.training.settings import TrainingSettings
from gym_gridwar.utils.docstrings import with_options_of
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike


@with_options_of(TrainingSettings)
def train(
    game: str,
    *,
    env: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "cpu",
    checkpoint: PathLike | None = None,
    tensorboard: PathLike | None = None,
    progress: bool = False,
    **settings: Any,
) -> Agent:
    """Train a policy by PPO. It has `save(path)`, and its `training`. See docs/training.md.

    Args:
        game: "mission", "escape", "enemies", "duel" or "melee"; or a reference agent's name, for
            the settings and the env that made it.
        env: Options of the game's env.
        seed: Fixes the run, on one kind of machine.
        device: Where the net is, as PyTorch names it. The games stay on the processor.
        checkpoint: A file, which is written every 30 s. A run in it resumes.
        tensorboard: A folder for TensorBoard's logs.
        progress: Show a bar, if standard error is a terminal.
    """
    plan = plan_of(game, {} if env is None else env, seed, settings)
    return carry_out(plan, device, checkpoint, tensorboard, progress)


def carry_out(
    plan: Plan, device: str, checkpoint: PathLike | None, logs: PathLike | None, progress: bool
) -> Agent:
    require("train", "torch")
    from baselines.training.run import Run

    return Agent(Run(plan, device).finish(checkpoint, logs, progress), f"{plan.name}-{plan.seed}")
