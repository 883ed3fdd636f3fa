"""PPO against three sample robots, saved for export. Usage: python sb3_duel.py [STEPS]"""

import sys

from stable_baselines3 import PPO

import baselines
from gym_gridwar.sb3 import make_vec_env

OPPONENTS = ["corners", "fire", "walls"]


def main(steps: int = 6_000_000) -> None:
    envs = make_vec_env("GridWar/Duel-v0", 256, opponent=OPPONENTS)
    model = PPO(
        "MlpPolicy",
        envs,
        learning_rate=1e-3,
        n_steps=128,
        batch_size=4096,
        n_epochs=4,
        gamma=0.995,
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
