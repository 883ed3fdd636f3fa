import pickle
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from support.worlds import MISSION, drawn

import baselines
from baselines import Episode, Results


def made_up(policy, wins):
    """Return episodes for `wins`, which is indexed by map, world and seed."""
    return [
        Episode(policy, f"g15-{map_index}{'abcdefgh'[case]}", seed, ("death", "success")[won],
                10, 1, 1, (won,), 0.0, 15, 10, 1.9 * (1 - won), ())
        for (map_index, case, seed), won in zip(
            np.ndindex(wins.shape), wins.astype(int).ravel().tolist(), strict=True
        )
    ]  # fmt: skip


def test_the_interval_is_students_over_maps_and_not_over_their_worlds():
    wins = np.repeat([1, 1, 1, 0, 0, 0, 1, 0, 1, 0], 8).reshape(10, 8, 1)
    summary = Results(made_up("p", wins)).summary()
    # Ten shares of 0 or 1 have a standard error of 1/6, and t for 9 degrees is 2.262.
    assert tuple(summary.success_rate) == pytest.approx((0.5, 2.262 / 6), rel=1e-3)
    assert summary.solved == baselines.Estimate(40, None)


def test_what_a_seed_does_to_all_worlds_is_covered_too():
    wins = np.broadcast_to([1, 0, 1, 0, 1, 0], (30, 2, 6))
    assert Results(made_up("p", wins)).summary().success_rate.margin > 0.3


def test_a_deterministic_policy_has_an_exact_count_and_one_rate_whatever_the_order(tmp_path):
    results = baselines.evaluate("rbp", gym.make(MISSION, world_weights=[1] + [0] * 59), seeds=2)
    summary = results.summary()
    assert summary.worlds == 60 and summary.success_rate.margin > 0.1
    assert tuple(summary.solved) == (27, 0) and summary.solved.text(0) == "27"
    results.save(tmp_path / "r.json")
    for same in (Results.load(tmp_path / "r.json"), pickle.loads(pickle.dumps(results))):
        assert Results(reversed(same)).summary().success_rate == summary.success_rate


def test_worlds_go_together_by_their_map_and_not_by_their_name():
    worlds = [replace(drawn(f"S{'.' * (index // 5)}X"), name=f"w{index}") for index in range(10)]
    rate = baselines.evaluate("optimal", gym.make(MISSION, world=worlds)).summary().success_rate
    assert rate.low == pytest.approx(0.3424, abs=1e-4)  # Wilson's bound on two of two.


def test_a_comparison_is_paired():
    wins = np.random.default_rng(0).random((20, 8, 1)) < np.linspace(0, 1, 20)[:, None, None]
    wins[:, 0] = False
    more = wins.copy()
    more[:10, 0] = True
    results = Results(made_up("more", more) + made_up("less", wins))
    lead = results.compare("more", "less")
    assert tuple(lead.solved) == (10, None) and lead.success_rate.low > 0
    assert results.summary("less").success_rate.margin > 3 * lead.success_rate.margin
    assert lead.regret.mean == pytest.approx(-1.9 / 16) and lead.regret.high < 0
    assert (lead.better, lead.worse) == (tuple(f"g15-{index}a" for index in range(10)), ())
    assert results.compare("less", "more").success_rate.high == pytest.approx(
        -lead.success_rate.low
    )
    assert results.compare("less", "less").regret == baselines.Estimate(0, 0)


def test_only_the_same_episodes_can_be_compared():
    wins = np.ones((2, 2, 1))
    with pytest.raises(ValueError, match="only one of 'p' and 'q' played 'g15-0a' on seed 0"):
        Results(made_up("p", wins) + made_up("q", wins)[1:]).compare("p", "q")
    moving, static = (
        baselines.evaluate({name: "rbp"}, gym.make(MISSION, world="m15-1", static=name == "q"))
        for name in "pq"
    )
    with pytest.raises(ValueError, match="different games under the name 'm15-1a'"):
        Results([*moving, *static]).compare("p", "q")


