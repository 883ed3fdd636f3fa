"""Firing, and a bullet's flight into a wall, a tank or another bullet."""

import math

from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import copy_record
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.constants import FLYING, NOBODY
from gym_gridwar.tanks.geometry import clamp, max_norm, relative_angle, segment_meets_box
from gym_gridwar.tanks.physics import energy
from gym_gridwar.tanks.physics.ordering import replaces_choice
from gym_gridwar.tanks.programs.events import notify
from gym_gridwar.tanks.state import Arena, Bullet, Tank, bullet_at, tank_at

_RADIUS = 3.0
_KILL_BONUS = 0.2
# Upper bounds on how much closer a bullet gets in one tick to a tank, and to another bullet.
_TANK_CLOSING, _BULLET_CLOSING = 28.0, 40.0
_FAR = 1e6  # Longer than any distance on a field.
_NEAR = 60.0  # A bullet cannot have hit anything that is farther away than this.


@inline
def clear_ended(arena: Arena) -> None:
    count = 0
    for index in range(arena.bullet_count):
        if bullet_at(arena, index).fate == FLYING:
            if count != index:
                copy_record(bullet_at(arena, count), bullet_at(arena, index))
            count += 1
    arena.bullet_count = count


@noinline
def launch(arena: Arena, tank: Tank) -> None:
    """Fire the shot that `tank` has ordered, from where it stands before this tick's move."""
    power, heading, tank.shot = tank.shot, tank.shot_heading, 0.0
    energy.change_energy(arena, tank, -power)
    tank.heat += energy.gun_heat(power)
    bullet, speed = bullet_at(arena, arena.bullet_count), energy.bullet_speed(power)
    arena.bullet_count += 1
    arena.clear_ticks = 0
    bullet.x = bullet.last_x = tank.x
    bullet.y = bullet.last_y = tank.y
    bullet.step_x, bullet.step_y = speed * math.sin(heading), speed * math.cos(heading)
    bullet.heading, bullet.power, bullet.fired = heading, power, arena.time
    bullet.owner, bullet.fate, bullet.victim = tank.seat, FLYING, NOBODY


@inline
def move_all_if_clear(arena: Arena) -> bool:
    """Move all bullets and return True, if none of them can hit anything in this tick."""
    if arena.clear_ticks <= 0:
        arena.clear_ticks = _ticks_to_any_meeting(arena)
        if arena.clear_ticks <= 0:
            return False
    arena.clear_ticks -= 1
    for index in range(arena.bullet_count):
        _advance(bullet_at(arena, index))
    return True


@inline
def _ticks_to_any_meeting(arena: Arena) -> int:
    """Return a lower bound on the ticks until any bullet hits, with a margin for a tank's size."""
    soonest = _FAR
    for index in range(arena.bullet_count):
        bullet, field = bullet_at(arena, index), tank_at(arena, 0)
        for position, step, side in (
            (bullet.x, bullet.step_x, field.width),
            (bullet.y, bullet.step_y, field.height),
        ):
            clearance = side / 2 - math.copysign(1, step) * (position - side / 2) - _RADIUS - 0.01
            soonest = clamp(clearance / (abs(step) + 1e-9), -1.0, soonest)
        for seat in range(arena.tank_count):
            gap = _gap_to(bullet, tank_at(arena, seat), seat)
            soonest = clamp(gap * (1 / _TANK_CLOSING) - 1, -1.0, soonest)
        for earlier in range(index):
            other = bullet_at(arena, earlier)
            gap = _gap_to(bullet, other, other.owner)
            soonest = clamp(gap * (1 / _BULLET_CLOSING) - 0.5, -1.0, soonest)
    return int(soonest)


@inline
def _gap_to(bullet: Bullet, target: Tank | Bullet, seat: int) -> float:
    """Return the distance to a tank or bullet of `seat`. The bullet's own side counts as far."""
    return max_norm(target.x - bullet.x, target.y - bullet.y) + _FAR * (seat == bullet.owner)


@inline
def _advance(bullet: Bullet) -> None:
    bullet.last_x, bullet.last_y = bullet.x, bullet.y
    bullet.x += bullet.step_x
    bullet.y += bullet.step_y


