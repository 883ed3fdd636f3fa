"""Times cases side by side.

A machine's speed can drift by a factor of two, so the rows take turns over several rounds, and
each ratio is the median of the rounds' ratios.
"""

import importlib
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Burst = Callable[[], int]  # Runs briefly, and returns the number of steps that it took.

ROUNDS = 7


@dataclass(frozen=True)
class Case:
    name: str
    prepare: Callable[[], Burst]
    peers: tuple[str, ...] = ()
    needs: str = "gymnasium"


@dataclass(frozen=True)
class Row:
    name: str
    steps_per_second: float
    ratios: dict[str, float]  # The ratio to each of the row's peers that is installed.


def missing_peers(cases: Sequence[Case]) -> list[str]:
    return [case.needs for case in cases if not _is_installed(case.needs)]


def measure(cases: Sequence[Case], seconds: float, after_round: Callable[[], None]) -> list[Row]:
    """Time each row for `seconds` in all."""
    cases = [case for case in cases if _is_installed(case.needs)]
    bursts = {case.name: case.prepare() for case in cases}
    for burst in bursts.values():
        burst()  # The first call compiles.
    rates: dict[str, list[float]] = {name: [] for name in bursts}
    for _ in range(ROUNDS):
        for name, burst in bursts.items():
            rates[name].append(rate(burst, seconds / ROUNDS))
        after_round()
    return [
        Row(
            case.name,
            statistics.median(rates[case.name]),
            {
                peer: float(np.median(np.divide(rates[case.name], rates[peer])))
                for peer in case.peers
                if peer in rates
            },
        )
        for case in cases
    ]


def rate(burst: Burst, seconds: float, clock: Callable[[], float] = time.perf_counter) -> float:
    burst()  # Refill the processor's caches after the previous row.
    start, steps = clock(), 0
    while (elapsed := clock() - start) <= seconds or not steps:
        steps += burst()
    return steps / elapsed


def _is_installed(module: str) -> bool:
    try:
        importlib.import_module(module)
    except ImportError:
        return False
    return True
