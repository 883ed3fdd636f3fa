"""Observations that go beyond the paper: the cells around the vehicle, or the whole map."""

from typing import NamedTuple

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.mission.agent.sensors import SENSOR_SIZE, SENSORS, cell_from
from gym_gridwar.mission.constants import HEADINGS, TERRAINS, Terrain
from gym_gridwar.mission.rules import Vehicle, is_target
from gym_gridwar.mission.tables.patrols import damage_of, enemy_at, is_occupied, threat_at
from gym_gridwar.mission.tables.records import Tables, WorldRecord, cell_at, on_grid

OBSERVATIONS = ("sensors", "view", "map")
SENSORS_ONLY, AROUND, WHOLE_MAP = range(len(OBSERVATIONS))
PLANES = (
    *(terrain.name.lower() for terrain in Terrain),
    *("target", "enemy", "enemy_next", "damage_next", "vehicle"),
)
_TARGET, ENEMY, ENEMY_NEXT, DAMAGE_NEXT, _VEHICLE = range(TERRAINS, len(PLANES))


class View(NamedTuple):
    kind: int
    rows: int
    cols: int


def layout_of(view: View) -> Layout:
    if view.kind == SENSORS_ONLY:
        return SENSORS
    planes = {OBSERVATIONS[view.kind]: (len(PLANES), view.rows, view.cols)}
    return Layout({**SENSORS.shapes, "heading": (HEADINGS,), **planes})


@noinline
def write_view(
    tables: Tables, world: WorldRecord, vehicle: Vehicle, view: View, out: Array
) -> None:
    """Fill what follows the sensors in `out`."""
    for index in range(SENSOR_SIZE, len(out)):
        out[index] = 0
    out[SENSOR_SIZE + vehicle.heading] = 1
    plane, spot = view.rows * view.cols, SENSOR_SIZE + HEADINGS
    for y in range(view.rows):
        for x in range(view.cols):
            row, col = y, x
            if view.kind == AROUND:
                row, col = cell_from(vehicle, view.rows // 2 - y, x - view.cols // 2)
            if on_grid(world, row, col):
                _write_cell(tables, world, vehicle, row, col, out, spot, plane)
            else:
                out[spot + plane * Terrain.OFF_GRID.value] = 1
            spot += 1


@inline
def _write_cell(
    tables: Tables,
    world: WorldRecord,
    vehicle: Vehicle,
    row: int,
    col: int,
    out: Array,
    spot: int,
    plane: int,
) -> None:
    cell = cell_at(tables, world, row, col)
    coming = threat_at(tables, world, cell, row, col, vehicle.steps + 1)
    out[spot + plane * int(cell.terrain)] = 1
    out[spot + plane * _TARGET] = is_target(world, row, col)
    out[spot + plane * ENEMY] = enemy_at(tables, world, cell, row, col, vehicle.steps)
    out[spot + plane * ENEMY_NEXT] = is_occupied(coming)
    out[spot + plane * DAMAGE_NEXT] = min(damage_of(coming) / world.resistance, 1.0)
    out[spot + plane * _VEHICLE] = row == vehicle.row and col == vehicle.col
