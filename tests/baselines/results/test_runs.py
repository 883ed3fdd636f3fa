"""Statistics over training runs. tests/integration/test_tracks.py compares them with SciPy's."""

import numpy as np
import pytest

from baselines import Episode, Results, RunComparison, TrackEntry
from baselines.results import bootstrap
from baselines.results.bootstrap import interquartile_mean, probability_of_improvement


def episodes_of(policy, wins_by_map, seed=0):
    """A success has a regret of 0 and a failure of 1."""
    return [
        Episode(policy, f"g15-{index}{'abcde'[case]}", seed, "success" if won else "death", 9,
                1, 1, (won,), 0.0, 15, 9, 1.0 - won, ())
        for index, wins in enumerate(wins_by_map)
        for case, won in enumerate(wins)
    ]  # fmt: skip


def results_of(**wins):
    return Results(episode for name in wins for episode in episodes_of(name, wins[name]))


RESULTS = results_of(
    a=[[1, 1], [1, 0], [1]],
    b=[[1, 1], [0, 0], [1]],
    c=[[1, 1], [1, 1], [0]],
    x=[[1, 0], [0, 0], [1]],
    y=[[0, 0], [0, 0], [1]],
    z=[[1, 1], [0, 0], [1]],
)


def test_the_interquartile_mean_drops_a_quarter_at_each_end_of_all_scores():
    assert interquartile_mean(np.array([[100, 1, 2, 3], [4, 5, 6, -100]])) == 3.5
    assert interquartile_mean(np.array([[1, 2, 9]])) == 4  # A quarter of three rounds down to none.


def test_the_probability_of_improvement_compares_runs_within_a_map_and_halves_ties():
    ours, theirs = np.array([[1, 50], [3, 50]]), np.array([[2, 50], [0, 60], [3, 70]])
    assert probability_of_improvement(ours, theirs, False).mean == pytest.approx((3.5 + 1) / 12)


def test_compare_takes_several_runs_on_each_side():
    lead = RESULTS.compare(["a", "b", "c"], ("x", "y", "z"))
    assert isinstance(lead, RunComparison)
    assert (lead.policy, lead.other, lead.worlds) == ("a, b, c", "x, y, z", 5)
    assert lead.solved.mean == pytest.approx(11 / 3 - 2)
    assert lead.success_rate.mean == pytest.approx(1 / 3) == -lead.regret.mean
    assert lead.iqm.mean == pytest.approx(4.5 / 5 - 2.5 / 5)
    assert lead.probability_of_improvement.mean == pytest.approx((7.5 + 7.5 + 3) / 27)
    assert (lead.better, lead.worse) == (("g15-0a", "g15-0b", "g15-1a", "g15-1b"), ("g15-2a",))
    assert lead.success_rate.low < 1 / 3 < lead.success_rate.high
    assert lead == RESULTS.compare(["a", "b", "c"], ["x", "y", "z"])


def test_fewer_than_three_runs_get_no_interval_but_a_fixed_policy_needs_no_runs():
    for sides in (["a", "b"], ["x", "y", "z"]), (["a", "b", "c"], ["x"]), ("a", ["x", "y"]):
        lead = RESULTS.compare(*sides)
        figures = lead.solved, lead.success_rate, lead.regret, lead.iqm
        assert {figure.margin for figure in (*figures, lead.probability_of_improvement)} == {None}
    assert RESULTS.compare(["a", "b", "c"], "x").success_rate.margin > 0


def test_a_run_is_averaged_over_its_evaluation_seeds():
    episodes = [*episodes_of("p", [[1], [1]]), *episodes_of("p", [[0], [1]], seed=1)]
    episodes += [*episodes_of("q", [[0], [0]]), *episodes_of("q", [[0], [0]], seed=1)]
    assert Results(episodes).compare(["p"], "q").success_rate.mean == 0.75


@pytest.mark.parametrize(
    ("runs", "message"),
    [([], "name each run once"), (["a", "a", "b"], "name each run once"), (["a", "d"], "'d'")],
)
def test_a_bad_list_of_runs_is_refused(runs, message):
    with pytest.raises(ValueError, match=message):
        RESULTS.compare(runs, "x")


def test_every_run_must_have_played_the_same_worlds():
    with pytest.raises(ValueError, match="only one of 'a' and 'b' played 'g15-1a'"):
        results_of(a=[[1], [1]], b=[[1]], x=[[0], [1]]).compare(["a", "b"], "x")


@pytest.mark.parametrize(
    ("runs", "run_spread", "least"), [(10, 2, 0.9), (10, 10, 0.87), (3, 2, 0.9), (3, 10, 0.7)]
)
def test_the_interval_covers_the_true_score(runs, run_spread, least, monkeypatch):
    """Resampling the runs anew for each map would cover about half, where runs vary the most."""
    monkeypatch.setattr(bootstrap, "_RESAMPLES", 300)
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        effects = rng.normal(0, run_spread, (runs, 1)) + rng.normal(0, 15, 60)
        scores = 50 + effects + rng.normal(0, 10, (runs, 60))
        iqm = TrackEntry("mine", scores.tolist(), [], []).iqm
        covered.append(iqm.low <= 50 <= iqm.high)
    print(runs, run_spread, np.mean(covered))
    assert least <= np.mean(covered) < 0.995
