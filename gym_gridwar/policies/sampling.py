"""Samples a Stable-Baselines3 model's actions from a seed, and leaves global generators alone."""

import copy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

_TORCH_LOCK = threading.Lock()  # SB3 samples from PyTorch's global generator.


def sample_actions(
    network: Any, epsilon: float, seed: int | None, observations: Any, **keywords: Any
) -> tuple[Any, Any, int]:
    """Return the actions, the recurrent state, and the seed for the next call.

    `epsilon` is the probability with which a DQN takes a random action.
    """
    generator = np.random.default_rng(seed)
    torch_seed, next_seed = generator.integers(2**63, size=2).tolist()
    with _seeded_noise(network, torch_seed):
        actions, state = network.predict(observations, **keywords)
    if epsilon:
        random_actions = generator.integers(network.action_space.n, size=actions.shape)
        actions = np.where(generator.random(actions.shape) < epsilon, random_actions, actions)
    return actions, state, next_seed


@contextmanager
def _seeded_noise(network: Any, seed: int) -> Iterator[None]:
    import torch

    device, actor = network.device, getattr(network, "actor", network)
    backend: Any = torch if device.type == "cpu" else getattr(torch, device.type)
    with _TORCH_LOCK:
        generator_state, distribution = backend.get_rng_state(), getattr(actor, "action_dist", None)
        backend.set_rng_state(torch.Generator(device).manual_seed(seed).get_state())
        if uses_sde := getattr(actor, "use_sde", False):  # gSDE keeps its noise in the model.
            actor.action_dist = copy.copy(distribution)
            actor.reset_noise()
        try:
            yield
        finally:
            backend.set_rng_state(generator_state)
            if uses_sde:
                actor.action_dist = distribution
