"""Train a recurrent (LSTM) policy on the vehicle's sensors, and compare it with RBP.

Usage: python sb3_recurrent.py [STEPS] [TEST_MAPS]
"""

import sys

import gymnasium as gym
from sb3_contrib import RecurrentPPO

import baselines
from gym_gridwar.sb3 import make_vec_env


def main(steps: int = 1_000_000, test_maps: int = 40) -> None:
    envs = make_vec_env("GridWar/MissionRandom-v0", 64, size=15)
    settings = {"n_steps": 32, "batch_size": 1024, "n_epochs": 4, "ent_coef": 0.01}
    network = {"lstm_hidden_size": 64}
    model = RecurrentPPO(
        "MlpLstmPolicy", envs, learning_rate=1e-3, policy_kwargs=network, seed=0, **settings
    )
    model.learn(steps)
    # `evaluate` keeps the LSTM's hidden state during an episode, and resets it between episodes.
    test = gym.make("GridWar/MissionRandom-v0", size=15, split="test", maps=test_maps)
    print(baselines.evaluate({"lstm": model, "rbp": "rbp"}, test))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
