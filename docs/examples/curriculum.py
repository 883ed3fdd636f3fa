"""Train PPO with a curriculum based on regret, and compare it with uniform sampling.

The regret of an episode is the optimal return minus the agent's return. The curriculum samples
worlds with a high regret more often.

Usage: python curriculum.py [STEPS] [TEST_MAPS] [SEEDS]
"""

import sys

import gymnasium as gym
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback

import baselines
from gym_gridwar.sb3 import GridExtractor, make_vec_env

ID, OPTIONS = "GridWar/MissionRandom-v0", {"size": 15, "observation": "grid"}


class ByRegret(BaseCallback):
    """Sets each world's sampling weight to a moving average of its regret."""

    def _on_training_start(self) -> None:
        # Every world starts at the largest possible regret, so that each one is tried.
        self.regrets = np.full(len(self.training_env.get_attr("worlds", 0)[0]), 2.0)

    def _on_step(self) -> bool:
        for info in self.locals["infos"]:
            if "regret" in info:
                self.regrets[info["world"]] += 0.3 * (info["regret"] - self.regrets[info["world"]])
        return True

    def _on_rollout_end(self) -> None:
        # The added constant keeps worlds that the agent has mastered from dropping out.
        self.training_env.set_attr("world_weights", self.regrets + 0.1)


def train(steps: int, seed: int, curriculum: BaseCallback | None) -> PPO:
    envs = make_vec_env(ID, 64, regret=True, maps=200, **OPTIONS)
    settings = {"n_steps": 64, "batch_size": 1024, "n_epochs": 4, "ent_coef": 0.01}
    network = {"features_extractor_class": GridExtractor}
    model = PPO("MlpPolicy", envs, learning_rate=1e-3, policy_kwargs=network, seed=seed, **settings)
    return model.learn(steps, curriculum)


def main(steps: int = 2_000_000, test_maps: int = 200, seeds: int = 3) -> None:
    test = gym.make(ID, split="test", maps=test_maps, **OPTIONS)
    for seed in range(seeds):
        models = {"curriculum": train(steps, seed, ByRegret()), "uniform": train(steps, seed, None)}
        results = baselines.evaluate(models, test)
        print(f"seed {seed}", results, results.compare(*models), sep="\n", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
