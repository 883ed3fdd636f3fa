"""The rule-based prototype (section 3.1 of the paper)."""

import numpy as np

from baselines.mission.rule_table import load_table, situation, table_digest, with_sight
from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.agent import sensors
from gym_gridwar.mission.constants import ACTIONS, NO_ACTION, TERRAINS, Zone
from gym_gridwar.policies.policy import Env, VectorizedPolicy
from gym_gridwar.policies.signature import begins_with, mismatch_error, signature_of
from gym_gridwar.utils.files import PathLike
from gym_gridwar.utils.options import read_only_attributes

_ZONES = len(Zone)


@read_only_attributes("rules")
class RuleBased(VectorizedPolicy):
    """Looks up its action in a rule table. `rules` may name a file from `gridwar learn-rules`."""

    name = "rbp"

    def __init__(self, *, rules: PathLike | None = None) -> None:
        self._table = load_table(rules)
        self.settings = {"rules": table_digest(self._table)}

    def check_env(self, env: Env) -> None:
        if (layout := signature_of(env).layout) and not begins_with(layout, sensors.SENSORS):
            raise mismatch_error(self.name, "observation", sensors.SENSORS, layout)

    def _act_on_array(self, observations: Array) -> Array:
        if observations.ndim != 2 or observations.shape[1] < sensors.SENSOR_SIZE:
            raise ValueError(
                f"observation: found shape {observations.shape[1:]}; rbp needs a mission's, "
                f"which begins with {sensors.SENSOR_SIZE} sensor values"
            )
        readings = np.array(observations[:, : sensors.SENSOR_SIZE], np.float32, order="C")
        actions = np.empty(len(readings), np.int64)
        _look_up(self._table, readings, actions)
        return actions


@inline
def _one_hot_index(reading: Array, first: int, count: int, if_none: int) -> int:
    for index in range(count):
        if reading[first + index] > 0.5:
            return index
    return if_none


@kernel
def _look_up(table: Array, readings: Array, actions: Array) -> None:
    for index in range(len(readings)):
        reading = readings[index]
        zone = _one_hot_index(reading, sensors.ZONE_AT, _ZONES, 0)
        rule = situation(zone, _one_hot_index(reading, sensors.LAST_ACTION_AT, ACTIONS, NO_ACTION))
        for which in range(sensors.SENSED_CELLS):
            terrain = _one_hot_index(reading, sensors.TERRAIN_AT + which * TERRAINS, TERRAINS, 0)
            target, enemy = reading[sensors.TARGET_AT + which], reading[sensors.ENEMY_AT + which]
            rule = with_sight(rule, terrain, target > 0.5, enemy > 0.5)
        actions[index] = table[rule]
