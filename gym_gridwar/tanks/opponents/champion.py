"""A modern duellist: wave surfing, and a GuessFactor gun that learns over a battle."""

from typing import Any, Protocol

from gym_gridwar.tanks.combat import gunnery, surfing, tactics, waves
from gym_gridwar.tanks.robots import DONE, Robot, execute
from gym_gridwar.tanks.state import Event, Tank

_GAP = 480.0


class Memory(Protocol):
    enemy: tactics.Enemy
    surfer: surfing.Surfer
    gunner: gunnery.Gunner


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    enemy = memory.enemy
    if step == 0:
        tactics.begin_round(me, enemy)
        waves.clear(memory.surfer)
        waves.clear(memory.gunner)
        memory.surfer.orientation = 1
    if tactics.control_radar(me, enemy):
        if enemy.time == me.time:
            surfing.watch(me, memory.surfer, enemy)
            is_confident = enemy.distance < 180 or memory.gunner.confidence > 0.45
            power = tactics.choose_power(me, enemy, 3.0 if is_confident else 1.95)
            tactics.shoot_along(me, enemy, gunnery.aim(me, memory.gunner, enemy, power), power)
        surfing.plan(me, memory.surfer, enemy, _GAP)
        surfing.follow_plan(me, memory.surfer, enemy, _GAP)
    execute(me)
    return 1


def on_hit_by_bullet(me: Tank, memory: Memory, event: Event, step: int) -> int:
    tactics.track_energy(memory.enemy, event)
    surfing.learn_from_hit(me, memory.surfer, event)
    return DONE


_HANDLERS: dict[str, Any] = tactics.HANDLERS | {"on_hit_by_bullet": on_hit_by_bullet}
ROBOT = Robot("champion", main, memory=Memory, **_HANDLERS)
