"""The state that a genome tank keeps during a round."""

from collections.abc import Callable
from typing import Annotated, Any, Protocol

import numpy as np

from baselines.evolution.genomes.genome import VALUE_COUNTS
from gym_gridwar.compiled.records import Array, Flag, Float64, Int32, record_dtype
from gym_gridwar.compiled.rng import Stream

Piece = Callable[..., Any]  # A compiled part of a tank, which a user's actions can wrap.


class Sighting(Protocol):
    """The last scan of a tank. Directions are in the body's frame: right and ahead."""

    known: Flag
    age: Float64
    distance: Float64
    right: Float64  # `right` and `ahead` are a unit vector toward the tank.
    ahead: Float64
    across: Float64  # The tank's velocity, clockwise round the observer and away from it.
    away: Float64


class Leg(Protocol):
    """The part of a move that is under way."""

    move: Int32
    distance: Float64  # The signed distance that remains.
    turn: Float64
    top_speed: Float64
    top_turn: Float64
    backward: Flag  # Whether the last simple linear leg went backward.


class GenomeState(Protocol):
    genes: Annotated[Array, (np.uint8, len(VALUE_COUNTS))]
    stream: Stream
    width: Float64
    height: Float64
    contacts: Int32  # The number of rows that the observation has for single opponents.

    behaviour: Int32
    behaviour_ticks: Int32  # The ticks until the main loop takes over again.
    leg: Leg
    dodge_ticks: Int32
    dodge_side: Float64

    target: Sighting
    chosen: Int32  # `chosen` and `attacker` are rows of the contacts.
    attacker: Int32
    sweep: Float64  # The direction in which the radar turns.

    aim_plan: Int32  # Identifies the pair of aim and power rule that holds the gun.
    aiming_ticks: Int32
    hits: Int32
    bullets_ended: Int32


GENOME_STATE = record_dtype(GenomeState)
