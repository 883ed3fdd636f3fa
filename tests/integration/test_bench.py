import itertools
import json
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import baselines
from baselines.bench import algorithms, envs, evaluation, suite, timing
from baselines.bench.page import HEADINGS_AND_METHODS
from baselines.evolution.gp.interpreter import MACHINE
from baselines.evolution.gp.language import ARITIES
from baselines.robocode.export import find_jdk
from gym_gridwar.hunt import HuntEnv

PARTS = "envs", "training", "scaling", "multi-agent", "battles", "evolution", "planners"


@pytest.mark.filterwarnings("ignore")  # The peers' own.
def test_bench_reports_rates_with_ratios_to_peers(gridwar):
    report = json.loads(gridwar("bench", *PARTS, "--seconds", 0, "--json").out)
    rows = {row["name"]: row for row in report["envs"]}
    assert "CartPole-v1" in rows["Mission-v0"]["ratios"]
    assert list(rows["Duel-v1 vector, 1,024 envs"]["ratios"]) == ["CartPole-v1 vector, 16,384 envs"]
    assert {row["name"] for row in report["multi_agent"]} >= {
        f"{game}, {form}"
        for game in ("Hunt-v0", "Battle-v1")
        for form in ("parallel", "1,024 envs")
    }
    battles, results = report["battles"], baselines.battle(["walls", "fire"], battles=1, rounds=35)
    assert battles["ticks"] / battles["rounds"] == pytest.approx(results.mean_ticks.mean)
    assert report["evolution"]["rounds"] == 2 * 1 * 3  # Population, generations and battles.
    assert sum(len(row["ratios"]) for row in report["scaling"]) == 5
    trained_in = {row["name"]: [*row["ratios"]] for row in report["training"]}
    assert trained_in["Escape-v0, 1,024 envs"] == ["CartPole-v1 vector, 16,384 envs"]
    assert trained_in["Mission-v0, 256 envs, map"] == ["Filling an array of the same size"]
    assert list(report["evolution"]["seconds"]) == ["corners", "fire", "walls"]
    assert list(report["planners"]["seconds"]) == ["ep", "ep+", "ep+astar"]
    assert (report["battles"]["robocode"] is None) == (find_jdk() is None)
    if real := battles["robocode"]:  # Two rounds of it, which no gun can end before tick 100.
        assert 100 < real["ticks"] / real["rounds"] < 10 * results.mean_ticks.mean
        relayed = battles["relayed"]  # The same rounds, since our Walls plays as Robocode's.
        assert relayed["ticks"] / relayed["rounds"] == pytest.approx(real["ticks"] / real["rounds"])
    assert [*rows["Duel-v1 vector, 1,024 envs, sparring"]["ratios"]] == [
        "Duel-v1 vector, 1,024 envs"
    ]


def test_bench_sets_programs_and_hooks_beside_what_they_replace(gridwar):
    rows = json.loads(gridwar("bench", "hooks", "--seconds", 0, "--json").out)["hooks"]
    assert [len(row["ratios"]) for row in rows] == [0, 1, 1, 0, 1, 0, 1, 0, 1]
    program = baselines.Program(algorithms.hundred_nodes())
    tree = program.trees[-1]
    machine = np.frombuffer(program.loadout().first_memory, MACHINE)
    assert len(tree) == 100 and machine["length"] > sum(node in ARITIES for node in tree)


def test_bench_evaluates_models_in_the_same_episodes_as_their_weight_files(monkeypatch):
    monkeypatch.setattr(evaluation, "_SEEDS", 1)
    monkeypatch.setattr(evaluation, "_DUELS", 1)
    cases = evaluation.EVALUATION_CASES
    steps = {case.name: case.prepare()() for case in cases}
    pairs = [(steps[case.name], steps[peer]) for case in cases for peer in case.peers]
    assert len(pairs) == 8 and all(ours == peer > 0 for ours, peer in pairs)


def test_bench_writes_a_page_with_its_command_machine_methods_and_tables(
    gridwar, tmp_path, monkeypatch
):
    monkeypatch.setattr(timing, "rate", lambda burst, seconds: burst())
    cases = [
        timing.Case("ours", lambda: lambda: 1_234_567, ("peer",)),
        timing.Case("peer", lambda: iter([0, 1e5, 2e5, 2e5, 2e5, 2e5, 2e5, 1e7]).__next__),
    ]
    monkeypatch.setitem(suite.PARTS, "scaling", partial(suite._rates, "scaling", cases))
    run = gridwar("bench", "scaling", "--seconds", 0, "--out", tmp_path / "speed.md")
    page = " ".join((tmp_path / "speed.md").read_text(encoding="utf-8").split())
    assert "`gridwar bench scaling --seconds 0 --out FILE`" in page
    assert f"Gymnasium {gym.__version__}" in page
    assert f"## Scaling {HEADINGS_AND_METHODS['scaling'][1]} | Case |" in page
    assert "| ours | peer | 1,230,000 | 6.17 (0.123 to 12.3) |" in page and "1,230,000" in run.out
    assert [*HEADINGS_AND_METHODS] == [*suite.PARTS]


