"""The setting `shortcuts`: each forecast feeds the logit of the choice that it is about.

All the moves share one weight for each kind of forecast, as do the aims and the powers. A lesson
about one aim therefore holds for every aim, where dense layers would learn it 23 times.
"""

import itertools
from dataclasses import replace

import numpy as np

from baselines.learned.network import Layer, Network
from baselines.training.games import LearnerEnvs
from baselines.training.settings import TrainingSettings
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.tanks.agent.controls import RELATIVE_LEVELS

_ACTION_OF_PART = {"moves": 0, "aims": 2, "powers": 3}
# Adam moves a weight by about the learning rate in each step, and these must grow to 10 or more.
_SCALE = 200.0
_WEIGHTS = "shortcut_weights"


def are_used(envs: LearnerEnvs, settings: TrainingSettings, init: Network | None) -> bool:
    """Return whether a run has shortcuts. A saved network cannot carry them through a GRU."""
    fits = "aims" in envs.layout and envs.choices == tuple(map(len, RELATIVE_LEVELS))
    is_plain = not (settings.memory or envs.network_fields["wrappers"] or envs.normalizer)
    can_start = not init or _WEIGHTS in init.trainer_arrays
    return settings.shortcuts and fits and is_plain and can_start


def connections(layout: Layout, choices: tuple[int, ...]) -> Array:
    """Return, for each shortcut weight, the (inputs, logits) matrix that it multiplies."""
    matrices = []
    for part, action in _ACTION_OF_PART.items():
        count, first_logit = choices[action], sum(choices[:action])
        for start in range(layout[part].start, layout[part].stop, count):
            matrix = np.zeros((layout.size, sum(choices)), np.float32)
            matrix[start + np.arange(count), first_logit + np.arange(count)] = _SCALE
            matrices.append(matrix)
    return np.stack(matrices)


def add(network: Network) -> Network:
    """Return an ordinary network, in which extra ReLU units carry the shortcuts to the logits."""
    matrices = connections(network.layout, network.choices)
    targets = np.flatnonzero(matrices.any((0, 1)))
    sums = np.tensordot(network.trainer_arrays[_WEIGHTS], matrices, 1)[:, targets]
    offsets = np.abs(sums).sum(0)  # No input is below -1, so these keep the units above 0.
    first, *hidden, last = network.layers
    layers = [Layer(np.hstack([first.weights, sums]), np.r_[first.biases, offsets], "relu")]
    for layer in hidden:
        wider = np.pad(layer.weights, (0, len(targets)))
        np.fill_diagonal(wider[-len(targets) :, -len(targets) :], 1)
        layers.append(Layer(wider, np.pad(layer.biases, (0, len(targets))), "relu"))
    to_logits = np.eye(last.units, dtype=np.float32)[targets]
    biases = last.biases - offsets @ to_logits
    layers.append(Layer(np.vstack([last.weights, to_logits]), biases, last.activation))
    arrays = {**network.trainer_arrays}
    arrays["value_weights"] = np.pad(arrays["value_weights"], (0, len(targets)))
    return replace(network, layers=tuple(layers), trainer_arrays=arrays)


def remove(network: Network) -> Network:
    """Undo `add`, so that fine-tuning goes on with the shared weights."""
    extra = sum(network.choices[action] for action in _ACTION_OF_PART.values())
    *hidden, last = network.layers
    sizes = [network.layout.size, *(layer.units - extra for layer in hidden), last.units]
    biases = [layer.biases for layer in hidden]
    biases.append(last.biases + hidden[0].biases[-extra:] @ last.weights[-extra:])
    layers = (
        Layer(layer.weights[:inputs, :units], bias[:units], layer.activation)
        for layer, bias, (inputs, units) in zip(
            network.layers, biases, itertools.pairwise(sizes), strict=True
        )
    )
    arrays = {**network.trainer_arrays}
    if "value_weights" in arrays:
        arrays["value_weights"] = arrays["value_weights"][:-extra]
    return replace(network, layers=tuple(layers), trainer_arrays=arrays)
