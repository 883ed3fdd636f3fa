"""Means with confidence intervals."""

import functools
import math
import statistics
from collections.abc import Iterable
from typing import Any, NamedTuple

_CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A `mean`, and as its `margin` half the width of its 95% interval. One sample gives None."""

    mean: float
    margin: float | None

    def text(self, digits: int) -> str:
        if self.margin is None:
            return f"{self.mean:.{digits}f}"
        return f"{self.mean:.{digits}f} ±{self.margin:.{digits}f}"


def estimate(samples: Iterable[float]) -> Estimate:
    """Student's t interval for independent samples."""
    values = list(samples)
    if len(values) == 1:
        return Estimate(float(values[0]), None)
    error = statistics.stdev(values) / math.sqrt(len(values))
    return Estimate(statistics.fmean(values), _t_critical(len(values) - 1) * error)


def figure_of(by_seed: Iterable[float]) -> dict[str, Any]:
    """For a report."""
    values = list(by_seed)
    return {**estimate(values)._asdict(), "by_seed": values}


@functools.cache
def _t_critical(freedom: int) -> float:
    # SciPy would double the size of an install for this one number.
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_mass(angle, freedom) < _CONFIDENCE else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _t_mass(angle: float, freedom: int) -> float:
    """The probability that |t| is below sqrt(freedom) * tan(angle): a finite series."""
    odd = freedom % 2
    total, term = 0.0, math.cos(angle) ** odd
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if odd else total