def test_a_page_that_cannot_be_written_is_refused_before_any_timing(gridwar, tmp_path):
    run = gridwar("bench", "--out", tmp_path)
    assert (run.code, run.out, run.err.count("\n")) == (1, "", 1)


def test_a_rate_is_steps_over_time_without_the_burst_that_warms_up():
    steps, clock = iter([1000, 30, 50]), iter([10.0, 10.0, 11.0, 14.0])
    assert timing.rate(lambda: next(steps), 2, lambda: next(clock)) == (30 + 50) / 4


def test_a_ratio_is_the_median_of_the_rounds_ratios_and_a_missing_peer_is_left_out(monkeypatch):
    monkeypatch.setattr(timing, "rate", lambda burst, seconds: burst())
    ours, peer = iter([0, 10, 10, 10, 40, 90, 90, 90]), iter([0, 1, 1, 10, 40, 9, 9, 90])
    cases = [
        timing.Case("ours", lambda: ours.__next__, ("peer", "absent")),
        timing.Case("peer", lambda: peer.__next__),
        timing.Case("absent", None, needs="no_such_module"),
    ]
    rows = timing.measure(cases, 0)
    assert rows == [
        {
            "name": "ours",
            "steps_per_second": 40,
            "ratios": {"peer": 10},
            "ranges": {"peer": [1, 10]},
        },
        {"name": "peer", "steps_per_second": 9, "ratios": {}, "ranges": {}},
    ]
    assert timing.missing_peers(cases) == ["no_such_module"]


def test_a_burst_counts_the_steps_that_were_taken(monkeypatch):
    calls, make = itertools.count(), gym.make
    counted = lambda action: (next(calls), action)[1]  # noqa: E731
    monkeypatch.setattr(
        gym, "make", lambda name: gym.wrappers.TransformAction(make(name), counted, None)
    )
    assert envs.single(envs.MISSION)() == next(calls) == 200

    hunt, acting = HuntEnv(["m15-1a", "m50-1a"]), []  # The first has fewer enemies than agents.
    step = hunt.step
    hunt.step = lambda actions: acting.append(1 + len(hunt.enemies)) or step(actions)
    assert envs._parallel(hunt)() == sum(acting) < len(acting) * len(hunt.possible_agents)


def test_bench_starts_an_env_from_an_empty_cache_and_again(gridwar, monkeypatch):
    has_files, start = [], suite._seconds_to_first_step

    def watched(env_id, cache):
        has_files.append(any(path.is_file() for path in Path(cache).rglob("*")))
        start(env_id, cache)
        return [9, 3, 1, 2][len(has_files) - 1]

    monkeypatch.setattr(suite, "_STARTING_IDS", ["GridWar/Mission-v0"])
    monkeypatch.setattr(suite, "_seconds_to_first_step", watched)
    (seconds,) = json.loads(gridwar("bench", "starting", "--json").out)["starting"].values()
    assert (has_files, seconds) == ([False, True, True, True], {"cold": 9, "warm": 2})


def test_training_is_measured_beside_sb3_with_a_network_no_smaller(gridwar, monkeypatch):
    monkeypatch.setattr(timing, "ROUNDS", 1)
    monkeypatch.setattr(timing, "rate", lambda burst, seconds: 1.0)  # Each has run once already.
    monkeypatch.setattr(suite, "seconds_to_score", lambda game, workers, seed: seed**2 / workers)
    report = json.loads(gridwar("bench", "learning", "--json").out)
    assert [len(row["ratios"]) for row in report["learning"]] == [2, 1, 0, 0] * 2 + [1, 0, 0, 1]
    assert report["seconds_to_score"] == {"mission": [1, 0.5], "duel": [1, 0.5]}
    # SB3's networks are 43-128-64-3 with 43-64-64-1 for the mission. For the duel they are
    # 48-64-64-5 with 48-64-64-1, and five standard deviations.
    for game, sb3_size in (("mission", 14_083 + 7_041), ("duel", 7_621 + 7_361 + 5)):
        ours = sum(tensor.numel() for tensor in algorithms._trainer(game).model.parameters())
        assert sb3_size <= ours < 1.2 * sb3_size
