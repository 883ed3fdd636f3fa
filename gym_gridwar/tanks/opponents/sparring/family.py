"""The `sparring` family: the program that every member runs, and the members' descriptions."""

import math
from typing import Any, Protocol

import numpy as np

from gym_gridwar.compiled.jit import gil_kernel
from gym_gridwar.compiled.records import Array, Flag
from gym_gridwar.tanks.combat import tactics
from gym_gridwar.tanks.constants import MAX_RADAR_TURN, NOBODY
from gym_gridwar.tanks.opponents.sparring import guns, movements, traits as kinds
from gym_gridwar.tanks.opponents.sparring.members import Family, draw_number
from gym_gridwar.tanks.opponents.sparring.traits import TRAITS, Traits, draw_traits
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.programs.orders import DONE, execute
from gym_gridwar.tanks.state import Event, Tank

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
    traits: Traits
    is_drawn: Flag
    enemy: tactics.Enemy
    driver: movements.Driver
    gun: guns.Gun


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    enemy, traits = memory.enemy, memory.traits
    if step == 0:
        if not memory.is_drawn:
            draw_traits(traits, draw_number(me))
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


class Sparring(Family):
    """A member or a split of `sparring`. See docs/guides/opponents.md."""

    family = "sparring"

    def __init__(self, name: str) -> None:
        handlers: dict[str, Any] = tactics.HANDLERS | {"on_hit_by_bullet": on_hit_by_bullet}
        super().__init__(name, main, memory=Memory, on_hit_wall=on_hit_wall, **handlers)

    def describe_member(self, number: int) -> str:
        member = traits_of(number)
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


def traits_of(number: int) -> Any:
    _sample_traits(records := np.zeros(1, TRAITS), number)
    return records[0]


@gil_kernel
def _sample_traits(records: Array, number: int) -> None:
    draw_traits(records[0], number)
