"""Train MaskablePPO, whose action masks keep the vehicle from driving into an obstacle.

Usage: python maskable_ppo.py [STEPS]
"""

import sys

from sb3_contrib import MaskablePPO

import baselines
from gym_gridwar.sb3 import make_vec_env


def main(steps: int = 1_000_000) -> None:
    envs = make_vec_env("GridWar/MissionRandom-v0", 64, size=15)
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, batch_size=1024, n_epochs=4, seed=0)
    model.learn(steps)
    print(baselines.evaluate(model, "GridWar/Mission15-v0").summary().outcomes)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
