import json
from dataclasses import replace

import gymnasium as gym
import pytest
from PIL import Image
from support.worlds import drawn, mission_on, sentry

import baselines
from baselines.studies.mission import contest
from gym_gridwar.mission import save_worlds


@pytest.mark.exhaustive
def test_reproduce_sets_our_figures_beside_the_papers_draws_them_and_resumes(gridwar, tmp_path):
    command = "reproduce", "mission", "--seeds", 2, "--out", tmp_path, "--jobs", 2
    report = json.loads(gridwar(*command, "--json").out)
    solved = {name: row["solved"] for name, row in report["policies"].items()}
    assert [solved[name]["paper"] for name in ("rbp", "ep", "ep+astar")] == [29, 45, 60]
    assert solved["optimal"]["by_seed"] == [60, 60]
    assert report["policies"]["ep+astar"]["solved_hard"]["by_seed"] == [10, 10]
    assert sum(count["mean"] for count in report["ep+ against ep"]["game time"].values()) == 60
    assert len(report["worlds"]) == 70
    for name in ("figure-4", "figure-5", "figure-6", "convergence", "routes"):
        with Image.open(tmp_path / f"mission-{name}.png") as plot:
            assert len(plot.getcolors(2**24)) > 100
    assert "ep+ against ep" in gridwar(*command).out
    assert json.loads((tmp_path / "mission-report.json").read_text()) == report
    assert "other seeds" in gridwar("reproduce", "mission", "--out", tmp_path).err


def test_in_a_contest_any_success_beats_a_failure_and_two_failures_tie():
    (base,) = baselines.evaluate("optimal", mission_on(drawn("SX")))
    pairs = [(5, 9), (9, 5), (5, 5), (9, None), (None, None)]
    episodes = [
        replace(
            base,
            policy=policy,
            world=str(pair),
            time=time or 1,
            outcome="success" if time else "death",
        )
        for pair in pairs
        for policy, time in zip("ab", pair, strict=True)
    ]
    tally = contest(baselines.Results(episodes), "a", "b", "time")
    assert {key: count["mean"] for key, count in tally.items()} == {
        "faster": 2,
        "equal": 2,
        "slower": 1,
    }


def test_pareto_lists_the_front_and_places_policies(gridwar, tmp_path):
    path = tmp_path / "a$b$.toml"
    save_worlds(path, [drawn("..... S...X .....", enemies=[sentry(0, 2, (1, 0), 60)])])
    run = gridwar(
        "pareto", "astar", "random", "--world", path, "--json", "--out", tmp_path / "p.png"
    )
    report = json.loads(run.out)
    front = [(plan["time"], plan["fuel"], plan["resistance"]) for plan in report["front"]]
    assert front == [(4, 234, 40), (9, 223, 100)]
    assert [policy["beaten_by"] for policy in report["policies"]] == [0, 2]
    assert (tmp_path / "p.png").stat().st_size > 5000
    assert "223" in gridwar("pareto", "--world", path).out


@pytest.mark.parametrize(
    ("rows", "legend"), [("S...X", ["front", "best within that time", "optimal"]), ("S~X", [])]
)
def test_the_pareto_legend_lists_only_what_is_drawn(monkeypatch, tmp_path, rows, legend):
    figures = []
    monkeypatch.setattr("baselines.studies.worlds.save", lambda figure, _: figures.append(figure))
    policies = {"spinner": lambda observation: 1, "optimal": "optimal"}
    baselines.pareto(drawn(rows), policies, plot=tmp_path / "front.png")
    (figure,) = figures
    assert [text.get_text() for box in figure.legends for text in box.get_texts()] == legend
    assert "Failed, so not shown: spinner (withoutfuel)" in figure.get_suptitle()


def test_an_unsolvable_world_has_an_empty_front(gridwar, tmp_path):
    save_worlds(tmp_path / "moat.toml", [drawn("S~X")])
    run = gridwar("pareto", "ep", "--world", tmp_path / "moat.toml", "--out", tmp_path / "p.svg")
    assert (run.code, "unsolvable" in run.out) == (0, True)


def test_reproduce_planners_counts_evaluations_and_agrees_with_evaluate(gridwar, tmp_path):
    command = "reproduce", "planners", "--world", "tight", "--generations", 2, "--seeds", 1
    assert "solved of 20" in gridwar(*command, "--out", tmp_path).out
    curves = json.loads((tmp_path / "planners-report.json").read_text())["curves"]["tight"]
    env = gym.make("GridWar/Mission-v0", world="tight")
    for name, (first, second) in curves.items():
        assert first["evaluations"] == 1 < second["evaluations"] <= 1 + 80
        direct = baselines.evaluate(baselines.make(name, generations=2), env).summary()
        assert second["solved"]["mean"] == direct.solved.mean
        assert second["regret"]["mean"] == pytest.approx(direct.regret.mean)
    assert (tmp_path / "planners.png").exists()


def test_reproduce_sparring_scores_each_method_on_the_test_split(gridwar, tmp_path):
    sizes = "--population", 2, "--generations", 1, "--members", 1, "--seeds", 1, "--out", tmp_path
    assert "16 battles each" in gridwar("reproduce", "sparring", *sizes).out
    methods = json.loads((tmp_path / "sparring-report.json").read_text())["methods"]
    assert [*methods] == ["ga", "map-elites", "gp", "random genomes", "random programs"]
    for method in methods.values():
        results = baselines.battle(
            [*method["best"], "sparring-1000000"], battles=1, rounds=35, seed=10**6
        )
        assert method["aps"]["mean"] == pytest.approx(100 * results.score_share[0].mean)
    # With one generation, GP is the same as its control.
    assert methods["gp"]["best"] == methods["random programs"]["best"]


def test_a_longer_ga_run_continues_the_run_that_the_methods_are_compared_at(tmp_path, monkeypatch):
    monkeypatch.setattr("baselines.studies.tanks._TABLE_3_GENERATIONS", 1)
    sizes = {"opponents": ["fire"], "generations": 2, "fresh_rounds": 4}
    report = baselines.reproduce("tanks", tmp_path, seeds=1, **sizes)
    for generations, row in ((1, report["methods"]["fire"]["ga"]), (2, report["table_4"]["fire"])):
        direct = baselines.evolve("fire", settings={"generations": generations}, fresh_rounds=4)
        assert (row["best"], row["fitness"]["mean"]) == ([direct.best], direct.profile.fitness)
