"""The lookout as an observation. docs/tanks.md describes each value."""

import math

from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.agent.controls import AIMS
from gym_gridwar.tanks.agent.sensors import SENSOR_SIZE, write_clipped
from gym_gridwar.tanks.agent.views import WAVE_SHAPES, WAVES, layout_of
from gym_gridwar.tanks.aids.lookout import SHOTS_KEPT, Lookout, lookout_of, present_rows
from gym_gridwar.tanks.combat import surfing, tactics, waves
from gym_gridwar.tanks.combat.waves import BINS, Wave
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_BODY_TURN, MAX_SPEED, NOBODY
from gym_gridwar.tanks.geometry import clamp, relative_angle, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.movement import next_velocity
from gym_gridwar.tanks.state import Tank

_LAYOUT = layout_of(WAVES, 2, 0)
_ORBIT, _FOE, _INCOMING, _OWN, _AIMS, _PEAKS, _BATTLE, _END = (
    *(_LAYOUT[part].start for part in WAVE_SHAPES),
    _LAYOUT.size,
)
_INCOMING_SIZE, _OWN_SIZE = WAVE_SHAPES["enemy_waves"][1], WAVE_SHAPES["own_waves"][1]
LOOK_AHEAD, STEERS_EVERY, LONG_FLIGHT = 60, 5, 40.0
_MIDDLE = (BINS - 1) / 2


@noinline
def write_waves(me: Tank, out: Array) -> None:
    """Fill what follows the sensors."""
    for index in range(unsigned(SENSOR_SIZE), unsigned(_END)):
        out[index] = 0
    own = lookout_of(me)
    fired, faced = own.shots.launched, own.surfer.launched
    rates = 2 * own.hits / (fired + 5), 2 * own.wounds / (faced + 5)
    write_clipped(out, _BATTLE, (*rates, fired / (fired + 100)))
    if me.time == 0 or own.foe.seat == NOBODY:  # Before its first tick, the foe is last round's.
        return
    _write_motion(me, own, out)
    _write_incoming(me, own, out)
    _write_own(me, own, out)
    _write_aims(own, out)


@inline
def _write_motion(me: Tank, own: Lookout, out: Array) -> None:
    foe = own.foe
    outward = direction(me.x - foe.x, me.y - foe.y)
    across, away = unit_vector(me.body - outward)
    pace = me.velocity / MAX_SPEED
    nearness = 100 / max(math.hypot(me.x - foe.x, me.y - foe.y), 100.0)
    walls = _deflection(me, outward, -1), _deflection(me, outward, 1)
    write_clipped(out, _ORBIT, (pace * across, pace * away, *walls, nearness))
    side = math.copysign(1.0, own.gunner.side)
    lateral = foe.velocity * math.sin(foe.heading - foe.direction) / MAX_SPEED
    changes = foe.acceleration / 2, side * foe.turn_rate / MAX_BODY_TURN
    write_clipped(out, _FOE, (side, abs(lateral), *changes, own.circular / _MIDDLE - 1))


@inline
def _deflection(me: Tank, outward: float, way: int) -> float:
    course = outward + way * math.pi / 2
    return abs(relative_angle(tactics.clear_of_walls(me, me.x, me.y, course, way) - course)) / 2


@inline
def _write_incoming(me: Tank, own: Lookout, out: Array) -> None:
    soonest = surfing.two_soonest(me, own.surfer)
    if soonest[0] < 0:
        return
    back = _arrivals(me, own, soonest[0], soonest[1], -1, 1)
    still = _arrivals(me, own, soonest[0], soonest[1], 1, 0)
    on = _arrivals(me, own, soonest[0], soonest[1], 1, 1)
    for rank in range(2 if soonest[1] >= 0 else 1):
        wave, at = waves.wave_at(own.surfer, soonest[rank]), _INCOMING + rank * _INCOMING_SIZE
        head = (
            *(1.0, waves.ticks_to(wave, me.x, me.y, me.time) / LONG_FLIGHT, _power_of(wave)),
            *(math.copysign(1.0, wave.reach), wave.segment / (surfing.SPEEDS - 1)),
        )
        write_clipped(out, at, head)
        places = back[rank], _between(back[rank], still[rank]), still[rank]
        spots = *places, _between(on[rank], still[rank]), on[rank]
        for index in range(len(spots)):
            x, y = spots[index]
            danger = surfing.danger_at(own.surfer, wave, x, y)
            out[at + 5 + index] = waves.bin_at(wave, x, y) / _MIDDLE - 1
            out[at + 10 + index] = danger / (danger + 0.5)


