"""Tanks against robots that we did not make, and how well `sparring` foretells that."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baselines.evaluation.battles import battle
from baselines.evaluation.ladder import ROUNDS, LadderResults, ladder
from baselines.runs.jobs import run_jobs
from baselines.stats import Estimate, rate
from gym_gridwar.tanks.opponents.sparring.traits import TEST


class Outside(NamedTuple):
    sparring: Estimate  # Its APS against members of the test split.
    ladder: LadderResults


def measure_outside(
    tanks: Sequence[str],
    jars: Path,
    members: int,
    journals: Path | None,
    executor: Executor | None,
    progress: bool,
) -> dict[str, Outside]:
    """Every tank meets the same first `members` of the test split."""
    measured = {}
    for tank in tanks:
        journal = journals and journals / f"{tank}.journal"
        real = ladder(tank, jars, executor=executor, journal=journal, progress=progress)
        spar = partial(percentage, tank)
        shares = run_jobs(spar, TEST[:members], executor, progress=progress, unit="members")
        measured[tank] = Outside(rate(shares, ROUNDS, 100), real)
    return measured


def rank_correlation(measured: Sequence[Outside]) -> float:
    """Spearman's. NaN if either figure is the same for all."""
    scores = np.array([(each.sparring.mean, each.ladder.aps.mean) for each in measured])
    ranks = np.sign(scores[:, None] - scores[None]).sum(axis=1)  # Ties share theirs.
    with np.errstate(invalid="ignore"):
        return float(np.corrcoef(ranks.T)[0, 1])


def percentage(tank: object, member: int) -> float:
    played = battle([tank, f"sparring-{member}"], battles=1, rounds=ROUNDS, seed=member)
    return 100 * played.score_share[0].mean
