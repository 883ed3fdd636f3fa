"""A target's motion as its shooter sees it, and the features by which two shots are compared.

A gun describes its enemy in this way. A surfer describes itself, as its enemy would.
"""

import math
from typing import Protocol

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Float64, Int32
from gym_gridwar.tanks.combat import tactics, waves
from gym_gridwar.tanks.combat.intersection import FINE_BINS, fine_bin
from gym_gridwar.tanks.combat.waves import Wave
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_POWER, MAX_SPEED
from gym_gridwar.tanks.geometry import absolute_angle, clamp, relative_angle, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.state import Tank

FEATURES = 14
_LONG_FLIGHT = 70.0
_MAX_ROOM = 1.5  # In GuessFactors. A wall that is farther away than this makes no difference.


class Situation(Protocol):
    shooter: tactics.Shooter
    x: Float64
    y: Float64
    heading: Float64
    velocity: Float64
    turn_rate: Float64
    acceleration: Float64
    direction: Float64  # The heading from the shooter to the target.
    lateral: Float64  # The clockwise velocity around the shooter.
    retreat: Float64  # The velocity away from the shooter.
    side: Float64  # The sign of the last nonzero lateral velocity.
    recent_lateral: Float64  # Moving averages over about 8 ticks, and over about 30.
    usual_lateral: Float64
    since_reversal: Int32
    since_braking: Int32
    since_speed_change: Int32


@inline
def place_shooter(situation: Situation, me: Tank, x: float, y: float) -> None:
    shooter = situation.shooter
    shooter.x, shooter.y, shooter.width, shooter.height = x, y, me.width, me.height


@noinline
def move_target(now: Situation, x: float, y: float, heading: float, velocity: float) -> None:
    """Advance a situation by one tick. Place the shooter first."""
    now.turn_rate = relative_angle(heading - now.heading)
    now.acceleration = abs(velocity) - abs(now.velocity)
    now.x, now.y, now.heading, now.velocity = x, y, heading, velocity
    now.direction = direction(x - now.shooter.x, y - now.shooter.y)
    across, away = unit_vector(heading - now.direction)
    now.lateral, now.retreat = velocity * across, velocity * away
    side = math.copysign(1.0, now.lateral if abs(now.lateral) > 0.1 else now.side)
    now.since_reversal = now.since_reversal + 1 if side == now.side else 0
    now.since_braking = now.since_braking + 1 if now.acceleration > -0.1 else 0
    now.since_speed_change = now.since_speed_change + 1 if abs(now.acceleration) < 0.1 else 0
    now.side = side
    now.recent_lateral += (now.lateral - now.recent_lateral) / 8
    now.usual_lateral += (now.lateral - now.usual_lateral) / 30


@noinline
def launch(wave: Wave, aimed: Situation, power: float, phase: float, features: Array) -> float:
    """Start `wave` from the shooter, and write its features as bytes. The caller sets `fired`.

    `phase` is 0 for a real shot, and grows to 1 halfway between two shots. Return the fine bin of
    the circular aim.
    """
    shooter, side = aimed.shooter, aimed.side
    wave.active, wave.speed = True, bullet_speed(power)
    wave.x, wave.y, wave.direction = shooter.x, shooter.y, aimed.direction
    wave.escape_angle = side * waves.max_escape_angle(wave.speed)
    distance = math.hypot(aimed.x - shooter.x, aimed.y - shooter.y)
    flight = distance / wave.speed
    circular = fine_bin(wave, tactics.circular_aim(shooter, aimed, power))
    values = (
        flight / _LONG_FLIGHT,
        abs(aimed.lateral) / MAX_SPEED,
        _centred(aimed.retreat / MAX_SPEED),
        _centred(aimed.acceleration),
        _room(wave, shooter, distance, side),
        _room(wave, shooter, distance, -side),
        aimed.since_reversal / (aimed.since_reversal + flight),
        aimed.since_braking / (aimed.since_braking + flight),
        aimed.since_speed_change / (aimed.since_speed_change + flight),
        _centred(side * aimed.recent_lateral / MAX_SPEED),
        _centred(side * aimed.usual_lateral / MAX_SPEED),
        circular / FINE_BINS,
        power / MAX_POWER,
        phase,
    )
    for index in range(FEATURES):
        features[index] = int(255 * clamp(values[index], 0.0, 1.0) + 0.5)
    return circular


@inline
def _centred(value: float) -> float:
    return (value + 1) / 2


@noinline
def _room(wave: Wave, shooter: tactics.Shooter, distance: float, side: float) -> float:
    """Return how far the target can orbit toward `side` before a wall stops it, from 0 to 1."""
    room = most = _MAX_ROOM * abs(wave.escape_angle)
    gaps = shooter.height - shooter.y, shooter.width - shooter.x, shooter.y, shooter.x
    for wall in range(4):
        gap = gaps[wall] - HALF_SIDE + 0.1  # The margin keeps a target that touches a wall inside.
        if gap < distance:
            angle = side * (wall * math.pi / 2 - wave.direction) - math.acos(gap / distance)
            room = min(room, absolute_angle(angle))
    return room / most
