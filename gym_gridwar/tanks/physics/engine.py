"""Robocode's tick, and the start of a round. Envs, battles and replays all call these."""

import math

import numpy as np

from gym_gridwar.compiled.alias_sampling import final_pick, first_pick
from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import array_at
from gym_gridwar.compiled.rng import random_bits, uniform
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.geometry import SIDE, absolute_angle, boxes_overlap, refresh_box
from gym_gridwar.tanks.physics import bullets, movement, radar
from gym_gridwar.tanks.physics.energy import drain
from gym_gridwar.tanks.physics.lineup import Lineup, call_tick, player_at
from gym_gridwar.tanks.physics.ordering import order_bullets, order_tanks
from gym_gridwar.tanks.programs import events
from gym_gridwar.tanks.state import Arena, Tank, bullet_at, bullet_order, memory_word, tank_at

_POINTS_PER_DEATH_SURVIVED = 50
_POINTS_PER_OPPONENT_OUTLASTED = 10
AFTERMATH_TICKS = 150
_LONG_AGO = -(2**30)
_WORD = np.dtype(np.int32)


def tick(arena: Arena, lineup: Lineup, _: int, __: int) -> int:
    """Carry out the tanks' orders, then let their programs give the next ones."""
    arena.time += 1
    arena.death_count = 0
    bullets.clear_ended(arena)
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        tank.time = arena.time
        events.drop_stale(tank)
        # A tank that died last tick can still fire, if its own hit gave it the energy for a shot.
        if rarely(tank.shot != 0):
            bullets.launch(arena, tank)

    if not bullets.move_all_if_clear(arena):
        order_bullets(arena)
        for position in range(arena.bullet_count):
            bullet = bullet_at(arena, bullet_order(arena, position).value)
            if bullet.fate == constants.FLYING:
                bullets.fly(arena, bullet)

    draining = arena.idle_ticks > arena.inactivity
    order_tanks(arena, draining)
    for position in range(arena.tank_count):
        tank = tank_at(arena, arena.move_order[position])
        if tank.alive:
            _move(arena, tank, draining)

    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        if tank.alive and tank.wants_scan:
            radar.sweep(arena, tank)

    if rarely(arena.death_count > 0):
        _score_deaths(arena)
    arena.idle_ticks += 1
    run_programs(arena, lineup)
    return 0


@inline
def run_programs(arena: Arena, lineup: Lineup) -> None:
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        if tank.handler_mask and tank.alive:
            events.run_program(tank, player_at(lineup, tank.player))
        elif tank.handler_mask and tank.died_at == arena.time:
            events.run_last_time(tank, player_at(lineup, tank.player))


@inline
def is_decided(arena: Arena) -> bool:
    return arena.alive_count <= 1


@inline
def _move(arena: Arena, tank: Tank, draining: bool) -> None:
    x, y, body, gun, tank.old_radar = tank.x, tank.y, tank.body, tank.gun, tank.radar
    tank.radar_was_on_gun = tank.radar == gun
    movement.cool(tank)
    movement.turn(tank)
    movement.drive(tank)
    movement.keep_inside(tank)
    movement.check_ramming(arena, tank)
    # A tank that is perfectly still scans nothing, unless it has asked for a scan.
    turned = (tank.body != body) | (tank.gun != gun) | (tank.radar != tank.old_radar)
    tank.wants_scan |= turned | (tank.x != x) | (tank.y != y)
    if draining:
        drain(arena, tank)


@noinline
def _score_deaths(arena: Arena) -> None:
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        tank.others = arena.alive_count - (1 if tank.alive else 0)
        if not tank.alive:
            continue
        for index in range(arena.death_count):
            tank.scores[constants.SURVIVAL] += _POINTS_PER_DEATH_SURVIVED
            events.notify(tank, constants.ROBOT_DEATH, arena.deaths[index])
        if is_decided(arena):
            tank.scores[constants.LAST_SURVIVOR] += _POINTS_PER_OPPONENT_OUTLASTED * tank.opponents
            events.notify(tank, constants.WIN, constants.NOBODY)


