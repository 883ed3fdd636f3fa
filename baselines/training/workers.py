"""The processes that share one run, and the values that they exchange through `torch.distributed`.

Every worker runs the same code on its own share of the envs, so all of them must make the same
exchanges in the same order. A single worker exchanges nothing.
"""

import os
import pickle
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor

Value = TypeVar("Value")

_SPIN_SECONDS, _LONGEST_SLEEP = 0.05, 0.2
_yield_core = getattr(os, "sched_yield", lambda: time.sleep(0))  # Windows has only the latter.


class WorkerLostError(BrokenExecutor):
    """Another worker of the run has ended."""


@dataclass
class Workers:
    """This process is number `rank` of `size`. The first worker logs, and writes the files."""

    rank: int = 0
    size: int = 1
    groups: Sequence[Any] = ()  # Sums within these process groups, in turn, give the sum over all.

    def share(self, count: int) -> int:
        """Return how many of `count` items this worker gets, if they are dealt out in turn."""
        return len(range(self.rank, count, self.size))

    def offset(self, count: int) -> int:
        """Return how many of `count` items the workers of lower rank get."""
        return self.rank * (count // self.size) + min(self.rank, count % self.size)

    def sum(self, tensor: Tensor) -> Tensor:
        """Return the sum of every worker's `tensor`, which may be overwritten."""
        if self.size == 1:
            return tensor
        total = tensor.cpu()
        for group in self.groups:
            _wait(group.allreduce([total]))
        return total.to(tensor.device)

    def gather_numbers(self, number: float) -> list[Any]:
        """Return the `number` of each worker. This takes one exchange, and `gather` takes two."""
        return [*self.sum(number * (torch.arange(self.size) == self.rank)).tolist()]

    def any(self, flag: object) -> bool:
        """Return whether the `flag` of any worker is true."""
        return 1 in self.gather_numbers(1 if flag else 0)

    def gather(self, value: Value) -> list[Value]:
        """Return the `value` of each worker."""
        if self.size == 1:
            return [value]
        data = torch.frombuffer(bytearray(pickle.dumps(value)), dtype=torch.uint8)
        sizes = self.gather_numbers(len(data))
        joined = data.new_zeros(sum(sizes))
        joined.split(sizes)[self.rank].copy_(data)
        return [pickle.loads(part.numpy()) for part in self.sum(joined).split(sizes)]

    def broadcast(self, value: Any) -> Any:
        """Return the first worker's `value`."""
        return self.gather(None if self.rank else value)[0]


ALONE = Workers()


def _wait(work: Any) -> None:
    """Poll, because Ctrl-C cannot interrupt `work.wait`, and a core that sleeps is slow to wake."""
    start = time.monotonic()
    while not work.is_completed():
        if (waited := time.monotonic() - start) < _SPIN_SECONDS:
            _yield_core()
        else:  # A worker that wakes often disturbs the busy ones.
            time.sleep(min(waited / 10, _LONGEST_SLEEP))
    try:
        work.wait()
    except RuntimeError:
        raise WorkerLostError("a worker died") from None