@inline
def _between(one: tuple[float, float], other: tuple[float, float]) -> tuple[float, float]:
    return (one[0] + other[0]) / 2, (one[1] + other[1]) / 2


@inline
def _power_of(wave: Wave) -> float:
    """From 0 to 1."""
    return (20 - wave.speed) / 9


@noinline
def _arrivals(
    me: Tank, own: Lookout, first: int, second: int, way: int, pace: int
) -> tuple[tuple[float, float], tuple[float, float]]:
    """About where each wave would meet it, if it circled the foe this `way`, or with no `pace`
    stopped. The body's turning is left out, which makes this several times cheaper.
    """
    x, y, speed, east, north = me.x, me.y, me.velocity, me.body_east, me.body_north
    met, coming = (x, y), first
    for ahead in range(LOOK_AHEAD):
        if pace and ahead % STEERS_EVERY == 0:
            course = direction(x - own.foe.x, y - own.foe.y) + way * math.pi / 2
            onward = unit_vector(tactics.clear_of_walls(me, x, y, course, way))
            speed *= math.copysign(1.0, east * onward[0] + north * onward[1])
            east, north = onward
        speed = next_velocity(speed, 100.0 * pace, MAX_SPEED)
        x = clamp(x + speed * east, HALF_SIDE, me.width - HALF_SIDE)
        y = clamp(y + speed * north, HALF_SIDE, me.height - HALF_SIDE)
        met = (x, y) if coming == first else met
        if not (pace or speed):
            break
        if waves.is_within(waves.wave_at(own.surfer, coming), 1.5, x, y, me.time + ahead + 1):
            if coming == second or second < 0:
                break
            coming = second
    return met, (x, y)


@inline
def _write_own(me: Tank, own: Lookout, out: Array) -> None:
    foe = own.foe
    foe_east, foe_north = unit_vector(foe.heading)
    for age in range(min(SHOTS_KEPT, own.shots.launched)):
        number = own.shots.launched - age
        shot = waves.numbered(own.shots, number)
        ticks = waves.ticks_to(shot, foe.x, foe.y, me.time)
        if shot.active and ticks > 0:
            east, north = unit_vector(shot.direction)
            wide = (foe.x - shot.x) * north - (foe.y - shot.y) * east
            drift = foe.velocity * (foe_east * north - foe_north * east)
            misses = abs(wide) / 200, abs(wide + drift * ticks) / 200
            promise = float(own.shots.promises[number % SHOTS_KEPT])
            values = 1.0, ticks / LONG_FLIGHT, _power_of(shot), *misses, promise
            write_clipped(out, _OWN + age * _OWN_SIZE, values)


@inline
def _write_aims(own: Lookout, out: Array) -> None:
    """The aims are every second bin."""
    rows = present_rows(own)
    for rank in range(2):
        peak = 0.0
        for aim in range(AIMS):
            peak = max(peak, own.gunner.visits[rows[rank], 2 * aim + 1])
        scale = 1 / (peak + 1e-3)
        for aim in range(AIMS):
            out[_AIMS + rank * AIMS + aim] = own.gunner.visits[rows[rank], 2 * aim + 1] * scale
        out[_PEAKS + rank] = min(math.sqrt(peak), 1.0)
    for aim in range(AIMS):
        out[_AIMS + 2 * AIMS + aim] = 1 / (1 + (2 * aim + 1 - own.circular) ** 2 / 2)
