import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from types import SimpleNamespace

import numpy as np
import pytest

import baselines
from baselines import GeneticSettings, Genome, Profile, SearchSettings
from baselines.evaluation.matchups import Matchups
from baselines.evolution.evaluator import Evaluator, confirm_winners
from baselines.evolution.operators import GenomeOperators
from baselines.evolution.population import Search, Specimen, cell_of, fittest_by_cell
from baselines.evolution.search import run_generations
from gym_gridwar.tanks.match import Match

LOW, HIGH = Genome("000000"), Genome("612423")
SMALL = GeneticSettings(population=4, generations=3)
PLAIN = Profile(3, 1.0, 0.9, shots=20, accuracy=0.4, ram_share=0, distance=400, irregularity=0.3)


def next_generation(genomes, fitness, **settings):
    """Return the generation after `genomes`, without playing a battle."""
    parents = [
        Specimen(g, PLAIN._replace(fitness=f)) for g, f in zip(genomes, fitness, strict=True)
    ]
    search = Search(history=[None], population=parents)
    unplayed = SimpleNamespace(evaluate=lambda genomes, *_: [Specimen(g, PLAIN) for g in genomes])
    settings = GeneticSettings(**settings)
    next(run_generations(search, "ga", settings, 0, GenomeOperators(settings), unplayed))
    return [specimen.genome for specimen in search.population]


def children(parents, weights, count=6000, **settings):
    return next_generation(
        parents, weights, population=count, elites=0, selection_rate=1, **settings
    )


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
    offspring = children([LOW, HIGH], [1, 1], mutation_rate=0)
    cuts = Counter(np.count_nonzero(np.diff(np.array(child.genes) > 0)) for child in offspring)
    assert set(cuts) == {0, 1}
    assert cuts[1] / len(offspring) == pytest.approx(
        0.6 / 2, abs=0.025
    )  # Half of all pairs differ.


def test_the_elite_survives_and_the_fittest_six_tenths_breed_by_roulette():
    genomes = [Genome(f"{move}00000") for move in range(5)]
    fitness = [0.15, 0.4, 0.1, 0.3, 0.2]
    elite, *offspring = next_generation(
        genomes, fitness, population=9001, crossover_rate=0, mutation_rate=0
    )
    assert elite == genomes[1]
    counts = [offspring.count(genome) for genome in genomes]
    assert counts == pytest.approx([0, 4000, 0, 3000, 2000], rel=0.06)
    assert len(children([LOW, HIGH], [0, 0], 5)) == 5


def test_diversity_is_the_share_of_genes_in_which_two_differ():
    assert GenomeOperators(SMALL).diversity([LOW, LOW]) == 0
    assert GenomeOperators(SMALL).diversity([LOW, LOW, HIGH]) == pytest.approx(2 / 3)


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
    archive = fittest_by_cell(Specimen(LOW, profile) for profile in (PLAIN, elsewhere, better))
    assert [specimen.profile for specimen in archive] == [better, elsewhere]


def test_a_lucky_loser_is_not_a_discovery():
    search = Search(archive=[Specimen(Genome(code), PLAIN) for code in ("600000", "412422")])
    discoveries = confirm_winners(
        search, Evaluator(Matchups("walls"), None), np.random.default_rng(0)
    )
    assert [(specimen.genome[:6], specimen.profile.rounds) for specimen in discoveries] == [
        ("412422", 30)
    ]


def test_the_ga_raises_fitness_and_its_best_wins_through_the_battle_command():
    run = baselines.evolve("walls", settings=GeneticSettings(generations=15), fresh_rounds=50)
    assert run.history[-1].mean_fitness > run.history[0].mean_fitness + 0.1
    assert baselines.battle([run.best, "walls"], seed=9).win_rate[0].mean >= 0.9
    assert (
        len({cell_of(specimen.profile) for specimen in run.discoveries}) == len(run.discoveries) > 5
    )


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


@pytest.mark.parametrize("rounds", [1, 3])
def test_every_candidate_of_a_generation_gets_the_same_start_in_every_battle(rounds, monkeypatch):
    starts = []

    def play_and_record(match):
        match.next_round()
        if match.arena["round"] == 1:
            tanks = match.states["tanks"][0]
            opponent = match.roster.names_in(match.states[0])[1]
            starts.append((opponent, *tanks[["x", "y", "body"]].tolist()))
        while not match.tick(1000):
            pass
        return match.result

    monkeypatch.setattr(Match, "play_round", play_and_record)
    evaluator, rng = Evaluator(Matchups("sparring", rounds=rounds)), np.random.default_rng(0)
    for _ in range(2):
        evaluator.evaluate([LOW, HIGH, Genome("412422")], 4, rng)
    by_candidate = [starts[first : first + 4] for first in range(0, len(starts), 4)]
    assert by_candidate == [starts[:4]] * 3 + [starts[-4:]] * 3
    assert len({*starts}) == 8  # No two battles, or generations, share a start.


def test_settings_may_be_either_class_a_dict_or_a_sequence():
    fields = asdict(SMALL)
    for settings in (SearchSettings(**fields), fields, [*fields.values()]):
        assert evolve(settings=settings) == evolve(settings=SMALL)
    with pytest.raises(ValueError, match="unknown key 'round'; did you mean rounds"):
        evolve(settings={"round": 2})


def test_a_run_folder_gets_the_checkpoint_the_report_and_the_plots(tmp_path):
    run = evolve(out=tmp_path / "new" / "run")
    names = ["archive.png", "checkpoint.json", "history.png", "report.json"]
    assert sorted(path.name for path in run.folder.iterdir()) == names
    assert json.loads((run.folder / "report.json").read_text())["best"]["genome"] == run.best
    assert evolve() == replace(run, folder=None)


def test_without_matplotlib_a_run_warns_and_keeps_its_report(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.warns(UserWarning, match="no plots.*'plots' extra"):
        evolve(out=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["checkpoint.json", "report.json"]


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
