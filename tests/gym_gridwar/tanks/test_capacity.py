"""A state's arrays are large enough for any legal play. An overflow would corrupt it silently."""

import math

import gymnasium as gym
import numpy as np
import pytest

from gym_gridwar.tanks import OPPONENTS
from gym_gridwar.tanks.state import ARENA, TANK


def records_of(env, tanks, num_envs=1):
    """Return the arena and tank records with which each env's saved state begins."""
    data = env.get_state()["slots"]
    dtype = np.dtype([("arena", ARENA), ("tanks", TANK, (tanks,))])
    states = np.ndarray(num_envs, dtype, data, strides=len(data) // num_envs)
    return states["arena"], states["tanks"]


@pytest.mark.parametrize("cooling", [0.1, 0.52, 10])
@pytest.mark.parametrize("power", [0.01, 1])
def test_the_bullet_array_holds_the_heaviest_fire_along_the_longest_flights(cooling, power):
    def shooter(observation):
        return [0, 0, 0, 0, power]

    diagonal = math.atan2(800, 600)
    env = gym.make("gym_gridwar:GridWar/Duel-v1", opponent=shooter, cooling=cooling)
    env.reset(seed=0, options={"starts": [(18, 18, diagonal), (782, 520, math.pi + diagonal)]})
    max_bullets = 0
    for _ in range(300):
        env.step(shooter(None))
        (arena,), _ = records_of(env, 2)
        max_bullets = max(max_bullets, arena["bullet_count"])
    assert 8 <= max_bullets <= arena["bullet_capacity"]


def test_a_crowded_melee_keeps_its_invariants():
    opponents = [name for name in OPPONENTS if name not in ("corners", "sittingduck")]
    options = {"field": (310, 310), "cooling": 10, "observation": "state"}
    envs = gym.make_vec("gym_gridwar:GridWar/Melee-v1", 8, opponents=opponents, **options)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(600):
        assert envs.step(envs.action_space.sample())[0] in envs.observation_space
        arenas, tanks = records_of(envs, 10, 8)
        assert (tanks["queue_length"] < tanks["queue_capacity"]).all()
        assert (tanks["depth"] <= tanks["frame_capacity"]).all()
        assert (arenas["bullet_count"] <= arenas["bullet_capacity"]).all()
        assert (tanks["alive"].sum(axis=1) == arenas["alive_count"]).all()
