"""A compiled opponent: a main program, event handlers and a memory."""

import functools
import inspect
from collections import Counter
from typing import Any, Protocol

import cloudpickle
import numpy as np

from gym_gridwar.compiled.records import Array, Int32, record_dtype
from gym_gridwar.compiled.snapshot import Snapshot, is_ours
from gym_gridwar.policies.policy import Policy
from gym_gridwar.tanks.programs.compiling import (
    ROUTINE_NAMES,
    Routine,
    guarded_program,
    trusted_program,
)
from gym_gridwar.tanks.programs.orders import DONE
from gym_gridwar.tanks.state import Event, Tank
from gym_gridwar.utils.checks import check_bool, short_repr, suggestion
from gym_gridwar.utils.options import read_only_attributes

_HANDLERS = ROUTINE_NAMES[1:]
_MAX_MEMORY_BYTES = 128 << 20  # Ten such memories keep a battle's offsets within 32 bits.
_build_counts = Counter[tuple[Routine, ...]]()


class NoMemory(Protocol):
    unused: Int32


def _ignore(me: Tank, memory: Any, event: Event, step: int) -> int:
    return DONE


@read_only_attributes(*ROUTINE_NAMES, "memory")
class Robot(Policy):
    """A tank that runs compiled, inside the engine. See docs/guides/opponents.md.

    Each routine is a plain function `(me, memory, event, step)`. A mistake in one stops the battle,
    with an error that names it.

    Args:
        name: What results call it.
        main: Its main program, which starts over when it is `DONE`.
        memory: A class with annotated fields, which are 0 when a battle begins.
        advanced: If False it is a plain Robot, with no wall damage and with Robocode's aim assist.
        **handlers: `on_scan`, `on_hit_by_bullet`, `on_hit_wall`, `on_hit_robot`, `on_bullet_hit`,
            `on_bullet_hit_bullet`, `on_bullet_missed`, `on_robot_death`, `on_win` and `on_death`.
    """

    program_setting = 0  # The program reads this as `me.setting`.
    calls_user_code = False  # Whether a built-in program calls a user's functions.
    initial_memory = b""  # For data that does not fit in a setting. The length is a multiple of 4.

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
                    f"{name}, {key}: found {short_repr(routine)}; "
                    "use a plain function (me, memory, event, step)"
                )
        self.name, self.advanced = name, check_bool("advanced", advanced)
        self.routines = (main, *(handlers.get(key, _ignore) for key in _HANDLERS))
        self.handler_mask = sum(
            1 << kind for kind, routine in enumerate(self.routines) if routine is not _ignore
        )
        self.memory_type = memory
        self.memory_bytes = _memory_dtype(name, memory).itemsize
        self.is_guarded = not all(map(is_ours, self.routines))
        if self.is_guarded:
            self._build_snapshot = Snapshot(self.routines)
            _build_counts[self.routines] += 1

    @functools.cached_property
    def _copies(self) -> tuple[Routine, ...]:
        """Return the routines with their constants frozen.

        A script may set a constant after it builds its only robot. But several robots that are
        built from the same routines each keep the values from the time of their construction.
        """
        use_build_snapshot = _build_counts[self.routines] > 1 and self._build_snapshot.is_complete
        return (self._build_snapshot if use_build_snapshot else Snapshot(self.routines)).copies

    @property
    def program_address(self) -> int:
        """Return the program's address. The first call compiles the program."""
        memory = record_dtype(self.memory_type)
        if self.is_guarded:
            return int(guarded_program(self.name, self._copies, memory).address)
        return int(trusted_program(self.routines, memory).address)

    @property
    def state_signature(self) -> tuple[object, ...]:
        """Return a value that is equal for robots with compatible state. Saved states hash it."""
        dtype = record_dtype(self.memory_type)
        fields = [(name, dtype[name].itemsize, dtype[name].base.kind) for name in dtype.names or ()]
        name = self.name if type(self) is Robot else ""  # A family's members share one layout.
        memory = fields if self.is_guarded else name
        return self.handler_mask, self.program_setting, self.advanced, self.memory_bytes, memory

    def act(self, observation: Any) -> Any:
        """A robot runs inside the engine, and is never asked for an action."""
        self.check_env(None)

    def check_env(self, env: Any) -> None:
        raise ValueError(f"{self.name} is a compiled tank: use it as opponent=, or in a battle")

    def sampled_member_name(self, memory: Array) -> str | None:
        """Return the name of the member that a battle has sampled, if this robot is a family."""
        return None

    def identity_for_resume(self) -> str:
        return f"{self.name}({self.program_setting or ''})"

    def __repr__(self) -> str:
        return f"<Robot {self.name}>"

    def __getstate__(self) -> dict[str, Any]:
        if not self.is_guarded:
            return vars(self)
        # The routines are pickled by value, so that workers see the constants of this process.
        copies = {"_copies": cloudpickle.dumps(self._copies)}
        return vars(self) | copies | {"routines": (), "_build_snapshot": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.is_guarded:
            self._copies = cloudpickle.loads(state["_copies"])

    def __deepcopy__(self, memo: dict[int, Any]) -> "Robot":
        return self


def _memory_dtype(robot: str, memory: type) -> np.dtype[Any]:
    try:
        dtype = record_dtype(memory)
    except (TypeError, ValueError, NameError, RecursionError):
        dtype = np.dtype(object)
    if dtype.hasobject or dtype.itemsize > _MAX_MEMORY_BYTES:
        raise ValueError(
            f"{robot}, memory: found {short_repr(memory)}; use a class whose fields are annotated "
            f"as int, float, bool or arrays, of at most {_MAX_MEMORY_BYTES >> 20} MiB"
        )
    for field in dtype.names or ():
        if isinstance(default := getattr(memory, field, 0), int | float) and default != 0:
            raise ValueError(
                f"{robot}, memory: {field} = {default} would have no effect, since every field "
                "begins as 0; set it in a routine"
            )
    return dtype
