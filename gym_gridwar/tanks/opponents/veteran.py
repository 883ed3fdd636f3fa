"""A duellist of 2002: it orbits, reverses at random and under fire, and uses circular targeting."""

from typing import Protocol

from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.records import Int32
from gym_gridwar.tanks.combat import tactics
from gym_gridwar.tanks.robots import Robot, execute, uniform
from gym_gridwar.tanks.state import Event, Tank

_GAP = 300.0
_TOO_NEAR_TO_SWERVE = 200.0


class Memory(Protocol):
    enemy: tactics.Enemy
    orientation: Int32


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    enemy = memory.enemy
    if step == 0:
        tactics.begin_round(me, enemy)
        memory.orientation = 1
    if tactics.control_radar(me, enemy):
        under_fire = enemy.shot > 0 and enemy.time == me.time
        swerve_probability = 0.2 if under_fire else 0.01
        if enemy.distance > _TOO_NEAR_TO_SWERVE and uniform(me.stream) < swerve_probability:
            memory.orientation = -memory.orientation
        orientation = as_int64(memory.orientation)
        course = tactics.orbit_course(me, me.x, me.y, enemy.x, enemy.y, orientation, _GAP)
        tactics.drive_along(me, course, 100)
        power = tactics.choose_power(me, enemy, 3.0 if enemy.distance < 250 else 2.0)
        aim = tactics.circular_aim(me, enemy, power) if me.heat < 0.5 else enemy.direction
        tactics.shoot_along(me, enemy, aim, power)
    execute(me)
    return 1


ROBOT = Robot("veteran", main, memory=Memory, **tactics.HANDLERS)
