"""A network from a weight file, as a policy."""

import functools
import hashlib
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from baselines.learned.network import Network, choices_in, load_network
from baselines.policy import policy_generator
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.driver import Driver, row_slices
from gym_gridwar.policies.policy import BatchPolicy, Env
from gym_gridwar.policies.signature import (
    DRIVING_OPTIONS,
    EnvSignature,
    begins_with,
    mismatch_error,
    signature_of,
)
from gym_gridwar.policies.wrappers import layers_of, normalizer_of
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
        self.env_signature = EnvSignature(inputs, _action_space(network), network.layout)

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

    def make_driver(self, env: Any, num_rows: int) -> "NetworkDriver":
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
            state = np.where(np.reshape(episode_start, (-1, 1)).astype(bool), 0, state)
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


class NetworkDriver(Driver):
    """Holds each row's hidden state, and its random generator if the policy is stochastic."""

    _normalizer: Any = None

    def __init__(self, policy: NetworkPolicy, env: Any, num_rows: int) -> None:
        self._policy, network = policy, policy.network
        env_layout = signature_of(env).layout or network.layout
        self._shapes = {network.input_shape, network.wrapped_shape or (env_layout.size,)}
        if "NormalizeObservation" in network.wrappers:
            self._normalizer = normalizer_of(env)
        self._hidden = np.zeros((num_rows, network.memory_size), np.float32)
        self._generators: dict[int, np.random.Generator] = {}
        self.needs_begin = policy.has_memory or network.samples

    def begin(self, rows: Array, seeds: Sequence[int]) -> None:
        self._hidden[rows] = 0
        if self._policy.network.samples:
            self._generators.update(zip(rows.tolist(), map(policy_generator, seeds), strict=True))

    def act(self, rows: Array, observations: Any) -> Array:
        if not self._policy.has_memory:
            return self.choose(rows, to_array(observations), None)
        hidden = self._hidden[rows]
        actions = self.choose(rows, to_array(observations), hidden)
        self._hidden[rows] = hidden
        return actions

    def choose(self, rows: Array, observations: Array, hidden: Any, greedy: bool = False) -> Array:
        """Return the actions for `observations`, and update the `hidden` state in place."""
        network = self._policy.network
        if observations.shape[1:] not in self._shapes:
            raise ValueError(
                f"observation: found shape {observations.shape[1:]}; "
                f"{self._policy.name} reads a layout of {math.prod(network.input_shape)} values"
            )
        if wrapper := self._normalizer:  # The network scales by the statistics of its training.
            statistics = wrapper.obs_rms
            observations = (
                observations * np.sqrt(statistics.var + wrapper.epsilon) + statistics.mean
            )
        flat = observations.reshape(len(observations), math.prod(observations.shape[1:]))
        inputs = flat[:, : math.prod(network.input_shape)].astype(np.float32)
        outputs = network.outputs(inputs, self.batch_invariant, hidden)
        if not network.choices:
            return np.minimum(np.maximum(outputs, -1), 1)
        if network.samples and not greedy:  # The argmax under Gumbel noise samples the softmax.
            outputs = outputs.astype(np.float64)
            for row, part in row_slices(rows):
                outputs[part] += self._generator(row).gumbel(size=outputs[part].shape)
        if len(network.choices) == 1:
            return np.asarray(outputs.argmax(axis=1))
        logits = np.split(outputs, np.cumsum(network.choices)[:-1], axis=1)
        return np.stack([part.argmax(axis=1) for part in logits], axis=1)

    def get_state(self) -> dict[int, Any]:
        """A row's state is its hidden state as a batch of one, and the state of its generator."""
        is_recurrent, samples = self._policy.has_memory, self._policy.network.samples
        return {
            row: (
                self._hidden[[row]].tolist() if is_recurrent else None,
                self._generator(row).bit_generator.state if samples else None,
            )
            for row in range(len(self._hidden))
            if is_recurrent or samples
        }

    def set_state(self, states: Mapping[int, Any]) -> None:
        if self._policy.has_memory or self._policy.network.samples:
            for row, (hidden, generator_state) in states.items():
                self._hidden[row] = 0 if hidden is None else hidden[0]
                if generator_state:
                    self._generator(row).bit_generator.state = generator_state

    def _generator(self, row: int) -> np.random.Generator:
        if row not in self._generators:  # No episode has begun in this row yet.
            self._generators[row] = policy_generator(row)
        return self._generators[row]


def _action_space(network: Network) -> spaces.Space[Any]:
    if len(network.choices) == 1:
        return spaces.Discrete(network.choices[0])
    if network.choices:
        return spaces.MultiDiscrete(list(network.choices))
    return spaces.Box(-1, 1, (network.layers[-1].units,))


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
