"""Train SB3's A2C on three seeds, enter a track, and save the plot and a table.

Usage: python enter_track.py [STEPS]
"""

import sys
from pathlib import Path

from stable_baselines3 import A2C

import baselines
from gym_gridwar.sb3 import GridWarVecEnv

track = baselines.track("sensors")
steps = int(sys.argv[1]) if len(sys.argv) > 1 else track.budget
runs, curves = [], [[], [], []]
for seed, curve in enumerate(curves):
    envs = GridWarVecEnv(track.make_envs(50, seed, autoreset_mode="same_step"))
    runs.append(model := A2C("MlpPolicy", envs, n_steps=20, ent_coef=0.01, seed=1000 * seed))
    for _ in range(5):
        model.learn(steps // 5, reset_num_timesteps=False)
        curve.append((model.num_timesteps, track.validate(model)))

results = track.score({"a2c": runs}, curves={"a2c": curves})
results.plot("track.png")
Path("track.tex").write_text(results.table("latex"), encoding="utf-8")
print(results.table("markdown"))
