"""The one program that every member runs."""

from typing import Protocol

from gym_gridwar.compiled.records import Flag
from gym_gridwar.compiled.rng import below
from gym_gridwar.tanks.combat import tactics
from gym_gridwar.tanks.constants import MAX_RADAR_TURN, NOBODY
from gym_gridwar.tanks.opponents.sparring import guns, movements
from gym_gridwar.tanks.opponents.sparring.traits import CRASHES, TEST, TRAINING, Traits, draw_traits
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.programs.blocking import DONE, execute
from gym_gridwar.tanks.state import Event, Tank

ANY_OF_TRAINING, ANY_OF_TEST = -1, -2  # Any other `setting` is a member's number.
_TRAINING_SIZE, _TEST_START, _TEST_SIZE = len(TRAINING), TEST.start, len(TEST)


class Memory(Protocol):
    traits: Traits  # This field is first, so that Python can read which member is playing.
    is_drawn: Flag
    enemy: tactics.Enemy
    driver: movements.Driver
    gun: guns.Gun


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    enemy, traits = memory.enemy, memory.traits
    if step == 0:
        if not memory.is_drawn:
            number = me.setting
            if number == ANY_OF_TRAINING:
                number = below(me.stream, _TRAINING_SIZE)
            elif number == ANY_OF_TEST:
                number = _TEST_START + below(me.stream, _TEST_SIZE)
            draw_traits(traits, number)
            memory.is_drawn = True
        tactics.begin_round(me, enemy)
        movements.begin_round(me, memory.driver, traits)
        guns.begin_round(memory.gun)
    if traits.locks_radar:
        tactics.control_radar(me, enemy)
    else:
        orders.set_turn_radar(me, MAX_RADAR_TURN)
    if enemy.seat != NOBODY:
        if enemy.time == me.time:
            guns.shoot(me, memory.gun, traits, enemy)
        movements.drive(me, memory.driver, traits, enemy)
    execute(me)
    return 1


def on_hit_by_bullet(me: Tank, memory: Memory, event: Event, step: int) -> int:
    tactics.track_energy(memory.enemy, event)
    movements.note_hit_taken(me, memory.driver, memory.traits, event)
    return DONE


def on_hit_wall(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if memory.traits.wall_rule == CRASHES and me.time > memory.driver.reversed_at + 2:
        movements.turn_back(me, memory.driver)
    return DONE
