"""What a genome tank remembers, and where it finds things in an observation."""

from collections.abc import Callable
from typing import Annotated, Any, Protocol

import numpy as np

from baselines.evolution.genome import VALUE_COUNTS
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array, Flag, Float64, Int32, record_dtype
from gym_gridwar.compiled.rng import Stream
from gym_gridwar.tanks.agent.sensors import SENSORS

Piece = Callable[..., Any]  # A compiled part of a tank, which a user's actions can wrap.

POSITION, HEADING, GUN, RADAR, VELOCITY, ENERGY, GUN_HEAT, WALLS, OTHERS = (
    SENSORS[name].start
    for name in (
        *("position", "heading", "gun", "radar", "velocity"),
        *("energy", "gun_heat", "walls", "others"),
    )
)
SCAN_AGE, TARGET_BEARING, TARGET_MOTION, ENERGY_DROP = (
    SENSORS[name].start for name in ("scan_age", "target_bearing", "target_motion", "energy_drop")
)
TARGET_DISTANCE, TARGET_ENERGY = SENSORS["target_distance"].start, SENSORS["target_energy"].start
SCANNED, HIT_BY_BULLET, HIT_ROBOT, HIT_WALL, OWN_BULLETS = (
    SENSORS[name].start
    for name in ("scanned", "hit_by_bullet", "hit_robot", "hit_wall", "own_bullets")
)


class Sighting(Protocol):
    """A tank where it was last scanned. Directions are in the body's frame: right and ahead."""

    known: Flag
    age: Float64
    distance: Float64
    right: Float64  # A unit vector toward it.
    ahead: Float64
    across: Float64  # Its velocity, clockwise round us and away from us.
    away: Float64


class Leg(Protocol):
    """The part of a move that is under way."""

    move: Int32
    distance: Float64  # What remains, with its sign.
    turn: Float64
    top_speed: Float64
    top_turn: Float64
    backward: Flag  # Whether the last simple linear leg was.


class GenomeState(Protocol):
    genes: Annotated[Array, (np.uint8, len(VALUE_COUNTS))]
    stream: Stream
    width: Float64
    height: Float64
    contacts: Int32  # The rows that the observation has for single opponents.

    behaviour: Int32
    behaviour_ticks: Int32  # That remain.
    leg: Leg
    dodge_ticks: Int32
    dodge_side: Float64

    target: Sighting
    chosen: Int32  # Rows of the contacts.
    attacker: Int32
    sweep: Float64  # The way that the radar is going.

    aim_plan: Int32
    aiming_ticks: Int32
    hits: Int32
    bullets_ended: Int32


GENOME_STATE = record_dtype(GenomeState)


@inline
def read_pair(obs: Array, at: int) -> tuple[float, float]:
    return read(obs, at), read(obs, at + 1)


@inline
def read(obs: Array, at: int) -> float:
    return float(np.float64(obs[at]))


@inline
def turned_by(
    sine: float, cosine: float, base_east: float, base_north: float
) -> tuple[float, float]:
    """The direction that lies at an angle, clockwise, from the base direction."""
    return sine * base_north + cosine * base_east, cosine * base_north - sine * base_east


@inline
def angle_of(sine: float, cosine: float) -> float:
    """Good to 0.3 degrees up to 35, and too small beyond that, which only slows a turn."""
    return sine + sine**3 / 6 if cosine > 0 else 2.0 if sine >= 0 else -2.0


@inline
def read_position(state: Any, obs: Array) -> tuple[float, float]:
    x, y = read_pair(obs, POSITION)
    return (x + 1) * state.width / 2, (y + 1) * state.height / 2
