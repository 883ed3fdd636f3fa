"""Networks for tests."""

import itertools

import numpy as np

from baselines.learned.network import Layer, Network
from gym_gridwar.tanks.agent.sensors import SENSORS


def random_network(outputs=5, choices=(), layout=SENSORS, seed=0, memory=0, **options):
    generator, sizes = np.random.default_rng(seed), (layout.size, 16, 12, outputs)
    layers = (
        Layer(
            generator.normal(0, 0.5, shape).astype(np.float32),
            generator.normal(0.2, 0.3, shape[1]).astype(np.float32),
            activation,
        )
        for shape, activation in zip(
            itertools.pairwise(sizes), ("tanh", "relu", "identity"), strict=True
        )
    )
    layers = [*layers]
    if memory:  # Insert a GRU, and a layer that restores the width.
        shapes = ((16 + memory, 3 * memory), "gru"), ((memory, 16), "relu")
        layers[1:1] = [
            Layer(
                *(generator.normal(0, 0.5, size).astype(np.float32) for size in (shape, shape[1])),
                activation,
            )
            for shape, activation in shapes
        ]
    return Network(tuple(layers), layout, choices, **options)
