"""Samples a Stable-Baselines3 model's actions from our own streams, one for each episode."""

import copy
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from gym_gridwar.policies.policy import SB3_PACKAGES

_TORCH_LOCK = threading.Lock()  # Sampling briefly changes the model or PyTorch's global generator.


def samples_by_row(network: Any) -> bool:
    """Return whether `network` samples as SB3's own do, so that each row can have its stream."""
    actor = getattr(network, "actor", network)
    parts = type(network)._predict, getattr(getattr(actor, "action_dist", None), "sample", None)
    return all(part is None or part.__module__.startswith(SB3_PACKAGES) for part in parts)


def sample_actions(
    network: Any, epsilon: float, observations: Any, keywords: Any, counters: Any, rows: Any
) -> tuple[Any, Any]:
    """Return the actions and the recurrent state, and advance the `counters` of `rows`.

    One row may serve all observations. `epsilon` is the probability of a DQN's random action.
    """
    from gym_gridwar.policies.streams import fill_uniforms  # This imports Numba.

    def draw(count: int, size: int = math.prod(network.action_space.shape)) -> Any:
        fill_uniforms(
            counters, rows.repeat(count // len(rows)), uniforms := np.empty((count, size))
        )
        return uniforms

    noise: Any = nullcontext()
    if not samples_by_row(network):
        keys = (draw(1, 2)[0] * 2**32).astype(np.uint32)
        noise = _seeded_torch(network.device, int(keys.view(np.uint64)[0]))
        if sbx_weights(network):  # It samples from JAX keys that it holds.
            network = copy.copy(network)
            network.key = network.noise_key = keys
    elif distribution := getattr(getattr(network, "actor", network), "action_dist", None):
        noise = _sampling_with(distribution, draw)
    with _TORCH_LOCK, noise:
        actions, state = network.predict(observations, **keywords)
    if epsilon:
        explores, choices = draw(actions.size, 2).T.reshape(2, *actions.shape)
        random_actions = (choices * network.action_space.n).astype(actions.dtype)
        actions = np.where(explores < epsilon, random_actions, actions)
    return actions, state


def sbx_weights(network: Any) -> Any:
    """Return the weights of a policy of SBX, which is SB3 on JAX, or None for any other policy."""
    state = getattr(network, "actor_state", None) or getattr(network, "qf_state", None)
    return getattr(state, "params", None)


@contextmanager
def _sampling_with(distribution: Any, draw: Any) -> Iterator[None]:
    distribution.sample = partial(_inverse_transform, distribution, draw)
    try:
        yield
    finally:
        del distribution.sample


def _inverse_transform(distribution: Any, draw: Any) -> Any:
    """Sample one of SB3's distributions, by the inverse CDF of the uniform numbers of `draw`."""
    import torch

    inner = getattr(distribution, "distributions", None) or distribution.distribution
    if isinstance(inner, torch.distributions.Normal):  # So is gSDE, with new noise at each step.
        noise = torch.special.ndtri(torch.from_numpy(draw(len(inner.loc))))
        inner.loc = inner.loc + inner.scale * noise.to(inner.loc).view_as(inner.loc)
        return distribution.mode()  # This squashes the sample, if the model does.
    if isinstance(inner, torch.distributions.Bernoulli):
        return (torch.from_numpy(draw(len(inner.probs))) < inner.probs.cpu()).float()
    parts = inner if isinstance(inner, list) else [inner]
    cdfs = [part.probs.cpu().numpy().cumsum(1) for part in parts]
    pairs = zip(cdfs, draw(len(cdfs[0])).T, strict=True)
    choices = [(uniforms * cdf[:, -1] < cdf.T).argmax(0) for cdf, uniforms in pairs]
    return torch.from_numpy(np.array(choices).T)


@contextmanager
def _seeded_torch(device: Any, seed: int) -> Iterator[None]:
    import torch

    backend: Any = torch if device.type == "cpu" else getattr(torch, device.type)
    generator_state = backend.get_rng_state()
    backend.set_rng_state(torch.Generator(device).manual_seed(seed).get_state())
    try:
        yield
    finally:
        backend.set_rng_state(generator_state)
