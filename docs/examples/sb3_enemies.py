"""Train one PPO model that all the enemies share, and compare it with built-in enemies.

The script prints how often the vehicle escapes each kind of enemy, so lower is better.
For brevity, it trains and scores on the same worlds.

Usage: python sb3_enemies.py [STEPS]
"""

import sys

import gymnasium as gym
from stable_baselines3 import PPO

import baselines
from gym_gridwar.sb3 import make_vec_env

HUNT = {"world": "m15", "enemy_observation": "view"}


def main(steps: int = 500_000) -> None:
    # The built-in policy "replan" drives the vehicle, so SB3 sees only the enemies.
    envs = make_vec_env("GridWar/Hunt-v0", 16, policies={"vehicle": "replan"}, **HUNT)
    model = PPO("MlpPolicy", envs, n_steps=64, batch_size=512, n_epochs=4, seed=0).learn(steps)
    # In Escape, the vehicle is the agent and the option `enemy` sets the enemies' policy.
    for name, enemy in (("random", "random"), ("online-ea", "online-ea"), ("PPO", model)):
        env = gym.make("GridWar/Escape-v0", enemy=enemy, **HUNT)
        rate = baselines.score("replan", env, episodes=60).success
        print(f"the vehicle escapes {name}: {rate.text(2)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
