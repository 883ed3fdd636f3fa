"""The settings of PPO. This module imports no PyTorch, so the command line can read it."""

import os
from dataclasses import dataclass

from gym_gridwar.utils.checks import as_list, check_bool, check_int, short_repr
from gym_gridwar.utils.options import Options, choice, integer, number, option

POLICY_OPTIONS = ("opponent", "opponents", "enemy", "vehicle")  # Env options that hold policies.
SCORES = 20  # The default number of points on a learning curve.
_MAX_UNITS = 4096
_MINIBATCHES = 16


def torchrun_place() -> tuple[int, int]:
    """Return this process's rank and the number of processes under `torchrun`, or else 0 and 1."""
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        return 0, 1
    return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])


def _check_layers(name: str, value: object) -> tuple[int, ...]:
    if not (sizes := as_list(value)):
        raise ValueError(f"{name}: found {short_repr(value)}; use sizes, such as [128, 128]")
    return tuple(check_int(name, size, 1, _MAX_UNITS) for size in sizes)


@dataclass(frozen=True)
class TrainingSettings(Options):
    """PPO's settings. The defaults are the mission's; other games and agents change some."""

    steps: int = option(
        50_000_000,
        "The total number of env steps, rounded up to whole rollouts.",
        integer(1, 10**15),
    )
    envs: int = option(
        2048,
        f"The number of parallel envs. A short run gets fewer, so that it has {SCORES} updates.",
        integer(1, 2**20),
    )
    rollout: int = option(
        32,
        "The number of steps in each env between updates. A GRU is trained on sequences this long.",
        integer(2, 2**16),
    )
    minibatches: int = option(
        None,
        f"The number of minibatches in each epoch. The default is {_MINIBATCHES}, or the number "
        "of envs if that is smaller.",
        integer(1),
    )
    epochs: int = option(1, "The number of passes over each rollout.", integer(1, 1000))
    learning_rate: float = option(
        3e-3, "Adam's initial learning rate, which decays linearly to 0.", number(1e-12, 1000)
    )
    discount: float = option(0.997, "The discount factor, gamma.", number(0, 1))
    gae_lambda: float = option(
        0.9,
        "GAE lambda. Lower values give advantages with less variance and more bias.",
        number(0, 1),
    )
    clip: float = option(0.2, "The clipping range of the probability ratio.", number(1e-6, 1000))
    entropy: float = option(
        0.02, "The initial entropy coefficient, which decays linearly to 0.", number(0, 1000)
    )
    value_weight: float = option(0.5, "The coefficient of the value loss.", number(0, 1000))
    layers: tuple[int, ...] = option(
        (128, 128), "The sizes of the ReLU layers that actor and critic share.", _check_layers
    )
    memory: int = option(
        0, "The size of a GRU after the first layer, or 0 for none.", integer(0, _MAX_UNITS)
    )
    merge_planes: bool = option(
        False,
        "Learn the vehicle's view from six planes that summarise its fourteen, which is faster and "
        "generalises better. The saved network reads the ordinary view.",
        check_bool,
    )
    shortcuts: bool = option(
        True,
        'With observation="forecasts", relative actions and no GRU, feed each forecast directly to '
        "the logit of its move, aim or power. The tank then learns many times faster.",
        check_bool,
    )
    samples: bool | None = option(
        None,
        "Whether the saved policy is stochastic (it samples its discrete actions) or greedy. By "
        "default the run tries both, and keeps the better.",
        check_bool,
    )
    self_play: float = option(
        0.0, "The fraction of episodes played against past versions.", number(0, 1)
    )
    pool: int = option(4, "The number of past versions that self-play keeps.", integer(1, 64))
    eval_every: int | None = option(
        None,
        f"The number of env steps between validation scores. The default gives {SCORES} scores.",
        integer(1, 10**15),
    )
    precision: str = option(
        "auto",
        'The precision of the matrix products: "float32", "bfloat16", or "auto" for bfloat16 '
        "where the device has instructions for it.",
        choice(("auto", "bfloat16", "float32")),
    )
    workers: int | None = option(
        None,
        "The number of processes that share the run's envs, each on one core. The default is 1, "
        "or under torchrun the number of its processes.",
        integer(1, 1024),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.minibatches is None:
            object.__setattr__(self, "minibatches", min(_MINIBATCHES, self.envs))
        check_int("minibatches, which split the envs", self.minibatches, 1, self.envs)
        check_int("workers, which share the envs", self.workers or 1, 1, self.envs)

    @property
    def updates(self) -> int:
        """The number of updates in a run, each of which follows one rollout."""
        return -(-self.steps // (self.envs * self.rollout))
