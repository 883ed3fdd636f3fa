"""Plans the next few steps against moving enemies, and the rest of the way against their mean."""

import math

from gym_gridwar.compiled.jit import kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.constants import ACTIONS, HEADINGS, Action
from gym_gridwar.mission.rules import effect

_FORWARD = Action.FORWARD.value


@kernel
def spread_costs(entry_costs: Array, costs_to_go: Array) -> None:
    """Lower each of `costs_to_go` to that of the cheapest route, if turns are free."""
    rows, cols = entry_costs.shape
    has_changed = True
    while has_changed:
        has_changed = False
        for way in (1, -1):  # Sweep the map forwards and then backwards.
            for row in range(1, rows - 1) if way > 0 else range(rows - 2, 0, -1):
                for col in range(1, cols - 1) if way > 0 else range(cols - 2, 0, -1):
                    if entry_costs[row, col] == math.inf:
                        continue
                    for cell in ((row - way, col), (row, col - way)):
                        cost = entry_costs[cell] + costs_to_go[cell]
                        if cost < costs_to_go[row, col]:
                            costs_to_go[row, col], has_changed = cost, True


@kernel
def action_costs(
    move_costs: Array,
    turn_cost: float,
    collisions: Array,
    risks: Array,
    final_costs: Array,
    values: Array,
    heading: int,
    out: Array,
) -> None:
    """Write the least cost of each first action, by dynamic programming over the next steps.

    The arrays cover a square with the vehicle in the middle. `collisions` and `risks` are, for each
    step, the costs of entering a cell and of ending the step there. A plan may end on a cell for
    its `final_costs`. `values` must hold the costs to go after the last step, for each heading.
    """
    horizon = len(risks) - 1
    for step in range(horizon - 1, -1, -1):
        for row in range(horizon - step, horizon + step + 1):
            for col in range(horizon - step, horizon + step + 1):
                for facing in range(HEADINGS):
                    for action in range(ACTIONS):
                        down, across, after, _ = effect(action, facing)
                        cell = row + down, col + across
                        cost = risks[step + 1][cell] + values[step + 1][cell][after]
                        if action == _FORWARD:
                            cost = min(cost, final_costs[cell])
                            cost += move_costs[cell] + collisions[step][cell]
                        else:
                            cost += turn_cost
                        if action == _FORWARD or cost < values[step, row, col, facing]:
                            values[step, row, col, facing] = cost
                        if step == 0 and facing == heading:
                            out[action] = cost
