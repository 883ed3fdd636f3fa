"""The paper's two sensors, with the vehicle's resources and last action."""

import numpy as np

from gym_gridwar.compiled.hints import as_int64, rarely, unsigned
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.mission.constants import ACTIONS, NO_ACTION, TERRAINS, Zone
from gym_gridwar.mission.rules import Vehicle, forward_step
from gym_gridwar.mission.tables.patrols import is_occupied, threat_at
from gym_gridwar.mission.tables.records import Tables, WorldRecord, cell_at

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
    """Return the cell that lies `ahead` cells in front of the vehicle and `right` to its right."""
    down, across = forward_step(vehicle.heading)
    return vehicle.row + ahead * down + right * across, vehicle.col + ahead * across - right * down


@inline
def offset_of(vehicle: Vehicle, row: int, col: int) -> tuple[int, int]:
    """Return how far ahead of the vehicle a cell is, and how far to its right."""
    down, across = forward_step(vehicle.heading)
    rows, cols = row - vehicle.row, col - vehicle.col
    return rows * down + cols * across, rows * across - cols * down


@inline
def sense(tables: Tables, world: WorldRecord, vehicle: Vehicle) -> tuple[int, int, int, int]:
    """Return the position sensor's zone, and the proximate sensor's terrains, targets and enemies.

    The last three are packed with the front-left cell in the lowest bits. `sensed` unpacks them.
    """
    ahead, right = offset_of(vehicle, world.target_row, world.target_col)
    targets = 1 << (right + 1) if rarely((ahead == 1) & (abs(right) <= 1)) else 0

    cell = cell_at(tables, world, vehicle.row, vehicle.col)
    ring = as_int64(cell.ring)
    terrains = (ring | ring << 32) >> 8 * vehicle.heading
    enemies = 0
    if rarely(cell.near_patrol):
        for side in range(SENSED_CELLS):
            row, col = cell_from(vehicle, 1, side - 1)
            neighbour = cell_at(tables, world, row, col)
            enemies |= (
                is_occupied(threat_at(tables, world, neighbour, row, col, vehicle.steps)) << side
            )
    return zone_of(ahead, right), terrains, targets, enemies


@inline
def sensed(terrains: int, targets: int, enemies: int, side: int) -> tuple[int, bool, bool]:
    """Return one sensed cell's terrain, and whether it holds the target and an enemy."""
    return terrains >> 4 * side & 15, targets >> side & 1 == 1, enemies >> side & 1 == 1


@inline
def zone_of(ahead: int, right: int) -> int:
    # The target's side of each diagonal gives a Gray code of its zone: 00 ahead, 01 right,
    # 11 behind, 10 left. Decoding it avoids branches, which a turning vehicle makes unpredictable.
    sides = (ahead < right) + 2 * (ahead < -right)
    return sides ^ sides >> 1


@inline
def write_sensors(tables: Tables, world: WorldRecord, vehicle: Vehicle, out: Array) -> None:
    zone, terrains, targets, enemies = sense(tables, world, vehicle)
    for index in range(SENSOR_SIZE):
        out[index] = 0
    out[unsigned(ZONE_AT + zone)] = 1
    for side in range(SENSED_CELLS):
        terrain = sensed(terrains, targets, enemies, side)[0]
        out[unsigned(TERRAIN_AT + side * TERRAINS + terrain)] = 1
    if rarely(targets | enemies != 0):
        for side in range(SENSED_CELLS):
            _, out[TARGET_AT + side], out[ENEMY_AT + side] = sensed(0, targets, enemies, side)
    write_resources(world, vehicle, out, RESOURCES_AT)
    if vehicle.last_action != NO_ACTION:
        out[LAST_ACTION_AT + vehicle.last_action] = 1


@inline
def write_resources(world: WorldRecord, vehicle: Vehicle, out: Array, start: int) -> None:
    out[start] = np.float32(world.timeout - vehicle.time) / np.float32(world.timeout)
    out[start + 1] = np.float32(vehicle.fuel) / np.float32(world.fuel)
    out[start + 2] = np.float32(vehicle.resistance) / np.float32(world.resistance)
