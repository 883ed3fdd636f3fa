"""Times cases side by side.

A machine's speed can drift by a factor of two, so the rows take turns over several rounds, and
each ratio is the median of the rounds' ratios.
"""

import importlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np

from baselines.runs.progress import progress_bar

Burst = Callable[[], int]  # Runs briefly, and returns the number of steps that it took.

ROUNDS = 7


@dataclass(frozen=True)
class Case:
    name: str
    prepare: Callable[[], Burst]
    peers: tuple[str, ...] = ()
    needs: str = "gymnasium"


def missing_peers(cases: Sequence[Case]) -> list[str]:
    return [case.needs for case in cases if not _is_installed(case.needs)]


def measure(cases: Sequence[Case], seconds: float) -> list[dict[str, Any]]:
    """Time each row for `seconds` in all. A row has a ratio to each of its installed peers."""
    cases = [case for case in cases if _is_installed(case.needs)]
    with progress_bar("rounds", ROUNDS) as advance:
        bursts = {case.name: case.prepare() for case in cases}
        for burst in bursts.values():
            burst()  # The first call compiles.
        rates: dict[str, list[float]] = {name: [] for name in bursts}
        for _ in range(ROUNDS):
            for name, burst in bursts.items():
                rates[name].append(rate(burst, seconds / ROUNDS))
            advance("envs")
    rows = []
    for case in cases:
        ours, peers = rates[case.name], [peer for peer in case.peers if peer in rates]
        by_round = {peer: np.divide(ours, rates[peer]).tolist() for peer in peers}
        ratios = {peer: median(values) for peer, values in by_round.items()}
        row = {"name": case.name, "steps_per_second": median(ours), "ratios": ratios}
        rows.append(row | {"ranges": {peer: [min(r), max(r)] for peer, r in by_round.items()}})
    return rows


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
