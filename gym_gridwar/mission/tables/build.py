"""Lays worlds out for the kernels. Worlds that share a scenario share its tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.constants import Terrain
from gym_gridwar.mission.tables.patrols import TABLE_BUDGET, tabulate_threats
from gym_gridwar.mission.tables.records import CELL, PATROL, WORLD, Tables
from gym_gridwar.mission.world import BUDGETS, Scenario, World

_CLOCKWISE = (0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)


def build_tables(
    worlds: Sequence[World], patrolling: bool = True, budget: int = TABLE_BUDGET
) -> Tables:
    """Lay out `worlds`. Without `patrolling`, the tables list the enemies but hold no threats."""
    cells: list[Array] = []
    threats: list[Array] = []
    patrols: list[Array] = []
    cell_count = threat_count = patrol_count = 0
    # Each scenario's fields of a world's record: those before the case's fields, and those after.
    shared: dict[Scenario, tuple[tuple[int, ...], tuple[Any, ...]]] = {}
    records, scenario = [], None
    for world in worlds:
        if world.scenario is not scenario:
            scenario = world.scenario
            if scenario not in shared:
                rows, cols = scenario.shape
                pitch, enemies = cols + 2, len(scenario.enemies)
                origin = cell_count + pitch + 1
                location = origin, threat_count, patrol_count, enemies, rows, cols, pitch
                shared[scenario] = location, _budgets_and_costs(scenario)
                grid = _bordered_cells(scenario)
                patrols.append(_patrols(scenario))
                walking = patrols[-1] if patrolling else patrols[-1][:0]
                threats.append(tabulate_threats(grid, walking, scenario.most_actions, budget))
                cells.append(grid.ravel())
                cell_count += grid.size
                threat_count += len(threats[-1])
                patrol_count += len(patrols[-1])
            before, after = shared[scenario]
        distance = abs(world.start[0] - world.target[0]) + abs(world.start[1] - world.target[1])
        records.append((*before, *world.start, world.heading, *world.target, distance, *after))
    return Tables(np.array(records, WORLD), _concat(cells), _concat(threats), _concat(patrols))


def _budgets_and_costs(scenario: Scenario) -> tuple[Any, ...]:
    return (
        *(getattr(scenario, name) for name in BUDGETS),
        [cost.time for cost in scenario.costs],
        [cost.fuel for cost in scenario.costs],
    )


def _bordered_cells(scenario: Scenario) -> Array:
    rows, cols = scenario.shape
    cells = np.zeros((rows + 2, cols + 2), CELL)
    terrain = cells["terrain"]
    terrain[:] = Terrain.OFF_GRID.value
    terrain[1:-1, 1:-1] = scenario.terrain
    codes, ring = terrain.astype(np.uint32), np.zeros((rows, cols), np.uint32)
    for index, (row, col) in enumerate(_CLOCKWISE):
        ring |= codes[row : row + rows, col : col + cols] << 4 * index
    cells["ring"][1:-1, 1:-1] = ring
    return cells


def _patrols(scenario: Scenario) -> Array:
    rows = [(*enemy.position, enemy.leg, *enemy.reach, enemy.damage) for enemy in scenario.enemies]
    return np.array(rows, PATROL)


def _concat(parts: list[Array]) -> Array:
    # Join the bytes, because NumPy would copy the records field by field into a new dtype.
    return np.frombuffer(bytearray().join(part.tobytes() for part in parts), parts[0].dtype)
