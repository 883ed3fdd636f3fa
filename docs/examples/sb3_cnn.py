"""Train PPO with a convolutional network on the grid observation, and compare it with RBP.

Usage: python sb3_cnn.py [STEPS] [TEST_MAPS]
"""

import sys

import gymnasium as gym
from stable_baselines3 import PPO

import baselines
from gym_gridwar.sb3 import GridExtractor, make_vec_env


def main(steps: int = 2_000_000, test_maps: int = 40) -> None:
    envs = make_vec_env("GridWar/MissionRandom-v0", 64, size=15, observation="grid")
    settings = {"n_steps": 64, "batch_size": 1024, "n_epochs": 4, "ent_coef": 0.01}
    network = {"features_extractor_class": GridExtractor}
    model = PPO("MlpPolicy", envs, learning_rate=1e-3, policy_kwargs=network, seed=0, **settings)
    model.learn(steps)
    test = gym.make(
        "GridWar/MissionRandom-v0", size=15, split="test", maps=test_maps, observation="grid"
    )
    print(baselines.evaluate({"cnn": model, "rbp": "rbp"}, test))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
