"""Each game's default settings, and the settings that made each reference agent."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict, replace
from os import PathLike
from typing import Any, NamedTuple

from baselines.learned.env_record import to_plain
from baselines.training.games import generates_worlds
from baselines.training.settings import POLICY_OPTIONS, TrainingSettings
from gym_gridwar.mission import load_worlds
from gym_gridwar.mission.options import GENERATOR_OPTIONS
from gym_gridwar.policies.registry import is_policy_collection, named_policy
from gym_gridwar.utils.checks import check_choice, check_int, short_repr, suggestion


class Recipe(NamedTuple):
    game: str
    settings: TrainingSettings
    env: Mapping[str, Any] = {}


_SAMPLE_ROBOTS = [
    *("walls", "walls", "walls", "corners", "fire"),
    *("spinbot", "crazy", "tracker", "trackfire", "ramfire"),
]
_VEHICLE = TrainingSettings()
_RECURRENT = replace(_VEHICLE, memory=128, entropy=0.04, discount=0.995, samples=False)
_EXPLORING = replace(_RECURRENT, learning_rate=2e-3, entropy=0.07, gae_lambda=0.93)
# The enemies' steps are costly, since the vehicle plans, and their sensors say little about a
# state's value.
_ENEMIES = TrainingSettings(
    steps=3_000_000,
    envs=256,
    rollout=128,
    minibatches=4,
    epochs=2,
    learning_rate=5e-3,
    discount=0.999,
    gae_lambda=1.0,
    entropy=0.001,
    layers=(32, 32),
)
_VIEW = {"maps": 4000, "observation": "view"}
_TANK = TrainingSettings(
    steps=20_000_000,
    envs=512,
    rollout=64,
    minibatches=8,
    discount=0.995,
    gae_lambda=0.95,
    entropy=0.005,
    layers=(112, 96),
)

RECIPES = {
    "mission": Recipe("mission", _VEHICLE),
    "escape": Recipe("escape", _VEHICLE),
    "enemies": Recipe("enemies", _ENEMIES),
    "duel": Recipe("duel", _TANK, {"opponent": _SAMPLE_ROBOTS}),
    "melee": Recipe("melee", _TANK),
    "ppo-sensors": Recipe(
        "mission",
        # This agent relies on its GRU, which learns only within a rollout, so rollouts are longer.
        replace(
            _EXPLORING, steps=90_000_000, envs=1024, rollout=64, discount=0.997, gae_lambda=0.9
        ),
        {"maps": 8000},
    ),
    "ppo-view": Recipe(
        "mission",
        replace(_EXPLORING, steps=120_000_000, layers=(192, 128)),
        # Most failures are deaths, and small, crowded maps teach the most about avoiding them.
        _VIEW | {"size": [15, 15, 30, 15, 30, 50], "difficulty": {"enemies": 1.5}},
    ),
    "ppo-escape": Recipe("escape", replace(_RECURRENT, steps=20_000_000, layers=(192, 128)), _VIEW),
    # "Near" is a fraction of the map's side, so what the smallest maps teach is wrong on others.
    # The enemies share a network and may observe the same, so only sampling varies their roles.
    "ppo-enemy": Recipe("enemies", replace(_ENEMIES, samples=True), {"size": 30, "maps": 300}),
    "ppo-duel": Recipe(
        "duel",
        replace(
            _TANK, steps=40_000_000, layers=(192, 128), entropy=0.01, samples=True, self_play=0.2
        ),
        {
            "actions": "relative",
            "observation": "waves",
            "reward": "margin",
            "frame_skip": 2,
            "opponent": "sparring",
            "rounds": 20,
        },
    ),
}


class Plan(NamedTuple):
    """A recipe with the user's changes, which is everything that determines a run's result."""

    name: str
    game: str
    settings: TrainingSettings
    env: dict[str, Any]
    seed: int

    def identity(self) -> dict[str, Any]:
        """Return what must match for a checkpoint to resume."""
        env = {f"env {key}": _describe_option(key, value) for key, value in self.env.items()}
        settings = asdict(self.settings)
        if settings["samples"] is None:  # It changes no weight, and format 1 stored this default.
            settings["samples"] = self.game == "enemies"
        return {"game": self.game, "seed": self.seed, **settings, **env}

    def env_record(self) -> dict[str, Any]:
        """Return the env's options as plain values, for the weight file."""
        split = {"split": "train"} if generates_worlds(self.game, self.env) else {}
        return split | {key: to_plain(value) for key, value in self.env.items()}

    def command(self) -> str:
        """Return the command line that repeats this run."""
        recipe, words = RECIPES[self.name], ["gridwar", "train", self.name]
        for key, value in asdict(self.settings).items():
            if key != "steps" and value in (None, getattr(recipe.settings, key)):
                continue
            flag = key.replace("_", "-")
            if isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
            else:
                words += [f"--{flag}", ",".join(map(str, value)) if key == "layers" else str(value)]
        for key, value in self.env.items():
            if (plain := to_plain(value)) != recipe.env.get(key, ...):
                words += ["--env", f"{key}={_to_text(plain)}"]
        return shlex.join([*words, "--seed", str(self.seed)])


def plan_of(name: str, env: object, seed: int, changes: Mapping[str, Any]) -> Plan:
    recipe = RECIPES[name := check_choice("game or agent", name, RECIPES)]
    if not isinstance(env, Mapping):
        raise ValueError(f"env: found {short_repr(env)}; use a dict of the env's options")
    defaults = asdict(recipe.settings)
    if unknown := changes.keys() - defaults.keys():
        raise ValueError(f"unknown setting {min(unknown)!r}; {suggestion(min(unknown), defaults)}")
    # The user's own worlds replace the recipe's generated ones.
    replaced = () if generates_worlds(recipe.game, env) else GENERATOR_OPTIONS
    env = {key: value for key, value in recipe.env.items() if key not in replaced} | {**env}
    settings = replace(recipe.settings, **_adapted_defaults(recipe, env, changes) | {**changes})
    return Plan(name, recipe.game, settings, env, check_int("seed", seed, 0, 2**32 - 1))


def _adapted_defaults(
    recipe: Recipe, env: Mapping[str, Any], changes: Mapping[str, Any]
) -> dict[str, Any]:
    """Return other values for the recipe's settings that conflict with the user's choices."""
    envs = TrainingSettings(envs=changes.get("envs", recipe.settings.envs)).envs
    defaults: dict[str, Any] = {"minibatches": min(recipe.settings.minibatches, envs)}
    if str(env.get("actions")).strip().lower() == "continuous":
        defaults["samples"] = None
    if env.get("opponent_weights") is not None:
        defaults["self_play"] = 0.0
    return defaults


def _to_text(value: object) -> str:
    return str(value) if isinstance(value, str | PathLike) else json.dumps(value, default=_to_json)


def _to_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else getattr(value, "name", short_repr(value))


def _describe_option(key: str, value: Any) -> Any:
    """Describe worlds and policies by content, since a name may stand for a file that changed."""
    if key == "world" and value is not None:
        return load_worlds(value).fingerprint
    if key not in POLICY_OPTIONS:
        return _to_text(value)
    if is_policy_collection(value):
        policies = value.values() if isinstance(value, Mapping) else value
        return [_describe_option(key, policy) for policy in policies]
    _, policy = named_policy(value, "opponent" if "opponent" in key else "policy")
    return policy.identity_for_resume()
