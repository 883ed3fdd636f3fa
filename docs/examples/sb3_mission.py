"""Train a vehicle with PPO on generated worlds, and score it on the 15 x 15 benchmark worlds.

Usage: python sb3_mission.py [STEPS]
"""

import sys

from stable_baselines3 import PPO

import baselines
from gym_gridwar.sb3 import make_vec_env


def main(steps: int = 2_000_000) -> None:
    envs = make_vec_env("GridWar/MissionRandom-v0", 64, size=15)
    model = PPO("MlpPolicy", envs, n_steps=64, batch_size=1024, n_epochs=4, ent_coef=0.01, seed=0)
    model.learn(steps)
    summary = baselines.evaluate(model, "GridWar/Mission15-v0").summary()
    print(f"solved {summary.solved.mean:.0f} of {summary.worlds}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