@inline
def fly(arena: Arena, bullet: Bullet) -> None:
    owner = tank_at(arena, bullet.owner)
    _advance(bullet)
    outside = (bullet.x - _RADIUS <= 0) | (bullet.y - _RADIUS <= 0)
    if rarely(outside | (bullet.x + _RADIUS >= owner.width) | (bullet.y + _RADIUS >= owner.height)):
        bullet.fate = constants.INTO_WALL
        notify(owner, constants.BULLET_MISSED, NOBODY).power = bullet.power
        return
    victim = _tank_in_the_way(arena, bullet)
    if rarely(victim != NOBODY):
        _hit_tank(arena, bullet, owner, tank_at(arena, victim))
        return
    other_index = _bullet_in_the_way(arena, bullet)
    if rarely(other_index != NOBODY):
        _end_in_collision(arena, bullet, bullet_at(arena, other_index))
        _end_in_collision(arena, bullet_at(arena, other_index), bullet)


@inline
def _tank_in_the_way(arena: Arena, bullet: Bullet) -> int:
    victim, count = NOBODY, 0
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        if (
            rarely(_gap_to(bullet, tank, seat) < _NEAR)
            and tank.alive
            and segment_meets_box(bullet.last_x, bullet.last_y, bullet.x, bullet.y, tank)
        ):
            count += 1
            victim = seat if replaces_choice(arena, count) else victim
    return victim


@inline
def _bullet_in_the_way(arena: Arena, bullet: Bullet) -> int:
    other_index, count = NOBODY, 0
    for index in range(arena.bullet_count):
        other = bullet_at(arena, index)
        gap = _gap_to(bullet, other, other.owner)
        if rarely(gap < _NEAR) and other.fate == FLYING and _paths_cross(bullet, other):
            count += 1
            other_index = index if replaces_choice(arena, count) else other_index
    return other_index


@inline
def _paths_cross(bullet: Bullet, other: Bullet) -> bool:
    """Return whether the latest steps cross. If `other` is yet to move, last tick's step counts."""
    step_x, step_y = bullet.x - bullet.last_x, bullet.y - bullet.last_y
    other_x, other_y = other.x - other.last_x, other.y - other.last_y
    gap_x, gap_y = other.last_x - bullet.last_x, other.last_y - bullet.last_y
    cross = step_y * other_x - step_x * other_y
    return (
        cross != 0
        and 0 <= (step_x * gap_y - step_y * gap_x) / cross <= 1
        and 0 <= (other_x * gap_y - other_y * gap_x) / cross <= 1
    )


@noinline
def _hit_tank(arena: Arena, bullet: Bullet, owner: Tank, victim: Tank) -> None:
    bullet.fate, bullet.victim, victim.hurt_at = constants.INTO_TANK, victim.seat, arena.time
    damage = energy.bullet_damage(bullet.power)
    credit = min(damage, victim.energy)
    owner.scores[constants.BULLET_DAMAGE] += credit
    owner.damage_dealt[victim.seat] += credit
    energy.change_energy(arena, victim, -damage)
    if victim.energy == 0:
        energy.kill(arena, victim)
        owner.scores[constants.BULLET_KILL] += _KILL_BONUS * owner.damage_dealt[victim.seat]
    energy.change_energy(arena, owner, energy.bullet_reward(bullet.power))

    hit_taken = notify(victim, constants.HIT_BY_BULLET, owner.seat)
    hit_taken.bearing = relative_angle(bullet.heading + math.pi - victim.body)
    hit_taken.heading, hit_taken.power = bullet.heading, bullet.power
    hit = notify(owner, constants.BULLET_HIT, victim.seat)
    hit.energy, hit.heading, hit.power = victim.energy, bullet.heading, bullet.power


@noinline
def _end_in_collision(arena: Arena, bullet: Bullet, other: Bullet) -> None:
    bullet.fate = constants.INTO_BULLET
    event = notify(tank_at(arena, bullet.owner), constants.BULLET_HIT_BULLET, other.owner)
    event.power, event.energy, event.heading = bullet.power, other.power, other.heading
