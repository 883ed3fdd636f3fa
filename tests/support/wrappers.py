"""Vector wrappers, written as a user would write them."""

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorObservationWrapper, VectorRewardWrapper, VectorWrapper


class Sticky(VectorWrapper):
    def __init__(self, envs, probability=0.25):
        super().__init__(envs)
        self.probability = probability

    def reset(self, *, seed=None, options=None):
        self.last = np.zeros(self.action_space.shape, self.action_space.dtype)
        return self.env.reset(seed=seed, options=options)

    def step(self, actions):
        sticks = self.np_random.random(self.num_envs) < self.probability
        self.last = np.where(sticks, self.last.T, np.asarray(actions).T).T
        return self.env.step(self.last)


class StepPenalty(VectorRewardWrapper):
    def rewards(self, rewards):
        return rewards - 0.25


class WithOnes(VectorObservationWrapper):
    """Stacks a row of ones under each observation."""

    def __init__(self, envs):
        super().__init__(envs)
        size = envs.single_observation_space.shape[0]
        self.single_observation_space = gym.spaces.Box(-1, 1, (2, size))

    def observations(self, observations):
        return np.stack([observations, np.ones(observations.shape)], 1)


class Halved(VectorWrapper):
    """Drops half of the envs, and says so only if it `declares`."""

    def __init__(self, envs, declares=True):
        super().__init__(envs)
        self.declares = declares

    @property
    def num_envs(self):
        return self.env.num_envs // (1 + self.declares)

    def reset(self, **keywords):
        observations, infos = self.env.reset(**keywords)
        return observations[::2], infos

    def step(self, actions):
        raise AssertionError("no step may be made")
