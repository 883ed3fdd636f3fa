"""Means with confidence intervals."""

import functools
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gym_gridwar.utils.checks import check_int

_CONFIDENCE = 0.95
_NORMAL_SQUARED = statistics.NormalDist().inv_cdf((1 + _CONFIDENCE) / 2) ** 2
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


def ends_of(figure: Estimate) -> tuple[float, float]:
    margin = figure.margin or 0.0
    return figure._ends or (figure.mean - margin, figure.mean + margin)


def between(mean: float, low: float, high: float) -> Estimate:
    figure = Estimate(mean, (high - low) / 2)
    if not math.isclose(mean - low, high - mean, abs_tol=_ROUNDING):
        figure._ends = low, high
    return figure


def scaled(figure: Estimate, by: float) -> Estimate:
    if figure._ends:
        return between(figure.mean * by, *(end * by for end in figure._ends))
    return Estimate(figure.mean * by, figure.margin and figure.margin * by)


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


def on_scale(usual: Estimate, trials: int, most: float = 1) -> Estimate:
    """The `usual` t interval; or Wilson's, where that has no width or leaves the scale."""
    mean, margin = usual
    if margin is None or _ROUNDING < margin <= min(mean, most - mean):
        return usual
    share = mean / most
    if margin <= _ROUNDING:
        unseen = _NORMAL_SQUARED / (trials + _NORMAL_SQUARED)  # Wilson's bound on none in so many.
        centre, reach = share, unseen
    else:
        # For as many independent trials as would vary this much, after Korn and Graubard.
        weight = max((margin / most) ** 2 / (share * (1 - share)), _NORMAL_SQUARED / trials)
        centre = (share + weight / 2) / (1 + weight)
        reach = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return between(mean, most * max(centre - reach, 0.0), most * min(centre + reach, 1.0))


def mean_of(figures: Sequence[Estimate]) -> Estimate:
    """Of independent estimates. The distances to their ends add up as variances do."""
    mean = statistics.fmean(each.mean for each in figures)
    if all(each.margin is None for each in figures):
        return Estimate(mean, None)
    down, up = (
        math.hypot(*(ends_of(each)[side] - each.mean for each in figures)) / len(figures)
        for side in (0, 1)
    )
    return between(mean, mean - down, mean + up)


def estimate_to_json(figure: Estimate, by_seed: Iterable[float] | None = None) -> dict[str, Any]:
    """For a report."""
    own = {**figure._asdict(), "low": figure.low, "high": figure.high}
    return own if by_seed is None else own | {"by_seed": list(by_seed)}


def estimate_from_json(figure: Mapping[str, Any]) -> Estimate:
    if figure["margin"] is None:
        return Estimate(figure["mean"], None)
    return between(figure["mean"], figure["low"], figure["high"])


@functools.cache
def t_critical(freedom: int) -> float:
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
