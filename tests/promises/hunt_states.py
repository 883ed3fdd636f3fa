"""Envs with policies inside, whose states are in formats/2/hunt-states.pickle.gz.

Those states hold pickles of `Cycling`, so it must keep its name.
"""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pettingzoo

import baselines
from gym_gridwar.hunt import HuntEnv

ESCAPE = "GridWar/Escape-v0"
RECURRENT = Path(__file__).with_name("formats") / "2" / "recurrent.npz"
RELEASED_TANK = {"ppo-duel": "ppo-waves"}
HUNT = {"world": "m50-1", "level": "easy"}


class Cycling:
    def reset(self, env, seed=None):
        self.count = seed % 100

    def act(self, observation):
        self.count += 1
        return self.count % 4


class Model:
    def predict(self, observation):
        return np.asarray(observation)[..., 2].astype(int) + 2, None


class ModelWithReset(Cycling):
    act = property()  # This hides the method.

    def predict(self, observation, state=None):
        return Cycling.act(self, observation), None


MAKERS = {
    "escape": lambda: gym.make(ESCAPE, **HUNT),
    "escape, random": lambda: gym.make(ESCAPE, enemy="random", **HUNT),
    "escape, stateful": lambda: gym.make(ESCAPE, enemy=Cycling(), **HUNT),
    "escape, model": lambda: gym.make(ESCAPE, enemy=Model(), **HUNT),
    "escape, stateful model": lambda: gym.make(ESCAPE, enemy=ModelWithReset(), **HUNT),
    "escape, network": lambda: gym.make(ESCAPE, enemy="ppo-enemy", **HUNT),
    "escapes": lambda: gym.make_vec(ESCAPE, 3, **HUNT),
    "escapes, random": lambda: gym.make_vec(ESCAPE, 3, enemy="random", **HUNT),
    "escapes, exhaustive": lambda: gym.make_vec(ESCAPE, 3, enemy="exhaustive", **HUNT),
    "hunt, model": lambda: baselines.WithPolicies(HuntEnv(**HUNT), {"enemy": Model()}),
    "enemies, recurrent": lambda: pettingzoo.make(
        "parallel", "GridWar/Enemies-v0", vehicle="ppo-sensors", **HUNT
    ),
    "duels, recurrent": lambda: gym.make_vec("GridWar/Duel-v1", 2, opponent={"a": RECURRENT}),
    "duel, waves": lambda: gym.make("GridWar/Duel-v1", opponent=RELEASED_TANK, observation="waves"),
    "battle, evolved": lambda: baselines.WithPolicies(
        pettingzoo.make("parallel", "GridWar/Battle-v1", tanks=3),
        {"tank_1": "gp-best", "tank_2": "bumpingking"},
    ),
}
