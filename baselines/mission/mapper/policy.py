"""`mapper`: it draws a map, infers the target and the patrols, and plans again at each step."""

from typing import Any

import numpy as np

from baselines.mission.mapper.chart import UNSEEN, Chart
from baselines.mission.mapper.patrols import USUAL_DANGER, Patrols
from baselines.mission.mapper.planning import action_costs, spread_costs
from baselines.mission.mapper.sight import Pose, Sight, sight_of, within
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.agent.sensors import SENSORS
from gym_gridwar.mission.constants import ACTIONS, HEADINGS, NO_ACTION, PASSABLE_TERRAINS, Action
from gym_gridwar.mission.rules import effect
from gym_gridwar.mission.world import Costs
from gym_gridwar.policies.policy import Env, Policy
from gym_gridwar.policies.signature import begins_with, mismatch_error, signature_of
from gym_gridwar.utils.checks import to_array

_HORIZON = 6  # The number of steps for which the enemies' moves are forecast.
# A cost is roughly a chance of failure. These are the costs of spending all that is left.
_BUDGET_PRICE, _RESISTANCE_PRICE = 0.2, 0.2
_UNSEEN_FACTOR = 1.5  # An unseen cell costs this many times as much as flat ground.
_MISS_FACTOR = 1.5  # A goal costs this many unseen cells for each cell from the likeliest target.
# Danger beyond the horizon counts for more than its mean, or it would always pay to put it off.
_LATER_FACTOR = 1.5
_FIRST_BUDGETS, _FIRST_HIT = np.array([300, 500]), 0.085  # Guesses, until it has seen its own.
_COSTS = np.array([(cost.time, cost.fuel) for cost in Costs()], float)  # The last is a turn's.


class Mapper(Policy):
    """Plans on what it has observed. It reads the sensors, and the view or grid if there is one."""

    name = "mapper"
    _layout: Any = None

    def check_env(self, env: Env) -> None:
        if not begins_with(layout := signature_of(env).layout, SENSORS):
            raise mismatch_error(self.name, "observation", SENSORS, layout)

    def reset(self, env: Env, seed: int | None = None) -> None:
        self.check_env(env)
        self._layout = signature_of(env).layout
        self._chart, self._patrols = Chart(), Patrols(has_compass="heading" in self._layout)
        self._pose = Pose(0, 0, 0, -1)
        self._spent = np.zeros(2)  # The time and the fuel, at the default costs.
        self._resistance, self._hit = 1.0, _FIRST_HIT  # As shares of the full resistance.

    def act(self, observation: Array) -> int:
        if self._layout is None:
            raise RuntimeError("mapper needs the layout: call reset(env) before act()")
        parts = self._layout.split(to_array(observation))
        pose = self._pose = self._moved(parts)
        resistance = float(parts["resources"][2])
        damage, self._resistance = self._resistance - resistance, resistance
        self._hit = damage or self._hit
        sight = sight_of(parts, pose)
        self._chart.update(pose, int(parts["zone"].argmax()), sight)
        sight = within(sight, pose, _HORIZON)
        self._patrols.update(pose, sight, was_hit=damage > 0)
        costs = self._action_costs(sight, parts["resources"][:2])
        return int(costs.argmin()) if np.isfinite(costs.min()) else Action.LEFT.value

    def _moved(self, parts: Any) -> Pose:
        """Dead reckoning follows the observed action, which need not be the one that was chosen."""
        row, col, heading, steps = self._pose
        if steps < 0:
            return Pose(0, 0, int(parts["heading"].argmax()) if "heading" in parts else 0, 0)
        action = int(parts["last_action"].argmax()) if parts["last_action"].any() else NO_ACTION
        down, across, heading, _ = map(int, effect(action, heading))
        row, col, (top, left) = row + down, col + across, self._chart.origin
        terrain = self._chart.terrain[top + row, left + col]
        self._spent += _COSTS[terrain if action == Action.FORWARD else -1]
        return Pose(row, col, heading, steps + 1)

    def _prices(self, shares_left: Array) -> tuple[Array, float]:
        """Return the cost of entering each terrain, and of a turn. Both rise as budgets run low."""
        budgets = (
            self._spent / np.maximum(1 - shares_left, 1e-9) if self._pose.steps else _FIRST_BUDGETS
        )
        *moves, turn = _COSTS @ (_BUDGET_PRICE / (budgets * shares_left))
        by_terrain = np.full(UNSEEN + 1, np.inf)
        by_terrain[:PASSABLE_TERRAINS], by_terrain[UNSEEN] = moves, _UNSEEN_FACTOR * moves[0]
        return by_terrain, turn

    def _fire_cost(self, damage: Any) -> Any:
        share = damage / self._resistance
        return np.minimum(_RESISTANCE_PRICE * share + share**4, 1)

    def _action_costs(self, sight: Sight, shares_left: Array) -> Array:
        chart, pose = self._chart, self._pose
        by_terrain, turn_cost = self._prices(shares_left)
        move_costs, hit_cost = by_terrain[chart.terrain], self._fire_cost(self._hit)
        enemies, fire = threats = self._patrols.forecast(pose, _HORIZON).astype(float)
        row, col = chart.origin + pose[:2]
        near = np.s_[row - _HORIZON : row + _HORIZON + 1, col - _HORIZON : col + _HORIZON + 1]
        chart.danger[near] = np.moveaxis(threats.mean(axis=1), 0, -1)

        # An enemy can be on a cell when the vehicle enters it, or can step on to it afterwards.
        weights = _LATER_FACTOR * np.array([2, hit_cost])
        unseen_cost = by_terrain[UNSEEN] + USUAL_DANGER @ weights
        final_costs = _MISS_FACTOR * unseen_cost * chart.distances_from_target()
        costs_to_go = final_costs.copy()
        spread_costs(move_costs + chart.danger @ weights, costs_to_go)

        # What the vehicle sees overrides the forecast, which knows only the usual kinds of patrol.
        observed = sight.rows - pose.row + _HORIZON, sight.cols - pose.col + _HORIZON
        fire_costs = fire * hit_cost
        enemies[0][observed] = sight.enemy
        if sight.damage_next is not None:
            enemies[1][observed] = sight.enemy_next
            fire_costs[1][observed] = self._fire_cost(sight.damage_next)
        values, costs = np.empty((*enemies.shape, HEADINGS)), np.empty(ACTIONS)
        values[-1] = costs_to_go[near][..., None]
        hazards = enemies, enemies + fire_costs, final_costs[near].copy()
        action_costs(move_costs[near].copy(), turn_cost, *hazards, values, pose.heading, costs)
        return costs
