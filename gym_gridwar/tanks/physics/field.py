"""A battle's settings, and state arrays that are large enough for any legal play."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_POWER, MAX_TANKS, MIN_POWER
from gym_gridwar.tanks.geometry import SIDE, box_edge, boxes_overlap
from gym_gridwar.tanks.options import FieldOptions
from gym_gridwar.tanks.physics.energy import bullet_speed, gun_heat
from gym_gridwar.tanks.state import ARENA, BULLET, CONTACT, EVENT, FRAME, TALLY, TANK, WORD
from gym_gridwar.utils.checks import as_list, check_float, check_int, short_repr

# A tank's arrays, and the fields of the tank that hold the offset and the length of each.
STORES = {
    "queues": ("queue_at", "queue_capacity"),
    "frames": ("frames_at", "frame_capacity"),
    "memory": ("memory_at", "memory_words"),
    "contacts": ("contacts_at", None),
}


@dataclass(frozen=True)
class Field:
    tanks: int
    size: tuple[int, int] = FieldOptions.field
    cooling: float = FieldOptions.cooling
    inactivity: int = FieldOptions.inactivity

    def __post_init__(self) -> None:
        options = FieldOptions(self.size, self.cooling, self.inactivity)
        self.__dict__.update(
            tanks=check_int("the number of tanks", self.tanks, 2, MAX_TANKS),
            size=options.field,
            cooling=options.cooling,
            inactivity=options.inactivity,
        )
        # A random start is a tank's width from the walls, and excludes a square for other tanks.
        width, height = (max(side - 2 * SIDE, 0) for side in self.size)
        ruled_out = (self.tanks - 1) * min(width, 2 * SIDE) * min(height, 2 * SIDE)
        if ruled_out >= 0.9 * width * height:
            side = math.ceil(2 * SIDE * (1 + math.sqrt((self.tanks - 1) / 0.9))) + 1
            raise ValueError(
                f"field: {self.size[0]} x {self.size[1]} is too small to place {self.tanks} "
                f"tanks at random; {side} x {side} would do"
            )

    @property
    def bullet_capacity(self) -> int:
        # The slowest bullet's longest flight, plus the tick in which it ends, at the top fire rate.
        flight = math.hypot(*self.size) / bullet_speed(MAX_POWER) + 2
        reload = max(math.ceil(gun_heat(MIN_POWER) / self.cooling - 1e-6), 1)
        return self.tanks * math.ceil(flight / reload)

    def state_dtype(self, frames: int, memory_bytes: int, has_tallies: bool) -> np.dtype[Any]:
        tanks, bullets = self.tanks, self.bullet_capacity
        # A queue holds two ticks of events. Each bullet adds at most one event. Each tank can add a
        # scan and a ram in each tick, and its death.
        events = bullets + tanks + 2 * (2 * tanks) + tanks
        return np.dtype(
            [
                ("arena", ARENA),
                ("tanks", TANK, (tanks,)),
                ("tallies", TALLY, (tanks if has_tallies else 0,)),
                ("bullets", BULLET, (bullets,)),
                ("order", WORD, (bullets + bullets % 2,)),
                ("queues", EVENT, (tanks, events)),
                ("frames", FRAME, (tanks, frames)),
                ("contacts", CONTACT, (tanks, tanks)),
                ("memory", np.int32, (tanks, math.ceil(memory_bytes / 8) * 2)),
            ]
        )

    def new_states(self, count: int, dtype: np.dtype[Any]) -> Array:
        states = np.zeros(count, dtype)
        offsets = {name: entry[1] for name, entry in (dtype.fields or {}).items()}
        arena, tanks, seats = states["arena"], states["tanks"], np.arange(self.tanks)
        arena["tank_count"], arena["inactivity"] = self.tanks, self.inactivity
        arena["bullets_at"], arena["order_at"] = offsets["bullets"], offsets["order"]
        arena["bullet_capacity"] = dtype["bullets"].shape[0]
        tanks["seat"], tanks["opponents"], tanks["cooling"] = seats, self.tanks - 1, self.cooling
        tanks["width"], tanks["height"] = self.size
        tank_offsets = offsets["tanks"] + seats * TANK.itemsize
        for store, (offset_field, size_field) in STORES.items():
            store_offsets = offsets[store] + seats * dtype[store].itemsize // self.tanks
            tanks[offset_field] = store_offsets - tank_offsets
            if size_field:
                tanks[size_field] = dtype[store].shape[1]
        return states

    def choose_starts(self, states: Array, mask: Array, starts: Any) -> None:
        """Set where the tanks begin their next round: (x, y, heading) or None for each tank."""
        if len(as_list(starts) or ()) != self.tanks:
            raise ValueError(
                f"starts: found {short_repr(starts)}; give (x, y, heading) or None "
                f"for each of the {self.tanks} tanks"
            )
        poses = {
            seat: self._pose(seat, pose) for seat, pose in enumerate(starts) if pose is not None
        }
        for (seat, pose), (other, other_pose) in itertools.combinations(poses.items(), 2):
            if boxes_overlap(*map(box_edge, pose[:2] + other_pose[:2])):
                raise ValueError(
                    f"starts: tanks {seat} and {other} overlap; keep them {SIDE:g} apart"
                )
        for seat, pose in poses.items():
            states["tanks"]["start"][mask, seat] = pose
            states["tanks"]["start_chosen"][mask, seat] = True

    def _pose(self, seat: int, pose: Any) -> tuple[float, float, float]:
        if len(as_list(pose) or ()) != 3:
            raise ValueError(f"starts[{seat}]: found {short_repr(pose)}; use (x, y, heading)")
        return (
            check_float(f"starts[{seat}], x", pose[0], HALF_SIDE, self.size[0] - HALF_SIDE),
            check_float(f"starts[{seat}], y", pose[1], HALF_SIDE, self.size[1] - HALF_SIDE),
            check_float(f"starts[{seat}], heading in radians", pose[2], -math.tau, math.tau),
        )
