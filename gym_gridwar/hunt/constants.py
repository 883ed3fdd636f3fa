"""The online game's enums and constants."""

from enum import IntEnum
from types import MappingProxyType


class EnemyAction(IntEnum):
    """The paper's enemy actions. With primitive moves, 1 to 4 are north, east, south and west."""

    SHOT = 0
    ATTACK = 1
    MOVE_DESTINATION = 2
    RANDOM_MOVE = 3


NEAR, MEDIUM, FAR = range(3)

# The enemies' pace: the share of steps in which they can move.
LEVELS = MappingProxyType({"easy": 0.35, "normal": 0.5, "hard": 0.75})
PACE_UNITS = 1000
