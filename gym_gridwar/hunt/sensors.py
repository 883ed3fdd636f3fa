"""What the vehicle and each enemy observe, and the true state for a centralised critic."""

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.hunt.constants import NEAR
from gym_gridwar.hunt.rules import can_move, is_open
from gym_gridwar.hunt.state import Hunter, Setup, enemy_record, hunter_at
from gym_gridwar.layout import Layout
from gym_gridwar.mission import episode as mission
from gym_gridwar.mission.agent import views
from gym_gridwar.mission.agent.sensors import ENEMY_AT, offset_of, write_resources
from gym_gridwar.mission.constants import HEADINGS
from gym_gridwar.mission.episode import MissionSlot
from gym_gridwar.mission.rules import forward_step, is_passable, is_target
from gym_gridwar.mission.tables.records import WorldRecord, cell_at, on_grid

ENEMY_SENSORS = Layout(
    {"present": (1,), "can_move": (1,), "to_vehicle": (3,), "to_target": (3,), "resources": (3,)}
)
PRESENT_AT, CAN_MOVE_AT, TO_VEHICLE_AT, TO_TARGET_AT, RESOURCES_AT = (
    part.start for part in ENEMY_SENSORS.values()
)
ENEMY_PLANES = ("impassable", "target", "vehicle", "enemies")
_ENEMY_SIZE = ENEMY_SENSORS.size
_IMPASSABLE, _TARGET, _VEHICLE, _ENEMIES = range(len(ENEMY_PLANES))
_STATE_HEAD = {
    "vehicle": (2,),
    "heading": (HEADINGS,),
    "resources": (3,),
    "target": (2,),
    "shape": (2,),
    "can_move": (1,),
}
_STATE_STARTS = tuple(part.start for part in Layout(_STATE_HEAD).values())
_STATE_HEAD_SIZE, _STATE_ROW = Layout(_STATE_HEAD).size, 6


def enemy_layout(radius: int) -> Layout:
    view = {"view": (len(ENEMY_PLANES), 2 * radius + 1, 2 * radius + 1)} if radius else {}
    return Layout({**ENEMY_SENSORS.shapes, **view})


def state_layout(enemies: int) -> Layout:
    return Layout({**_STATE_HEAD, "enemies": (enemies, _STATE_ROW)})


