"""The program that every member runs, and the members as robots with names and descriptions."""

import math
import re
from typing import Any, Protocol

import numpy as np

from gym_gridwar.compiled.jit import gil_kernel
from gym_gridwar.compiled.records import Array, Flag
from gym_gridwar.compiled.rng import below
from gym_gridwar.tanks.combat import tactics
from gym_gridwar.tanks.constants import MAX_RADAR_TURN, NOBODY
from gym_gridwar.tanks.opponents.sparring import guns, movements, traits as kinds
from gym_gridwar.tanks.opponents.sparring.traits import TEST, TRAINING, TRAITS, Traits, draw_traits
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.programs.orders import DONE, execute
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.state import Event, Tank

ANY_OF_TRAINING, ANY_OF_TEST = -1, -2  # Any other `setting` is a member's number.
_TRAINING_SIZE, _TEST_START, _TEST_SIZE = len(TRAINING), TEST.start, len(TEST)

_POOLS = {"sparring": ANY_OF_TRAINING, "sparring-test": ANY_OF_TEST}
_MOVEMENTS = (
    "circles its enemy",
    "oscillates across its enemy's line of fire, reversing every {period} ticks",
    "stands, and moves {hop:.0f} units at each enemy shot (stop-and-go)",
    "moves at random, reversing {restlessness:.1f} times in a bullet's flight",
    "hugs the walls",
    "rams",
    "mirrors its enemy through the middle of the field",
    "surfs waves, with a new plan every {thinks_every} tick(s)",
)
_DISTANCES = (
    "",
    "keeps about {gap:.0f} away",
    "keeps about {gap:.0f} away until it leads in energy",
)
_WALLS = ("drives into walls", "turns back before a wall", "slides along walls")
_GUNS = (
    *("head-on", "with a linear lead", "with a circular lead", "at random"),
    "by matching patterns of up to {depth} ticks",
    "by GuessFactors",
    "by its {depth} nearest neighbours",
)
_POWERS = (
    "always with power {power:.1f}",
    "with power {power:.1f} at distance 300, and harder when nearer",
    "with power {power:.1f}, harder when likely to hit and less when energy is low",
)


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
    if memory.traits.wall_rule == kinds.CRASHES and me.time > memory.driver.reversed_at + 2:
        movements.turn_back(me, memory.driver)
    return DONE


class Sparring(Robot):
    """One member, or a split from which each battle samples a member.

    See docs/guides/opponents.md.
    """

    def __init__(self, name: str) -> None:
        handlers: dict[str, Any] = tactics.HANDLERS | {"on_hit_by_bullet": on_hit_by_bullet}
        super().__init__(name, main, memory=Memory, on_hit_wall=on_hit_wall, **handlers)
        number = re.fullmatch(r"sparring-([0-9]{1,9})", name)
        if not (name in _POOLS or (number and int(number[1]) < TEST.stop)):
            raise ValueError(
                f"{name!r} is no member; use sparring, sparring-test, "
                f"or one of sparring-0 to sparring-{TEST[-1]}"
            )
        self.program_setting = int(number[1]) if number else _POOLS[name]

    def describe(self) -> str:
        """Return a description of how this member fights."""
        if self.program_setting < 0:
            split = TRAINING if self.program_setting == ANY_OF_TRAINING else TEST
            return f"Each battle draws one of sparring-{split[0]} to sparring-{split[-1]}."
        member = traits_of(self.program_setting)
        driving = [_MOVEMENTS[member.movement]]
        if member.distance_rule != kinds.ANY_DISTANCE:
            driving.append(_DISTANCES[member.distance_rule])
        if member.movement < kinds.WALL_HUGGER:
            driving.append(_WALLS[member.wall_rule])
        if member.speed < 8:
            driving.append("goes no faster than {speed:.1f}")
        text = f"It {'; it '.join(driving)}."
        if member.hits_to_change:
            text += " After it is hit {hits_to_change} times, it moves at random."
        text += f" It aims {_GUNS[member.gun]}"
        if member.aim_error:
            text += f", up to {math.degrees(member.aim_error):.1f} degrees off"
        text += f", and fires {_POWERS[member.power_rule]}. Its radar "
        text += "locks on to its enemy." if member.locks_radar else "only spins."
        return text.format_map(member)

    def sampled_member_name(self, memory: Array) -> str:
        return f"sparring-{np.frombuffer(memory.tobytes(), TRAITS, 1)[0].number}"


def traits_of(number: int) -> Any:
    _sample_traits(records := np.zeros(1, TRAITS), number)
    return records[0]


@gil_kernel
def _sample_traits(records: Array, number: int) -> None:
    draw_traits(records[0], number)
