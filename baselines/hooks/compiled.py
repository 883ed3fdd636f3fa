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
from gym_gridwar.compiled.jit import PIECES, inline
from gym_gridwar.compiled.snapshot import Snapshot
from gym_gridwar.errors import HookError
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.error_messages import describe_exception, summarize_numba_error

_NUMBER = types.Integer | types.Float | types.Boolean
_compiled: dict[Hook, Callable[..., Any]] = {}


class Form(NamedTuple):
    """The signature of the hooks of one role."""

    role: str
    arguments: dict[str, Any]  # The Numba type of each argument, by name.
    returns: Sequence[str]  # A description of each number that the hook returns.
    read_only: Collection[np.dtype[Any]] = ()


class _Settled(NamedTuple):
    copy: Callable[..., Any]  # A copy whose constants are frozen.
    name: str
    digest: str


class CompiledHook(Hook):
    """A compiled hook. Two hooks are equal if they compile alike, so that they share kernels."""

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
        """Freeze the function at its first use, when its module has defined all that it reads."""
        hook = self.function
        root = FunctionType(
            hook.__code__, hook.__globals__, hook.__name__, hook.__defaults__, hook.__closure__
        )
        # A snapshot neither copies nor guards a function from this package or from a library.
        root.__module__ = "hook"
        (copy,) = Snapshot([root]).copies
        return _Settled(copy, self.name, digest_of(copy))

    def piece(self) -> Callable[..., Any]:
        """Return the compiled hook. It takes one tuple, and returns floats that are never NaN."""
        if self not in _compiled:
            _compiled[self] = _compile(self, self._settled.copy)
        return _compiled[self]

    def blaming(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Compile `function` so that its errors are reported as this hook's."""

        def blame(cause: BaseException) -> NoReturn:
            if isinstance(cause, HookError) or not isinstance(cause, Exception):
                raise cause
            raise self.error(describe_exception(cause)) from cause

        return guards.blaming(function, blame)

    def _key(self) -> tuple[str, ...]:
        return self.role, self._settled.name, self._settled.digest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CompiledHook) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __getstate__(self) -> dict[str, Any]:
        # Pickle by value: a worker that imported the function would miss this process's constants.
        return vars(self) | {"function": None, "_settled": cloudpickle.dumps(self._settled)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _settled=cloudpickle.loads(state["_settled"]))

    def __deepcopy__(self, memo: dict[int, Any]) -> "CompiledHook":
        return self


def _compile(hook: CompiledHook, function: Callable[..., Any]) -> Callable[..., Any]:
    form = hook.form
    guards.guard_copies([function], form.read_only)
    defaults = [*inspect.signature(function).parameters.values()][len(form.arguments) :]
    signature = (
        *form.arguments.values(),
        *(types.Omitted(parameter.default) for parameter in defaults),
    )
    try:
        returned = PIECES[function](signature).signature.return_type
    except guards.RefusedError as error:
        raise hook.error(str(error)) from None
    except Exception as error:  # The compiler raises many kinds.
        raise hook.error(f"it does not compile: {summarize_numba_error(error)}") from error
    count = len(form.returns)
    parts = [*returned] if isinstance(returned, types.BaseTuple) and count > 1 else [returned]
    if len(parts) != count or not all(isinstance(part, _NUMBER) for part in parts):
        raise hook.error(f"it returns {returned}; always return {' and '.join(form.returns)}")
    check = (_check_one, _check_two, _check_three)[count - 1]

    def call(arguments: tuple[Any, ...]) -> Any:
        guards.reset_loop_limit()
        return check(function(*arguments))

    return hook.blaming(call)


@inline
def _check_one(value: float) -> float:
    if value != value:
        raise ValueError("it returned NaN")
    return np.float64(value)


@inline
def _check_two(values: tuple[float, float]) -> tuple[float, float]:
    return _check_one(values[0]), _check_one(values[1])


@inline
def _check_three(values: tuple[float, float, float]) -> tuple[float, float, float]:
    return _check_one(values[0]), _check_one(values[1]), _check_one(values[2])