@inline
def observe(setup: Setup, slot: MissionSlot, out: Array) -> None:
    """Write all agents' observations. `out` has a row for each, or one row that joins them."""
    is_packed = len(out) == 1
    first, size = setup.options.vehicle_size, setup.options.enemy_size
    for seat in range(out.shape[0]):
        for index in range(out.shape[1]):
            out[seat, index] = 0
    observe_as_vehicle(setup, slot, out[0, :first])
    for index in range((out.shape[1] - first) // size if is_packed else len(out) - 1):
        enemy_out = out[0, first + index * size :] if is_packed else out[index + 1, :]
        observe_as_enemy(setup, slot, index, enemy_out)


@inline
def observe_as_enemy(setup: Setup, slot: MissionSlot, index: int, out: Array) -> None:
    """Write the observation of enemy `index` into `out`, which must be zeroed."""
    world = mission.world_of(setup.mission, slot)
    write_resources(world, slot.vehicle, out, RESOURCES_AT)
    if index < world.enemy_count:
        hunter = hunter_at(slot, world, index)
        out[PRESENT_AT], out[CAN_MOVE_AT] = 1, can_move(setup.options.pace, slot.vehicle.steps)
        to_vehicle = _distance_class(world, hunter, slot.vehicle.row, slot.vehicle.col)
        to_target = _distance_class(world, hunter, world.target_row, world.target_col)
        out[TO_VEHICLE_AT + to_vehicle] = out[TO_TARGET_AT + to_target] = 1
        if setup.options.enemy_radius:
            _write_enemy_view(setup, world, slot, index, out)


@inline
def _distance_class(world: WorldRecord, hunter: Hunter, row: int, col: int) -> int:
    """Near is up to a sixth of the map's longer side, and medium is up to a third."""
    squared, side = (hunter.row - row) ** 2 + (hunter.col - col) ** 2, max(world.rows, world.cols)
    return NEAR + (36 * squared > side * side) + (9 * squared > side * side)


@inline
def observe_as_vehicle(setup: Setup, slot: MissionSlot, out: Array) -> None:
    world = mission.world_of(setup.mission, slot)
    mission.observe_with(setup.mission, slot, out, 0)  # A hunt's tables hold no threats.
    for index in range(world.enemy_count):
        hunter = hunter_at(slot, world, index)
        ahead, right = offset_of(slot.vehicle, hunter.row, hunter.col)
        if (ahead == 1) & (abs(right) <= 1):
            out[ENEMY_AT + right + 1] = 1
        if setup.mission.scope.kind != views.SENSORS_ONLY:
            _add_to_vehicle_view(setup, world, slot, index, out)


@noinline
def _add_to_vehicle_view(
    setup: Setup, world: WorldRecord, slot: MissionSlot, index: int, out: Array
) -> None:
    """An enemy's next action is unknown, so the next step's planes show all that it could do."""
    tables, view, vehicle = setup.mission.tables, setup.mission.scope, slot.vehicle
    hunter, enemy = hunter_at(slot, world, index), enemy_record(tables, world, index)
    views.add_piece(view, vehicle, out, views.ENEMY, hunter.row, hunter.col)
    views.add_piece(view, vehicle, out, views.ENEMY_NEXT, hunter.row, hunter.col)
    for heading in range(HEADINGS if can_move(setup.options.pace, vehicle.steps) else 0):
        down, across = forward_step(heading)
        row, col = hunter.row + down, hunter.col + across
        if is_open(tables, world, row, col):
            views.add_piece(view, vehicle, out, views.ENEMY_NEXT, row, col)
    views.add_fire(view, world, vehicle, out, enemy, hunter.row, hunter.col)


@noinline
def _write_enemy_view(
    setup: Setup, world: WorldRecord, slot: MissionSlot, index: int, out: Array
) -> None:
    """Write the cells around enemy `index`, with north up and the enemy in the middle."""
    hunter, radius = hunter_at(slot, world, index), setup.options.enemy_radius
    top, left, side = hunter.row - radius, hunter.col - radius, 2 * radius + 1
    plane, vehicle = side * side, slot.vehicle
    for row in range(top, top + side):
        for col in range(left, left + side):
            offset = _ENEMY_SIZE + (row - top) * side + col - left
            out[offset + plane * _IMPASSABLE] = not (
                on_grid(world, row, col)
                and is_passable(cell_at(setup.mission.tables, world, row, col).terrain)
            )
            out[offset + plane * _TARGET] = is_target(world, row, col)
            out[offset + plane * _VEHICLE] = row == vehicle.row and col == vehicle.col
    for other in range(world.enemy_count):
        y, x = hunter_at(slot, world, other).row - top, hunter_at(slot, world, other).col - left
        if other != index and 0 <= y < side and 0 <= x < side:
            out[_ENEMY_SIZE + plane * _ENEMIES + y * side + x] = 1


@inline
def write_state(setup: Setup, slot: MissionSlot, scale: int, out: Array) -> None:
    """Write the global state into the zeroed `out`, dividing positions and reaches by `scale`."""
    world, vehicle = mission.world_of(setup.mission, slot), slot.vehicle
    at_vehicle, at_heading, at_resources, at_target, at_shape, at_can_move = _STATE_STARTS
    out[at_vehicle], out[at_vehicle + 1] = vehicle.row / scale, vehicle.col / scale
    out[at_target], out[at_target + 1] = world.target_row / scale, world.target_col / scale
    out[at_shape], out[at_shape + 1] = world.rows / scale, world.cols / scale
    out[at_heading + vehicle.heading] = 1
    out[at_can_move] = can_move(setup.options.pace, vehicle.steps)
    write_resources(world, vehicle, out, at_resources)
    for index in range(world.enemy_count):
        hunter, enemy = (
            hunter_at(slot, world, index),
            enemy_record(setup.mission.tables, world, index),
        )
        values = (
            *(1.0, hunter.row / scale, hunter.col / scale),
            *(enemy.reach_rows / scale, enemy.reach_cols / scale, enemy.damage / world.resistance),
        )
        for column in range(_STATE_ROW):
            out[_STATE_HEAD_SIZE + index * _STATE_ROW + column] = min(values[column], 1.0)
