"""Robocode's random choices: the order of bullets and tanks, and the victim among several."""

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.rng import below
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_SPEED, RECORDED, SHUFFLED
from gym_gridwar.tanks.geometry import max_norm
from gym_gridwar.tanks.state import Arena, bullet_order, tank_at

_MAY_TOUCH = 2 * HALF_SIDE + 4 * MAX_SPEED  # With a margin for boxes displaced by a ram.


@inline
def order_bullets(arena: Arena) -> None:
    if arena.ordering == RECORDED and arena.recorded_bullets == arena.bullet_count:
        return
    for index in range(arena.bullet_count):
        position = _swap_position(arena, index)
        bullet_order(arena, index).value = bullet_order(arena, position).value
        bullet_order(arena, position).value = index


@inline
def order_tanks(arena: Arena, draining: bool) -> None:
    if arena.ordering == RECORDED:
        return
    # The order affects only rams and which tank is drained first. A fixed order runs faster.
    matters = draining or _any_may_touch(arena)
    for seat in range(arena.tank_count):
        position = _swap_position(arena, seat) if matters else seat
        arena.move_order[seat] = arena.move_order[position]
        arena.move_order[position] = seat


@inline
def _any_may_touch(arena: Arena) -> bool:
    near = False
    for seat in range(1, arena.tank_count):
        for other_seat in range(seat):
            tank, other = tank_at(arena, seat), tank_at(arena, other_seat)
            near |= max_norm(tank.x - other.x, tank.y - other.y) < _MAY_TOUCH
    return near


@inline
def _swap_position(arena: Arena, index: int) -> int:
    return below(arena.stream, index + 1) if arena.ordering == SHUFFLED and index > 0 else index


@inline
def replaces_choice(arena: Arena, nth: int) -> bool:
    """Return whether the `nth` candidate replaces the choice so far (reservoir sampling)."""
    return nth == 1 or (arena.ordering == SHUFFLED and below(arena.stream, nth) == 0)
