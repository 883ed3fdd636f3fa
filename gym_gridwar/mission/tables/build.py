"""Lays worlds out for the kernels. Worlds that share a scenario share its tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gym_gridwar.compiled.jit import kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.constants import Terrain
from gym_gridwar.mission.tables.patrols import TABLE_BUDGET, allocate_tracks, fill_tracks
from gym_gridwar.mission.tables.records import CELL, PATROL, WORLD, Tables
from gym_gridwar.mission.world import BUDGETS, Scenario, World

_ANTICLOCKWISE = (1, 0), (2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (0, 1), (0, 0)
_OFF_GRID = Terrain.OFF_GRID.value
_CASE_FIELDS = "start_row", "start_col", "start_heading", "target_row", "target_col", "distance"


def build_tables(
    worlds: Sequence[World], patrolling: bool = True, budget: int = TABLE_BUDGET
) -> Tables:
    """Lay out `worlds`. Without `patrolling`, the tables list the enemies but hold no threats."""
    numbers: dict[Scenario, int] = {}
    cases: list[int] = []
    scenario = None
    for world in worlds:
        if world.scenario is not scenario:  # Hashing a scenario is slow.
            number = numbers.setdefault(scenario := world.scenario, len(numbers))
        cases += number, *world.start, world.heading, *world.target

    cells = np.zeros(
        sum((rows + 2) * (cols + 2) for rows, cols in (s.shape for s in numbers)), CELL
    )
    shared, tracks, patrols = [], [], []
    cell_count = threat_count = patrol_count = 0
    for scenario in numbers:
        rows, cols = scenario.shape
        pitch, enemies = cols + 2, len(scenario.enemies)
        location = cell_count + pitch + 1, threat_count, patrol_count, enemies, rows, cols, pitch
        shared.append((*location, *[0] * len(_CASE_FIELDS), *_budgets_and_costs(scenario)))
        grid = cells[cell_count : cell_count + (rows + 2) * pitch].reshape(-1, pitch)
        _fill_terrain(grid, scenario.terrain)
        patrols.append(_patrols(scenario))
        walking = patrols[-1] if patrolling else patrols[-1][:0]
        tracks.append((grid, walking, threat_count))
        cell_count += grid.size
        threat_count += allocate_tracks(grid, walking, scenario.most_actions, budget)
        patrol_count += enemies
    threats = np.zeros(threat_count, np.int32)
    for grid, walking, first_threat in tracks:
        fill_tracks(grid, walking, threats[first_threat:])

    scenario_numbers, *columns = np.array(cases).reshape(len(worlds), -1).T
    records = np.array(shared, WORLD).take(scenario_numbers)
    distances = abs(columns[0] - columns[3]) + abs(columns[1] - columns[4])
    for name, column in zip(_CASE_FIELDS, [*columns, distances], strict=True):
        records[name] = column
    # Join the bytes, because NumPy would copy the records field by field into a new dtype.
    all_patrols = np.frombuffer(bytearray().join(part.tobytes() for part in patrols), PATROL)
    return Tables(records, cells, threats, all_patrols)


def _budgets_and_costs(scenario: Scenario) -> tuple[Any, ...]:
    return (
        *(getattr(scenario, name) for name in BUDGETS),
        [cost.time for cost in scenario.costs],
        [cost.fuel for cost in scenario.costs],
    )


@kernel
def _fill_terrain(cells: Array, terrain: Array) -> None:
    """Write `terrain` into the 2-D `cells`, which have a border around it."""
    rows, cols = terrain.shape
    for row in range(rows + 2):
        for col in range(cols + 2):
            is_inside = 0 < row <= rows and 0 < col <= cols
            cells[row, col].terrain = terrain[row - 1, col - 1] if is_inside else _OFF_GRID
    for row in range(rows):
        for col in range(cols):
            ring = 0
            for down, across in _ANTICLOCKWISE:
                ring = ring << 4 | cells[row + down, col + across].terrain
            cells[row + 1, col + 1].ring = ring


def _patrols(scenario: Scenario) -> Array:
    rows = [(*enemy.position, enemy.leg, *enemy.reach, enemy.damage) for enemy in scenario.enemies]
    return np.array(rows, PATROL)
