"""The tank game's vocabulary and Robocode's constants. Angles are radians, clockwise from north."""

import math
from enum import IntEnum

DEGREE = math.pi / 180

MAX_TANKS = 10
HALF_SIDE = 18.0  # A tank collides as an upright square.
MAX_SPEED = 8.0
MAX_BODY_TURN, MAX_GUN_TURN, MAX_RADAR_TURN = 10 * DEGREE, 20 * DEGREE, 45 * DEGREE
RADAR_RANGE = 1200.0
MIN_POWER, MAX_POWER = 0.1, 3.0
START_ENERGY, START_HEAT = 100.0, 3.0
RAM_DAMAGE = 0.6
POINTS_PER_RAM = 1.2
DAMAGE_PER_RAM_POINT = RAM_DAMAGE / POINTS_PER_RAM

SCORE_PARTS = (
    *("survival", "last_survivor", "bullet_damage"),
    *("bullet_kill_bonus", "ram_damage", "ram_kill_bonus"),
)
SURVIVAL, LAST_SURVIVOR, BULLET_DAMAGE, BULLET_KILL, RAM_POINTS, RAM_KILL = range(len(SCORE_PARTS))

# In rising priority. The main program ranks below every event.
ROUTINES = (
    *("main", "death", "scan", "hit_by_bullet", "hit_wall", "hit_robot"),
    *("bullet_hit", "bullet_hit_bullet", "bullet_missed", "robot_death", "win"),
)
(
    MAIN,
    DEATH,
    SCAN,
    HIT_BY_BULLET,
    HIT_WALL,
    HIT_ROBOT,
    BULLET_HIT,
    BULLET_HIT_BULLET,
    BULLET_MISSED,
    ROBOT_DEATH,
    WIN,
) = range(len(ROUTINES))

FATES = ("flying", "wall", "tank", "bullet")
FLYING, INTO_WALL, INTO_TANK, INTO_BULLET = range(len(FATES))

# The order in which a tick moves bullets and tanks. Only replays use FIXED and RECORDED.
SHUFFLED, FIXED, RECORDED = range(3)

NOBODY = -1


class Outcome(IntEnum):
    """How a round ended for a tank, as in `info["outcome"]`."""

    RUNNING = 0
    WIN = 1
    LOSS = 2
    DRAW = 3  # The last tanks died in the same tick.
    OUT_OF_TICKS = 4
