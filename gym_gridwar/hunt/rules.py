"""The enemies' rules in the online game. The vehicle follows the mission's rules."""

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import Stream, below
from gym_gridwar.hunt.constants import PACE_UNITS, EnemyAction
from gym_gridwar.hunt.pursuit import attack, guard
from gym_gridwar.hunt.state import Hunter, Setup, enemy_record, hunter_at
from gym_gridwar.mission import rules as mission
from gym_gridwar.mission.constants import HEADINGS, Outcome
from gym_gridwar.mission.episode import MissionSlot
from gym_gridwar.mission.tables.patrols import with_shooter
from gym_gridwar.mission.tables.records import Tables, WorldRecord, cell_at

_SHOT, _WANDER = EnemyAction.SHOT.value, EnemyAction.RANDOM_MOVE.value


@inline
def moves_by(pace: int, steps: int) -> int:
    """Return in how many of the first `steps` steps the enemies can move."""
    return steps * pace // PACE_UNITS


@inline
def can_move(pace: int, steps: int) -> bool:
    """Return whether the enemies can move in the step after the first `steps` steps."""
    return moves_by(pace, steps + 1) > moves_by(pace, steps)


@inline
def is_open(tables: Tables, world: WorldRecord, row: int, col: int) -> bool:
    """Return whether an enemy may stand on a cell."""
    passable = mission.is_passable(cell_at(tables, world, row, col).terrain)
    return passable and not mission.is_target(world, row, col)


@inline
def deploy(tables: Tables, world: WorldRecord, slot: MissionSlot) -> None:
    for index in range(world.enemy_count):
        hunter, enemy = hunter_at(slot, world, index), enemy_record(tables, world, index)
        hunter.row, hunter.col = first_cell(tables, world, enemy.row, enemy.col)
        hunter.fired = False


@inline
def first_cell(tables: Tables, world: WorldRecord, row: int, col: int) -> tuple[int, int]:
    """Return an enemy's starting cell. One listed on the target starts beside it, if it can."""
    for heading in range(HEADINGS if mission.is_target(world, row, col) else 0):
        down, across = mission.forward_step(heading)
        is_start = row + down == world.start_row and col + across == world.start_col
        if is_open(tables, world, row + down, col + across) and not is_start:
            return row + down, col + across
    return row, col


@inline
def step(
    setup: Setup, world: WorldRecord, slot: MissionSlot, action: int, orders: Array
) -> Outcome:
    """Play the vehicle's action, then the enemies' `orders`, in place."""
    tables, vehicle = setup.mission.tables, slot.vehicle
    outcome, collision = mission.drive(tables, world, vehicle, action), False
    for index in range(world.enemy_count):
        hunter = hunter_at(slot, world, index)
        hunter.fired = False
        collision |= (hunter.row == vehicle.row) & (hunter.col == vehicle.col)
    if outcome == Outcome.RUNNING:
        outcome = mission.arrive(world, vehicle, collision)
    if outcome == Outcome.RUNNING:
        if can_move(setup.options.pace, vehicle.steps):
            _move_enemies(setup, world, slot, orders)
        vehicle.steps += 1
        outcome = mission.endure(world, vehicle, _fire(tables, world, slot, orders))
    vehicle.last_action, vehicle.outcome = action, outcome
    return outcome


@inline
def _move_enemies(setup: Setup, world: WorldRecord, slot: MissionSlot, orders: Array) -> None:
    tables = setup.mission.tables
    for index in range(world.enemy_count):
        hunter = hunter_at(slot, world, index)
        if setup.options.primitive and orders[index] != _SHOT:
            _walk(tables, world, hunter, orders[index] - 1)
        elif orders[index] == _WANDER:
            _wander(tables, world, hunter, slot.stream)
    if not setup.options.primitive:
        attack(setup.terrains, world, slot, orders)
        guard(setup.terrains, world, slot, orders)


@inline
def _can_walk(tables: Tables, world: WorldRecord, hunter: Hunter, heading: int) -> bool:
    down, across = mission.forward_step(heading)
    return is_open(tables, world, hunter.row + down, hunter.col + across)


@inline
def _walk(tables: Tables, world: WorldRecord, hunter: Hunter, heading: int) -> None:
    if _can_walk(tables, world, hunter, heading):
        down, across = mission.forward_step(heading)
        hunter.row, hunter.col = hunter.row + down, hunter.col + across


@inline
def _wander(tables: Tables, world: WorldRecord, hunter: Hunter, stream: Stream) -> None:
    """Move to an open neighbour, chosen uniformly at random."""
    choices = count = 0
    for heading in range(HEADINGS):
        if _can_walk(tables, world, hunter, heading):
            choices, count = choices << 2 | heading, count + 1
    if count:
        _walk(tables, world, hunter, choices >> 2 * below(stream, count) & 3)


@inline
def _fire(tables: Tables, world: WorldRecord, slot: MissionSlot, orders: Array) -> int:
    """Let the enemies shoot, and return the threat to the vehicle's cell."""
    threat, row, col = 0, slot.vehicle.row, slot.vehicle.col
    for index in range(world.enemy_count):
        hunter = hunter_at(slot, world, index)
        hunter.fired = orders[index] == _SHOT
        threat |= (hunter.row == row) & (hunter.col == col)
        if hunter.fired:
            position = hunter.row, hunter.col
            threat = with_shooter(threat, enemy_record(tables, world, index), position, row, col)
    return threat
