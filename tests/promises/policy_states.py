"""Envs whose saved states hold policies. Those states are pickles, so these names must stay."""

import gymnasium as gym
import numpy as np
import pettingzoo

import baselines


class Counting:
    def reset(self, env, seed=None):
        self.count = seed % 100

    def act(self, observation):
        self.count += 1
        return np.sin(self.count * np.arange(1, 6) / 9)


class CountingPolicy(Counting, baselines.Policy):
    pass


class Model:
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return np.cos(7 * np.asarray(observation)[..., :5]), None


def battle(**policies):
    return baselines.WithPolicies(
        pettingzoo.make("parallel", "GridWar/Battle-v1", tanks=6, reward="damage"), policies
    )


MAKERS = {
    "duels": lambda: gym.make_vec("GridWar/Duel-v1", 2, opponent=Counting(), reward="damage"),
    "melee": lambda: gym.make(
        "GridWar/Melee-v1",
        opponents=[baselines.make("random"), CountingPolicy(), Model()],
        reward="damage",
    ),
    "battle": lambda: battle(
        tank_1=Counting(), tank_2=CountingPolicy(), tank_3=Model(), tank_4="rambo", tank_5="random"
    ),
}
