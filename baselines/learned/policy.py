"""A network as a policy."""

import copy
import functools
import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from baselines.learned.network import Network, choices_in, load_network
from baselines.policy import policy_generator
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.policy import BatchPolicy, Env, Policy
from gym_gridwar.policies.signature import (
    DRIVING_OPTIONS,
    begins_with,
    mismatch_error,
    signature_of,
)
from gym_gridwar.utils.files import PathLike
from gym_gridwar.utils.settings import read_only_attributes

GAMES = ("mission", "duel")


def shipped_path(game: str) -> Path:
    return Path(__file__).with_name("weights") / f"{game}.npz"


@functools.cache
def shipped_network(game: str) -> Network:
    return load_network(shipped_path(game))


@read_only_attributes("weights")
class NetworkPolicy(BatchPolicy):
    """The network in the file `weights`; by default, the first release's for the game in hand.

    It takes its best action, unless the file says to draw one. An env may show more than the
    network reads, but nothing else first.
    """

    name = "trained"
    _state: Any = None  # A recurrent net's.
    _generator: Any = None  # That of a net that draws its actions.

    def __init__(self, *, weights: PathLike | None = None) -> None:
        self._hold(None if weights is None else load_network(weights))
        self.name = self.name if weights is None else str(weights)

    def _hold(self, network: Network | None) -> None:
        self.network = network
        self._candidates = [network] if network else [*map(shipped_network, GAMES)]
        self._chosen: int | None = None  # Among the candidates.
        self._size = 0
        self.has_memory = bool(network and network.memory_size)
        self._generator = policy_generator(None) if network and network.samples else None
        self.env_options = {key: getattr(self._candidates[-1], key) for key in DRIVING_OPTIONS}
        parts = [each for net in self._candidates for layer in net.layers for each in layer[:2]]
        extras = [
            (net.scaling, net.masked) for net in self._candidates if net.scaling or net.masked
        ]
        content = b"".join(each.tobytes() for each in parts) + "".join(map(repr, extras)).encode()
        content += b"samples" * bool(self._generator)
        self.settings = hashlib.sha256(content).hexdigest()[:16]

    @property
    def training(self) -> Mapping[str, Any]:
        """What its file says: from `train`, the command, seed, seconds, settings and curve."""
        return self.network.training if self.network else {}

    def reset(self, env: Env, seed: int | None = None) -> None:
        self._chosen, self._size = self._fitted_to(env)
        self._state = None
        if self._generator and seed is not None:
            self._generator = policy_generator(seed)

    def check_env(self, env: Env) -> None:
        self._fitted_to(env)

    def _fitted_to(self, env: Env) -> tuple[int, int]:
        _, space, layout, _ = signature_of(env)
        fitting = [net for net in self._candidates if begins_with(layout, net.layout)]
        if not (layout and fitting):
            raise mismatch_error(self.name, "observation", self._candidates[-1].layout, layout)
        if choices_in(space) != fitting[0].choices:
            raise mismatch_error(
                self.name, "actions", fitting[0].choices or "of real numbers", space
            )
        super().check_env(env)
        return self._candidates.index(fitting[0]), layout.size

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Array, Any]:
        """Stable-Baselines3's interface. A recurrent net's memory is the `state`."""
        own = copy.copy(self)
        own._generator = None if deterministic else self._generator
        if not self.has_memory:
            return BatchPolicy.predict(own, observation, state)
        if state is not None:
            state = np.where(np.reshape(episode_start, (-1, 1)).astype(bool), 0, state)
        own._state = state
        return BatchPolicy.predict(own, observation)[0], own._state

    def act_batch(self, observations: Any) -> Any:
        return (Policy if self.has_memory else BatchPolicy).act_batch(self, observations)

    def _for_many_episodes(self) -> Callable[[Array], Array] | None:
        # A user's subclass may change `act`.
        is_plain = type(self).__module__.startswith("baselines.") and not self._generator
        return functools.partial(self._act_on_rows, apart=True) if is_plain else None

    def _keep_episodes(self, kept: Array) -> None:
        self._state = None if self._state is None else self._state[kept]

    def _act_on_rows(self, observations: Array, apart: bool = False) -> Array:
        return self._decide([self], observations, apart)

    def _act_in_seats(self, copies: Sequence["NetworkPolicy"], observations: Any) -> Any:
        if type(self).act is not NetworkPolicy.act:
            return super()._act_in_seats(copies, observations)
        return self._decide(copies, np.asarray(observations), False)

    def _decide(self, copies: Sequence["NetworkPolicy"], observations: Array, apart: bool) -> Array:
        """There is one of `copies` for each observation, or one for all."""
        network, rows = self._network_for(observations.shape[1:]), len(observations) // len(copies)
        memory = None
        if network.memory_size:
            blank = np.zeros((rows, network.memory_size), np.float32)
            memory = np.concatenate([blank if own._state is None else own._state for own in copies])
        seen = observations[:, : network.layout.size].astype(np.float32)
        outputs = network.outputs(seen, apart, memory)
        if memory is not None:
            for at, own in enumerate(copies):
                own._state = memory[at * rows : (at + 1) * rows]
        if not network.choices:
            return np.minimum(np.maximum(outputs, -1), 1)
        if self._generator:  # With Gumbel's noise, the best is a draw from the softmax.
            noise = [own._generator.gumbel(size=(rows, outputs.shape[1])) for own in copies]
            outputs = outputs + np.concatenate(noise)
        if len(network.choices) == 1:
            return np.asarray(outputs.argmax(axis=1))
        parts = np.split(outputs, np.cumsum(network.choices)[:-1], axis=1)
        return np.stack([part.argmax(axis=1) for part in parts], axis=1)

    def shared_parts(self) -> tuple[object, ...]:
        return self._candidates, self.network

    def get_memory(self) -> Any:
        if not (self.has_memory or self._generator):
            return None
        state = None if self._state is None else self._state.tolist()
        return state, self._generator and self._generator.bit_generator.state

    def set_memory(self, memory: Any) -> None:
        state, chance = memory or (None, None)
        self._state = None if state is None else np.array(state, np.float32)
        if chance:
            self._generator.bit_generator.state = chance

    def _network_for(self, shape: tuple[int, ...]) -> Network:
        if self._chosen is not None and shape == (self._size,):
            return self._candidates[self._chosen]
        for network in self._candidates:
            if shape == (network.layout.size,):
                return network
        sizes = " or ".join(str(network.layout.size) for network in self._candidates)
        raise ValueError(
            f"observation: found shape {shape}; {self.name} reads a layout of {sizes} values"
        )


class Agent(NetworkPolicy):
    """A network that is in hand, under a name: what `train` gives."""

    network: Network

    def __init__(self, network: Network, name: str) -> None:
        self._hold(network)
        self.name = name

    def save(self, path: PathLike) -> None:
        """Write its weight file, whose path then serves as a policy's name."""
        self.network.save(path)


def save_weights(model: Any, env: Any, path: PathLike) -> None:
    """Store a feed-forward SB3 `model` as the weight file `path`, which plays without PyTorch.

    `env` is one like that in which it learned. The file gets its layout, radar lock and frame skip,
    the scaling of its VecNormalize or the model's, and the vehicle's masks if the model has masks.
    `model` may also be a `.zip` file, or what `make` gives for a model.
    """
    from baselines.learned.from_sb3 import network_of

    network_of(model, env).save(path)
