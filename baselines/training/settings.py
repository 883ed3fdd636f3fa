"""What a training run can be told, beyond its game."""

from dataclasses import dataclass

from gym_gridwar.utils.checks import (
    as_list,
    check_bool,
    check_choice,
    check_float,
    check_int,
    short_repr,
)

PRECISIONS = ("auto", "bfloat16", "float32")
_MAX_UNITS = 4096


@dataclass(frozen=True)
class TrainingSettings:
    """PPO's settings. The defaults are those for the mission; other games and agents change some.

    Args:
        steps: Of the games, in all. It is rounded up to whole rollouts.
        envs: Games that are played at once.
        rollout: Steps of each game between updates. A memory learns over no more than this.
        minibatches: Into which an update splits the games.
        epochs: Passes over each rollout.
        learning_rate: Adam's at first. It falls to 0 in a straight line.
        discount: For each step.
        gae_lambda: Of the advantages.
        clip: How far an update may change the odds of an action.
        entropy: The weight of exploration at first. It falls as the learning rate does.
        value_weight: The weight of the value's error.
        layers: The sizes of the ReLU layers, which the policy and the value share.
        memory: The size of a GRU that follows the first of them. 0 is a feed-forward net.
        samples: Whether the finished agent draws its discrete actions, or takes the best.
        self_play: For tanks, the share of battles against the learner's own past.
        pool: How many past nets there are to meet.
        precision: Of the matrix products: "float32", or "bfloat16". "auto" takes the second where
            the device has instructions for it.
    """

    steps: int = 50_000_000
    envs: int = 2048
    rollout: int = 32
    minibatches: int = 16
    epochs: int = 1
    learning_rate: float = 3e-3
    discount: float = 0.997
    gae_lambda: float = 0.9
    clip: float = 0.2
    entropy: float = 0.02
    value_weight: float = 0.5
    layers: tuple[int, ...] = (128, 128)
    memory: int = 0
    samples: bool = False
    self_play: float = 0.0
    pool: int = 4
    precision: str = "auto"

    def __post_init__(self) -> None:
        envs = check_int("envs", self.envs, 1, 2**20)
        if not (layers := as_list(self.layers)):
            raise ValueError(
                f"layers: found {short_repr(self.layers)}; use sizes, such as [128, 128]"
            )
        shares = ("discount", "gae_lambda", "self_play")
        self.__dict__.update(
            {name: check_float(name, getattr(self, name), 0, 1) for name in shares},
            steps=check_int("steps", self.steps, 1, 10**15),
            envs=envs,
            rollout=check_int("rollout", self.rollout, 2, 2**16),
            minibatches=check_int("minibatches, which split the envs", self.minibatches, 1, envs),
            epochs=check_int("epochs", self.epochs, 1, 1000),
            learning_rate=check_float("learning_rate", self.learning_rate, 1e-12, 1000),
            clip=check_float("clip", self.clip, 1e-6, 1000),
            entropy=check_float("entropy", self.entropy, 0, 1000),
            value_weight=check_float("value_weight", self.value_weight, 0, 1000),
            layers=tuple(check_int("layers", size, 1, _MAX_UNITS) for size in layers),
            memory=check_int("memory", self.memory, 0, _MAX_UNITS),
            samples=check_bool("samples", self.samples),
            pool=check_int("pool", self.pool, 1, 64),
            precision=check_choice("precision", self.precision, PRECISIONS),
        )

    @property
    def updates(self) -> int:
        return -(-self.steps // (self.envs * self.rollout))
