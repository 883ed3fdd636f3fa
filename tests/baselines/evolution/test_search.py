import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from types import SimpleNamespace

import numpy as np
import pytest

import baselines
from baselines import GeneticSettings, Genome, Profile
from baselines.evaluation.matchups import Matchups
from baselines.evolution.confirmation import discoveries
from baselines.evolution.evaluator import Evaluator
from baselines.evolution.operators import genomes as breeding
from baselines.evolution.population import Specimen, cell_of, fittest_by_cell
from baselines.evolution.search import Search, run_generations

LOW, HIGH = Genome("000000"), Genome("612423")
SMALL = GeneticSettings(population=4, generations=3)
PLAIN = Profile(3, 1.0, 0.9, shots=20, accuracy=0.4, ram_share=0, distance=400, irregularity=0.3)


def bred(genomes, fitness, **settings):
    """The generation after `genomes`. No battle is played."""
    parents = [
        Specimen(g, PLAIN._replace(fitness=f)) for g, f in zip(genomes, fitness, strict=True)
    ]
    search = Search(history=[None], population=parents)
    unplayed = SimpleNamespace(specimens=lambda genomes, *_: [Specimen(g, PLAIN) for g in genomes])
    next(run_generations(search, "ga", GeneticSettings(**settings), 0, unplayed))
    return [specimen.genome for specimen in search.population]


def children(parents, weights, count=6000, **settings):
    return bred(parents, weights, population=count, elites=0, selection_rate=1, **settings)


def evolve(opponents="fire", settings=SMALL, **options):
    return replace(
        baselines.evolve(opponents, settings=settings, fresh_rounds=5, **options), seconds=0
    )


def test_the_defaults_are_table_3():
    assert list(asdict(GeneticSettings()).values()) == [25, 100, 0.6, 0.6, 0.1, 1, 3]


def test_mutation_flips_a_tenth_of_the_genes_and_favours_no_value():
    genes = np.array([child.genes for child in children([LOW], [1])])
    assert (genes != 0).mean() == pytest.approx(0.1, abs=0.003)
    for digit, values in enumerate((7, 2, 3, 5, 3, 4)):
        shares = np.bincount(genes[:, digit::6].ravel())[1:] / genes[:, digit::6].size
        assert shares == pytest.approx([0.1 / (values - 1)] * (values - 1), rel=0.15)


def test_crossover_cuts_once_in_six_pairs_of_ten():
    brood = children([LOW, HIGH], [1, 1], mutation_rate=0)
    cuts = Counter(np.count_nonzero(np.diff(np.array(child.genes) > 0)) for child in brood)
    assert set(cuts) == {0, 1}
    assert cuts[1] / len(brood) == pytest.approx(0.6 / 2, abs=0.025)  # Half of all pairs differ.


def test_the_elite_survives_and_the_fittest_six_tenths_breed_by_roulette():
    genomes = [Genome(f"{move}00000") for move in range(5)]
    fitness = [0.15, 0.4, 0.1, 0.3, 0.2]
    elite, *rest = bred(genomes, fitness, population=9001, crossover_rate=0, mutation_rate=0)
    assert elite == genomes[1]
    counts = [rest.count(genome) for genome in genomes]
    assert counts == pytest.approx([0, 4000, 0, 3000, 2000], rel=0.06)
    assert len(children([LOW, HIGH], [0, 0], 5)) == 5


def test_diversity_is_the_share_of_genes_in_which_two_differ():
    assert breeding.diversity([LOW, LOW]) == 0
    assert breeding.diversity([LOW, LOW, HIGH]) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("figures", "style"),
    [
        ({}, None),
        ({"shots": 0, "ram_share": 0.8}, "Bumping king"),
        ({"shots": 1, "accuracy": 1}, "Runaway"),
        ({"accuracy": 0.7, "irregularity": 0.6}, "Master shot"),
        ({"shots": 60, "accuracy": 0.1}, "Rambo"),
        ({"irregularity": 0.6}, "Upset driver"),
    ],
)
def test_styles_follow_from_the_figures(figures, style):
    assert PLAIN._replace(**figures).style == style


