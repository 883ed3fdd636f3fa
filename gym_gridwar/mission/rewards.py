"""The rewards. The paper has none; docs/mission.md says why these are safe to maximise."""

from gym_gridwar.jit import inline
from gym_gridwar.mission.rules import Vehicle
from gym_gridwar.mission.tables import Chart
from gym_gridwar.mission.terms import Outcome

REWARDS = ("shaped", "sparse")

# Potentials are multiples of this, so that their differences add up with no rounding.
_GRAIN = 2.0**-20


@inline
def success_reward(time: int, timeout: int) -> float:
    """1, plus the share of the time that is left."""
    return 2.0 - time / timeout


@inline
def sparse_reward(chart: Chart, vehicle: Vehicle) -> float:
    succeeded = vehicle.outcome == Outcome.SUCCESS
    return success_reward(vehicle.time, chart.timeout) if succeeded else 0.0


@inline
def potential(chart: Chart, vehicle: Vehicle) -> float:
    """The share of the way that is covered, from 0 to 1. It is 0 at the start and at any end."""
    if vehicle.outcome != Outcome.RUNNING:
        return 0.0
    whole = abs(chart.start_row - chart.target_row) + abs(chart.start_col - chart.target_col)
    left = abs(vehicle.row - chart.target_row) + abs(vehicle.col - chart.target_col)
    return int(max(whole - left, 0) / (whole * _GRAIN)) * _GRAIN
