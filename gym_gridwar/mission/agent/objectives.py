"""The vector reward and the cost. Each is the change in a measure of the vehicle over a step."""

from typing import Any

from gym_gridwar.compiled.jit import inline
from gym_gridwar.mission.constants import Outcome
from gym_gridwar.mission.rules import Vehicle
from gym_gridwar.mission.tables.records import WorldRecord

REWARD_DIM = 3
Shares = tuple[float, float, float]
Measures = tuple[Shares, int]


@inline
def measures_of(world: WorldRecord, vehicle: Vehicle) -> Measures:
    """Return the shares left, which a failure forfeits, and the resistance, which a death does."""
    shares = shares_left(world, vehicle) if vehicle.outcome <= Outcome.SUCCESS else (0.0, 0.0, 0.0)
    return shares, 0 if vehicle.outcome == Outcome.DEATH else vehicle.resistance


@inline
def shares_left(budgets: Any, state: Any) -> Shares:
    """Return the shares of time, fuel and resistance that a vehicle or a plan has left."""
    return (
        (budgets.timeout - state.time) / budgets.timeout,
        state.fuel / budgets.fuel,
        state.resistance / budgets.resistance,
    )