def test_a_profile_tells_what_the_sample_robots_are_known_for():
    duck, rammer, spinner, turret = (
        baselines.profile(tank, "sittingduck", rounds=20)
        for tank in ("sittingduck", "ramfire", "spinbot", "trackfire")
    )
    assert (duck.shots, duck.ram_share, duck.irregularity) == (0, 0, 0)
    assert rammer.ram_share > 0.05 and rammer.distance < 200 < turret.distance
    # Seven hits of power 3 kill, and a bullet or two may still be on its way.
    assert turret.shots * turret.accuracy == pytest.approx(7) and turret.fitness == 1
    assert spinner.irregularity < 0.15
    assert (
        baselines.profile("100000").irregularity
        < 0.1
        < 0.4
        < baselines.profile("000000").irregularity
    )


def test_the_archive_keeps_the_fittest_of_each_cell():
    better, elsewhere = PLAIN._replace(fitness=0.95, shots=25), PLAIN._replace(fitness=0.1, shots=1)
    kept = fittest_by_cell(Specimen(LOW, each) for each in (PLAIN, elsewhere, better))
    assert [each.profile for each in kept] == [better, elsewhere]


def test_a_lucky_loser_is_not_a_discovery():
    search = Search(archive=[Specimen(Genome(code), PLAIN) for code in ("600000", "412422")])
    found = discoveries(search, Evaluator(Matchups("walls"), None), np.random.default_rng(0))
    assert [(each.genome[:6], each.profile.rounds) for each in found] == [("412422", 30)]


def test_the_ga_raises_fitness_and_its_best_wins_through_the_battle_command():
    run = baselines.evolve("walls", settings=GeneticSettings(generations=15), fresh_rounds=50)
    assert run.history[-1].mean_fitness > run.history[0].mean_fitness + 0.1
    assert baselines.battle([run.best, "walls"], seed=9).win_rate[0].mean >= 0.9
    assert len({cell_of(each.profile) for each in run.discoveries}) == len(run.discoveries) > 5


@pytest.mark.parametrize("method", ["ga", "map-elites", "random"])
def test_neither_an_executor_nor_an_interruption_changes_the_result(method, tmp_path, monkeypatch):
    whole, path, add = evolve(method=method), tmp_path / "run.json", Search.add
    with ThreadPoolExecutor(2) as pool:
        assert evolve(method=method, executor=pool) == whole

    def interrupted(search, *arguments):
        if len(search.history) == 2:
            raise KeyboardInterrupt
        add(search, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Search, "add", interrupted)
        evolve(method=method, checkpoint=path)
    assert len(json.loads(path.read_text())["history"]) == 2
    assert evolve(method=method, checkpoint=path) == whole != evolve(method=method, seed=1)


def test_several_opponents_are_fought_one_by_one_or_in_a_melee():
    assert list(evolve(["fire", "corners"]).win_rates) == ["fire", "corners"]
    assert list(evolve(["fire", "corners"], melee=True).win_rates) == ["fire + corners"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "not valid JSON"),
        (lambda text: "", "not valid JSON"),
        (lambda text: text.replace('"history": [[', '"history": [[1, 1, 1, 1], ['), "damaged"),
        (lambda text: text.replace('"archive"', '"archiv"'), "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer"),
    ],
)
def test_a_damaged_checkpoint_is_reported_and_left_alone(spoil, message, tmp_path):
    path = tmp_path / "run.json"
    evolve(checkpoint=path)
    path.write_text(spoilt := spoil(path.read_text()))
    with pytest.raises(ValueError, match=f"run.json.*{message}"):
        evolve(checkpoint=path)
    assert path.read_text() == spoilt


def test_a_checkpoint_goes_on_to_more_generations_but_under_no_other_change(tmp_path):
    path, longer = tmp_path / "run.json", replace(SMALL, generations=4)
    evolve(checkpoint=path)
    assert evolve(settings=longer, checkpoint=path) == evolve(settings=longer)
    with pytest.raises(ValueError, match="other opponents"):
        evolve("walls", longer, checkpoint=path)
    with pytest.raises(ValueError, match="4 generations already"):
        evolve(checkpoint=path)


@pytest.mark.parametrize("wrong", [{"population": 1}, {"elites": 25}, {"mutation_rate": 1.5}])
def test_wrong_settings_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        GeneticSettings(**wrong)
