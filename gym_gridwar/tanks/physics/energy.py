"""Energy, death and the drain that ends an idle round."""

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.tanks.constants import MAX_POWER, MIN_POWER
from gym_gridwar.tanks.state import Arena, Tank

_ACTIVITY_ENERGY = 10.0  # Losing this much energy in combat restarts the inactivity count.
_DRAIN = 0.1
_MIN_ENERGY = 0.01


@inline
def bullet_speed(power: float) -> float:
    return 20 - 3 * min(max(power, MIN_POWER), MAX_POWER)


@inline
def bullet_damage(power: float) -> float:
    return 4 * power + 2 * (power - 1) if power > 1 else 4 * power


@inline
def bullet_reward(power: float) -> float:
    return 3 * power


@inline
def gun_heat(power: float) -> float:
    return 1 + power / 5


@inline
def wall_damage(velocity: float) -> float:
    return max(abs(velocity) / 2 - 1, 0.0)


@noinline
def change_energy(arena: Arena, tank: Tank, change: float) -> None:
    """Apply the energy change of a shot, a hit or a ram. Only these count as activity."""
    energy = tank.energy + change
    if energy < tank.energy:
        _note_activity(arena, tank.energy - energy)
    set_energy(tank, energy)


@inline
def set_energy(tank: Tank, energy: float) -> None:
    tank.energy = energy
    if energy < _MIN_ENERGY:
        _disable(tank)


@inline
def _disable(tank: Tank) -> None:
    tank.energy = tank.distance_left = tank.body_left = 0.0


@inline
def _note_activity(arena: Arena, energy: float) -> None:
    arena.energy_lost += energy
    while arena.energy_lost >= _ACTIVITY_ENERGY:
        arena.energy_lost -= _ACTIVITY_ENERGY
        arena.idle_ticks = 0


@noinline
def kill(arena: Arena, tank: Tank) -> None:
    _note_activity(arena, _ACTIVITY_ENERGY)
    tank.alive, tank.died_at = False, arena.time
    arena.deaths[arena.death_count] = tank.seat
    arena.death_count += 1
    arena.alive_count -= 1


@inline
def drain(arena: Arena, tank: Tank) -> None:
    if tank.energy == 0:
        kill(arena, tank)
        return
    tank.energy -= _DRAIN
    if tank.energy < _DRAIN:
        _disable(tank)
