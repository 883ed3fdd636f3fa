"""The 95% intervals hold a known truth about 95% of the time, and are not needlessly wide.

In the simulated games, a policy wins if the sum of normal effects of the map, the world, the seed
and the episode is positive. Each coverage is of 200 samples, so its standard error is 1.5%.
"""

from statistics import NormalDist

import numpy as np
import pytest

from baselines import Episode, Results
from baselines.evaluation.battles import share_of
from baselines.stats import crossed_estimate, estimate, interval_of, mean_of, rate, t_critical

SAMPLES, LEAST_COVERAGE = 200, 0.9
NORMAL = NormalDist()


def holds(interval, truth):
    low, high = interval_of(interval)
    return low <= truth <= high


def episodes_of(policy, wins, times):
    """The optimal time is 100, and the timeout is 1,000."""
    return [
        Episode(policy, f"g15-{index}{'abcde'[case]}", seed, "success" if won else "death", time,
                1, 1, (won, time), 0.0, 15, 100, (time - 100) / 1000 if won else 1.9, ())
        for (index, case, seed), won, time in zip(
            np.ndindex(wins.shape), wins.ravel().tolist(), times.ravel().tolist(), strict=True
        )
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("maps", "cases", "seeds", "seed_effect", "truth"),
    [
        (12, 5, 1, 0, 0.5),
        (12, 5, 1, 0, 0.97),
        (60, 1, 2, 1, 0.5),
        (60, 1, 2, 0, 0.05),
        (12, 3, 3, 0.5, 0.9),
        (4, 2, 10, 1, 0.5),
    ],
)
def test_every_figure_covers_its_truth(maps, cases, seeds, seed_effect, truth):
    rng, covered = np.random.default_rng(0), []
    skill = NORMAL.inv_cdf(truth) * (2.25 + seed_effect**2) ** 0.5
    for _ in range(SAMPLES):
        shape = maps, cases, seeds
        ease = rng.normal(size=(maps, 1, 1)) + rng.normal(0, 0.5, (maps, cases, 1))
        wins = skill + ease + rng.normal(0, seed_effect, seeds) + rng.normal(size=shape) > 0
        rival_wins = ease + rng.normal(size=shape) > 0
        # A success takes 150 on average, whichever episodes succeed.
        detours = rng.normal(0, 8, (maps, 1, 1)) + rng.normal(0, 8 * seed_effect, seeds)
        times = np.rint(150 + detours + rng.normal(0, 4, shape)).astype(int)
        results = Results(episodes_of("p", wins, times) + episodes_of("q", rival_wins, times))
        summary, lead = results.summary("p"), results.compare("p", "q")
        regret = 0.05 * truth + 1.9 * (1 - truth)
        solved = sum(map(NORMAL.cdf, (skill + ease.ravel()) / (1 + seed_effect**2) ** 0.5))
        rival_solved = sum(map(NORMAL.cdf, ease.ravel()))
        figures = [
            (summary.success_rate, truth),
            (summary.regret, regret),
            (summary.time_ratio, 1.5),
            (summary.solved, solved),
            (lead.success_rate, truth - 0.5),
            (lead.regret, regret - 0.975),
            (lead.solved, solved - rival_solved),
        ]
        # A figure that claims no interval cannot miss.
        covered.append([f is None or f.margin is None or holds(f, true) for f, true in figures])
    assert np.mean(covered, axis=0).min() >= LEAST_COVERAGE


@pytest.mark.parametrize("seeds", [2, 3, 10])
@pytest.mark.parametrize("seed_effect", [0, 0.1, 0.3, 3])
def test_crossed_intervals_cover_and_are_no_wider_than_students_over_the_seeds(seeds, seed_effect):
    rng, maps = np.random.default_rng(0), 100
    intervals = [
        crossed_estimate(
            rng.normal(size=(maps, 1))
            + rng.normal(0, seed_effect, seeds)
            + rng.normal(size=(maps, seeds)),
            np.arange(maps),
        )
        for _ in range(SAMPLES)
    ]
    true_error = (1 / maps + seed_effect**2 / seeds + 1 / (maps * seeds)) ** 0.5
    assert np.mean([holds(interval, 0) for interval in intervals]) >= LEAST_COVERAGE
    assert np.mean([i.margin for i in intervals]) < 1.05 * t_critical(seeds - 1) * true_error


def test_seeds_that_change_nothing_do_not_widen_an_interval():
    values = np.random.default_rng(0).normal(size=(30, 1))
    expected = tuple(estimate(values.ravel().tolist()))
    assert tuple(crossed_estimate(values.repeat(2, 1), np.arange(30))) == pytest.approx(expected)


@pytest.mark.parametrize("battles", [2, 3, 10])
@pytest.mark.parametrize("truth", [0.03, 0.5, 0.9])
def test_the_intervals_of_battles_and_round_robins_cover(battles, truth):
    rng, rounds, covered = np.random.default_rng(0), 10, []
    for _ in range(SAMPLES):
        # The rounds of a battle share a chance of winning, as the tanks' memory makes them do.
        wins = rng.binomial(rounds, rng.beta(20 * truth, 20 * (1 - truth), (3, battles)))
        rates = [rate(row / rounds, rounds) for row in wins]
        scores = np.column_stack((wins[0], rounds - wins[0])) * rng.uniform(1, 2, (battles, 1))
        share = share_of(scores, 0, battles * rounds)
        covered.append([holds(figure, truth) for figure in (rates[0], share, mean_of(rates))])
    assert np.mean(covered, axis=0).min() >= LEAST_COVERAGE
