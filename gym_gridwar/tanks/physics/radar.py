"""The radar sees a tank whose box touches the sector that it swept in this tick."""

import math

from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.tanks.constants import HALF_SIDE, RADAR_RANGE, SCAN
from gym_gridwar.tanks.geometry import SIDE, clamp, relative_angle, segment_meets_box, unit_vector
from gym_gridwar.tanks.java_math import direction, length
from gym_gridwar.tanks.programs.events import post
from gym_gridwar.tanks.state import Arena, Tank, tank_at

_BOX_RADIUS = 26.0  # Rounded up.


@inline
def sweep(arena: Arena, tank: Tank) -> None:
    tank.wants_scan = False
    tank.old_radar_east, tank.old_radar_north = tank.radar_east, tank.radar_north
    if tank.radar != tank.old_radar:
        tank.radar_east, tank.radar_north = unit_vector(tank.radar)
    sign = math.copysign(1, relative_angle(tank.radar - tank.old_radar))
    for seat in range(arena.tank_count):
        other = tank_at(arena, seat)
        if seat != tank.seat and other.alive:
            east, north = other.left + HALF_SIDE - tank.x, other.bottom + HALF_SIDE - tank.y
            near = _in_wedge(tank, sign, east, north, _BOX_RADIUS)
            if rarely(near) and _touches(tank, sign, other):
                _post_scan(tank, other)


@inline
def _in_wedge(tank: Tank, sign: float, east: float, north: float, margin: float) -> bool:
    """Return whether an offset lies between the two rays. A sweep is less than a half turn."""
    past_old = sign * (east * tank.old_radar_north - north * tank.old_radar_east)
    before_new = sign * (north * tank.radar_east - east * tank.radar_north)
    ahead = east * (tank.radar_east + tank.old_radar_east)
    ahead += north * (tank.radar_north + tank.old_radar_north)
    return clamp(past_old, -math.inf, clamp(before_new, -math.inf, ahead / 2)) >= -margin


@noinline
def _touches(tank: Tank, sign: float, other: Tank) -> bool:
    if _ray_meets(tank, tank.old_radar_east, tank.old_radar_north, other):
        return True
    if tank.radar == tank.old_radar:
        return False
    if _ray_meets(tank, tank.radar_east, tank.radar_north, other):
        return True
    # Neither edge meets the box, so it is seen only if its nearest point is inside the sector.
    east = clamp(tank.x, other.left, other.left + SIDE) - tank.x
    north = clamp(tank.y, other.bottom, other.bottom + SIDE) - tank.y
    return east**2 + north**2 < RADAR_RANGE**2 and _in_wedge(tank, sign, east, north, 0.0)


@inline
def _ray_meets(tank: Tank, east: float, north: float, other: Tank) -> bool:
    end_x, end_y = tank.x + RADAR_RANGE * east, tank.y + RADAR_RANGE * north
    return segment_meets_box(tank.x, tank.y, end_x, end_y, other)


@noinline
def _post_scan(tank: Tank, other: Tank) -> None:
    east, north = other.x - tank.x, other.y - tank.y
    event = post(tank, SCAN, other.seat, length(east, north), False)
    event.bearing = relative_angle(direction(east, north) - tank.body)
    event.energy, event.heading, event.velocity = other.energy, other.body, other.velocity
