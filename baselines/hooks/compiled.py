"""A hook that runs inside a kernel."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from types import FunctionType
from typing import Any, NamedTuple, NoReturn

import cloudpickle
import numpy as np
from numba import types

from baselines.hooks.hook import Hook
from gym_gridwar.compiled import guards
from gym_gridwar.compiled.code_digest import digest_of
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.pieces import PIECES
from gym_gridwar.compiled.snapshot import Snapshot
from gym_gridwar.errors import HookError
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.error_messages import describe_exception, summarize_numba_error

_NUMBER = types.Integer | types.Float | types.Boolean


class Form(NamedTuple):
    """How the hooks of one role are called."""

    role: str
    arguments: dict[str, Any]  # Numba's type of each.
    returns: Sequence[str]  # A number for each of these.
    read_only: Collection[np.dtype[Any]] = ()


class _Settled(NamedTuple):
    copy: Callable[..., Any]  # It keeps the values that its constants had.
    identity: str
    digest: str


class CompiledHook(Hook):
    """Two are equal if they compile alike, so a kernel around one can be kept for the other."""

    def __init__(self, form: Form, spec: Any) -> None:
        super().__init__(form.role, spec)
        self.form, self.function = form, getattr(self.function, "py_func", self.function)
        if not inspect.isfunction(self.function):
            raise HookError(
                f"{self.role}: found {short_repr(spec)}; it is compiled, so use a plain function"
            )
        try:
            inspect.signature(self.function).bind(*form.arguments)
        except TypeError:
            raise self.error(f"it must take ({', '.join(form.arguments)})") from None

    @functools.cached_property
    def _settled(self) -> _Settled:
        """At its first use, by when its module has defined all that it reads."""
        own = self.function
        root = FunctionType(
            own.__code__, own.__globals__, own.__name__, own.__defaults__, own.__closure__
        )
        # A snapshot would neither copy nor guard a function of ours, or of a library.
        root.__module__ = "hook"
        (copy,) = Snapshot([root]).copies
        return _Settled(copy, super().identity, digest_of(copy))

    @property
    def identity(self) -> str:
        return self._settled.identity

    def piece(self) -> Callable[..., Any]:
        """Compiled code calls it with one tuple. It gives a float or several, and never a NaN."""
        return _piece_of(self)

    def blaming(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Compiles `function`, whose errors are then this hook's."""

        def blame(cause: BaseException) -> NoReturn:
            if isinstance(cause, HookError) or not isinstance(cause, Exception):  # Or Ctrl-C.
                raise cause
            raise self.error(describe_exception(cause)) from cause

        return guards.blaming(function, blame)

    def _key(self) -> tuple[str, ...]:
        return self.role, self.name, self._settled.digest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CompiledHook) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __getstate__(self) -> dict[str, Any]:
        # By value: a worker that imported the function would not see this process's constants.
        return vars(self) | {"function": None, "_settled": cloudpickle.dumps(self._settled)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _settled=cloudpickle.loads(state["_settled"]))

    def __deepcopy__(self, memo: dict[int, Any]) -> "CompiledHook":
        return self


@functools.cache
def _piece_of(hook: CompiledHook) -> Callable[..., Any]:
    function, form = hook._settled.copy, hook.form
    guards.guard_copies([function], form.read_only)
    defaults = [*inspect.signature(function).parameters.values()][len(form.arguments) :]
    kinds = *form.arguments.values(), *(types.Omitted(each.default) for each in defaults)
    try:
        returned = PIECES[function](kinds).signature.return_type
    except guards.RefusedError as error:
        raise hook.error(str(error)) from None
    except Exception as error:  # The compiler raises many kinds.
        raise hook.error(f"it does not compile: {summarize_numba_error(error)}") from error
    count = len(form.returns)
    parts = [*returned] if isinstance(returned, types.BaseTuple) and count > 1 else [returned]
    if len(parts) != count or not all(isinstance(part, _NUMBER) for part in parts):
        raise hook.error(f"it returns {returned}; always return {' and '.join(form.returns)}")
    checked = (_one, _two, _three)[count - 1]

    def call(arguments: tuple[Any, ...]) -> Any:
        guards.allow_loops_afresh()
        return checked(function(*arguments))

    return hook.blaming(call)


@inline
def _one(value: float) -> float:
    if value != value:
        raise ValueError("it returned NaN")
    return np.float64(value)


@inline
def _two(values: tuple[float, float]) -> tuple[float, float]:
    return _one(values[0]), _one(values[1])


@inline
def _three(values: tuple[float, float, float]) -> tuple[float, float, float]:
    return _one(values[0]), _one(values[1]), _one(values[2])
