"""The seats whose policies decide inside the kernels, such as the networks of weight files."""

import functools
import math
from collections.abc import Mapping
from typing import Annotated, Any, Protocol

import numba
import numpy as np

from gym_gridwar.compiled.jit import c_function, kernel, noinline
from gym_gridwar.compiled.pointers import array_at, call_at
from gym_gridwar.compiled.records import Array, Int64, record_dtype
from gym_gridwar.policies.compiled_driver import MAX_REQUEST, CompiledForm, Request
from gym_gridwar.tanks.agent.controls import CONTROLS, LEVELS_SHAPE
from gym_gridwar.tanks.episode import observe_seat
from gym_gridwar.tanks.state import ARENA, Arena, tank_at

_FLOAT32, _NUM_CONTROLS = np.dtype(np.float32), len(CONTROLS)


class CompiledSeat(Protocol):
    request: Request
    observe: Int64  # The address of `_observe`, which a battle without such seats never compiles.
    act: Int64  # This field and the next are the driver's `CompiledForm`.
    context: Int64
    player: Int64
    frame_skip: Int64
    observation_kind: Int64
    rows: Annotated[Array, (np.int64, MAX_REQUEST)]
    places: Annotated[Array, (np.int64, MAX_REQUEST)]
    actions: Annotated[Array, (np.float64, (MAX_REQUEST, _NUM_CONTROLS))]
    heads: Int64  # This field and the next are those of the seat's `Controls`.
    levels: Annotated[Array, (np.float64, LEVELS_SHAPE)]


_SEAT = record_dtype(CompiledSeat)
NO_SEATS = np.zeros(0, _SEAT)


class CompiledSeats:
    """The kernels' `records` for the players that have `forms`. `seats` has each player's seat."""

    def __init__(self, forms: Mapping[int, CompiledForm], seats: Any, frame_skips: Any) -> None:
        self.forms, self.records, self._buffers = forms, np.zeros(len(forms), _SEAT), []
        for record, (player, form) in zip(self.records, forms.items(), strict=True):
            seat, size = seats[player], seats[player].observation_layout.size
            self._buffers.append(observations := np.zeros((MAX_REQUEST, size), _FLOAT32))
            rows, actions = record.rows.ctypes.data, record.actions.ctypes.data
            record.request = 0, rows, observations.ctypes.data, size, actions, _NUM_CONTROLS
            record.observe, (record.act, record.context) = _entry_point().address, form
            record.player, record.frame_skip = player, frame_skips[player]
            record.observation_kind = seat.observation
            record.heads, record.levels = seat.controls.heads, seat.controls.levels

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledSeats, ({}, (), ())  # A copy cannot use the addresses.


@functools.cache  # The cache also keeps the compiled code alive.
def _entry_point() -> Any:
    records = map(numba.from_dtype, (ARENA, _SEAT))
    return c_function(_observe, numba.int64(*records, numba.int64, numba.int64), "gym_gridwar")


def _observe(arena: Arena, seat: CompiledSeat, place: int, index: int) -> int:
    request = seat.request
    observations = array_at(request.observations, (MAX_REQUEST, request.observation_size), _FLOAT32)
    observe_seat(arena, place, seat.observation_kind, True, observations[index])
    return 0


@noinline
def decide(arenas: Array, running: Any, seats: Array, actions: Array) -> None:
    """Write the action of each tank of the `seats` whose turn it is, in the `running` arenas."""
    for index in range(len(seats)):
        seat, count = seats[index], 0
        for row in range(len(arenas)):
            arena = arenas[row]
            if not running[row] or (seat.frame_skip > 1 and arena.time % seat.frame_skip):
                continue
            for place in range(arena.tank_count):
                tank = tank_at(arena, place)
                if tank.player == seat.player and tank.alive:
                    call_at(seat.observe, arena, seat, place, count)
                    seat.rows[count], seat.places[count] = row, place
                    count += 1
                    if count == MAX_REQUEST:
                        _act(seat, count, actions)
                        count = 0
        if count:
            _act(seat, count, actions)


decide_in_arenas = kernel(decide)


@noinline
def _act(seat: CompiledSeat, count: int, actions: Array) -> None:
    seat.request.count = count
    call_at(seat.act, seat.context, seat.request)
    for index in range(count):
        for control in range(_NUM_CONTROLS):
            value = seat.actions[index, min(control, seat.heads - 1) if seat.heads else control]
            if math.isnan(value):
                raise ValueError("the actions of a tank's network: found NaN, after an overflow")
            level = seat.levels[control, int(value)] if seat.heads else value
            actions[seat.rows[index], seat.places[index], control] = level
