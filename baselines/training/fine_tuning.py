"""What a run takes from the agent that it starts from, and the check that this agent fits."""

from collections.abc import Mapping
from typing import Any

from baselines.learned.inference import GRU
from baselines.learned.policy import NetworkPolicy
from baselines.training.games import TANK_GAMES, LearnerEnvs
from baselines.training.settings import TrainingSettings
from gym_gridwar.policies.registry import make
from gym_gridwar.policies.signature import TANK_OPTIONS

_TANK_OPTIONS = (*TANK_OPTIONS, "reward", "rounds")
_MISSION_OPTIONS: tuple[str, ...] = ("observation", "view_radius", "reward")
_HUNT_OPTIONS = (*_MISSION_OPTIONS, "can_wait", "enemy_observation", "enemy_actions")


def init_policy(spec: object) -> NetworkPolicy:
    if not isinstance(policy := make(spec), NetworkPolicy):
        raise ValueError(
            f"init: {policy.name} is not a weight file or a reference agent; convert an SB3 model "
            "with baselines.save_weights"
        )
    return policy


def init_env_options(init: NetworkPolicy, game: str) -> dict[str, Any]:
    """Return the env options that `init` records for its observations, actions and reward."""
    recorded = {**init.training.get("env", {}), **init.env_options}
    if ("frame_skip" in init.env_options) != (game in TANK_GAMES):
        return {}  # It plays another game, which `check_init` reports.
    if recorded.get("reward") == "damage":  # This was once the default, and pays a tank for losing.
        del recorded["reward"]
    keys = _MISSION_OPTIONS if game == "mission" else _HUNT_OPTIONS
    if game in TANK_GAMES:
        keys = _TANK_OPTIONS
    return {key: recorded[key] for key in keys if key in recorded}


def init_settings(
    init: NetworkPolicy, defaults: TrainingSettings, changes: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the sizes of the layers of `init`, and gentler settings than a new network needs."""
    hidden = init.network.layers[:-1]
    sizes: dict[str, Any] = {
        "layers": tuple(layer.units for layer in hidden if layer.activation != GRU) or (1,),
        "memory": sum(layer.units for layer in hidden if layer.activation == GRU),
    }
    for key in sizes.keys() & changes.keys():
        if getattr(TrainingSettings(**{key: changes[key]}), key) != sizes[key]:
            raise ValueError(f"{key}: found {changes[key]}, but {init.name} has {sizes[key]}")
    settings = {
        "learning_rate": defaults.learning_rate / 5,
        "entropy": defaults.entropy / 5,
    } | sizes
    if init.network.samples:  # A short evaluation is too noisy to justify greedy play.
        settings["samples"] = True
    if init.network.scaling:  # Scaling would magnify the rounding of bfloat16.
        settings["precision"] = "float32"
    return settings


def check_init(init: NetworkPolicy, envs: LearnerEnvs) -> None:
    """Raise a ValueError that lists what differs, if `init` cannot go on learning in `envs`."""
    network, offered = init.network, envs.network_fields
    pairs = {
        "last observation part": tuple([*layout][-1] for layout in (network.layout, envs.layout)),
        "observation shape": (network.input_shape, envs.observation_space.shape),
        "action sizes": (network.choices or "continuous", envs.choices or "continuous"),
        "wrappers": (
            network.wrappers,
            tuple(w for w in network.wrappers if w in offered["wrappers"]),
        ),
        **{key: (value, offered.get(key, value)) for key, value in init.env_options.items()},
    }
    if differences := [
        f"{key} {old}, not {new}" for key, (old, new) in pairs.items() if old != new
    ]:
        raise ValueError(
            f"init: {init.name} does not fit this env; it has {'; '.join(differences)}"
        )
