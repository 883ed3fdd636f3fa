"""A network as a policy."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from baselines.learned.network import Network, choices_in, load_network
from gym_gridwar._util.files import PathLike
from gym_gridwar._util.settings import fixed
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.conditions import DRIVING_OPTIONS, begins_with, conditions_of, misfit
from gym_gridwar.policies.policy import BatchPolicy, Env

GAMES = ("mission", "duel")


def shipped_path(game: str) -> Path:
    return Path(__file__).with_name(f"{game}.npz")


@functools.cache
def shipped_network(game: str) -> Network:
    return load_network(shipped_path(game))


@fixed("weights")
class Trained(BatchPolicy):
    """The network in the file `weights`; by default, the reference agent of the game in hand.

    It takes its best action. An env may show more than the network reads, but nothing else first.
    """

    name = "trained"

    def __init__(self, *, weights: PathLike | None = None) -> None:
        self.network = None if weights is None else load_network(weights)
        self.name = self.name if weights is None else str(weights)
        self._candidates = [self.network] if self.network else [*map(shipped_network, GAMES)]
        self._chosen: Network | None = None
        self._size = 0
        self.env_options = {key: getattr(self._candidates[-1], key) for key in DRIVING_OPTIONS}
        parts = [each for net in self._candidates for layer in net.layers for each in layer[:2]]
        extras = [
            (net.scaling, net.masked) for net in self._candidates if net.scaling or net.masked
        ]
        content = b"".join(each.tobytes() for each in parts) + "".join(map(repr, extras)).encode()
        self.settings = hashlib.sha256(content).hexdigest()[:16]

    def reset(self, env: Env, seed: int | None = None) -> None:
        self._chosen, self._size = self._fitted_to(env)

    def _check_seat(self, env: Env) -> None:
        self._fitted_to(env)

    def _fitted_to(self, env: Env) -> tuple[Network, int]:
        _, space, layout, _ = conditions_of(env)
        fitting = [net for net in self._candidates if begins_with(layout, net.layout)]
        if not (layout and fitting):
            raise misfit(self.name, "observation", self._candidates[-1].layout, layout)
        if choices_in(space) != fitting[0].choices:
            raise misfit(self.name, "actions", fitting[0].choices or "of real numbers", space)
        super()._check_seat(env)
        return fitting[0], layout.size

    def _for_many_episodes(self) -> Callable[[Array], Array] | None:
        as_alone = functools.partial(self._act_on_rows, apart=True)
        return as_alone if type(self) is Trained else None  # A subclass may change `act`.

    def _act_on_rows(self, observations: Array, apart: bool = False) -> Array:
        network = self._network_for(observations.shape[1:])
        outputs = network.outputs(observations[:, : network.layout.size].astype(np.float32), apart)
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


def save_weights(model: Any, env: Any, path: PathLike) -> None:
    """Store a feed-forward SB3 `model` as the weight file `path`, which plays without PyTorch.

    `env` is one like that in which it learned. The file gets its layout, radar lock and frame skip,
    the scaling of its VecNormalize or the model's, and the vehicle's masks if the model has masks.
    `model` may also be a `.zip` file, or what `make` gives for a model.
    """
    from baselines.learned.from_sb3 import network_of

    network_of(model, env).save(path)
