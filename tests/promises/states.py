"""Saved states of each kind of env, and a short play from one."""

import gymnasium as gym
import numpy as np
import pettingzoo

import baselines  # noqa: F401
from gym_gridwar import make_batch

V0 = {"reward": "damage"}  # This was all that set the tanks' -v0 ids apart.
MAKERS = {
    "mission": lambda: gym.make("GridWar/Mission-v0"),
    "mission vector": lambda: gym.make_vec("GridWar/Mission-v0", 2),
    "duel": lambda: gym.make("GridWar/Duel-v1", **V0),
    "duel with a genome": lambda: gym.make("GridWar/Duel-v1", opponent="rambo", **V0),
    "melee": lambda: gym.make(
        "GridWar/Melee-v1", opponents=["corners", "veteran", "champion"], **V0
    ),
    "escape": lambda: gym.make("GridWar/Escape-v0"),
    "hunt batch": lambda: make_batch("GridWar/Hunt-v0", 2),
    "battle": lambda: pettingzoo.make("parallel", "GridWar/Battle-v1", **V0),
    "enemies": lambda: pettingzoo.make("parallel", "GridWar/Enemies-v0"),
}


def play(env, steps):
    """The sum of each step's observations, while everyone turns and tanks also drive and fire."""
    sums = []
    for _ in range(steps):
        if isinstance(env, pettingzoo.ParallelEnv):
            actions = {agent: _ones(env.action_space(agent)) for agent in env.agents}
            observation = [*env.step(actions)[0].values()]
        else:
            observation = env.step(_ones(env.action_space))[0]
        sums.append(round(float(np.sum(observation, dtype=float)), 6))
    return sums


def _ones(space):
    return np.ones(space.shape, space.dtype)
