"""Train a tank by self-play, with one PPO model controlling both tanks of each battle.

Usage: python sb3_self_play.py [STEPS]
"""

import sys

from stable_baselines3 import PPO

import baselines
from gym_gridwar.sb3 import make_vec_env


def main(steps: int = 10_000_000) -> None:
    envs = make_vec_env("GridWar/Battle-v1", 128, tanks=2)  # SB3 sees 256 envs, one per tank.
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
    baselines.save_weights(model.learn(steps), envs, "self_play.npz")
    wins = baselines.battle(["self_play.npz", "spinbot"], battles=5).win_rate[0]
    print(f"against spinbot, which it has never met: {wins.text(2)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
