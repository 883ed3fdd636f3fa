"""A user's fitness and operators in the search, and an outside optimiser's batches."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

import baselines
from baselines import Genome, Program, SearchSettings
from gym_gridwar import HookError

SMALL = {"population": 6, "generations": 3, "battles": 1}
ORBITER = Program("format=1\ncircle=1\nretreat=0\naim=0\npower=2\nremember=0")


def evolve(method="ga", checkpoint=None, **settings):
    options = {"method": method, "checkpoint": checkpoint, "fresh_rounds": 4}
    return replace(baselines.evolve("fire", settings=SMALL | settings, **options), seconds=0)


def last_generation(tmp_path, method="ga", **settings):
    evolve(method, path := tmp_path / "run.json", elites=0, **settings)
    return [genome for genome, _ in json.loads(path.read_text())["population"]]


def test_the_search_follows_the_users_fitness_even_below_zero():
    size = {"population": 20, "generations": 6}
    quiet, loud = (evolve(fitness=lambda profile, k=k: k * profile.shots, **size) for k in (-1, 1))
    assert quiet.profile.shots < 15 and loud.profile.shots > 30
    assert (
        quiet.history[0].mean_fitness
        == -loud.history[0].mean_fitness
        < quiet.history[-1].mean_fitness
    )
    assert all(
        specimen.profile.fitness == specimen.profile.shots
        for specimen in [loud, *loud.archive, *loud.discoveries]
    )


def test_the_default_fitness_as_a_hook_changes_nothing():
    assert evolve(fitness=lambda profile: profile.fitness) == evolve()


@pytest.mark.parametrize("method", ["ga", "map-elites", "gp"])
def test_the_users_selection_picks_the_parents(method, tmp_path):
    def only_the_fittest(fitness, count, generator):
        return [fitness.argmax()] * count

    rates = {"crossover_rate": 0, "mutation_rate": 0}
    assert len({*last_generation(tmp_path, method, selection=only_the_fittest, **rates)}) == 1


def test_the_users_crossover_and_mutation_make_the_children(tmp_path):
    def two_extremes(mother, father, generator):
        assert mother.shape == father.shape == (30,)
        return np.zeros(30, int), [6, 1, 2, 4, 2, 3] * 5

    def first_gene_by_rate(genes, rate, generator):
        genes[0] = 10 * rate
        return genes

    hooks = {"crossover": two_extremes, "mutation": first_gene_by_rate}
    children = last_generation(tmp_path, crossover_rate=1, mutation_rate=0.3, **hooks)
    assert children == ["3" + Genome(code)[1:] for code in ["000000"] * 3 + ["612423"] * 3]


def test_with_gp_the_operators_get_programs(tmp_path):
    def same_constants(program, rate, generator):
        return program.with_constants([0.25] * len(program.constants))

    hooks = {"crossover": lambda *_: (ORBITER, str(ORBITER)), "mutation": same_constants}
    children = last_generation(tmp_path, "gp", crossover_rate=1, **hooks)
    assert {*children} == {ORBITER.with_constants([0.25] * 5)}


def fails(*_):
    return 1 / 0


@pytest.mark.parametrize(
    ("hooks", "message"),
    [
        ({"fitness": fails}, r"fitness hook fails: ZeroDivisionError.*test_hooks.py, line"),
        ({"fitness": lambda profile: math.nan}, "fitness hook <lambda>: it returned NaN"),
        ({"fitness": lambda profile: np.float32("inf")}, "returned inf"),
        ({"fitness": lambda profile: None}, "returned None"),
        ({"fitness": lambda: 1}, "fitness hook <lambda>: TypeError"),
        ({"selection": fails}, "selection hook fails"),
        ({"selection": lambda _, count, __: [-1] * count}, r"returned -1 at \[0\]"),
        ({"selection": lambda *_: [0]}, "return 6 indices"),
        ({"crossover": lambda mother, *_: mother}, "return two children"),
        ({"crossover": lambda mother, *_: (mother, mother[1:])}, "return 30 genes"),
        (
            {"mutation": lambda genes, *_: genes * math.nan},
            "mutation hook <lambda>: it returned NaN",
        ),
        ({"mutation": lambda *_: [2] * 30}, r"2 at \[1\]; use a whole number from 0 to 1"),
        ({"mutation": lambda *_: [0.5] * 30}, "returned 0.5"),
        ({"method": "gp", "mutation": lambda *_: "format = 1"}, "no line for circle"),
        (
            {"method": "gp", "max_nodes": 5, "mutation": lambda *_: ORBITER.replace("2.0", "-way")},
            "6 nodes",
        ),
    ],
)
def test_a_wrong_hook_stops_the_run_with_its_name(hooks, message):
    with pytest.raises(HookError, match=message):
        evolve(crossover_rate=1, **hooks)


@pytest.mark.parametrize(
    ("method", "setting"), [("random", {"mutation": fails}), ("ga", {"max_nodes": 50})]
)
def test_what_a_method_would_ignore_is_refused(method, setting):
    with pytest.raises(ValueError, match=f"{method} has no use"):
        evolve(method, **setting)


@pytest.mark.parametrize("spec", ["no_such_module:f", "math:tau", "fitness", 3])
def test_what_is_no_function_is_refused(spec):
    with pytest.raises(HookError, match=r"^fitness: (cannot load|found)"):
        SearchSettings(fitness=spec)


def test_the_checkpoint_survives_a_hook_that_fails_and_goes_on_with_no_other(tmp_path):
    path, outage = tmp_path / "run.json", tmp_path / "outage"

    def flaky(profile):
        if outage.exists() and path.exists():
            raise OSError("the disk is away")
        return profile.accuracy

    outage.touch()
    with pytest.raises(HookError, match="flaky: OSError") as failure:
        evolve(checkpoint=path, fitness=flaky)
    assert isinstance(failure.value.__cause__, OSError)
    outage.unlink()
    assert len(json.loads(saved := path.read_text())["history"]) == 1
    for others in ({}, {"fitness": fails}, {"fitness": flaky, "mutation": fails}):
        with pytest.raises(ValueError, match=r"begun with other (fitness|mutation)"):
            evolve(checkpoint=path, **others)
    assert path.read_text() == saved
    assert evolve(checkpoint=path, fitness=flaky) == evolve(fitness=flaky)


def test_the_command_takes_hooks_by_name_and_names_one_that_fails(gridwar, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_hooks.py").write_text("good = lambda s: -s.shots\ndef bad(s): return s.luck")
    command = "evolve", "fire", "--population", 4, "--generations", 2, "--fresh-rounds", 2
    assert gridwar(*command, "--fitness", "own_hooks:good", "--out", "run").code == 0
    report = json.loads((tmp_path / "run" / "report.json").read_text())
    assert report["best"]["fitness"] == -report["best"]["shots"]
    assert "other fitness" in gridwar(*command, "--out", "run").err
    failed = gridwar(*command, "--fitness", "own_hooks:bad")
    assert failed.code == 1 and failed.err.count("\n") == 1
    assert "hook bad: AttributeError" in failed.err and "own_hooks.py, line 2" in failed.err


def test_a_vector_cuts_each_gene_evenly():
    assert Genome.from_vector([0.5] * 30) == Genome("311212")
    assert Genome.from_vector([-3, 0.49, 1, 0.2, math.inf, 0.75] * 5) == Genome("002123")


def test_a_batch_scores_each_as_profile_does_whatever_else_is_in_it():
    batch = ["412422", np.full(30, 0.5), ORBITER, "000000", "412422"]
    alone = ["412422", "311212", ORBITER, "000000", "412422"]
    expected = [baselines.profile(tank, "crazy", rounds=3, seed=5) for tank in alone]
    assert baselines.profile_batch(batch, "crazy", battles=3, seed=5) == expected
    vectors = np.array([ORBITER.constants, [0, 0, 0, 0, 0]])
    orbiter, idler = baselines.profile_batch(vectors, "crazy", template=ORBITER, battles=3, seed=5)
    assert orbiter == expected[2] and idler.shots == 0
    with pytest.raises(ValueError, match=r"candidates\[1\]: vector\[0\]: found nan"):
        baselines.profile_batch([[0] * 30, [math.nan] * 30])


def test_a_battle_has_the_rounds_of_the_settings():
    run = baselines.evolve("fire", settings=SearchSettings(2, 1, rounds=4), fresh_rounds=1)
    assert run.archive[0].profile.rounds == 3 * 4