def test_the_table_the_plot_and_the_notebook_show_the_same(tmp_path):
    name = "<b>$\\frac$"
    results = Results(made_up(name, np.eye(4)[..., None]) + made_up("rbp", np.zeros((4, 4, 1))))
    table = results.to_dataframe()
    assert table.groupby("policy")["is_success"].sum().to_dict() == {name: 4, "rbp": 0}
    assert table["time_ratio"].isna().sum() == 28 and Results([]).to_dataframe().empty
    shares, speeds = results.plot(tmp_path / "p.svg").axes
    assert shares.lines[1].get_xdata() == [25] and speeds.lines[0].get_ydata()[-1] == 25
    assert "<td>&lt;b&gt;$\\frac$</td><td>1</td><td>16</td><td>4.0" in results._repr_html_()
    assert results.plot()._repr_png_().startswith(b"\x89PNG")


def test_a_stochastic_policys_count_has_the_interval_over_seeds_only():
    wins = np.zeros((40, 1, 3))
    wins[:19, :, 0] = wins[:20, :, 1] = wins[:21, :, 2] = 1
    summary = Results(made_up("p", wins)).summary()
    # The counts 19, 20 and 21 have a standard deviation of 1, and t for 2 degrees is 4.303.
    assert tuple(summary.solved) == pytest.approx((20, 4.303 / 3**0.5), rel=1e-3)
    assert 40 * summary.success_rate.margin > 2 * summary.solved.margin


def test_no_figure_leaves_out_a_world_that_was_too_hard():
    easy, hard = made_up("p", np.ones((2, 1, 1)))
    hard = replace(hard, optimal_time=None, regret=None)
    slower = [replace(easy, policy="q"), replace(hard, policy="q", time=11)]
    loser = [replace(easy, policy="r"), replace(hard, policy="r", outcome="death")]
    results = Results([easy, hard, *slower, *loser])
    summary, lead = results.summary("p"), results.compare("p", "q")
    assert (summary.regret, summary.time_ratio, summary.at_optimal_time) == (None, None, None)
    assert summary.too_hard == ("g15-1a",) and summary.solved.mean == 2
    assert lead.regret is None and lead.better == ("g15-1a",)
    assert results.summary("r").regret is None and results.summary("r").time_ratio.mean == 1
    assert "gave up on g15-1a" in results._repr_html_()
    assert len(results.plot().axes) == 1 and "g15-1a" in results.plot().get_suptitle()


def test_joined_results_count_a_repeated_episode_once():
    episodes = made_up("p", np.random.default_rng(0).random((6, 2, 3)) < 0.5)
    first, second = ([e for e in episodes if e.seed in seeds] for seeds in ((0, 1), (1, 2)))
    joined = Results(first + [replace(episode) for episode in second])
    assert joined.summary() == Results(episodes).summary()


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"outcome": "death"}, "two different episodes in 'g15-0a' on seed 0"),
        ({"seed": 1}, "other worlds on seed 1, but not 'g15-1a'"),
        ({"seed": 1, "optimal_time": 12}, "different games under the name 'g15-0a'"),
    ],
)
def test_joined_results_that_cannot_be_counted_are_refused(change, problem):
    episodes = made_up("p", np.ones((2, 1, 1)))
    joined = Results([*episodes, replace(episodes[0], **change)])
    for statistic in (joined.summary, joined.plot, lambda: joined.compare("p", "p")):
        with pytest.raises(ValueError, match=problem):
            statistic()
    assert problem in repr(joined)


def test_a_policy_that_played_two_games_under_one_name_has_no_summary():
    moving = baselines.evaluate("rbp", gym.make(MISSION, world="m15-1a"))
    static = baselines.evaluate("rbp", gym.make(MISSION, world="m15-1a", static=True), seed=1)
    hunt = baselines.evaluate("rbp", gym.make("GridWar/Escape-v0", world="m15-2a"))
    for other in (static, hunt):
        with pytest.raises(ValueError, match="different games"):
            Results([*moving, *other]).summary()


def test_an_unknown_optimum_does_not_make_another_game():
    known, unknown = made_up("p", np.ones((1, 1, 2)))
    summary = Results([known, replace(unknown, optimal_time=None, regret=None)]).summary()
    assert summary.solved.mean == 1 and summary.regret is None
