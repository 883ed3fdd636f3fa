import math
import pickle
from dataclasses import asdict

import gymnasium as gym
import pytest
from support.worlds import drawn

import baselines
from baselines.stats import estimate, estimate_from_json, estimate_to_json, mean_of, rate, scaled


@pytest.mark.parametrize(("trials", "bound"), [(10, 0.2775), (20, 0.1611), (100, 0.0370)])
def test_none_or_all_of_so_many_get_wilsons_bound(trials, bound):
    never, always = rate([0] * trials, 1), rate([1] * trials, 1)
    assert (never.low, never.high) == pytest.approx((0, bound), abs=1e-4)
    assert (always.low, always.high) == pytest.approx((1 - bound, 1), abs=1e-4)
    assert never.margin == pytest.approx(bound / 2, abs=1e-4)


@pytest.mark.parametrize("trials", [2, 10, 30, 100])
def test_the_interval_of_a_rate_stays_on_its_scale_and_covers_the_truth(trials):
    intervals = [rate([1] * wins + [0] * (trials - wins), 1) for wins in range(trials + 1)]
    assert all(
        0 <= interval.low <= interval.mean <= interval.high <= 1 and interval.margin
        for interval in intervals
    )
    covered = [
        sum(
            math.comb(trials, wins) * truth**wins * (1 - truth) ** (trials - wins)
            for wins, interval in enumerate(intervals)
            if interval.low <= truth <= interval.high
        )
        for truth in (step / 100 for step in range(1, 100))
    ]
    assert min(covered) > 0.88 and sum(covered) / len(covered) > 0.94


def test_a_policy_that_never_succeeds_in_ten_episodes_is_not_known_to_be_hopeless():
    success = baselines.score(lambda observation: 1, "GridWar/Mission-v0", episodes=10).success
    assert success.text(2) == "0.00 (0.00 to 0.28)" and success.text(0) == "0 (0 to 1)"
    assert pickle.loads(pickle.dumps(success)).high == success.high
    assert tuple(success) == (0, success.margin)


def test_battles_and_round_robins_stay_between_none_and_all():
    options = {"battles": 2, "rounds": 5}
    results = baselines.battle(["walls", "sittingduck"], **options)
    assert [result.text(2) for result in results.win_rate] == [
        "1.00 (0.72 to 1.00)",
        "0.00 (0.00 to 0.28)",
    ]
    for result in baselines.round_robin(["walls", "fire", "sittingduck"], **options):
        assert 0 <= result.aps.low < result.aps.high <= 100
        assert 0 <= result.win_rate.low < result.win_rate.high <= 1


def test_no_interval_passes_the_number_of_worlds():
    env = gym.make("GridWar/Mission-v0", world=[drawn("SX"), drawn("... .SX ...")])
    for seeds in (2, 3, 10):
        results = baselines.evaluate(["random", "optimal"], env, seeds=seeds)
        solved = results.summary("random").solved
        assert 0 <= solved.low < solved.high <= 2 and results.summary("random").regret.low >= 0
        assert results.summary("optimal").solved.text(1) == "2.0"
        assert results.summary("optimal").success_rate.text(1) == "1.0 (0.3 to 1.0)"  # Two maps.
    assert 58 < rate([60, 60, 59], 60, most=60).high <= 60


def test_rounding_does_not_make_a_figure_look_certain():
    assert estimate([5.0, 5.0, 5.001]).text(1) == "5.0 ±0.1"


def test_margins_of_independent_figures_add_up_as_variances_do():
    estimates = [baselines.Estimate(0.5, 0.3), baselines.Estimate(0.7, 0.4)]
    assert tuple(mean_of(estimates)) == pytest.approx((0.6, 0.25))


def test_the_ends_of_an_interval_are_ordinary_fields():
    assert asdict(baselines.Estimate(2, 1)) == {"mean": 2, "margin": 1, "low": 1, "high": 3}
    assert asdict(baselines.Estimate(2, None))["low"] is None
    assert baselines.Estimate(1, 5) < baselines.Estimate(2, None)
    lopsided = baselines.Estimate(0, 0.25, low=0, high=0.5)
    assert scaled(lopsided, 10).text(0) == "0 (0 to 5)" and lopsided != baselines.Estimate(0, 0.25)
    assert estimate_from_json(estimate_to_json(lopsided, [0, 0])) == lopsided
