"""A pattern matcher: it finds the enemy's latest moves in the past, and replays what followed."""

from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Int32
from gym_gridwar.tanks.combat.tactics import Enemy
from gym_gridwar.tanks.constants import DEGREE, HALF_SIDE
from gym_gridwar.tanks.geometry import clamp, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.state import Tank

_CAPACITY = 2048
_TURNS = 21  # A move is a whole velocity from -8 to 8, and whole degrees from -10 to 10.


class MoveHistory(Protocol):
    length: Int32  # The number of moves so far. `moves` is a ring buffer of the latest moves.
    moves: Annotated[Array, (np.int16, _CAPACITY)]


@inline
def watch(history: MoveHistory, enemy: Enemy) -> None:
    turn = np.rint(clamp(enemy.turn_rate / DEGREE, -10.0, 10.0))
    history.moves[history.length % _CAPACITY] = (np.rint(enemy.velocity) + 8) * _TURNS + turn + 10
    history.length += 1


@noinline
def aim(me: Tank, history: MoveHistory, enemy: Enemy, power: float, depth: int) -> float:
    speed, now = bullet_speed(power), history.length - 1
    then = _best_match(history, now - int(enemy.distance / speed), depth)
    x, y, heading, flown = enemy.x, enemy.y, enemy.heading, 0.0
    while 0 <= then < now and flown**2 < (x - me.x) ** 2 + (y - me.y) ** 2:
        then, flown = then + 1, flown + speed
        velocity, turn = divmod(int(history.moves[then % _CAPACITY]), _TURNS)
        heading += (turn - 10) * DEGREE
        east, north = unit_vector(heading)
        x = clamp(x + (velocity - 8) * east, HALF_SIDE, me.width - HALF_SIDE)
        y = clamp(y + (velocity - 8) * north, HALF_SIDE, me.height - HALF_SIDE)
    return direction(x - me.x, y - me.y)


@inline
def _best_match(history: MoveHistory, latest: int, depth: int) -> int:
    """Return the end of the longest match, preferring the newest, or -1 if nothing matches."""
    moves = history.moves
    now, best, longest = history.length - 1, -1, 0
    for end in range(latest - 1, max(history.length - _CAPACITY, 0) + depth, -1):
        # A longer match must also agree at this offset, which rules out most candidates quickly.
        if moves[(end - longest) % _CAPACITY] != moves[(now - longest) % _CAPACITY]:
            continue
        length = 0
        while (
            length < depth
            and moves[(end - length) % _CAPACITY] == moves[(now - length) % _CAPACITY]
        ):
            length += 1
        if length > longest:
            best, longest = end, length
        if longest == depth:
            break
    return best
