"""The state of one battle: an `Arena` header, followed in memory by its arrays of records."""

from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.batch import Slot
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import (
    Array,
    Flag,
    Float64,
    Int8,
    Int32,
    Int64,
    UInt8,
    record_dtype,
)
from gym_gridwar.compiled.rng import Stream
from gym_gridwar.tanks.constants import MAX_TANKS, SCORE_PARTS


class Event(Protocol):
    """A Robocode event. The fields that do not apply to its kind are 0."""

    kind: UInt8
    other: Int8  # The other tank's seat.
    at_fault: Flag
    time: Int32
    bearing: Float64  # Relative to the body's heading.
    distance: Float64
    energy: Float64  # The other tank's; when two bullets meet, the other bullet's power.
    heading: Float64  # The other tank's, or the bullet's.
    velocity: Float64
    power: Float64


class Frame(Protocol):
    """A stack frame: a robot's main program, or an event handler that is still running."""

    event: Event
    step: Int32
    wait: UInt8


class Contact(Protocol):
    """What a tank's radar last showed of another tank."""

    is_known: Flag
    time: Int32
    drop_time: Int32
    x: Float64
    y: Float64
    heading_east: Float64
    heading_north: Float64
    velocity: Float64
    energy: Float64
    drop: Float64  # The latest loss of energy that may have been a shot.


class Senses(Protocol):
    """The data that an env collects for a tank's observation."""

    target: Int8
    in_flight: Int32  # The number of this tank's bullets in flight.
    step_events: Annotated[Array, (np.float32, 15)]  # The events of the current step.


class EpisodeStatus(Protocol):
    """The status of an env's episode for one tank."""

    episode_return: Float64  # The reward is the change in this value.
    reward: Float64
    outcome: UInt8
    retired: Flag  # Its episode ended before the latest step.


class Tank(Protocol):
    """One tank. No field holds information about other tanks, so a robot may read them all."""

    x: Float64
    y: Float64
    body: Float64
    gun: Float64
    radar: Float64
    velocity: Float64
    energy: Float64
    heat: Float64
    alive: Flag
    advanced: Flag
    seat: Int8
    others: Int8  # The number of other tanks that are alive.
    opponents: Int8  # The number of other tanks at the start of the round.
    time: Int32

    # Orders, which carry on until they are used up or replaced.
    distance_left: Float64
    body_left: Float64
    gun_left: Float64
    radar_left: Float64
    max_velocity: Float64
    max_turn: Float64
    shot: Float64  # The power of the bullet to fire in the next tick, or 0.
    shot_heading: Float64
    gun_for_body: Flag
    radar_for_gun: Flag
    radar_for_body: Flag
    wants_scan: Flag

    # The engine's internal state.
    rammed: Flag
    overshooting: Flag
    radar_was_on_gun: Flag
    left: Float64  # The bounding box, which stays in place when the tank bounces off another.
    bottom: Float64
    old_radar: Float64
    body_east: Float64  # Sines and cosines, computed only when the angle changes.
    body_north: Float64
    radar_east: Float64
    radar_north: Float64
    old_radar_east: Float64
    old_radar_north: Float64

    # A robot's program.
    player: Int32  # Its index in the roster.
    handler_mask: Int32  # One bit for each routine. It is 0 if the tank is driven from outside.
    queue_length: Int32
    depth: UInt8
    wait: UInt8  # The blocking call that the running step has made.
    interruptible: Flag
    stopped: Flag
    awaits_turn: Flag
    assist_time: Int32
    assist_bearing: Float64

    width: Float64
    height: Float64
    cooling: Float64
    scores: Annotated[Array, (np.float64, len(SCORE_PARTS))]
    died_at: Int32
    senses: Senses
    status: EpisodeStatus

    # The byte offsets from this record to the tank's arrays, and the arrays' lengths.
    queue_at: Int32
    frames_at: Int32
    contacts_at: Int32
    memory_at: Int32
    queue_capacity: Int32
    frame_capacity: Int32
    memory_words: Int32

    # These fields are seldom read, so they come last and are not prefetched.
    setting: Int64  # Lets one compiled program serve a whole family of robots.
    stopped_orders: Annotated[Array, (np.float64, 4)]
    stream: Stream
    damage_dealt: Annotated[Array, (np.float64, MAX_TANKS)]
    hurt_at: Int32  # The tick of the last damage, for rendering.
    start_chosen: Flag
    start: Annotated[Array, (np.float64, 3)]


class Bullet(Protocol):
    x: Float64
    y: Float64
    last_x: Float64
    last_y: Float64
    step_x: Float64
    step_y: Float64
    heading: Float64
    power: Float64
    fired: Int32
    owner: Int8
    fate: UInt8  # A bullet that has ended stays in the array until the next tick begins.
    victim: Int8


class Tally(Protocol):
    """A tank's finished episodes in this battle. Only `reward="share"` gives it room in a state."""

    episodes: Int64
    own_points: Float64
    all_points: Float64


class Word(Protocol):
    value: Int32


class Arena(Slot, Protocol):
    time: Int32
    round: Int32  # The number of rounds begun in this battle.
    idle_ticks: Int32
    inactivity: Int32
    energy_lost: Float64  # Energy lost in combat. Every 10 points restart `idle_ticks`.
    ordering: UInt8
    tank_count: Int32
    alive_count: Int32
    bullet_count: Int32
    recorded_bullets: Int32
    clear_ticks: Int32  # For this many ticks, no bullet in flight can hit anything.
    death_count: Int32  # The number of tanks that died in this tick.
    deaths: Annotated[Array, (np.int8, MAX_TANKS)]
    move_order: Annotated[Array, (np.int8, MAX_TANKS)]
    bullet_capacity: Int32
    bullets_at: Int32
    order_at: Int32


ARENA, TANK, BULLET, WORD = map(record_dtype, (Arena, Tank, Bullet, Word))
EVENT, FRAME, CONTACT, TALLY = map(record_dtype, (Event, Frame, Contact, Tally))
_TANKS_AT, _TANK_BYTES = ARENA.itemsize, TANK.itemsize
HOT_BYTES: int = dict(TANK.fields or {})["setting"][1]  # The frequently read part of a tank.


@inline
def tank_at(arena: Arena, seat: int) -> Tank:
    return element(arena, _TANKS_AT, arena.tank_count, seat, TANK)


@inline
def tally_of(arena: Arena, seat: int) -> Tally:
    return element(arena, _TANKS_AT + arena.tank_count * _TANK_BYTES, arena.tank_count, seat, TALLY)


@inline
def bullet_at(arena: Arena, index: int) -> Bullet:
    """Return a bullet. Bullets are stored oldest first."""
    return element(arena, arena.bullets_at, arena.bullet_capacity, index, BULLET)


@inline
def bullet_order(arena: Arena, index: int) -> Word:
    return element(arena, arena.order_at, arena.bullet_capacity, index, WORD)


@inline
def event_at(tank: Tank, index: int) -> Event:
    return element(tank, tank.queue_at, tank.queue_capacity, index, EVENT)


@inline
def frame_at(tank: Tank, depth: int) -> Frame:
    return element(tank, tank.frames_at, tank.frame_capacity, depth, FRAME)


@inline
def contact_of(tank: Tank, seat: int) -> Contact:
    return element(tank, tank.contacts_at, tank.opponents + 1, seat, CONTACT)


@inline
def memory_word(tank: Tank, index: int) -> Word:
    return element(tank, tank.memory_at, tank.memory_words, index, WORD)
