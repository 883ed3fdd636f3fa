"""A gun that finds the foe's latest moves in its past, and expects what followed them then."""

from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Int32
from gym_gridwar.tanks.combat.tactics import Foe
from gym_gridwar.tanks.constants import DEGREE, HALF_SIDE
from gym_gridwar.tanks.geometry import clamp, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.state import Tank

_ROOM = 2048
_TURNS = 21  # A move is a whole velocity from -8 to 8, and whole degrees from -10 to 10.


class Film(Protocol):
    length: Int32  # Of all that it has seen. `moves` is a ring of the latest.
    moves: Annotated[Array, (np.int16, _ROOM)]


@inline
def watch(film: Film, foe: Foe) -> None:
    turn = np.rint(clamp(foe.turn_rate / DEGREE, -10.0, 10.0))
    film.moves[film.length % _ROOM] = (np.rint(foe.velocity) + 8) * _TURNS + turn + 10
    film.length += 1


@noinline
def aim(me: Tank, film: Film, foe: Foe, power: float, depth: int) -> float:
    speed, now = bullet_speed(power), film.length - 1
    then = _best_match(film, now - int(foe.distance / speed), depth)
    x, y, heading, flown = foe.x, foe.y, foe.heading, 0.0
    while 0 <= then < now and flown**2 < (x - me.x) ** 2 + (y - me.y) ** 2:
        then, flown = then + 1, flown + speed
        velocity, turn = divmod(int(film.moves[then % _ROOM]), _TURNS)
        heading += (turn - 10) * DEGREE
        east, north = unit_vector(heading)
        x = clamp(x + (velocity - 8) * east, HALF_SIDE, me.width - HALF_SIDE)
        y = clamp(y + (velocity - 8) * north, HALF_SIDE, me.height - HALF_SIDE)
    return direction(x - me.x, y - me.y)


@inline
def _best_match(film: Film, latest: int, depth: int) -> int:
    """Where the longest and then the newest match ends, or -1."""
    now, best, longest = film.length - 1, -1, 0
    for end in range(latest - 1, max(film.length - _ROOM, 0) + depth, -1):
        # One that is longer must agree at that length too, which rules most out at a glance.
        if film.moves[(end - longest) % _ROOM] != film.moves[(now - longest) % _ROOM]:
            continue
        same = 0
        while same < depth and film.moves[(end - same) % _ROOM] == film.moves[(now - same) % _ROOM]:
            same += 1
        if same > longest:
            best, longest = end, same
        if longest == depth:
            break
    return best
