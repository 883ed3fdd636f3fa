"""A network from a weight file, as a policy."""

import functools
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from baselines.learned.driver import NetworkDriver, action_space_of
from baselines.learned.network import Network, choices_in, load_network
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.policy import BatchPolicy, Env
from gym_gridwar.policies.signature import (
    DRIVING_OPTIONS,
    EnvSignature,
    begins_with,
    mismatch_error,
    signature_of,
)
from gym_gridwar.policies.wrappers import layers_of
from gym_gridwar.utils.checks import check_bool, short_repr, to_array
from gym_gridwar.utils.files import PathLike
from gym_gridwar.utils.options import read_only_attributes

WEIGHTS_FOLDER = Path(__file__).with_name("weights")


@functools.cache
def shipped_network(name: str) -> Network:
    return load_network(WEIGHTS_FOLDER / f"{name}.npz")


class NetworkPolicy(BatchPolicy):
    """Plays `network`, greedily unless the network is marked as stochastic.

    An env may show more than the network reads, as long as the network's inputs come first. A new
    `network` of the same shape may be assigned, and takes effect in every env that plays it.
    """

    _wrappers: tuple[str, ...] = ()

    def __init__(self, network: Network, name: str, wrappers: bool = True) -> None:
        self.network, self.name = network, name
        self._wrappers = network.wrappers if check_bool("wrappers", wrappers) else ()
        self.has_memory = network.memory_size > 0
        self.settings = digest(network)
        if "gun_heat" in network.layout:  # Only a tank has these options.
            self.env_options = {key: getattr(network, key) for key in DRIVING_OPTIONS}
        inputs = spaces.Box(-1, 1, (network.layout.size,))
        self.env_signature = EnvSignature(inputs, action_space_of(network), network.layout)

    @property
    def training(self) -> Mapping[str, Any]:
        """How the network was trained: the command, seed, seconds, settings and learning curve."""
        return self.network.training

    def save(self, path: PathLike) -> None:
        """Write the weight file, whose path then serves as a policy's name."""
        self.network.save(path)

    def check_env(self, env: Env) -> None:
        observation_space, action_space, layout, _ = signature_of(env)
        present = {type(layer).__name__ for layer in layers_of(env)}
        if missing := [name for name in self._wrappers if name not in present]:
            raise ValueError(
                f"{self.name} learned through the wrapper {short_repr(missing[0])}, which is "
                "missing; wrap the env as in training. To play without it on purpose, use "
                "baselines.make('trained', weights=FILE, wrappers=False)"
            )
        if not begins_with(layout, self.network.layout):
            raise mismatch_error(self.name, "observation", self.network.layout, layout)
        if observation_space.shape != (self.network.wrapped_shape or (layout and layout.size,)):
            needed = f"of shape {self.network.input_shape}"
            raise mismatch_error(self.name, "observation", needed, observation_space)
        if choices_in(action_space) != self.network.choices:
            choices = self.network.choices or "of real numbers"
            raise mismatch_error(self.name, "actions", choices, action_space)
        super().check_env(env)

    def make_driver(self, env: Any, num_rows: int) -> NetworkDriver:
        return NetworkDriver(self, env, num_rows)

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Array, Any]:
        """Stable-Baselines3's interface. `state` is the hidden state of a recurrent network."""
        if self._driver is None:
            self.reset(None)
        observations = to_array(observation)
        axes = len(self.network.input_shape)
        batch = observations.reshape(-1, *observations.shape[-axes:])
        if self.has_memory and state is None:
            state = np.zeros((len(batch), self.network.memory_size), np.float32)
        elif self.has_memory:
            starts = np.reshape(episode_start, (-1, 1)).astype(bool)
            state = np.where(starts, 0, state).astype(np.float32, order="C")
        rows = np.zeros(len(batch), np.intp)
        actions = self._driver.choose(rows, batch, state, deterministic)
        return actions.reshape(observations.shape[:-axes] + actions.shape[1:]), state


@read_only_attributes("weights")
class Trained(NetworkPolicy):
    """The network in the file `weights`. The default is a small tank for the default duel.

    With `wrappers=False` it also plays without the wrappers that it learned through.
    """

    def __init__(self, *, weights: PathLike | None = None, wrappers: bool = True) -> None:
        if weights is None:
            super().__init__(shipped_network("duel"), "trained")
        else:
            super().__init__(load_network(weights), str(weights), wrappers)


def digest(network: Network) -> str:
    content = b"".join(array.tobytes() for layer in network.layers for array in layer[:2])
    if network.scaling or network.masked:
        content += repr((network.scaling, network.masked)).encode()
    if network.samples:
        content += b"samples"
    if encoder := network.encoder:
        content += repr(encoder.graph).encode() + b"".join(map(np.ndarray.tobytes, encoder.arrays))
    return hashlib.sha256(content).hexdigest()[:16]


def save_weights(model: Any, env: Any, path: PathLike) -> None:
    """Store a feed-forward SB3 `model` as the weight file `path`, which plays without PyTorch.

    `env` is an env like the one that the model was trained in. The file gets its observation
    layout and its options, the scaling of its VecNormalize or the model's, and the vehicle's action
    masks if the model uses masks. `model` may also be a `.zip` file, or the policy that `make`
    returns for a model; if that policy samples its actions, so does the file. A wrapper that
    changes observations, actions or masks cannot be stored, and is refused.
    """
    from baselines.learned.from_sb3 import network_of

    network_of(model, env).save(path)
