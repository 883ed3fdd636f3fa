"""Record the optimal policy's episodes as a Minari dataset, and load the dataset again.

Usage: python minari_dataset.py [EPISODES]
"""

import sys

import gymnasium as gym
import minari

import baselines

NAME = "gridwar/mission/optimal-v0"


def main(episodes: int = 100) -> None:
    env = minari.DataCollector(gym.make("gym_gridwar:GridWar/Mission-v0"), record_infos=True)
    policy = baselines.make("optimal")
    for seed in range(episodes):
        observation, _ = env.reset(seed=seed)
        policy.reset(env)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, _, terminated, truncated, _ = env.step(policy.act(observation))
    env.create_dataset(NAME, algorithm_name=policy.name, description="Optimal missions")

    dataset = minari.load_dataset(NAME)
    solved = sum(episode.infos["is_success"][-1] for episode in dataset)
    print(
        f"{solved} of {dataset.total_episodes} episodes arrive in {dataset.recover_environment()}"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
