"""What `train` does by default for each game, and what made each reference agent."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict, replace
from os import PathLike
from typing import Any, NamedTuple

from baselines.training.games import POOL_OPTIONS
from baselines.training.settings import TrainingSettings
from gym_gridwar.mission import load_worlds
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
_RECURRENT = replace(_VEHICLE, memory=128, entropy=0.04, discount=0.995)
_EXPLORING = replace(_RECURRENT, learning_rate=2e-3, entropy=0.07, gae_lambda=0.93)
# The vehicle's planning is most of their cost, and their sensors tell little of a state's value.
# They share a net and may see alike, so only chance can give them different parts to play.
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
    samples=True,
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
        # Its memory is all that it has, and learns over no more than a rollout.
        replace(
            _EXPLORING, steps=90_000_000, envs=1024, rollout=64, discount=0.997, gae_lambda=0.9
        ),
        {"maps": 8000},
    ),
    "ppo-view": Recipe(
        "mission",
        replace(_EXPLORING, steps=120_000_000, layers=(192, 128)),
        # Most failures are deaths, and a step on a small, crowded map teaches most about those.
        _VIEW | {"size": [15, 15, 30, 15, 30, 50], "difficulty": {"enemies": 1.5}},
    ),
    "ppo-escape": Recipe("escape", replace(_RECURRENT, steps=20_000_000, layers=(192, 128)), _VIEW),
    # "Near" is a share of the map's side. What the smallest maps teach is wrong on the others.
    "ppo-enemy": Recipe("enemies", _ENEMIES, {"size": 30, "maps": 300}),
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
    """A recipe with a user's changes: all that decides a run's result."""

    name: str
    game: str
    settings: TrainingSettings
    env: dict[str, Any]
    seed: int

    def identity(self) -> dict[str, Any]:
        env = {f"env {key}": _describe_option(key, value) for key, value in self.env.items()}
        return {"game": self.game, "seed": self.seed, **asdict(self.settings), **env}

    def command(self) -> str:
        """What repeats it."""
        usual, words = RECIPES[self.name], ["gridwar", "train", self.name]
        for key, value in asdict(self.settings).items():
            flag = key.replace("_", "-")
            if key == "steps" or value != getattr(usual.settings, key):
                text = ",".join(map(str, value)) if key == "layers" else str(value)
                is_flag = isinstance(value, bool)
                words += [f"--{'no-' * (not value)}{flag}"] if is_flag else [f"--{flag}", text]
        for key, value in self.env.items():
            if (text := _to_text(value)) != _to_text(usual.env.get(key, ...)):
                words += ["--env", f"{key}={text}"]
        return shlex.join([*words, "--seed", str(self.seed)])


def plan_of(name: str, env: object, seed: int, changes: Mapping[str, Any]) -> Plan:
    recipe = RECIPES[name := check_choice("game or agent", name, RECIPES)]
    if not isinstance(env, Mapping):
        raise ValueError(f"env: found {short_repr(env)}; use a dict of the env's options")
    usual = asdict(recipe.settings)
    for key in sorted(changes.keys() - usual.keys()):
        raise ValueError(f"unknown setting {key!r}; {suggestion(key, usual)}")
    # A recipe's pool of generated worlds gives way to a user's own.
    kept = {k: v for k, v in recipe.env.items() if not (k in POOL_OPTIONS and "world" in env)}
    settings, seed = replace(recipe.settings, **changes), check_int("seed", seed, 0, 2**32 - 1)
    return Plan(name, recipe.game, settings, {**kept, **env}, seed)


def _to_text(value: object) -> str:
    return str(value) if isinstance(value, str | PathLike) else json.dumps(value, default=_to_json)


def _to_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else getattr(value, "name", short_repr(value))


def _describe_option(key: str, value: Any) -> Any:
    """By content, since a name may stand for a file that has changed."""
    if key == "world":
        return load_worlds(value).fingerprint
    if key not in ("opponent", "opponents", "enemy", "vehicle"):
        return _to_text(value)
    if is_policy_collection(value):
        each = value.values() if isinstance(value, Mapping) else value
        return [_describe_option(key, own) for own in each]
    return named_policy(value, "opponent" if "opponent" in key else "policy")[
        1
    ].identity_for_resume()
