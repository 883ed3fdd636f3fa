"""Record champion's labels as a Minari dataset, and load the dataset again.

The agent sometimes acts at random, so the dataset also shows how champion recovers from mistakes.

Usage: python minari_teacher.py [EPISODES]
"""

import sys

import gymnasium as gym
import minari
import numpy as np

NAME = "gridwar/duel/champion-v0"


def main(episodes: int = 100) -> None:
    duel = gym.make("gym_gridwar:GridWar/Duel-v1", opponent="sparring", teacher="champion")
    env, rng = minari.DataCollector(duel, record_infos=True), np.random.default_rng(0)
    env.action_space.seed(0)
    for seed in range(episodes):
        _, info = env.reset(seed=seed)
        terminated = truncated = False
        while not (terminated or truncated):
            action = info["teacher_action"] if rng.random() < 0.9 else env.action_space.sample()
            _, _, terminated, truncated, info = env.step(action)
    env.create_dataset(NAME, algorithm_name="champion", description="Duels with noisy actions")

    dataset = minari.load_dataset(NAME)
    # Each observation has a label. No action follows the last observation of an episode.
    labels = np.concatenate([episode.infos["teacher_action"][:-1] for episode in dataset])
    actions = np.concatenate([episode.actions for episode in dataset])
    followed = (labels == actions).all(axis=1).mean()
    print(f"{len(dataset)} episodes with {len(labels)} labels; the agent followed {followed:.0%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
