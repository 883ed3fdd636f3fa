"""One agent for any trade-off of time, fuel and resistance. Usage: python preferences.py [STEPS]"""

import sys

import gymnasium as gym
import numpy as np

import baselines


class Preferences(gym.vector.VectorWrapper):
    def __init__(self, envs, fixed=None):
        super().__init__(envs)
        self.fixed, size = fixed, envs.single_observation_space.shape[0] + 3
        self.single_observation_space = gym.spaces.Box(0, 1, (size,))

    def reset(self, *, seed=None, options=None):
        observations, infos = self.env.reset(seed=seed, options=options)
        sampled = self.np_random.dirichlet([0.5] * 3, self.num_envs)  # One preference in each env.
        self.weights = np.float32([self.fixed] * self.num_envs if self.fixed else sampled)
        return np.hstack([observations, self.weights]), infos

    def step(self, actions):
        observations, rewards, *others = self.env.step(actions)
        return np.hstack([observations, self.weights]), (rewards * self.weights).sum(1), *others


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000_000
env = {"reward": "vector", "observation": "view", "size": 15}
agent = baselines.train("mission", env=env, wrap=Preferences, steps=steps, discount=1.0, envs=512)
test = gym.make_vec("GridWar/MissionRandom-v0", 240, split="test", maps=20, **env)
episodes = []
for weights in [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0.5, 0.5, 0), (0.34, 0.33, 0.33)]:
    episodes += (results := baselines.evaluate({str(weights): agent}, Preferences(test, weights)))
    print(f"{weights}: {results.hypervolume().text(3)} of the true hypervolume")
print(f"Together: {baselines.Results(episodes).hypervolume().text(3)}")
