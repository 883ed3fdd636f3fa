"""Lets long kernels check for Ctrl-C, which Python notices only between its own instructions."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.jit import inline

_WORK_BETWEEN_CHECKS = 2**20  # A check takes the GIL, so it may have to wait for another thread.


def check_signals() -> None:
    """Run Python's signal handlers, and raise what they raise."""


@inline
def interruptible(work: int) -> int:
    """Check for signals once enough work has accumulated, and return the work since the last check.

    Write `work = interruptible(work + amount)` in a loop. One unit is about one step of a game.
    """
    if rarely(work >= _WORK_BETWEEN_CHECKS):
        check_signals()
        return 0
    return work


def _emit_check(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    python, function_type = context.get_python_api(builder), ir.FunctionType(ir.IntType(32), [])
    gil_state = python.gil_ensure()
    raised = builder.call(
        cgutils.get_or_insert_function(builder.module, function_type, "PyErr_CheckSignals"), []
    )
    python.gil_release(gil_state)
    with builder.if_then(cgutils.is_not_null(builder, raised), likely=False):
        context.call_conv.return_exc(builder)
    return context.get_dummy_value()


type_callable(check_signals)(lambda _: lambda: numba.none)
lower_builtin(check_signals)(_emit_check)
