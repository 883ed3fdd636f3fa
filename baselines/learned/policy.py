"""A network as a policy."""

import functools
import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from baselines.learned.network import Network, choices_in, load_network
from baselines.policy import Env, ReactivePolicy, action_space_of
from gym_gridwar._util.files import PathLike
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout

GAMES = ("mission", "duel")


def shipped_path(game: str) -> Path:
    return Path(__file__).with_name(f"{game}.npz")


@functools.cache
def shipped_network(game: str) -> Network:
    return load_network(shipped_path(game))


class Trained(ReactivePolicy):
    """The network in the file `weights`; by default, the reference agent of the game in hand.

    It takes its best action. An env may show more than the network reads, but nothing else first.
    """

    name = "trained"
    _batches = True

    def __init__(self, *, weights: PathLike | None = None) -> None:
        self.network = None if weights is None else load_network(weights)
        self.name = self.name if weights is None else str(weights)
        self._candidates = [self.network] if self.network else [*map(shipped_network, GAMES)]
        self._chosen: Network | None = None
        self._size = 0
        parts = (each for net in self._candidates for layer in net.layers for each in layer[:2])
        self.settings = hashlib.sha256(b"".join(each.tobytes() for each in parts)).hexdigest()[:16]

    def reset(self, env: Env, seed: int | None = None) -> None:
        layout = _layout_of(env)
        fitting = [net for net in self._candidates if _begins_with(layout, net.layout)]
        if not fitting:
            learned = " or ".join(_brief(net.layout) for net in self._candidates)
            raise ValueError(
                f"{self.name}: the weights are for the observation layout {learned}, "
                f"and this env's is {_brief(layout)}"
            )
        space = action_space_of(env, 0)
        if choices_in(space) != fitting[0].choices:
            raise ValueError(f"{self.name}: the weights are not for the action space {space}")
        self._chosen, self._size = fitting[0], layout.size

    def _act_on_batch(self, observations: Array) -> Array:
        network = self._network_for(observations.shape[1:])
        outputs = network.outputs(observations[:, : network.layout.size].astype(np.float32))
        if not network.choices:
            return np.minimum(np.maximum(outputs, -1), 1)
        if len(network.choices) == 1:
            return np.asarray(outputs.argmax(axis=1))
        parts = np.split(outputs, np.cumsum(network.choices)[:-1], axis=1)
        return np.stack([part.argmax(axis=1) for part in parts], axis=1)

    def _network_for(self, shape: tuple[int, ...]) -> Network:
        if self._chosen and shape == (self._size,):
            return self._chosen
        for network in self._candidates:
            if shape == (network.layout.size,):
                return network
        sizes = " or ".join(str(network.layout.size) for network in self._candidates)
        raise ValueError(
            f"observation: found shape {shape}; {self.name} reads a layout of {sizes} values"
        )


def _layout_of(env: Any) -> Layout:
    layout = getattr(env, "observation_layout", None)
    if hasattr(env, "possible_agents"):
        layout = getattr(env.unwrapped, "observation_layouts", {}).get(env.possible_agents[0])
    layout = layout or getattr(env.unwrapped, "observation_layout", None)
    if isinstance(layout, Layout):
        return layout
    raise ValueError("trained: this is not a GridWar env, so its observation layout is unknown")


def _begins_with(layout: Layout, start: Layout) -> bool:
    return [*layout.shapes.items()][: len(start)] == [*start.shapes.items()]


def _brief(layout: Layout) -> str:
    names = [*layout] or ["nothing"]
    return f"{names[0]} ... {names[-1]} ({layout.size} values)"


def save_weights(model: Any, env: Any, path: PathLike) -> None:
    """Store an SB3 model's policy as a weight file. `env` is one like that in which it learned."""
    from baselines.learned.from_sb3 import network_of

    while hasattr(env, "venv"):
        env = env.venv
    side = getattr(getattr(env, "_team", None), "first", None) or getattr(env, "envs", env)
    side = side[0] if isinstance(side, list) else side
    options = getattr(getattr(side.unwrapped, "_game", None), "driving_options", {})
    network_of(model, _layout_of(side), **options).save(path)
