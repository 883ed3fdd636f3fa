"""The mission's enums and constants, shared by Python and compiled code."""

from enum import IntEnum


class Action(IntEnum):
    """The vehicle's actions."""

    FORWARD = 0
    LEFT = 1
    RIGHT = 2


class Heading(IntEnum):
    """Where the vehicle faces. North is toward row 0."""

    NORTH = 0
    EAST = 1
    SOUTH = 2
    WEST = 3


class Zone(IntEnum):
    """Where the target lies, seen from the vehicle."""

    AHEAD = 0
    RIGHT = 1
    BEHIND = 2
    LEFT = 3


class Terrain(IntEnum):
    """The kinds of cell. The passable kinds come first."""

    FLAT = 0
    GRAVEL = 1
    PUDDLE = 2
    BUSH = 3
    HILL = 4
    RIVER = 5
    MOUNTAIN = 6
    TREE = 7
    OFF_GRID = 8


class Outcome(IntEnum):
    """How a mission ended, as in `info["outcome"]`."""

    RUNNING = 0
    SUCCESS = 1
    TIMEOUT = 2
    DEATH = 3
    WITHOUT_FUEL = 4
    ABORT = 5
    OUT_OF_RANGE = 6
    IMPASSABLE = 7

    @property
    def label(self) -> str:
        """The paper's name, such as `withoutfuel`."""
        return self.name.lower().replace("_", "")


ACTIONS = len(Action)
NO_ACTION = ACTIONS
REWARD_DIM = 3  # The objectives of the vector reward are time, fuel and resistance.
HEADINGS = len(Heading)
TERRAINS = len(Terrain)
PASSABLE_TERRAINS = int(Terrain.RIVER)
SYMBOLS = ".:o*n~^T"  # The map symbol of each `Terrain`.
MAX_SIDE = 1_500
