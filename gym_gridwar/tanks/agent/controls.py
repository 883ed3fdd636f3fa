"""The action spaces, and how an action becomes an AdvancedRobot's orders, and back."""

import itertools
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent.sensors import radar_lock_turn
from gym_gridwar.tanks.geometry import clamp, relative_angle
from gym_gridwar.tanks.physics import movement
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.state import Tank, contact_of
from gym_gridwar.utils.checks import short_repr, to_array

CONTROLS = ("velocity", "body", "gun", "radar", "fire")
ACTION_SHAPE, FLOATS = (len(CONTROLS),), (np.dtype(np.float32), np.dtype(np.float64))

_HALVES = (-1.0, -0.5, 0.0, 0.5, 1.0)
_THIRDS = (-1.0, 0.0, 1.0)
# The gun's smallest steps are 0.5 and 1 degree: 10 and 21 units at the radar's full range.
MULTIDISCRETE_LEVELS = (
    *(_HALVES, _HALVES),
    (-1.0, -0.3, -0.1, -0.025, 0.0, 0.025, 0.1, 0.3, 1.0),
    _HALVES,
    (0.0, 1 / 30, 1 / 3, 2 / 3, 1.0),
)
DISCRETE_LEVELS = _THIRDS, _THIRDS, (-1, -0.2, -0.05, 0, 0.05, 0.2, 1), _THIRDS, (0, 2 / 3)
DISCRETE_ACTIONS = np.array([*itertools.product(*DISCRETE_LEVELS)])
DISCRETE_ACTIONS.flags.writeable = False
LEVELS_SHAPE = len(CONTROLS), len(DISCRETE_ACTIONS)
MOVES, AIMS = len(_THIRDS), 23
POWERS = 0.0, 0.3, 1.0, 2.0, 3.0
# The orbit direction, the retreat angle in radians, the GuessFactor, and the bullet power.
RELATIVE_LEVELS = (
    *(_THIRDS, (-0.8, -0.3, 0.0, 0.3, 0.8)),
    tuple((2 * aim + 1) / AIMS - 1 for aim in range(AIMS)),
    POWERS,
)
_FAR = 1000.0
_NUDGE = 1e-9  # No action asks for a scan, but any turn of the radar makes one.


class Controls:
    """One kind of action space.

    Attributes:
        heads: The number of integers in an action, which is 0 for continuous actions.
        levels: Each control's value for each choice of its head, or else of the last head.
    """

    def __init__(self, kind: str) -> None:
        self.kind = kind
        levels = RELATIVE_LEVELS if self.kind == "relative" else MULTIDISCRETE_LEVELS
        self._shape = () if self.kind == "discrete" else (len(levels),)
        self._counts = np.array([*map(len, levels)])
        self.heads = {"continuous": 0, "discrete": 1}.get(kind, len(levels))
        self.levels = np.zeros(LEVELS_SHAPE)
        for control, values in enumerate(DISCRETE_ACTIONS.T if kind == "discrete" else levels):
            self.levels[control, : len(values)] = values

    def space(self) -> spaces.Space[Any]:
        if self.kind == "continuous":
            return spaces.Box(-1.0, 1.0, self._shape, np.float32)
        if self.kind == "discrete":
            return spaces.Discrete(len(DISCRETE_ACTIONS))
        return spaces.MultiDiscrete(self._counts)

    def decode(self, where: str, actions: object, batch: tuple[int, ...] = ()) -> Array:
        """Validate `actions`, and return a new array with a row of five floats for each action."""
        array = to_array(actions)
        continuous = self.kind == "continuous"
        dtype_kinds = "fiu" if continuous else "iu"
        if array.shape != batch + self._shape or array.dtype.kind not in dtype_kinds:
            raise ValueError(
                f"{where}: found {short_repr(actions)} ({array.dtype}, shape {array.shape}); "
                f"use {'numbers' if continuous else 'whole numbers'} of shape {batch + self._shape}"
            )
        if continuous:
            if np.isnan(array.min()):  # `min` propagates NaN in one pass, with no temporary array.
                position = np.argwhere(np.isnan(array))[0].tolist()
                raise ValueError(f"{where}: found NaN at {position}")
            return np.array(array, np.float64, order="C")
        counts = len(DISCRETE_ACTIONS) if self.kind == "discrete" else self._counts
        invalid = (array < 0) | (array >= counts)
        if invalid.any():
            raise ValueError(f"{where}: found {array[invalid][0]}, which is outside {self.space()}")
        controls, heads = np.arange(len(CONTROLS)), array.reshape(*batch, self.heads)
        index = heads.take(controls, -1, mode="clip").astype(np.intp, copy=False)
        return self.levels.take(index + controls * self.levels.shape[1])


@inline
def give_orders(me: Tank, action: Array, lock_radar: bool) -> None:
    velocity = constants.MAX_SPEED * clamp(action[0], -1.0, 1.0)
    orders.set_adjust(me, True, True, True)
    orders.set_max_velocity(me, abs(velocity))
    orders.set_drive(me, _FAR * ((velocity > 0) - (velocity < 0.0) * 1.0))
    orders.set_turn(me, constants.MAX_BODY_TURN * clamp(action[1], -1.0, 1.0))
    orders.set_turn_gun(me, constants.MAX_GUN_TURN * clamp(action[2], -1.0, 1.0))
    radar = constants.MAX_RADAR_TURN * clamp(action[3], -1.0, 1.0)
    orders.set_turn_radar(me, _locked_radar(me) if lock_radar else radar)
    if (me.heat == 0) & (action[4] > 0):
        orders.set_fire(me, constants.MAX_POWER * action[4])
        me.senses.in_flight += me.shot != 0


@inline
def carry_out_orders(me: Tank, action: Array) -> None:
    """Move a tank for one tick on an empty field, and write the action that makes the same move."""
    velocity, gun, radar, gear = me.velocity, me.gun, me.radar, np.sign(me.distance_left)
    action[1] = clamp(me.body_left, -me.max_turn, me.max_turn) / constants.MAX_BODY_TURN
    movement.turn(me)
    movement.drive(me)
    # Many desired velocities give the same move. The one that the tank heads for says the most.
    is_cruising = me.velocity == movement.next_velocity(velocity, gear * _FAR, me.max_velocity)
    action[0] = (gear * me.max_velocity if is_cruising else me.velocity) / constants.MAX_SPEED
    action[2] = clamp(relative_angle(me.gun - gun) / constants.MAX_GUN_TURN, -1.0, 1.0)
    action[3] = clamp(relative_angle(me.radar - radar) / constants.MAX_RADAR_TURN, -1.0, 1.0)
    if me.wants_scan and action[3] == 0:
        action[3] = _NUDGE
    action[4] = me.shot / constants.MAX_POWER
    me.shot, me.wants_scan = 0.0, False


@inline
def _locked_radar(me: Tank) -> float:
    if me.senses.target != constants.NOBODY:
        target = contact_of(me, me.senses.target)
        if me.time - target.time <= 1:
            return radar_lock_turn(me, target.x, target.y)
    return constants.MAX_RADAR_TURN
