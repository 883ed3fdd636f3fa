"""The state of one hunt: the mission's, with the enemies behind it in memory."""

from typing import NamedTuple, Protocol

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import Array, Flag, Int32, record_dtype
from gym_gridwar.mission import episode as mission
from gym_gridwar.mission.tables.records import Patrol, Tables, WorldRecord


class Hunter(Protocol):
    row: Int32
    col: Int32
    fired: Flag  # In the latest step.


HUNTER = record_dtype(Hunter)
_HUNTERS_AT = mission.SLOT.itemsize


class Terrains(NamedTuple):
    """For each world three boards (see `pursuit`): the open cells, and a flood from the target."""

    words: Array
    starts: Array  # By world.


class Options(NamedTuple):
    pace: int  # Out of `PACE_UNITS`.
    primitive: int
    vehicle_size: int  # Of its observation.
    enemy_size: int
    enemy_radius: int  # Of their view; 0 for none.


class Setup(NamedTuple):
    mission: mission.Setup
    terrains: Terrains
    options: Options


@inline
def hunter_at(slot: mission.MissionSlot, world: WorldRecord, index: int) -> Hunter:
    return element(slot, _HUNTERS_AT, world.enemy_count, index, HUNTER)


@inline
def arms_of(tables: Tables, world: WorldRecord, index: int) -> Patrol:
    """An enemy as its world gives it: where it starts, its reach and its damage."""
    patrol: Patrol = tables.patrols[world.first_enemy + index]
    return patrol
