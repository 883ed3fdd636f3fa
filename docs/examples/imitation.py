"""Train a network to imitate the optimal policy, with DAgger.

The network chooses the actions, and the oracle labels each visited state with the optimal action.

Usage: python imitation.py [LABELS]
"""

import sys

import gymnasium as gym
import numpy as np
import torch

import baselines
from gym_gridwar.mission import oracle
from gym_gridwar.sb3 import GridExtractor

ID, OPTIONS = "GridWar/MissionRandom-v0", {"size": 15, "observation": "grid"}
ENVS, BUFFER_SIZE = 256, 100_000


def main(labels: int = 1_000_000) -> None:
    torch.manual_seed(0)
    envs = gym.make_vec(ID, ENVS, autoreset_mode="same_step", **OPTIONS)
    features = GridExtractor(envs.single_observation_space)
    network = torch.nn.Sequential(features, torch.nn.Linear(features.features_dim, 3))
    optimiser = torch.optim.Adam(network.parameters(), 2e-3)
    buffer_obs, buffer_actions = (
        torch.zeros(BUFFER_SIZE, envs.observation_layout.size),
        torch.full((BUFFER_SIZE,), -1),
    )
    observations, _ = envs.reset(seed=0)
    for count in range(0, labels, ENVS):
        rows = torch.arange(count, count + ENVS) % BUFFER_SIZE
        buffer_obs[rows], buffer_actions[rows] = (
            torch.as_tensor(observations),
            torch.as_tensor(oracle(envs).action),
        )
        with torch.no_grad():
            actions = torch.distributions.Categorical(logits=network(buffer_obs[rows])).sample()
        observations, *_ = envs.step(actions.numpy())
        batch = torch.randint(min(count + ENVS, BUFFER_SIZE), (512,))
        # The label is -1 if the target can no longer be reached. The loss ignores those states.
        loss = torch.nn.functional.cross_entropy(
            network(buffer_obs[batch]), buffer_actions[batch], ignore_index=-1
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    def student(observation: np.ndarray) -> int:
        return int(network(torch.as_tensor(observation)[None]).argmax())

    print(baselines.evaluate([student, "rbp"], gym.make(ID, split="test", maps=40, **OPTIONS)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
