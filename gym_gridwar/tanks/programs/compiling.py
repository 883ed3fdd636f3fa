"""Joins a robot's routines into one compiled program. A user's are guarded; ours go unchecked."""

import functools
import os
import re
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types

from gym_gridwar.compiled import guards
from gym_gridwar.compiled.ingredients import digest_of, package_of, reached_from
from gym_gridwar.compiled.jit import c_function, inline, noinline
from gym_gridwar.compiled.pieces import PIECES
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.snapshot import is_copy
from gym_gridwar.errors import RobotError
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.programs.blocking import DONE
from gym_gridwar.tanks.state import EVENT, TANK, Event, Tank

Routine = Callable[[Tank, Any, Event, int], int]
Program = Callable[[Tank, Event, int, int], int]

ROUTINE_NAMES = ("main", *(f"on_{name}" for name in constants.ROUTINES[1:]))

_ME, _EVENT = numba.from_dtype(TANK), numba.from_dtype(EVENT)
_SIGNATURE = numba.int64(_ME, _EVENT, numba.int64, numba.int64)
_READ_ONLY = TANK, EVENT, *(TANK[name] for name in TANK.names or () if TANK[name].names)
_OUR_FOLDER = str(Path(__file__).parents[2]) + os.sep
_LAST_STEP = 2**31 - 1
_guarded: dict[tuple[object, ...], Any] = {}  # Also keeps the code alive.


@functools.cache  # Also keeps the code alive for as long as its address may be called.
def trusted_program(routines: tuple[Routine, ...], memory: np.dtype[Any]) -> Any:
    _register(routines)
    program = _dispatching(routines, memory)
    program.__qualname__ = f"program.{routines[0].__module__}"
    return c_function(program, _SIGNATURE, package_of(routines[0]))


def guarded_program(robot: str, routines: tuple[Routine, ...], memory: np.dtype[Any]) -> Any:
    """Of a `Snapshot`'s copies. If a routine fails, it returns what `guards.caught` takes."""
    key = digest_of(*routines), tuple(map(routines.index, routines)), memory
    if key not in _guarded:
        for function in filter(is_copy, reached_from(*routines)):
            if function not in PIECES:
                guards.guard(function, _READ_ONLY)
        _register(routines)
        for kind, routine in enumerate(routines):
            _compile_routine(f"robot {robot}, {ROUTINE_NAMES[kind]}", routine, memory)
        _guarded[key] = c_function(_checking(_dispatching(routines, memory)), _SIGNATURE, None)
    return _guarded[key]


def failure(robot: str, kind: int, returned: int) -> BaseException:
    """What to raise for a guarded program that has failed in the routine of that `kind`."""
    cause = guards.caught(returned)
    frames = traceback.extract_tb(cause.__traceback__)
    if not isinstance(cause, Exception):  # Ctrl-C.
        return cause
    own = [each for each in frames if not each.filename.startswith(_OUR_FOLDER)]
    place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    what = f"{type(cause).__name__}: {cause}".removesuffix(": ")
    error = RobotError(f"robot {robot}, {ROUTINE_NAMES[kind]}: {what}{place}")
    error.__cause__ = cause
    return error


def _register(routines: tuple[Routine, ...]) -> None:
    for routine in routines:
        if routine not in PIECES:
            noinline(routine)


def _compile_routine(place: str, routine: Routine, memory: np.dtype[Any]) -> None:
    try:
        compiled = PIECES[routine]((_ME, numba.from_dtype(memory), _EVENT, numba.int64))
    except guards.RefusedError as error:
        raise RobotError(f"{place}: {error}") from None
    except Exception as error:  # The compiler raises many kinds.
        raise RobotError(f"{place}: it does not compile: {_gist(error)}") from error
    kind = compiled.signature.return_type
    kind = kind.type if isinstance(kind, types.Optional) else kind
    if not isinstance(kind, types.Integer | types.Float | types.Boolean | types.NoneType):
        raise RobotError(f"{place}: it returns {kind}; return NEXT, DONE or a step's number")


def _gist(error: Exception) -> str:
    """Numba's message, without its colours, the callers of the fault, and the records' fields."""
    if isinstance(error, KeyError):
        return f"there is no field {error}"
    if "NRT required" in str(error) or "Only accept returning of array" in str(error):
        return "compiled code may not allocate, so it cannot make an array, a list or a text"
    text = re.sub(r"\x1b\[\d*m|Failed in \w+ mode pipeline.*", "", str(error))
    text = re.sub(r"Record\(.*?;\d+;(True|False)\)", "record", text)
    first = text.rpartition("raised a specific error:")[2].strip().removeprefix("TypingError:")
    place = re.search(r'File "(.+)", (line \d+)', first)
    lines = first.strip().split("\n\n")[0].split("During:")[0]
    return " ".join(lines.split())[:300] + (f" ({place[1]}, {place[2]})" if place else "")


def _checking(dispatch: Program) -> Program:
    inline(dispatch)

    @guards.catching
    def checked(me: Tank, event: Event, kind: int, step: int) -> int:
        guards.allow_loops_afresh()
        after = dispatch(me, event, kind, step)
        if after is None:
            raise ValueError("a step returned nothing; return NEXT, DONE or a step's number")
        if not DONE <= after <= _LAST_STEP or after % 1 != 0:
            raise ValueError("a step returned a number that is not NEXT, DONE or a step's")
        return int(after + 0)  # Adding gives a plain number, where None was possible.

    def program(me: Tank, event: Event, kind: int, step: int) -> int:
        return checked(me, event, kind, step)

    return program


def _dispatching(routines: tuple[Routine, ...], dtype: np.dtype[Any]) -> Program:
    main, death, scan, wounded, wall, ram, hit, parried, missed, other_death, win = routines

    def program(me: Tank, event: Event, kind: int, step: int) -> int:
        memory: Any = element(me, me.memory_at, 1, 0, dtype)
        if kind == constants.MAIN:
            return main(me, memory, event, step)
        if kind == constants.SCAN:
            return scan(me, memory, event, step)
        if kind == constants.HIT_BY_BULLET:
            return wounded(me, memory, event, step)
        if kind == constants.HIT_WALL:
            return wall(me, memory, event, step)
        if kind == constants.HIT_ROBOT:
            return ram(me, memory, event, step)
        if kind == constants.BULLET_HIT:
            return hit(me, memory, event, step)
        if kind == constants.BULLET_HIT_BULLET:
            return parried(me, memory, event, step)
        if kind == constants.BULLET_MISSED:
            return missed(me, memory, event, step)
        if kind == constants.ROBOT_DEATH:
            return other_death(me, memory, event, step)
        if kind == constants.WIN:
            return win(me, memory, event, step)
        return death(me, memory, event, step)

    return program
