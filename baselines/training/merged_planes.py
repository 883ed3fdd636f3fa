"""The setting `merge_planes`: the first layer learns from six planes that summarise the view."""

import numpy as np

from gym_gridwar.compiled.jit import kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.mission.agent.views import DAMAGE_NEXT, ENEMY, ENEMY_NEXT, PLANES, TARGET
from gym_gridwar.mission.constants import PASSABLE_TERRAINS, TERRAINS
from gym_gridwar.mission.world import Costs

# The pieces are rare and a hit is a small fraction, so their weights would otherwise learn slowly.
_FUEL_SCALE, _PIECE_SCALE, _DAMAGE_SCALE = 0.1, 2.0, 8.0


class MergedPlanes:
    """A linear map of observations, so a layer that reads its output can also read its input.

    The planes are the obstacles, the extra fuel to enter a cell, the three pieces and the damage.
    """

    def __init__(self, layout: Layout) -> None:
        fuel = np.array([cost.fuel for cost in Costs()][:PASSABLE_TERRAINS])
        self._mix = mix = np.zeros((len(PLANES), 6), np.float32)
        mix[PASSABLE_TERRAINS:TERRAINS, 0] = 1
        mix[:PASSABLE_TERRAINS, 1] = _FUEL_SCALE * (fuel - fuel.min())
        mix[[TARGET, ENEMY, ENEMY_NEXT], [2, 3, 4]] = _PIECE_SCALE
        mix[DAMAGE_NEXT, 5] = _DAMAGE_SCALE
        self._start = layout["view"].start
        self._cells = (layout.size - self._start) // len(PLANES)
        self.size = self._start + mix.shape[1] * self._cells

    def __call__(self, observations: Array) -> Array:
        merged = np.zeros((len(observations), self.size), np.float32)
        _merge(observations, self._mix, self._start, self._cells, merged)
        return merged

    def expand(self, weights: Array) -> Array:
        """Return the weights that give the same outputs from the env's own observations."""
        sensors, planes = np.split(weights, [self._start])
        expanded = self._mix @ planes.reshape(self._mix.shape[1], -1)
        return np.vstack([sensors, expanded.reshape(-1, weights.shape[1])])


@kernel
def _merge(observations: Array, mix: Array, start: int, cells: int, merged: Array) -> None:
    for row in range(len(observations)):
        for index in range(start):
            merged[row, index] = observations[row, index]
        for plane in range(mix.shape[0]):
            for output in range(mix.shape[1]):
                factor = mix[plane, output]
                if factor:
                    values = observations[row, start + plane * cells :]
                    totals = merged[row, start + output * cells :]
                    for cell in range(cells):
                        totals[cell] += factor * values[cell]
