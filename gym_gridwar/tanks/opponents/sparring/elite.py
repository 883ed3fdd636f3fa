"""The `sparring-elite` family: nearest-neighbour guns and surfing, with bullet shadows."""

from typing import Annotated, Any, Protocol

import numpy as np

from gym_gridwar.compiled.jit import gil_kernel, inline, noinline
from gym_gridwar.compiled.records import Array, Flag, Float64, Int32, record_dtype
from gym_gridwar.compiled.rng import Stream, below, uniform
from gym_gridwar.tanks.combat import danger, neighbour_gun, precise_surfing, tactics, waves
from gym_gridwar.tanks.combat.neighbours import AGE, METRIC_SIZE
from gym_gridwar.tanks.combat.situations import FEATURES
from gym_gridwar.tanks.geometry import relative_angle
from gym_gridwar.tanks.opponents.sparring.members import Family, draw_number, seed_traits
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.programs.orders import DONE, execute
from gym_gridwar.tanks.state import Event, Tank

_POINT_BLANK, _HIGH_HIT_RATE = 160.0, 0.28
_AIM_TOLERANCE = 10.0  # In field units, at the enemy's distance.


class Traits(Protocol):
    stream: Stream
    number: Int32
    thinks_every: Int32  # Ticks between a surfer's plans.
    gap: Float64
    flattening: Float64
    power: Float64
    thrift: Float64  # At long range, a shot costs at most the tank's energy divided by this.
    metric: Annotated[Array, (np.float32, METRIC_SIZE)]


class Memory(Protocol):
    traits: Traits
    is_drawn: Flag
    enemy: tactics.Enemy
    aimed_power: Float64  # The power for which the gun has been aimed, or 0.
    shots: Int32
    hits: Int32
    plan: precise_surfing.Plan
    dangers: danger.DangerMap
    gun: neighbour_gun.NeighbourGun


@noinline
def draw_traits(traits: Traits, number: int) -> None:
    """Member 0 has the tuned settings, and each other member varies them at random."""
    stream, spread = seed_traits(traits, number), 1.0 if number else 0.0
    traits.thinks_every = 1 + below(stream, 4) if number else 1
    traits.gap = 520 * _factor(stream, 1.35, spread)
    traits.flattening = 0.2 * _factor(stream, 8.0, spread)
    traits.power = 1.95 * _factor(stream, 1.4, spread)
    traits.thrift = 25 * _factor(stream, 2.0, spread)
    for index in range(METRIC_SIZE):
        most = 3.0 if index < FEATURES else 20.0 if index == AGE else 1.0
        traits.metric[index] = neighbour_gun.METRIC[index] * _factor(stream, most, spread)


@inline
def _factor(stream: Stream, most: float, spread: float) -> float:
    """Return a log-uniform factor from 1 / `most` to `most`, or 1 if `spread` is 0."""
    return float(most ** (spread * (2 * uniform(stream) - 1)))


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    enemy, traits, plan = memory.enemy, memory.traits, memory.plan
    if step == 0:
        if not memory.is_drawn:
            draw_traits(traits, draw_number(me))
            memory.is_drawn = True
        tactics.begin_round(me, enemy)
        danger.begin_round(memory.dangers)
        waves.clear(memory.gun)
        memory.aimed_power, memory.dangers.flattening = 0.0, traits.flattening
        plan.orientation, plan.throttle, plan.gap = 1, 1, traits.gap
    if tactics.control_radar(me, enemy):
        if enemy.time == me.time:
            danger.watch(me, memory.dangers, enemy)
            _shoot(me, memory)
        if me.time % traits.thinks_every == 0 or not enemy.followed:
            precise_surfing.choose(me, plan, memory.dangers, enemy)
        precise_surfing.follow(me, plan)
    execute(me)
    return 1


@noinline
def _shoot(me: Tank, memory: Memory) -> None:
    """Fire along the last tick's aim, and then aim the next shot if the gun is nearly cool."""
    enemy, gun = memory.enemy, memory.gun
    if memory.aimed_power and abs(me.gun_left) * enemy.distance < _AIM_TOLERANCE:
        orders.set_fire(me, min(memory.aimed_power, me.energy / 2))
    if me.shot:
        memory.shots += 1
        danger.note_shot(me, memory.dangers)
    power = _power(me, memory)
    is_due = not me.shot and me.heat <= 2 * me.cooling and me.energy > power + 0.1
    neighbour_gun.watch(me, gun, enemy, power, is_due)
    aim, memory.aimed_power = gun.situation.direction, power if is_due else 0.0
    if is_due and enemy.energy > 0:
        neighbour_gun.estimate(gun, memory.traits.metric)
        aim = neighbour_gun.best_heading(gun)
    orders.set_turn_gun(me, relative_angle(aim - me.gun))


@inline
def _power(me: Tank, memory: Memory) -> float:
    """Fire hard if hits are likely. Otherwise shots lose energy, so fire less as it runs out."""
    enemy, traits = memory.enemy, memory.traits
    if enemy.distance < _POINT_BLANK or memory.hits > _HIGH_HIT_RATE * (memory.shots + 5):
        return tactics.choose_power(me, enemy, 2.95)
    spare = me.energy + max(me.energy - enemy.energy, 0.0)
    return tactics.choose_power(me, enemy, min(traits.power, spare / traits.thrift))


def on_hit_by_bullet(me: Tank, memory: Memory, event: Event, step: int) -> int:
    tactics.track_energy(memory.enemy, event)
    danger.learn_from_hit(me, memory.dangers, event)
    return DONE


def on_bullet_hit(me: Tank, memory: Memory, event: Event, step: int) -> int:
    tactics.track_energy(memory.enemy, event)
    memory.hits += 1
    return DONE


def on_bullet_hit_bullet(me: Tank, memory: Memory, event: Event, step: int) -> int:
    danger.learn_from_collision(me, memory.dangers, event)
    return DONE


class Elite(Family):
    """A member or a split of `sparring-elite`. See docs/guides/opponents.md."""

    family = "sparring-elite"

    def __init__(self, name: str) -> None:
        handlers: dict[str, Any] = tactics.HANDLERS | {
            "on_hit_by_bullet": on_hit_by_bullet,
            "on_bullet_hit": on_bullet_hit,
            "on_bullet_hit_bullet": on_bullet_hit_bullet,
        }
        super().__init__(name, main, memory=Memory, **handlers)

    def describe_member(self, number: int) -> str:
        traits = traits_of(number)
        return (
            f"It surfs waves by nearest neighbours, with a new plan every {traits.thinks_every} "
            f"tick(s); it keeps about {traits.gap:.0f} away; it avoids its own past places with a "
            f"weight of {traits.flattening:.2f}. It aims by nearest neighbours, with a weight of "
            f"{traits.metric[AGE]:.4f} on their age, and fires with power {traits.power:.1f}, "
            "harder when likely to hit and less when energy is low."
        )


def traits_of(number: int) -> Any:
    _sample_traits(records := np.zeros(1, record_dtype(Traits)), number)
    return records[0]


@gil_kernel
def _sample_traits(records: Array, number: int) -> None:
    draw_traits(records[0], number)
