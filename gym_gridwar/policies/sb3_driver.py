"""Plays a Stable-Baselines3 model in a batch, with each row's LSTM state and random stream."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from gym_gridwar.policies.driver import Driver, Rows, clone_state
from gym_gridwar.policies.sampling import sbx_weights
from gym_gridwar.utils.checks import to_array

_SPARE = -1  # An extra row, which pads a call.


class SB3Driver(Driver):
    """One call of `predict` serves all rows, unless the driver must be batch invariant.

    PyTorch rounds by the number of threads, the size of a batch and a row's place in it. An
    invariant driver uses one thread. With continuous actions, its calls have one fixed size and an
    episode's seed fixes its place. Rounding changes a discrete action only at a tie, so it is
    enough to avoid the kernels for very small batches, which round differently.
    """

    def __init__(self, policy: Any, env: Any, num_rows: int) -> None:
        self._policy, network = clone_state(policy, policy, env), policy.network
        self._policy.reset(env)
        self.needs_begin = policy.has_memory or policy.samples
        layers, _, units = getattr(network, "lstm_hidden_state_shape", (0, 0, 0))
        self._hidden = np.zeros((2, layers, num_rows + 1, units), np.float32)
        self._counters = np.arange(num_rows + 1, dtype=np.uint64)  # Of the random streams.
        self._places = np.zeros(num_rows, np.intp)
        self._call_size, self._planned_rows = _call_size(network), b""

    def begin(self, rows: Rows, seeds: Sequence[int]) -> None:
        if self.batch_invariant:
            self._policy.network.set_training_mode(False)
        self._planned_rows = b""
        self._hidden[:, :, rows] = 0
        self._counters[rows] = [int(seed) % 2**64 for seed in seeds]
        self._places[rows] = self._counters[rows] % self._call_size

    def act(self, rows: Rows, observations: Any) -> Any:
        observations, masks = to_array(observations), self._policy.batch_masks()
        if not self.batch_invariant:
            return self._predict(rows, observations, masks)
        if self._planned_rows != (key := rows.tobytes()):  # Few steps end an episode.
            self._planned_rows, (self._positions, size) = key, self._layout(rows)
            calls = np.full((self._positions.max() // size + 1, size), _SPARE)
            calls.put(self._positions, np.arange(len(rows)))
            self._calls = [*zip(np.append(rows, _SPARE)[calls], calls, strict=True)]
        with _evaluating(self._policy.network):
            actions = [
                self._predict(padded_rows, observations.take(indices, 0), masks)
                for padded_rows, indices in self._calls
            ]
        return np.concatenate(actions).take(self._positions, 0)

    def _layout(self, rows: Rows) -> tuple[Rows, int]:
        """Return each row's index in the padded calls, as if these were joined, and their size."""
        if (network := self._policy.network).action_space.dtype.kind != "f":
            calls = math.ceil(len(rows) / (8 * self._call_size))
            size = 16 * math.ceil(len(rows) / calls / 16)
            # JAX compiles a network again for each size.
            return np.arange(len(rows)), self._call_size if sbx_weights(network) else size
        order = (places := self._places[rows]).argsort()
        ranks = np.arange(len(rows)) - places[order].searchsorted(places[order])
        places[order] += ranks * self._call_size  # Rows that share a place go to different calls.
        return places, self._call_size

    def _predict(self, rows: Rows, observations: Any, masks: Any) -> Any:
        state = tuple(self._hidden[:, :, rows]) if self._policy.has_memory else None
        starts, masks = np.zeros(len(rows), np.bool_), None if masks is None else masks[rows]
        streams = self._counters, rows
        actions, state = self._policy.call_model(observations, state, starts, masks, streams)
        if self._policy.has_memory:
            self._hidden[0][:, rows], self._hidden[1][:, rows] = state
        return actions

    def get_state(self) -> dict[int, Any]:
        """A row's state is what `ModelPolicy.get_memory` returns."""
        seeds = self._counters[:_SPARE].tolist() if self.needs_begin else []
        return {
            row: (tuple(self._hidden[:, :, [row]]) if self._hidden.size else None, False, seed)
            for row, seed in enumerate(seeds)
        }

    def set_state(self, states: Mapping[int, Any]) -> None:
        for row, state in states.items() if self.needs_begin else ():
            hidden, is_start, *seed = state.get_memory() if hasattr(state, "get_memory") else state
            self._hidden[:, :, [row]] = 0 if is_start or hidden is None else hidden
            if seed and seed[0] is not None:
                self._counters[row] = seed[0] % 2**64


@contextmanager
def _evaluating(network: Any) -> Iterator[None]:
    """Use one thread, and spare each `predict` from putting every layer in eval mode again."""
    import torch

    threads = torch.get_num_threads()
    vars(network)["set_training_mode"] = lambda mode: None
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        vars(network).pop("set_training_mode", None)


def _call_size(network: Any) -> int:
    """Return a batch size whose arithmetic costs about as much as the overhead of `predict`."""
    cells = math.prod(network.observation_space.shape) // 16  # Roughly, for a convolution.
    products = sum(each.numel() * (cells if each.ndim > 2 else 1) for each in network.parameters())
    return next(size for size in (128, 64, 32, 16, 8, 4) if size * products < 2**25 or size == 4)
