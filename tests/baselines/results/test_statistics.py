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
    solved = Results(made_up("p", wins)).summary().solved
    # Ten shares of 0 or 1 have a standard error of 1/6, and t for 9 degrees is 2.262.
    assert solved.mean == 40 and solved.margin == pytest.approx(80 * 2.262 / 6, rel=0.05)


@pytest.mark.parametrize("seeds", [1, 3])
def test_intervals_cover_the_truth_for_a_dozen_maps(seeds):
    rng, covered = np.random.default_rng(0), np.zeros(3)
    for _ in range(200):
        ease, luck = rng.uniform(0.2, 1, (12, 1, 1)), rng.random((12, 5, seeds))
        results = Results(made_up("p", luck < ease) + made_up("q", luck < ease - 0.15))
        summary, lead = results.summary("p"), results.compare("p", "q").solved
        truths = (summary.solved, 0.6 * 60), (summary.regret, 0.4 * 1.9), (lead, 0.15 * 60)
        covered += [interval.low <= truth <= interval.high for interval, truth in truths]
    assert (covered / 200 > 0.91).all()


def test_what_a_seed_does_to_all_worlds_is_covered_too():
    wins = np.broadcast_to([1, 0, 1, 0, 1, 0], (30, 2, 6))
    assert Results(made_up("p", wins)).summary().solved.margin > 0.3 * 60


def test_a_deterministic_policy_has_an_interval_whatever_the_order_and_after_saving(tmp_path):
    results = baselines.evaluate("rbp", gym.make(MISSION, world_weights=[1] + [0] * 59), seeds=2)
    solved = results.summary().solved
    assert len({episode.world for episode in results}) == 60 and solved.margin > 5
    results.save(tmp_path / "r.json")
    for same in (Results.load(tmp_path / "r.json"), pickle.loads(pickle.dumps(results))):
        assert Results(reversed(same)).summary().solved == solved


def test_worlds_go_together_by_their_map_and_not_by_their_name():
    worlds = [replace(drawn(f"S{'.' * (index // 5)}X"), name=f"w{index}") for index in range(10)]
    solved = baselines.evaluate("optimal", gym.make(MISSION, world=worlds)).summary().solved
    assert solved.low == pytest.approx(10 * 0.3424, abs=1e-3)  # Wilson's bound on two of two.


def test_a_comparison_is_paired():
    wins = np.random.default_rng(0).random((20, 8, 1)) < np.linspace(0, 1, 20)[:, None, None]
    wins[:, 0] = False
    more = wins.copy()
    more[:10, 0] = True
    results = Results(made_up("more", more) + made_up("less", wins))
    lead = results.compare("more", "less")
    assert lead.solved.mean == 10 and lead.solved.low > 0
    assert results.summary("less").solved.margin > 15
    assert lead.regret.mean == pytest.approx(-1.9 / 16) and lead.regret.high < 0
    assert (lead.better, lead.worse) == (tuple(f"g15-{index}a" for index in range(10)), ())
    assert results.compare("less", "more").solved.high == pytest.approx(-lead.solved.low)
    assert results.compare("less", "less").solved == baselines.Estimate(0, 0)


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
