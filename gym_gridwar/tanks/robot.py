"""A compiled opponent: a main program, event handlers and a memory."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, Protocol

import numba

from gym_gridwar._util.checks import shown, suggestion
from gym_gridwar.compiled.jit import c_function, noinline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import Int32, record_dtype
from gym_gridwar.policies.policy import Policy
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.programs.blocking import DONE
from gym_gridwar.tanks.state import EVENT, TANK, Event, Tank

Routine = Callable[[Tank, Any, Event, int], int]

_HANDLERS = [f"on_{name}" for name in constants.ROUTINES[1:]]
_SIGNATURE = numba.int64(numba.from_dtype(TANK), numba.from_dtype(EVENT), numba.int64, numba.int64)


class NoMemory(Protocol):
    unused: Int32


def _ignore(me: Tank, memory: Any, event: Event, step: int) -> int:
    return DONE


class Robot(Policy):
    """A tank that runs compiled, inside the engine. See docs/opponents.md.

    Each routine is a plain function `(me, memory, event, step)`.

    Args:
        name: What results call it.
        main: Its main program, which starts over when it is `DONE`.
        memory: A class with annotated fields, which are 0 when a battle begins.
        advanced: If False it is a plain Robot, with no wall damage and with Robocode's aim assist.
        **handlers: `on_scan`, `on_hit_by_bullet`, `on_hit_wall`, `on_hit_robot`, `on_bullet_hit`,
            `on_bullet_hit_bullet`, `on_bullet_missed`, `on_robot_death`, `on_win` and `on_death`.
    """

    _setting = 0  # Its program reads this as `me.setting`.
    _package = "gym_gridwar"  # Routines are cached on disk if all of them come from here.

    def __init__(
        self,
        name: str,
        main: Routine,
        *,
        memory: type = NoMemory,
        advanced: bool = True,
        **handlers: Routine,
    ) -> None:
        for key, routine in {"main": main, **handlers}.items():
            if key != "main" and key not in _HANDLERS:
                raise ValueError(f"{name}: unknown handler {key!r}; {suggestion(key, _HANDLERS)}")
            if not inspect.isfunction(routine) or routine.__code__.co_argcount != 4:
                raise ValueError(
                    f"{name}, {key}: found {shown(routine)}; "
                    "use a plain function (me, memory, event, step)"
                )
        self.name, self.advanced = name, advanced
        self._routines = (main, *(handlers.get(key, _ignore) for key in _HANDLERS))
        self._handles = sum(
            1 << kind for kind, routine in enumerate(self._routines) if routine is not _ignore
        )
        self._memory_type = memory
        self._memory_bytes = record_dtype(memory).itemsize

    @property
    def _address(self) -> int:
        """Compiles it, the first time."""
        return int(_compile(self._routines, self._memory_type, self._package).address)

    def act(self, observation: Any) -> Any:
        """A robot runs inside the engine, and is never asked for an action."""
        self._check_seat(None)

    def _check_seat(self, env: Any) -> None:
        raise ValueError(f"{self.name} is a compiled tank: use it as opponent=, or in a battle")

    def __repr__(self) -> str:
        return f"<Robot {self.name}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "Robot":
        return self


@functools.cache
def _compilable(routine: Routine) -> Routine:
    return noinline(routine)


@functools.cache  # Also keeps the compiled code alive for as long as its address may be called.
def _compile(routines: tuple[Routine, ...], memory_type: type, package: str) -> Any:
    main, death, scan, wounded, wall, ram, hit, parried, missed, other_death, win = map(
        _compilable, routines
    )
    dtype = record_dtype(memory_type)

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

    program.__qualname__ = f"program.{main.__module__}"
    known = ("gym_gridwar.", f"{package}.")
    cached = all(routine.__module__.startswith(known) for routine in routines)
    return c_function(program, _SIGNATURE, package if cached else None)
