"""Means with confidence intervals."""

import functools
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gym_gridwar.utils.checks import check_int

_CONFIDENCE = 0.95
_Z_SQUARED = statistics.NormalDist().inv_cdf((1 + _CONFIDENCE) / 2) ** 2
_ROUNDING = 1e-12


class _Pair(NamedTuple):
    mean: float
    margin: float | None


class Estimate(_Pair):
    """A `mean`, and as its `margin` half the width of its 95% interval. One sample gives None.

    The interval runs from `low` to `high`. Near an end of its scale it is not centred on the mean.
    """

    _ends: tuple[float, float] | None = None

    @property
    def low(self) -> float | None:
        """The interval's lower end."""
        return None if self.margin is None else ends_of(self)[0]

    @property
    def high(self) -> float | None:
        """The interval's upper end."""
        return None if self.margin is None else ends_of(self)[1]

    def text(self, digits: int) -> str:
        """With so many `digits`, as "0.50 ±0.10" or "0.00 (0.00 to 0.28)"."""
        digits = check_int("digits", digits, 0)
        mean, unit = f"{self.mean:.{digits}f}", 10.0**-digits
        if not self.margin:
            return mean
        # Rounding must not make it look certain.
        if self._ends is None:
            return f"{mean} ±{max(self.margin, unit):.{digits}f}"
        low, high = (round(end / unit, 9) for end in self._ends)
        return (
            f"{mean} ({math.floor(low) * unit:.{digits}f} to {math.ceil(high) * unit:.{digits}f})"
        )

    def __repr__(self) -> str:
        ends = f", low={self.low!r}, high={self.high!r}" if self._ends else ""
        return f"Estimate(mean={self.mean!r}, margin={self.margin!r}{ends})"


def ends_of(value: Estimate) -> tuple[float, float]:
    margin = value.margin or 0.0
    return value._ends or (value.mean - margin, value.mean + margin)


def between(mean: float, low: float, high: float) -> Estimate:
    value = Estimate(mean, (high - low) / 2)
    if not math.isclose(mean - low, high - mean, abs_tol=_ROUNDING):
        value._ends = low, high
    return value


def scaled(value: Estimate, factor: float) -> Estimate:
    if value._ends:
        return between(value.mean * factor, *(end * factor for end in value._ends))
    return Estimate(value.mean * factor, value.margin and value.margin * factor)


def estimate(samples: Iterable[float], least: float = -math.inf) -> Estimate:
    """Student's t interval for independent samples, cut off at the `least` that one can be."""
    values = list(samples)
    if len(values) == 1:
        return Estimate(float(values[0]), None)
    mean, error = statistics.fmean(values), statistics.stdev(values) / math.sqrt(len(values))
    return at_least(least, mean, t_critical(len(values) - 1) * error)


def at_least(least: float, mean: float, margin: float) -> Estimate:
    return (
        between(mean, least, mean + margin)
        if mean - margin < least <= mean
        else Estimate(mean, margin)
    )


def rate(samples: Iterable[float], trials: int, most: float = 1) -> Estimate:
    """Of samples from 0 to `most`, each of which sums up `trials` successes and failures."""
    values = list(samples)
    return on_scale(estimate(values), trials * len(values), most)


def on_scale(t_interval: Estimate, trials: int, most: float = 1) -> Estimate:
    """The `usual` t interval; or Wilson's, where that has no width or leaves the scale."""
    mean, margin = t_interval
    if margin is None or _ROUNDING < margin <= min(mean, most - mean):
        return t_interval
    share = mean / most
    if margin <= _ROUNDING:
        zero_bound = _Z_SQUARED / (trials + _Z_SQUARED)  # Wilson's bound on none in so many.
        centre, half_width = share, zero_bound
    else:
        # For as many independent trials as would vary this much, after Korn and Graubard.
        weight = max((margin / most) ** 2 / (share * (1 - share)), _Z_SQUARED / trials)
        centre = (share + weight / 2) / (1 + weight)
        half_width = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return between(mean, most * max(centre - half_width, 0.0), most * min(centre + half_width, 1.0))


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """Of independent estimates. The distances to their ends add up as variances do."""
    mean = statistics.fmean(value.mean for value in estimates)
    if all(value.margin is None for value in estimates):
        return Estimate(mean, None)
    down, up = (
        math.hypot(*(ends_of(value)[side] - value.mean for value in estimates)) / len(estimates)
        for side in (0, 1)
    )
    return between(mean, mean - down, mean + up)


def estimate_to_json(value: Estimate, by_seed: Iterable[float] | None = None) -> dict[str, Any]:
    """For a report."""
    own = {**value._asdict(), "low": value.low, "high": value.high}
    return own if by_seed is None else own | {"by_seed": list(by_seed)}


def estimate_from_json(value: Mapping[str, Any]) -> Estimate:
    if value["margin"] is None:
        return Estimate(value["mean"], None)
    return between(value["mean"], value["low"], value["high"])


@functools.cache
def t_critical(df: int) -> float:
    # SciPy would double the size of an install for this one number.
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_mass(angle, df) < _CONFIDENCE else (low, angle)
    return math.sqrt(df) * math.tan(low)


def _t_mass(angle: float, df: int) -> float:
    """The probability that |t| is below sqrt(df) * tan(angle): a finite series."""
    odd = df % 2
    total, term = 0.0, math.cos(angle) ** odd
    for power in range(odd, df - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if odd else total
