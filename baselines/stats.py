"""Means with confidence intervals."""

import functools
import math
import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.utils.checks import check_int

_CONFIDENCE = 0.95
_Z_SQUARED = statistics.NormalDist().inv_cdf((1 + _CONFIDENCE) / 2) ** 2
_ROUNDING = 1e-12


@dataclass(frozen=True, order=True)
class Estimate:
    """A `mean` with its 95% confidence interval. It sorts by mean, and unpacks as (mean, margin).

    Attributes:
        margin: Half the width of the interval, or None if there was only one sample.
        low: The interval's lower end. The default is `mean - margin`.
        high: The upper end. Near a limit of the scale, the interval is not centred on the mean.
    """

    mean: float
    margin: float | None
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        if self.margin is not None and (self.low is None or self.high is None):
            vars(self).update(low=self.mean - self.margin, high=self.mean + self.margin)

    def __iter__(self) -> Iterator[float | None]:
        return iter((self.mean, self.margin))

    def text(self, digits: int) -> str:
        """Format the estimate with `digits` decimals, as "0.50 ±0.10" or "0.00 (0.00 to 0.28)"."""
        digits = check_int("digits", digits, 0)
        mean, unit = f"{self.mean:.{digits}f}", 10.0**-digits
        if not self.margin:
            return mean
        # The interval is rounded so that it never seems to have no width.
        low, high = interval_of(self)
        if math.isclose(low + self.margin, self.mean, abs_tol=_ROUNDING):
            return f"{mean} ±{max(self.margin, unit):.{digits}f}"
        low = math.floor(round(low / unit, 9)) * unit
        high = math.ceil(round(high / unit, 9)) * unit
        return f"{mean} ({low:.{digits}f} to {high:.{digits}f})"


def interval_of(value: Estimate) -> tuple[float, float]:
    """Return the interval's ends, which are both the mean if there is no interval."""
    if value.low is None or value.high is None:
        return value.mean, value.mean
    return value.low, value.high


def between(mean: float, low: float, high: float) -> Estimate:
    return Estimate(mean, (high - low) / 2, low, high)


def scaled(value: Estimate, factor: float) -> Estimate:
    mean, *interval = astuple(value)
    return Estimate(mean * factor, *(None if part is None else part * factor for part in interval))


def estimate(samples: Iterable[float], least: float = -math.inf) -> Estimate:
    """Return the mean of independent samples, with Student's t interval clipped at `least`."""
    values = list(samples)
    if len(values) == 1:
        return Estimate(float(values[0]), None)
    mean, error = statistics.fmean(values), statistics.stdev(values) / math.sqrt(len(values))
    return at_least(least, Estimate(mean, t_critical(len(values) - 1) * error))


def crossed_estimate(values: Array, units: Array) -> Estimate:
    """Return the mean of a table in which NaN is no value, with an interval over rows and columns.

    `units` numbers the rows, and rows of one number were sampled together. Units and columns are
    crossed random effects. The mean's variance is that of the units' means plus that of the
    columns' means, less the interaction that both include. As in Banerjee's interval, each term
    has Student's t for its own degrees of freedom, so many units cannot make up for few columns.
    """
    is_known, mean = ~np.isnan(values), float(np.nanmean(values))
    # Each cell of `errors` is what one unit in one column adds to the error of the mean.
    errors, counts = np.zeros((2, units.max() + 1, values.shape[1]))
    np.add.at(errors, units, np.where(is_known, values - mean, 0) / is_known.sum())
    np.add.at(counts, units, is_known)
    errors = errors[counts.any(axis=1)][:, counts.any(axis=0)]
    rows, columns = errors.shape
    if errors.size == 1 or rows == 1 < len(counts):
        return Estimate(mean, None)

    def squared_margin(terms: Array, df: int) -> float:
        return t_critical(df) ** 2 * float((terms**2).sum()) * terms.size / df if df else 0.0

    over_rows = squared_margin(errors.sum(axis=1), rows - 1)
    over_columns = squared_margin(errors.sum(axis=0), columns - 1)
    residuals = errors - errors.mean(axis=1, keepdims=True) - errors.mean(axis=0)
    interaction = squared_margin(residuals, (rows - 1) * (columns - 1))
    total = over_rows + over_columns - min(interaction, over_rows, over_columns)
    return Estimate(mean, round(math.sqrt(total), 12))


def at_least(least: float, value: Estimate) -> Estimate:
    low, high = interval_of(value)
    return between(value.mean, least, high) if low < least <= value.mean else value


def with_rare_extremes(value: Estimate, trials: int, least: float, most: float) -> Estimate:
    """Fit an interval to a scale, and widen it for extreme values that `trials` may have missed.

    A figure that did not vary is returned as it is.
    """
    mean, unseen = value.mean, _unseen_share(trials)
    if not (value.margin and least < mean < most):
        return value
    low, high = interval_of(on_scale(value, trials, most, least))
    low, high = min(low, mean - unseen * (mean - least)), max(high, mean + unseen * (most - mean))
    return value if (low, high) == interval_of(value) else between(mean, low, high)


def _unseen_share(trials: int) -> float:
    """Return Wilson's upper bound on the rate of an event that none of `trials` showed."""
    return _Z_SQUARED / (trials + _Z_SQUARED)


def rate(samples: Iterable[float], trials: int, most: float = 1) -> Estimate:
    """Estimate the mean of samples from 0 to `most`, each of which summarises `trials` trials."""
    values = list(samples)
    return on_scale(estimate(values), trials * len(values), most)


def on_scale(t_interval: Estimate, trials: int, most: float = 1, least: float = 0) -> Estimate:
    """Return `t_interval`, or Wilson's interval if it has no width or leaves [`least`, `most`]."""
    mean, margin, span = t_interval.mean, t_interval.margin, most - least
    if margin is None or _ROUNDING < margin <= min(mean - least, most - mean):
        return t_interval
    share = (mean - least) / span
    if margin <= _ROUNDING:
        centre, half_width = share, _unseen_share(trials) * most / span
    else:
        # Use the effective sample size of Korn and Graubard, but at most `trials`.
        weight = max((margin / span) ** 2 / (share * (1 - share)), _Z_SQUARED / trials)
        centre = (share + weight / 2) / (1 + weight)
        half_width = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    low, high = max(centre - half_width, 0.0), min(centre + half_width, 1.0)
    return between(mean, least + span * low, least + span * high)


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """Average independent estimates. The distances to their ends add in quadrature."""
    mean = statistics.fmean(value.mean for value in estimates)
    if all(value.margin is None for value in estimates):
        return Estimate(mean, None)
    down, up = (
        math.hypot(*(interval_of(value)[side] - value.mean for value in estimates)) / len(estimates)
        for side in (0, 1)
    )
    return between(mean, mean - down, mean + up)


def estimate_to_json(value: Estimate, by_seed: Iterable[float] | None = None) -> dict[str, Any]:
    return asdict(value) if by_seed is None else asdict(value) | {"by_seed": list(by_seed)}


def estimate_from_json(entry: Mapping[str, Any]) -> Estimate:
    return Estimate(entry["mean"], entry["margin"], entry.get("low"), entry.get("high"))


@functools.cache
def t_critical(df: int) -> float:
    # SciPy would double the size of an install for this one number.
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_mass(angle, df) < _CONFIDENCE else (low, angle)
    return math.sqrt(df) * math.tan(low)


def _t_mass(angle: float, df: int) -> float:
    """Return the probability that |t| < sqrt(df) * tan(angle), which is a finite series."""
    odd = df % 2
    total, term = 0.0, math.cos(angle) ** odd
    for power in range(odd, df - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if odd else total
