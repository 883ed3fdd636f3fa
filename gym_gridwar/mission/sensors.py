"""The paper's two sensors, with the vehicle's resources and last action."""

import numpy as np

from gym_gridwar.jit import inline
from gym_gridwar.layout import Layout
from gym_gridwar.mission.patrols import enemy_at
from gym_gridwar.mission.rules import Vehicle, forward_step, is_target
from gym_gridwar.mission.tables import Atlas, Chart, square_at
from gym_gridwar.mission.terms import ACTIONS, NO_ACTION, TERRAINS, Zone
from gym_gridwar.records import Array

SENSED_CELLS = 3  # Front-left, front, front-right.
SENSORS = Layout(
    {
        "zone": (len(Zone),),
        "terrain": (SENSED_CELLS, TERRAINS),
        "target": (SENSED_CELLS,),
        "enemy": (SENSED_CELLS,),
        "resources": (3,),
        "last_action": (ACTIONS,),
    }
)
SENSOR_SIZE = SENSORS.size
ZONE_AT, TERRAIN_AT, TARGET_AT, ENEMY_AT, RESOURCES_AT, LAST_ACTION_AT = (
    part.start for part in SENSORS.values()
)


@inline
def cell_from(vehicle: Vehicle, ahead: int, right: int) -> tuple[int, int]:
    """The cell so far ahead of the vehicle and so far to its right."""
    down, across = forward_step(vehicle.heading)
    return vehicle.row + ahead * down + right * across, vehicle.col + ahead * across - right * down


@inline
def target_zone(chart: Chart, vehicle: Vehicle) -> int:
    """The position sensor."""
    down, across = forward_step(vehicle.heading)
    rows, cols = chart.target_row - vehicle.row, chart.target_col - vehicle.col
    ahead, right = rows * down + cols * across, rows * across - cols * down
    # Sums rather than branches, which a turning vehicle would defeat.
    in_front, behind = int(ahead >= abs(right)), int(-ahead > abs(right))
    side = Zone.RIGHT.value + int(right < 0) * (Zone.LEFT.value - Zone.RIGHT.value)
    return behind * Zone.BEHIND.value + (1 - in_front - behind) * side


@inline
def sense_cell(atlas: Atlas, chart: Chart, vehicle: Vehicle, which: int) -> tuple[int, bool, bool]:
    """The proximate sensor, for one of its cells: terrain, target, enemy."""
    row, col = cell_from(vehicle, 1, which - 1)
    return (
        square_at(atlas, chart, row, col).terrain,
        is_target(chart, row, col),
        enemy_at(atlas, chart, row, col, vehicle.steps),
    )


@inline
def write_sensors(atlas: Atlas, chart: Chart, vehicle: Vehicle, out: Array) -> None:
    for index in range(SENSOR_SIZE):
        out[index] = 0
    out[np.uint64(ZONE_AT + target_zone(chart, vehicle))] = 1
    for which in range(SENSED_CELLS):
        terrain, target, enemy = sense_cell(atlas, chart, vehicle, which)
        out[np.uint64(TERRAIN_AT + which * TERRAINS + terrain)] = 1
        out[TARGET_AT + which] = target
        out[ENEMY_AT + which] = enemy
    out[RESOURCES_AT] = np.float32(chart.timeout - vehicle.time) / np.float32(chart.timeout)
    out[RESOURCES_AT + 1] = np.float32(vehicle.fuel) / np.float32(chart.fuel)
    out[RESOURCES_AT + 2] = np.float32(vehicle.resistance) / np.float32(chart.resistance)
    if vehicle.last_action != NO_ACTION:
        out[LAST_ACTION_AT + vehicle.last_action] = 1
