"""Train a tank with PPO against five sample robots, save it, and print its win rates.

The script writes the model to duel.zip, and to the weight file duel.npz for `gridwar export`.

Usage: python sb3_duel.py [STEPS]
"""

import sys

from stable_baselines3 import PPO

import baselines
from gym_gridwar.sb3 import make_vec_env

# Tracker and RamFire drive toward the learner, so an untrained tank can hit them and earn reward.
OPPONENTS = ["corners", "fire", "walls", "tracker", "ramfire"]


def main(steps: int = 10_000_000) -> None:
    envs = make_vec_env("GridWar/Duel-v1", 256, opponent=OPPONENTS)
    model = PPO(
        "MlpPolicy",
        envs,
        learning_rate=1e-3,
        n_steps=128,
        batch_size=4096,
        n_epochs=4,
        gamma=0.995,
        gae_lambda=0.97,
        policy_kwargs={"log_std_init": -1},
        seed=0,
    )
    model.learn(steps).save("duel.zip")
    baselines.save_weights(model, envs, "duel.npz")
    for opponent in OPPONENTS:
        wins = baselines.battle(["duel.npz", opponent], battles=5).win_rate[0]
        print(f"against {opponent}: {wins.text(2)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
