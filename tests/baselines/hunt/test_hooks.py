"""A user's fitness in the online EA."""

import math

import gymnasium as gym
import numpy as np
import pytest

import baselines
from gym_gridwar import HookError
from gym_gridwar.hunt.sensors import ENEMY_SENSORS


def nearest_to_the_first_value(observation, action):
    return abs(action - observation[0]) if observation[0] < 5 else math.nan


@pytest.mark.parametrize("name", ["online-ea", "exhaustive"])
def test_the_lowest_fitness_is_chosen_and_a_nan_stops_it(name):
    observation = np.zeros((4, ENEMY_SENSORS.size), np.float32)
    observation[:, 0] = [2, 0, 3, 1]
    size = {"population": 50, "seed": 0} if name == "online-ea" else {}
    policy = baselines.make(name, fitness=nearest_to_the_first_value, **size)
    assert policy.act_batch(observation).tolist() == [2, 0, 3, 1]
    with pytest.raises(HookError, match=r"fitness hook nearest_to_the_first_value: .*NaN"):
        policy.act_batch(observation + 5)


def test_a_batch_of_escapes_uses_it():
    enemies = baselines.make(
        "online-ea", population=50, fitness=lambda observation, action: action != 2
    )
    env = gym.make("GridWar/Escape-v0", world="m15-1", enemy=enemies)
    orders = "".join(episode.enemy_orders for episode in baselines.evaluate("rbp", env))
    assert set(orders) == {"2", " "}
