"""The rule-based prototype (section 3.1 of the paper): an action for each sensor reading."""

import hashlib
import itertools
import json
from enum import IntEnum
from pathlib import Path

import numpy as np

from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import Terrain
from gym_gridwar.mission.agent import sensors
from gym_gridwar.mission.agent.sensors import SENSED_CELLS
from gym_gridwar.mission.constants import ACTIONS, NO_ACTION, TERRAINS, Zone
from gym_gridwar.mission.rules import Vehicle, is_passable
from gym_gridwar.mission.tables.records import Tables, WorldRecord
from gym_gridwar.policies.policy import Env, VectorizedPolicy
from gym_gridwar.policies.signature import begins_with, mismatch_error, signature_of
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.files import PathLike, read_json, write_text
from gym_gridwar.utils.options import read_only_attributes

FORMAT = 1
SHIPPED = Path(__file__).with_name("rbp_rules.json")


class Sight(IntEnum):
    """The kinds of content that the rules distinguish in a sensed cell."""

    FLAT = 0
    ROUGH = 1  # Gravel or puddle.
    SLOW = 2  # Bush or hill.
    TARGET = 3
    ENEMY = 4
    BLOCKED = 5


SIGHTS = len(Sight)
_ZONES = len(Zone)
_LAST_ACTIONS = ("forward", "left", "right", "none")
_LAST_ACTION_COUNT = len(_LAST_ACTIONS)
# Zone, last action, then the front-left, front and front-right cells.
SHAPE = (_ZONES, _LAST_ACTION_COUNT, *[SIGHTS] * SENSED_CELLS)
_LETTERS = "FLR"


@inline
def sight_of(terrain: int, target: bool, enemy: bool) -> int:
    if enemy:
        return Sight.ENEMY.value
    if target:
        return Sight.TARGET.value
    if not is_passable(terrain):
        return Sight.BLOCKED.value
    return int(terrain >= Terrain.GRAVEL) + int(terrain >= Terrain.BUSH)


@inline
def situation(zone: int, last_action: int) -> int:
    """Return the leading digits of a rule's index. `with_sight` appends one per sensed cell."""
    return zone * _LAST_ACTION_COUNT + int(last_action)


@inline
def with_sight(rule: int, terrain: int, target: bool, enemy: bool) -> int:
    return rule * SIGHTS + sight_of(terrain, target, enemy)


@inline
def rule_for(tables: Tables, world: WorldRecord, vehicle: Vehicle) -> int:
    """Return the index of the rule that the vehicle's observation selects."""
    zone, terrains, targets, enemies = sensors.sense(tables, world, vehicle)
    rule = situation(zone, vehicle.last_action)
    for cell in range(SENSED_CELLS):
        terrain, target, enemy = sensors.sensed(terrains, targets, enemies, cell)
        rule = with_sight(rule, terrain, target, enemy)
    return rule


def table_digest(table: Array) -> str:
    return hashlib.sha256(table.tobytes()).hexdigest()[:16]


def _row_names() -> list[str]:
    return [
        f"target {zone.name.lower()}, last {last}, front-left {sight.name.lower()}"
        for zone, last, sight in itertools.product(Zone, _LAST_ACTIONS, Sight)
    ]


def save_table(path: PathLike, table: Array, settings: dict[str, int]) -> None:
    """Write the table. A row has a group per front cell, with a letter per front-right cell."""
    rows = [
        " ".join("".join(_LETTERS[action] for action in group) for group in row)
        for row in table.reshape(-1, SIGHTS, SIGHTS)
    ]
    rules = dict(zip(_row_names(), rows, strict=True))
    document = {"format": FORMAT, "learned_with": settings, "rules": rules}
    write_text(path, json.dumps(document, indent=1) + "\n")


def load_table(path: PathLike | None = None) -> Array:
    path = SHIPPED if path is None else path
    rows = read_json(path, FORMAT, max_bytes=1 << 20).get("rules")
    if not isinstance(rows, dict):
        raise ValueError(f"{path}, rules: found {short_repr(rows)}; expected a table of RBP rules")
    names = _row_names()
    if unknown := rows.keys() - names:
        raise ValueError(f"{path}, rules: unknown row {short_repr(min(unknown))}")
    table: list[int] = []
    for name in names:
        row = rows.get(name)
        letters = "".join(row.split()).upper() if isinstance(row, str) else ""
        if len(letters) != SIGHTS * SIGHTS or letters.strip(_LETTERS):
            raise ValueError(
                f"{path}, row {name!r}: found {short_repr(row)}; "
                f"use {SIGHTS * SIGHTS} of the letters F, L and R"
            )
        table += map(_LETTERS.index, letters)
    return np.array(table, np.uint8)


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
        for cell in range(SENSED_CELLS):
            terrain = _one_hot_index(reading, sensors.TERRAIN_AT + cell * TERRAINS, TERRAINS, 0)
            target, enemy = reading[sensors.TARGET_AT + cell], reading[sensors.ENEMY_AT + cell]
            rule = with_sight(rule, terrain, target > 0.5, enemy > 0.5)
        actions[index] = table[rule]
