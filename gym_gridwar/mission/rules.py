"""The rules of the mission. The envs, the solver and every planner play by these functions."""

from typing import Protocol

import numpy as np

from gym_gridwar.compiled.hints import as_int64, rarely, unsigned
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Int32, UInt8, record_dtype
from gym_gridwar.mission.constants import (
    HEADINGS,
    NO_ACTION,
    PASSABLE_TERRAINS,
    Action,
    Outcome,
    Terrain,
)
from gym_gridwar.mission.tables.patrols import damage_of, enemy_at, is_occupied, threat_at
from gym_gridwar.mission.tables.records import TURN, Tables, WorldRecord, cell_at


class Vehicle(Protocol):
    """All that changes in a mission: the patrols follow from `steps`."""

    row: Int32
    col: Int32
    time: Int32  # Spent.
    fuel: Int32  # Left.
    resistance: Int32
    steps: Int32  # Moves that the enemies have made: one for each action that was survived.
    heading: UInt8
    last_action: UInt8
    outcome: UInt8


VEHICLE = record_dtype(Vehicle)

_COMPASS = (-1, 0), (0, 1), (1, 0), (0, -1)
# One row for each action (including `NO_ACTION`) and heading: the change of row and of column, the
# new heading, and the least index into the costs. A lookup beats branches on random actions.
_EFFECTS = np.array(
    [(*_COMPASS[heading], heading, 0) for heading in range(HEADINGS)]
    + [(0, 0, (heading + by) % HEADINGS, TURN) for by in (-1, 1, 0) for heading in range(HEADINGS)]
)


@inline
def effect(action: int, heading: int) -> tuple[int, int, int, int]:
    row = unsigned(as_int64(action) * HEADINGS + heading)
    return _EFFECTS[row, 0], _EFFECTS[row, 1], _EFFECTS[row, 2], _EFFECTS[row, 3]


@inline
def forward_step(heading: int) -> tuple[int, int]:
    """Return the change of row and column for one cell along `heading`."""
    down, across, _, _ = effect(Action.FORWARD.value, heading)
    return down, across


@inline
def undone(action: int, row: int, col: int, heading: int) -> tuple[int, int, int]:
    """Return the position and heading from which `action` leads to the given ones."""
    down, across, after, _ = effect(action, heading)
    return row - down, col - across, (2 * heading - after) % HEADINGS


@inline
def is_passable(terrain: int) -> bool:
    return terrain < PASSABLE_TERRAINS


@inline
def is_target(world: WorldRecord, row: int, col: int) -> bool:
    return (row ^ world.target_row) | (col ^ world.target_col) == 0


@inline
def place(world: WorldRecord, vehicle: Vehicle, row: int, col: int, heading: int) -> None:
    """Put `vehicle` on a cell with its resources full."""
    vehicle.row, vehicle.col, vehicle.heading = row, col, heading
    vehicle.time, vehicle.fuel, vehicle.resistance = 0, world.fuel, world.resistance
    vehicle.steps, vehicle.last_action, vehicle.outcome = 0, NO_ACTION, Outcome.RUNNING


@inline
def start(world: WorldRecord, vehicle: Vehicle) -> None:
    place(world, vehicle, world.start_row, world.start_col, world.start_heading)


@inline
def step(tables: Tables, world: WorldRecord, vehicle: Vehicle, action: int) -> Outcome:
    """Play one action of a running mission, in place."""
    outcome = drive(tables, world, vehicle, action)
    if outcome == Outcome.RUNNING:
        row, col, steps = vehicle.row, vehicle.col, vehicle.steps
        cell = cell_at(tables, world, row, col)
        outcome = arrive(world, vehicle, enemy_at(tables, world, cell, row, col, steps))
        if outcome == Outcome.RUNNING:
            vehicle.steps = steps + 1
            outcome = endure(world, vehicle, threat_at(tables, world, cell, row, col, steps + 1))
    vehicle.last_action, vehicle.outcome = action, outcome
    return outcome


@inline
def drive(tables: Tables, world: WorldRecord, vehicle: Vehicle, action: int) -> Outcome:
    """Pay for an action, and move or turn. An action that fails costs nothing."""
    down, across, heading, least_cost_index = effect(action, vehicle.heading)
    row, col = vehicle.row + down, vehicle.col + across
    terrain = cell_at(tables, world, row, col).terrain
    if rarely(not is_passable(terrain)):
        return Outcome.OUT_OF_RANGE if terrain == Terrain.OFF_GRID else Outcome.IMPASSABLE
    cost_index = unsigned(max(least_cost_index, as_int64(terrain)))
    time = vehicle.time + world.time_cost[cost_index]
    fuel = vehicle.fuel - world.fuel_cost[cost_index]
    if rarely(fuel < 0):
        return Outcome.WITHOUT_FUEL
    if rarely(time > world.timeout):
        return Outcome.TIMEOUT
    vehicle.row, vehicle.col, vehicle.heading = row, col, heading
    vehicle.time, vehicle.fuel = time, fuel
    return Outcome.RUNNING


@inline
def arrive(world: WorldRecord, vehicle: Vehicle, enemy_here: bool) -> Outcome:
    """Judge the vehicle's cell before the enemies move."""
    if rarely(enemy_here):
        return Outcome.DEATH
    return Outcome.SUCCESS if is_target(world, vehicle.row, vehicle.col) else Outcome.RUNNING


@inline
def endure(world: WorldRecord, vehicle: Vehicle, threat: int) -> Outcome:
    """Judge the vehicle's cell after the enemies have moved, then what resources are left."""
    if rarely(is_occupied(threat)):
        return Outcome.DEATH
    vehicle.resistance = max(vehicle.resistance - damage_of(threat), 0)
    if rarely(vehicle.resistance == 0):
        return Outcome.DEATH
    if rarely(vehicle.fuel == 0):
        return Outcome.WITHOUT_FUEL
    if rarely(vehicle.time == world.timeout):
        return Outcome.TIMEOUT
    return Outcome.ABORT if vehicle.steps == world.max_steps else Outcome.RUNNING


@inline
def can_go_forward(tables: Tables, world: WorldRecord, vehicle: Vehicle) -> bool:
    down, across = forward_step(vehicle.heading)
    return is_passable(cell_at(tables, world, vehicle.row + down, vehicle.col + across).terrain)
