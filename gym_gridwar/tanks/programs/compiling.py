"""Compiles a robot's routines into one program. Only users' routines get run-time guards."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types

from gym_gridwar.compiled import guards
from gym_gridwar.compiled.code_digest import digest_of, package_of
from gym_gridwar.compiled.jit import PIECES, c_function, inline, noinline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.errors import HookError, RobotError
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.programs.orders import DONE
from gym_gridwar.tanks.state import EVENT, TANK, Event, Tank
from gym_gridwar.utils.error_messages import describe_exception, summarize_numba_error

Routine = Callable[[Tank, Any, Event, int], int]
Program = Callable[[Tank, Event, int, int], int]

ROUTINE_NAMES = ("main", *(f"on_{name}" for name in constants.ROUTINES[1:]))

_ME, _EVENT = numba.from_dtype(TANK), numba.from_dtype(EVENT)
_SIGNATURE = numba.int64(_ME, _EVENT, numba.int64, numba.int64)
_READ_ONLY = TANK, EVENT, *(TANK[name] for name in TANK.names or () if TANK[name].names)
_LAST_STEP = 2**31 - 1
_guarded_programs: dict[tuple[object, ...], Any] = {}  # The cache also keeps the code alive.


@functools.cache  # Also keeps the code alive for as long as its address may be called.
def trusted_program(routines: tuple[Routine, ...], memory: np.dtype[Any]) -> Any:
    _register(routines)
    program = _dispatcher(routines, memory)
    program.__qualname__ = f"program.{routines[0].__module__}"
    return c_function(program, _SIGNATURE, package_of(routines[0]))


def guarded_program(robot: str, routines: tuple[Routine, ...], memory: np.dtype[Any]) -> Any:
    """Compile a `Snapshot`'s routines with guards. A failure returns a code for `guards.caught`."""
    key = digest_of(*routines), tuple(map(routines.index, routines)), memory
    if key not in _guarded_programs:
        guards.guard_copies(routines, _READ_ONLY)
        _register(routines)
        for kind, routine in enumerate(routines):
            _compile_routine(f"robot {robot}, {ROUTINE_NAMES[kind]}", routine, memory)
        _guarded_programs[key] = hooked_program(routines, memory)
    return _guarded_programs[key]


@functools.cache
def hooked_program(routines: tuple[Routine, ...], memory: np.dtype[Any]) -> Any:
    """Compile routines that may raise an error, and that call only code that is already guarded."""
    _register(routines)
    return c_function(_with_checks(_dispatcher(routines, memory)), _SIGNATURE, None)


def failure(robot: str, kind: int, returned: int) -> BaseException:
    """Return the exception to raise for a program that has failed in the routine of this `kind`."""
    cause = guards.caught_exception(returned)
    if isinstance(cause, HookError) or not isinstance(cause, Exception):  # The latter is Ctrl-C.
        return cause
    error = RobotError(f"robot {robot}, {ROUTINE_NAMES[kind]}: {describe_exception(cause)}")
    error.__cause__ = cause
    return error


def _register(routines: tuple[Routine, ...]) -> None:
    for routine in routines:
        if routine not in PIECES:
            noinline(routine)


def _compile_routine(where: str, routine: Routine, memory: np.dtype[Any]) -> None:
    try:
        compiled = PIECES[routine]((_ME, numba.from_dtype(memory), _EVENT, numba.int64))
    except guards.RefusedError as error:
        raise RobotError(f"{where}: {error}") from None
    except Exception as error:  # The compiler raises many kinds.
        raise RobotError(f"{where}: it does not compile: {summarize_numba_error(error)}") from error
    return_type = compiled.signature.return_type
    return_type = return_type.type if isinstance(return_type, types.Optional) else return_type
    if not isinstance(return_type, types.Integer | types.Float | types.Boolean | types.NoneType):
        raise RobotError(f"{where}: it returns {return_type}; return NEXT, DONE or a step's number")


def _with_checks(dispatch: Program) -> Program:
    inline(dispatch)

    @guards.catching
    def checked(me: Tank, event: Event, kind: int, step: int) -> int:
        guards.reset_loop_limit()
        next_step = dispatch(me, event, kind, step)
        if next_step is None:
            raise ValueError("a step returned nothing; return NEXT, DONE or a step's number")
        if not DONE <= next_step <= _LAST_STEP or next_step % 1 != 0:
            raise ValueError("a step returned a value that is not NEXT, DONE or a step's number")
        return int(next_step + 0)  # The addition turns Numba's optional type into a plain number.

    def program(me: Tank, event: Event, kind: int, step: int) -> int:
        return checked(me, event, kind, step)

    return program


def _dispatcher(routines: tuple[Routine, ...], dtype: np.dtype[Any]) -> Program:
    main, death, scan, hit_by_bullet, hit_wall, hit_robot, *other_handlers = routines
    bullet_hit, bullet_hit_bullet, bullet_missed, robot_death, win = other_handlers

    def program(me: Tank, event: Event, kind: int, step: int) -> int:
        memory: Any = element(me, me.memory_at, 1, 0, dtype)
        if kind == constants.MAIN:
            return main(me, memory, event, step)
        if kind == constants.SCAN:
            return scan(me, memory, event, step)
        if kind == constants.HIT_BY_BULLET:
            return hit_by_bullet(me, memory, event, step)
        if kind == constants.HIT_WALL:
            return hit_wall(me, memory, event, step)
        if kind == constants.HIT_ROBOT:
            return hit_robot(me, memory, event, step)
        if kind == constants.BULLET_HIT:
            return bullet_hit(me, memory, event, step)
        if kind == constants.BULLET_HIT_BULLET:
            return bullet_hit_bullet(me, memory, event, step)
        if kind == constants.BULLET_MISSED:
            return bullet_missed(me, memory, event, step)
        if kind == constants.ROBOT_DEATH:
            return robot_death(me, memory, event, step)
        if kind == constants.WIN:
            return win(me, memory, event, step)
        return death(me, memory, event, step)

    return program
