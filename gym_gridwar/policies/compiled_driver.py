"""A driver that compiled code can ask for actions, with no call to Python."""

from abc import abstractmethod
from typing import NamedTuple, Protocol

from gym_gridwar.compiled.records import Int64, record_dtype
from gym_gridwar.policies.driver import Driver

MAX_REQUEST = 32  # The most observations in a request. So few stay in the processor's cache.


class Request(Protocol):
    """The arguments and the result of `Driver.act`, as the addresses and sizes of arrays."""

    count: Int64
    rows: Int64  # These are int64.
    observations: Int64  # These are float32, and the driver may overwrite them.
    observation_size: Int64
    actions: Int64  # These are float64, even if the actions are discrete.
    action_size: Int64


REQUEST = record_dtype(Request)


class CompiledForm(NamedTuple):
    """The addresses of a C function `act(context, request)`, and of the driver's `context`."""

    act: int
    context: int


class CompiledDriver(Driver):
    @abstractmethod
    def compiled_form(self) -> CompiledForm | None:
        """Return what does the work of `act`, or None if only `act` can.

        Both share the driver's state. The addresses are valid until the next call of this method.
        """
