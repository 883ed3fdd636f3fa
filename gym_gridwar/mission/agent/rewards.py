"""The rewards. The paper has none; docs/mission.md says why these are safe to maximise."""

from gym_gridwar.compiled.jit import inline
from gym_gridwar.mission.constants import Outcome
from gym_gridwar.mission.rules import Vehicle
from gym_gridwar.mission.tables.records import WorldRecord

# Potentials are multiples of this, so that their differences add up with no rounding.
_RESOLUTION = 2.0**-20


@inline
def success_reward(time: int, timeout: int) -> float:
    """Return 1 plus the share of the time that is left."""
    return 2.0 - time / timeout


@inline
def sparse_reward(world: WorldRecord, vehicle: Vehicle) -> float:
    succeeded = vehicle.outcome == Outcome.SUCCESS
    return success_reward(vehicle.time, world.timeout) if succeeded else 0.0


@inline
def cells_gained(world: WorldRecord, vehicle: Vehicle) -> int:
    """Return the progress toward the target. It is never negative, and 0 once the episode ends."""
    remaining = abs(vehicle.row - world.target_row) + abs(vehicle.col - world.target_col)
    return max(world.distance - remaining, 0) if vehicle.outcome == Outcome.RUNNING else 0


@inline
def potential_per_cell(world: WorldRecord) -> float:
    """Return the potential of one cell of progress, such that the whole distance is worth 1."""
    return int(1 / (world.distance * _RESOLUTION)) * _RESOLUTION
