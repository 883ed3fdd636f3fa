"""Short duels with relative actions."""

import math

import gymnasium as gym

import baselines

AIDS = {"actions": "relative", "observation": "waves"}
ANTICLOCKWISE, STAND, CLOCKWISE = range(3)
LEVEL, HEAD_ON, HOLD, POWER_2 = 2, 11, 0, 3
FACING = [(400, 100, math.pi / 2), (400, 400, math.pi)]


def play(opponent, action, ticks, starts=FACING, **options):
    """Return the parts of the observation at each tick, and the last info."""
    env = gym.make("GridWar/Duel-v1", opponent=opponent, **AIDS | options)
    obs = [env.reset(seed=0, options={"starts": starts})[0]]
    for _ in range(ticks):
        observation, _, terminated, _, info = env.step(action)
        obs.append(observation)
        if terminated:
            break
    assert all(env.observation_space.contains(row) for row in obs)
    return env.observation_layout.split(obs), info


def sensor_policy(function):
    return baselines.make(function, observation="sensors", actions="continuous")


def fires_once(power, turn=0.0):
    """Return a policy that turns its gun at the rate `turn`, and fires as soon as it can, once."""
    return sensor_policy(lambda obs: [0, 0, turn, 0, power / 3 * (obs[9] == 0.5)])
