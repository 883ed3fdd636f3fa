"""A run resumes only from work that the current code would repeat, and replaces no user's file."""

import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from support.worlds import MISSION

import baselines
from baselines.runs.folders import unused_path
from baselines.runs.locks import locked

DUCK = "format = 1\ncircle = 0\nretreat = 0\naim = 0\npower = 0\nremember = 0\n"
EPISODES = Counter()  # By policy. A replay copies policies, but not this module's variables.


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def files_in(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def names_in(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def assert_refused(run, message):
    before = files_in()
    with pytest.raises(ValueError, match=message):
        run()
    assert files_in() == before


class Wanderer(baselines.Policy):
    """Plays at random, but only turns in the episodes for which `turns(size, seed)` is true."""

    def __init__(self, name="wanderer", turns=lambda size, seed: False):
        self.name, self.turns, self.seeds = name, turns, []

    def reset(self, env, seed=None):
        EPISODES[self.name] += 1
        self.seeds.append(seed)
        self.rng = np.random.default_rng(seed)
        self.only_turns = self.turns(env.unwrapped.world.size, seed)

    def act(self, observation):
        return 1 if self.only_turns else int(self.rng.integers(3))


def evaluate(policy, env=None, journal="run.journal", **options):
    env = env or gym.make(MISSION, max_episode_steps=6)
    return baselines.evaluate(policy, env, journal=journal, **options)


@pytest.mark.parametrize("turns", [lambda size, seed: size == 50, lambda size, seed: seed == 2])
def test_an_edit_that_changes_only_some_episodes_of_one_policy_is_seen(turns):
    evaluate(["random", Wanderer()], seeds=4)
    edited = ["random", Wanderer(turns=turns)]
    assert_refused(lambda: evaluate(edited, seeds=4), r"repeating .*wanderer.* left as it is")


def test_the_check_replays_three_square_roots_of_each_policys_episodes_on_copies():
    policies, options = [Wanderer("a"), Wanderer("b")], {"worlds": range(20), "seeds": 5}
    original = evaluate(policies, **options)
    EPISODES.clear()
    assert evaluate(policies, **options) == original
    assert EPISODES.total() == 60 and EPISODES["a"] == 30
    assert [len(policy.seeds) for policy in policies] == [100, 100]


def test_a_journal_resumes_on_another_executor():
    whole = evaluate([Wanderer(), "random"], worlds=range(8))
    lines = Path("run.journal").read_text().splitlines(keepends=True)
    Path("run.journal").write_text("".join(lines[:12]))
    with ThreadPoolExecutor(2) as executor:
        assert evaluate([Wanderer(), "random"], worlds=range(8), executor=executor) == whole


def test_a_policy_that_cannot_be_copied_resumes():
    policy = Wanderer()
    policy.lock = threading.Lock()
    assert evaluate(policy, worlds=range(3)) == evaluate(policy, worlds=range(3))


def test_settings_that_hold_an_address_resume():
    first, second = Wanderer(), Wanderer()
    first.settings, second.settings = object(), object()
    assert evaluate(first, worlds=[0]) == evaluate(second, worlds=[0])


def test_an_edited_wrapper_is_seen():
    def shifted(shift):
        env = gym.make(MISSION, max_episode_steps=6)
        return gym.wrappers.TransformAction(env, lambda action: (action + shift) % 3, None)

    assert evaluate("rbp", shifted(0), worlds=[0]) == evaluate("rbp", shifted(0), worlds=[0])
    assert_refused(lambda: evaluate("rbp", shifted(1), worlds=[0]), "repeating")


@pytest.mark.parametrize("seed", [None, 0])
def test_a_policy_that_ignores_its_seed_is_refused(seed):
    def run():
        rng = np.random.default_rng(seed)
        evaluate(lambda observation: int(rng.integers(1, 3)), worlds=range(6))

    run()
    assert_refused(run, "cannot be verified because it ignores its seed")


def evolve(opponent="fire", generations=2, settings=None, **options):
    settings = {"population": 4, "generations": generations, "battles": 1} | (settings or {})
    run = baselines.evolve(opponent, settings=settings, fresh_rounds=2, **options)
    return replace(run, seconds=0)


@pytest.fixture
def no_plots(monkeypatch):
    for plot in ("_plot_history", "_plot_archive"):
        monkeypatch.setattr(f"baselines.evolution.report.{plot}", lambda *arguments: None)


def hooks(sign=1, parent=0, swaps=True, gene=0):
    return {
        "fitness": lambda profile: sign * profile.distance,
        "selection": lambda fitness, count, rng: (np.arange(count) + parent) % len(fitness),
        "crossover": lambda mother, father, rng: (
            (father, mother) if swaps else (father, 0 * mother)
        ),
        "mutation": lambda genes, rate, rng: np.where(rng.random(30) < rate, gene, genes),
        "crossover_rate": 1.0,
    }


@pytest.mark.parametrize("edit", [{"sign": -1}, {"parent": 1}, {"swaps": False}, {"gene": 1}])
def test_an_edit_of_any_hook_of_a_search_is_seen(edit):
    evolve(settings=hooks(), checkpoint="run.json")
    assert_refused(
        lambda: evolve(generations=3, settings=hooks(**edit), checkpoint="run.json"),
        "repeating generation",
    )


def test_an_edit_that_affects_only_the_last_generation_is_seen():
    def fitness(favoured):
        return {"fitness": lambda profile: profile.fitness + (profile.distance == favoured)}

    evolve(generations=6, settings=fitness(None), checkpoint="run.json")
    _, last_profile = json.loads(Path("run.json").read_text())["population"][-1]
    edited = fitness(baselines.Profile(*last_profile).distance)
    assert_refused(lambda: evolve("fire", 7, edited, checkpoint="run.json"), "generation 6")


@pytest.mark.parametrize("method", ["ga", "map-elites", "random", "gp"])
def test_a_resumed_search_equals_a_whole_one_and_calls_the_users_hook_as_often(method):
    calls = []

    def fitness(profile):
        calls.append(profile)
        return profile.fitness

    whole = evolve("fire", 5, {"fitness": fitness}, method=method)
    whole_calls = calls.copy()
    evolve("fire", 4, {"fitness": fitness}, method=method, checkpoint="run.json")
    calls.clear()
    assert evolve("fire", 5, {"fitness": fitness}, method=method, checkpoint="run.json") == whole
    assert calls == whole_calls[4 * 4 :]


def test_an_edited_python_opponent_is_seen():
    def tank(speed):
        return {"mine": lambda observation: np.array([speed, 0.5, 0, 0, 1], np.float32)}

    evolve(tank(0), 1, checkpoint="run.json")
    assert_refused(lambda: evolve(tank(1), checkpoint="run.json"), "repeating generation 1")


def test_a_default_folder_resumes_only_an_interrupted_run_that_passes_the_check(no_plots):
    def run():
        return evolve("foe.gp", out_parent="runs").folder

    Path("foe.gp").write_text(DUCK)
    first = run()
    finished = files_in(first)
    second = run()
    assert second.name == f"{first.name}-2" and files_in(first) == finished
    (second / "report.json").unlink()
    assert run() == second

    (second / "report.json").unlink()
    interrupted = files_in(second)
    Path("foe.gp").write_text(DUCK.replace("circle = 0", "circle = 1"))
    assert run().name == f"{first.name}-3" and files_in(second) == interrupted
    assert_refused(lambda: evolve("foe.gp", out=second), "begun with other robots")
    assert_refused(
        lambda: evolve("foe.gp", out_parent="runs", checkpoint=first / "checkpoint.json"), "robots"
    )
    assert len(names_in("runs")) == 3


@pytest.mark.parametrize("name", ["report.json", "history.png", "archive.png", "best.gp"])
def test_a_search_replaces_no_file_of_the_users_in_a_named_folder(name):
    Path(name).write_text('{"format": "mine"}')
    assert_refused(lambda: evolve(method="gp", out="."), f"{name}: the run would replace")


def test_a_search_keeps_a_program_that_the_user_has_edited(no_plots):
    evolve(method="gp", out=".")
    evolve(method="gp", generations=3, out=".")
    Path("best.gp").write_text(DUCK)
    assert_refused(lambda: evolve(method="gp", generations=4, out="."), "best.gp: the run would")


def planners(out=None):
    return baselines.reproduce(
        "planners", out, seeds=1, worlds=["tight"], generations=1, plots=False
    )


def test_a_study_reuses_a_finished_run_only_if_it_is_named():
    report = planners()
    finished = files_in("reproduction")
    assert planners() == report and files_in("reproduction") == finished
    assert names_in() == ["reproduction", "reproduction-2"]
    assert planners("reproduction") == report and files_in("reproduction") == finished

    journal = Path("reproduction/planners.journal")
    *lines, last = journal.read_text().splitlines()
    journal.write_text("\n".join([*lines, json.dumps(json.loads(last) | {"regret": 9.0})]))
    assert_refused(lambda: planners("reproduction"), r"ep\+astar.*regret was 9.0")


@pytest.mark.parametrize("name", ["planners-report.json", "planners.png", "planners.journal"])
def test_a_study_replaces_no_file_of_the_users_in_a_named_folder(name):
    Path(name).write_text("mine")
    assert_refused(lambda: planners("."), name)


def test_learn_rules_keeps_the_rules_of_an_earlier_run(gridwar):
    Path("rbp_rules.json").write_text("mine")
    assert "rbp_rules-2.json" in gridwar("learn-rules", "--maps", 1, "--generations", 1).out
    assert Path("rbp_rules.json").read_text() == "mine"
    assert names_in() == ["rbp_rules-2.json", "rbp_rules.json"]


def test_a_second_run_on_one_file_is_refused_and_no_lock_is_left():
    with locked("run.journal"), locked("run.json"):
        assert_refused(lambda: evaluate("random"), "another run is writing")
        assert_refused(lambda: evolve(checkpoint="run.json"), "another run is writing")
    assert names_in() == []


def test_two_runs_at_once_get_different_default_names():
    Path("duel.png").touch()
    name, picture = Path("duel.npz"), lambda path: path.with_suffix(".png")
    with unused_path(name, picture) as first, unused_path(name, picture) as second:
        assert (first.name, second.name) == ("duel-2.npz", "duel-3.npz")
