"""Each game's default settings, and the settings that made each reference agent."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from baselines.training.settings import TrainingSettings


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
_PATIENT = replace(
    _RECURRENT, envs=1024, minibatches=8, learning_rate=2e-3, entropy=0.05, discount=0.999
)
# A reward for speed makes a vehicle take risks, and a long run memorises a few thousand maps.
_MANY_MAPS = {"maps": 24_000, "reward": "success"}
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
        replace(_PATIENT, steps=70_000_000, rollout=64, minibatches=16),
        _MANY_MAPS,
    ),
    "ppo-view": Recipe(
        "mission",
        replace(_PATIENT, steps=210_000_000, layers=(192, 128), merge_planes=True),
        # Most failures are deaths, and small, crowded maps teach the most about avoiding them.
        _VIEW | _MANY_MAPS | {"size": [15, 15, 30, 15, 30, 50], "difficulty": {"enemies": 1.5}},
    ),
    "ppo-escape": Recipe("escape", replace(_RECURRENT, steps=20_000_000, layers=(192, 128)), _VIEW),
    # "Near" is a fraction of the map's side, so what the smallest maps teach is wrong on others.
    # The enemies share a network and may observe the same, so only sampling varies their roles.
    "ppo-enemy": Recipe("enemies", replace(_ENEMIES, samples=True), {"size": 30, "maps": 300}),
    "ppo-duel": Recipe(
        "duel",
        replace(
            _TANK,
            steps=5_000_000,
            envs=256,
            layers=(64, 64),
            learning_rate=1e-3,
            discount=0.998,
            value_weight=10.0,  # A step's share is small, so the value loss is too.
            samples=False,
        ),
        {
            "actions": "relative",
            "observation": "forecasts",
            "reward": "share",
            "frame_skip": 2,
            # The elite family teaches a tank to hold its fire, which loses against real robots.
            "opponent": "sparring",
            "rounds": 10,
        },
    ),
    "ppo-waves": Recipe(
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
_HUNT: dict[str, Any] = {"steps": 10_000_000, "self_play": 0.5, "pool": 8}
# The game "hunt" is a run for each side. With sensors alone a vehicle barely notices its hunters.
_HUNT_ENV = {"observation": "view"}
HUNT_SIDES = {
    "vehicle": Recipe("escape", replace(_VEHICLE, envs=512, **_HUNT), _HUNT_ENV),
    "enemies": Recipe("enemies", replace(_ENEMIES, samples=True, epochs=1, **_HUNT), _HUNT_ENV),
}