def next_round(arena: Arena, lineup: Lineup, rounds: int, _: int) -> int:
    """Begin a round. After `rounds` rounds, or if `arena.round` is 0, begin a new battle too."""
    if 0 < arena.round < rounds:
        _play_aftermath(arena, lineup)
    else:
        _start_battle(arena, lineup)
    arena.round += 1
    arena.time = arena.idle_ticks = arena.bullet_count = arena.death_count = 0
    arena.alive_count = arena.tank_count
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        tank.alive = tank.start_chosen  # During placement, `alive` means placed.
        if tank.start_chosen:
            _place(tank, tank.start[0], tank.start[1], absolute_angle(tank.start[2]))
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        while not tank.alive:
            x = SIDE + uniform(arena.stream) * (tank.width - 2 * SIDE)
            y = SIDE + uniform(arena.stream) * (tank.height - 2 * SIDE)
            _place(tank, x, y, uniform(arena.stream) * math.tau)
            tank.alive = not _overlaps_another(arena, tank)
        reset_tank(tank)
        tank.stream.counter = random_bits(arena.stream)
        if tank.handler_mask:
            events.start_program(tank, player_at(lineup, tank.player))
    return 0


@inline
def _start_battle(arena: Arena, lineup: Lineup) -> None:
    arena.round, arena.energy_lost = 0, 0.0
    for seat in range(arena.tank_count):
        tank, first = tank_at(arena, seat), lineup.first_player[seat]
        index, sample = first_pick(arena.stream, lineup.first_player[seat + 1] - first)
        tank.player = final_pick(player_at(lineup, first + index).alias, first + index, sample)
        load_player(tank, player_at(lineup, tank.player))


@inline
def load_player(tank: Tank, player: events.Player) -> None:
    tank.handler_mask, tank.advanced = player.handler_mask, player.advanced
    tank.setting, tank.interruptible = player.setting, False
    for order in range(len(tank.stopped_orders)):
        tank.stopped_orders[order] = 0.0
    for word in range(tank.memory_words):
        memory_word(tank, word).value = 0
    initial_memory = array_at(player.initial_memory, (player.initial_words,), _WORD)
    for word in range(len(initial_memory)):
        memory_word(tank, word).value = initial_memory[word]


@inline
def _play_aftermath(arena: Arena, lineup: Lineup) -> None:
    """Play on after a round is decided, as Robocode does. Late hits and handlers affect memory."""
    for _ in range(AFTERMATH_TICKS if is_decided(arena) else 0):
        busy = False
        for seat in range(arena.tank_count):
            winner = tank_at(arena, seat)
            if winner.alive:
                busy = winner.handler_mask != 0 and winner.depth > 1
                for index in range(arena.bullet_count):
                    busy |= bullet_at(arena, index).owner != seat
        if not busy:
            break
        call_tick(arena, lineup)


@inline
def _place(tank: Tank, x: float, y: float, heading: float) -> None:
    tank.x, tank.y = x, y
    tank.body = tank.gun = tank.radar = tank.old_radar = heading
    refresh_box(tank)


@inline
def _overlaps_another(arena: Arena, tank: Tank) -> bool:
    for seat in range(arena.tank_count):
        other = tank_at(arena, seat)
        if other.alive and boxes_overlap(tank.left, tank.bottom, other.left, other.bottom):
            return True
    return False


@inline
def reset_tank(tank: Tank) -> None:
    tank.velocity, tank.energy, tank.heat = 0.0, constants.START_ENERGY, constants.START_HEAT
    tank.distance_left = tank.body_left = tank.gun_left = tank.radar_left = tank.shot = 0.0
    tank.max_velocity, tank.max_turn = constants.MAX_SPEED, constants.MAX_BODY_TURN
    tank.gun_for_body = tank.radar_for_gun = tank.radar_for_body = False
    tank.wants_scan = tank.rammed = tank.overshooting = tank.awaits_turn = False
    tank.start_chosen, tank.stopped, tank.radar_was_on_gun = False, True, True
    tank.body_east = tank.radar_east = math.sin(tank.body)
    tank.body_north = tank.radar_north = math.cos(tank.body)
    tank.time, tank.others, tank.queue_length = 0, tank.opponents, 0
    tank.died_at = tank.hurt_at = tank.assist_time = _LONG_AGO
    for part in range(len(tank.scores)):
        tank.scores[part] = 0.0
    for seat in range(len(tank.damage_dealt)):
        tank.damage_dealt[seat] = 0.0
