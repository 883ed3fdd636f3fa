"""Where Robocode draws lots: the order of bullets and tanks, and among several possible victims."""

from gym_gridwar.jit import inline
from gym_gridwar.rng import below
from gym_gridwar.tanks.state import Arena, bullet_order
from gym_gridwar.tanks.terms import GIVEN, SHUFFLED


@inline
def order_bullets(arena: Arena) -> None:
    if arena.ordering == GIVEN and arena.given_bullets == arena.bullet_count:
        return
    for index in range(arena.bullet_count):
        place = _place_for(arena, index)
        bullet_order(arena, index).value = bullet_order(arena, place).value
        bullet_order(arena, place).value = index


@inline
def order_tanks(arena: Arena) -> None:
    if arena.ordering == GIVEN:
        return
    for seat in range(arena.tank_count):
        place = _place_for(arena, seat)
        arena.move_order[seat] = arena.move_order[place]
        arena.move_order[place] = seat


@inline
def _place_for(arena: Arena, index: int) -> int:
    return below(arena.stream, index + 1) if arena.ordering == SHUFFLED and index > 0 else index


@inline
def is_chosen(arena: Arena, nth: int) -> bool:
    """Whether the `nth` candidate replaces the one so far. In the end each is equally likely."""
    return nth == 1 or (arena.ordering == SHUFFLED and below(arena.stream, nth) == 0)
