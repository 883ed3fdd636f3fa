"""The state of one hunt: a mission's slot, followed in memory by the enemies' records."""

from typing import NamedTuple, Protocol

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import Array, Flag, Int32, record_dtype
from gym_gridwar.mission import episode as mission
from gym_gridwar.mission.tables.records import Patrol, Tables, WorldRecord


class Hunter(Protocol):
    row: Int32
    col: Int32
    fired: Flag  # Whether it shot in the latest step.


HUNTER = record_dtype(Hunter)
_HUNTERS_AT = mission.SLOT.itemsize


class Terrains(NamedTuple):
    """Three boards per world (see `pursuit`): the open cells, and two for the target's flood."""

    words: Array
    starts: Array  # The index of each world's first word.


class Options(NamedTuple):
    pace: int  # Out of `PACE_UNITS`.
    primitive: int
    vehicle_size: int  # The length of the vehicle's observation.
    enemy_size: int
    enemy_radius: int  # The radius of the enemies' view, or 0 if they have none.


class Setup(NamedTuple):
    mission: mission.Setup
    terrains: Terrains
    options: Options


@inline
def hunter_at(slot: mission.MissionSlot, world: WorldRecord, index: int) -> Hunter:
    return element(slot, _HUNTERS_AT, world.enemy_count, index, HUNTER)


@inline
def enemy_record(tables: Tables, world: WorldRecord, index: int) -> Patrol:
    """Return an enemy's fixed record, which holds its start, its reach and its damage."""
    patrol: Patrol = tables.patrols[world.first_enemy + index]
    return patrol
