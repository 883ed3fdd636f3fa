"""One algorithm's runs on a track, and the files that hold those of the references."""

import functools
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from baselines.results.bootstrap import MIN_RUNS, bootstrap, interquartile_mean
from baselines.stats import Estimate
from gym_gridwar.utils.checks import as_list, check_float, check_int, short_repr

Curve = list[tuple[int, float]]
REFERENCE_FOLDER = Path(__file__).with_name("references")
REFERENCES = ("ppo", "recurrent-ppo", "dqn")


@dataclass(frozen=True)
class TrackEntry:
    """One algorithm's runs. Every score is in per cent, and every list has an item for each run.

    Attributes:
        name: The algorithm's name.
        map_scores: The score on each map, or in the duel against each opponent. As an array, this
            is the matrix that rliable takes.
        curves: The learning curves, as (steps, validation success rate). A curve may be empty.
        commands: The command that repeats the run, or None if that is unknown.
        privileged: Whether a policy reads more of the env than the observation.
        outside: Why the entry is outside the track, according to the agents' own records. This is
            empty if they show no reason.
        tuning: For a reference, the command and validation score of each setting that was tried.
    """

    name: str
    map_scores: list[list[float]] = field(repr=False)
    curves: list[Curve] = field(repr=False)
    commands: list[str | None] = field(repr=False)
    privileged: bool = False
    outside: list[str] = field(default_factory=list)
    tuning: dict[str, float] = field(default_factory=dict, repr=False)

    @property
    def scores(self) -> list[float]:
        """Each run's score, which is its mean over the maps."""
        return [round(sum(row) / len(row), 2) for row in self.map_scores]

    @functools.cached_property
    def iqm(self) -> Estimate:
        """The interquartile mean of `map_scores`, with an interval over runs and maps."""
        return self._estimate(interquartile_mean)

    @functools.cached_property
    def mean(self) -> Estimate:
        """The mean of `map_scores`, with an interval over runs and maps."""
        return self._estimate(np.mean)

    def _estimate(self, statistic: Any) -> Estimate:
        table = np.array(self.map_scores)
        has_interval = len(table) >= MIN_RUNS
        return bootstrap(
            lambda runs, maps: statistic(table[runs][:, maps]), table.shape, has_interval
        )


def reference_file(track: str, version: int, algorithm: str) -> Path:
    return REFERENCE_FOLDER / f"{track}-v{version}-{algorithm}.json"


def reference_text(entry: TrackEntry) -> str:
    """Return compact JSON, with a line for each field."""
    compact = functools.partial(json.dumps, separators=(",", ":"))
    lines = (f'"{key}":{compact(value)}' for key, value in asdict(entry).items())
    return "{" + ",\n".join(lines) + "}\n"


def load_references(track: str, version: int) -> list[TrackEntry]:
    """A new version of a track has no files until its references have been made."""
    files = (reference_file(track, version, algorithm) for algorithm in REFERENCES)
    return [TrackEntry(**json.loads(file.read_bytes())) for file in files if file.exists()]


def checked_curves(curves: Any, num_runs: Mapping[str, int]) -> dict[str, list[Curve]]:
    """Return the user's curves by algorithm, given the number of runs of each algorithm."""
    if curves is None:
        return {}
    if not isinstance(curves, Mapping):
        if len(num_runs) > 1:
            raise ValueError("curves: use a dict with the names of the algorithms, like runs")
        curves = dict.fromkeys(num_runs, curves)
    checked = {}
    for name, runs in curves.items():
        if name not in num_runs:
            raise ValueError(f"curves: {short_repr(name)} is not the name of an algorithm in runs")
        if len(runs := as_list(runs) or []) != num_runs[name]:
            raise ValueError(f"curves: found {len(runs)} for the {num_runs[name]} runs of {name}")
        checked[name] = [*map(_checked_curve, runs)]
    return checked


def _checked_curve(curve: object) -> Curve:
    points = [as_list(point) or [] for point in as_list(curve) or ()]
    if as_list(curve) is None or any(len(point) != 2 for point in points):
        raise ValueError(f"curves: found {short_repr(curve)}; use a list of (steps, score) pairs")
    return sorted(
        (check_int("curves, steps", steps, 0), check_float("curves, score", score, 0, 100))
        for steps, score in points
    )
