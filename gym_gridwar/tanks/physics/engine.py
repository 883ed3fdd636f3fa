"""One tick of Robocode. Envs, battles and the replay of recordings all call this."""

from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.physics import bullets, collisions, movement, radar
from gym_gridwar.tanks.physics.energy import drain
from gym_gridwar.tanks.physics.lineup import Lineup, player_at
from gym_gridwar.tanks.physics.ordering import order_bullets, order_tanks
from gym_gridwar.tanks.programs.events import drop_stale, notify
from gym_gridwar.tanks.programs.runtime import run_last_time, run_program
from gym_gridwar.tanks.state import Arena, Tank, bullet_at, bullet_order, tank_at

_POINTS_PER_DEATH_SURVIVED = 50
_POINTS_PER_OPPONENT_OUTLASTED = 10


def tick(arena: Arena, lineup: Lineup, _: int, __: int) -> int:
    """Carry out the tanks' orders, then let their programs give the next ones."""
    arena.time += 1
    arena.death_count = 0
    bullets.clear_ended(arena)
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        tank.time = arena.time
        drop_stale(tank)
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
            run_program(tank, player_at(lineup, tank.player))
        elif tank.handler_mask and tank.died_at == arena.time:
            run_last_time(tank, player_at(lineup, tank.player))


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
    collisions.keep_inside(tank)
    collisions.check_ramming(arena, tank)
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
            notify(tank, constants.ROBOT_DEATH, arena.deaths[index])
        if is_decided(arena):
            tank.scores[constants.LAST_SURVIVOR] += _POINTS_PER_OPPONENT_OUTLASTED * tank.opponents
            notify(tank, constants.WIN, constants.NOBODY)
