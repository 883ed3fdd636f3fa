"""The offsets of the sensors in an observation, and the geometry that evolved tanks share."""

from typing import Any

import numpy as np

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.agent.sensors import SENSORS


def _offsets(*names: str) -> list[int]:
    return [SENSORS[name].start for name in names]


POSITION, HEADING, VELOCITY, WALLS = _offsets("position", "heading", "velocity", "walls")
GUN, GUN_HEAT, RADAR, RADAR_ERROR = _offsets("gun", "gun_heat", "radar", "radar_error")
ENERGY, OTHERS, OWN_BULLETS = _offsets("energy", "others", "own_bullets")
SCANNED, SCAN_AGE, ENERGY_DROP = _offsets("scanned", "scan_age", "energy_drop")
TARGET_BEARING, TARGET_DISTANCE = _offsets("target_bearing", "target_distance")
TARGET_MOTION, TARGET_ENERGY = _offsets("target_motion", "target_energy")
HIT_BY_BULLET, HIT_ROBOT, HIT_WALL = _offsets("hit_by_bullet", "hit_robot", "hit_wall")


@inline
def read(obs: Array, index: int) -> float:
    return float(np.float64(obs[index]))


@inline
def read_pair(obs: Array, index: int) -> tuple[float, float]:
    return read(obs, index), read(obs, index + 1)


@inline
def read_position(field: Any, obs: Array) -> tuple[float, float]:
    x, y = read_pair(obs, POSITION)
    return (x + 1) * field.width / 2, (y + 1) * field.height / 2


@inline
def turned_by(sine: float, cosine: float, east: float, north: float) -> tuple[float, float]:
    """Rotate the vector (`east`, `north`) clockwise by an angle."""
    return sine * north + cosine * east, cosine * north - sine * east


@inline
def angle_of(sine: float, cosine: float) -> float:
    """Approximate an angle to 0.3 degrees. Above 35 degrees it is too small, which slows a turn."""
    return sine + sine**3 / 6 if cosine > 0 else 2.0 if sine >= 0 else -2.0
