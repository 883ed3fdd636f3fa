"""Train a transformer over the cells around the vehicle. Usage: python transformer.py [STEPS]"""

import sys

import gymnasium as gym
import torch
from torch import nn

import baselines

OPTIONS = {"observation": "view", "view_radius": 2}
test = gym.make("GridWar/MissionRandom-v0", split="test", maps=30, **OPTIONS)
layout = test.unwrapped.observation_layout


class Transformer(nn.Module):
    def __init__(self, observation_space, width=32):
        super().__init__()
        planes, rows, cols = layout.shapes["view"]
        self.cells = nn.Linear(planes, width)
        self.sensors = nn.Linear(layout["view"].start, 4 * width)
        self.positions = nn.Parameter(0.5 * torch.randn(rows * cols, width))
        self.attention = nn.TransformerDecoderLayer(width, 2, 2 * width, batch_first=True)

    def forward(self, observations):
        cells = self.cells(layout.split(observations)["view"].flatten(2).mT) + self.positions
        queries = self.sensors(observations[:, : layout["view"].start]).unflatten(1, (4, -1))
        return self.attention(queries, cells).flatten(1)  # Four tokens attend to the cells.


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 3_000_000
env = OPTIONS | {"maps": 1 + steps // 5000}
agent = baselines.train("mission", env=env, network=Transformer, envs=256, steps=steps)
agent.save("transformer.npz")  # The file needs PyTorch, but not this script.
print(baselines.evaluate(["transformer.npz", "rbp"], test))
