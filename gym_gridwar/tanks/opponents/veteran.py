"""The methods of 2002: circle the foe, swerve at random and when it fires, and lead the shot."""

from typing import Protocol

from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.records import Int32
from gym_gridwar.compiled.rng import uniform
from gym_gridwar.tanks.combat import tactics
from gym_gridwar.tanks.programs.blocking import execute
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.state import Event, Tank

_GAP = 300.0
_TOO_NEAR_TO_SWERVE = 200.0


class Memory(Protocol):
    foe: tactics.Foe
    way: Int32


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    foe = memory.foe
    if step == 0:
        tactics.begin_round(me, foe)
        memory.way = 1
    if tactics.work_radar(me, foe):
        under_fire = foe.shot > 0 and foe.time == me.time
        if foe.distance > _TOO_NEAR_TO_SWERVE and uniform(me.stream) < (
            0.2 if under_fire else 0.01
        ):
            memory.way = -memory.way
        course = tactics.orbit_course(me, me.x, me.y, foe.x, foe.y, as_int64(memory.way), _GAP)
        tactics.head_for(me, course, 100)
        power = tactics.choose_power(me, foe, 3.0 if foe.distance < 250 else 2.0)
        aim = tactics.circular_aim(me, foe, power) if me.heat < 0.5 else foe.direction
        tactics.shoot_along(me, foe, aim, power)
    execute(me)
    return 1


ROBOT = Robot(
    "veteran",
    main,
    on_scan=tactics.track,
    on_hit_by_bullet=tactics.keep_account,
    on_bullet_hit=tactics.keep_account,
    on_hit_robot=tactics.keep_account,
    on_robot_death=tactics.keep_account,
    memory=Memory,
)
