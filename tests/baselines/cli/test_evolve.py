import json
import shutil
from pathlib import Path

import pytest

import baselines

SMALL = ("--population", 4, "--generations", 2, "--fresh-rounds", 10)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_evolve_prints_the_best_plots_and_resumes(gridwar, tmp_path):
    first = gridwar("evolve", "fire", *SMALL)
    (folder,) = (tmp_path / "evolution").iterdir()
    names = ["archive.png", "checkpoint.json", "history.png", "report.json"]
    assert sorted(path.name for path in folder.iterdir()) == names
    again = gridwar("evolve", "FIRE", *SMALL, "--json", "--out", folder)
    summary = json.loads(again.out)
    assert list(summary) == ["best", "win_rate", "discovered", "seconds"]
    assert f"Best genome: {summary['best']}\n\nmain loop: " in first.out
    assert f"{summary['win_rate']:.1%} of 10 fresh rounds against fire" in first.out
    assert "Resuming" in again.err and "Resuming" not in first.err


def test_a_run_of_version_0_1_resumes_from_its_folder(gridwar, tmp_path):
    folder = tmp_path / "evolution" / "sittingduck-ga-0-b66103"
    folder.mkdir(parents=True)
    shutil.copy(Path(__file__).parents[2] / "promises/formats/1/checkpoint.json", folder)
    arguments = "--population", 4, "--generations", 3, "--fresh-rounds", 2
    assert "Resuming" in gridwar("evolve", "sittingduck", *arguments).err
    assert [*folder.parent.iterdir()] == [folder]


def test_evolve_gives_the_same_on_worker_processes(gridwar):
    runs = [
        json.loads(gridwar("evolve", "fire", *SMALL, "--json", "--out", jobs, "--jobs", jobs).out)
        for jobs in (1, 2)
    ]
    assert runs[0] | {"seconds": 0} == runs[1] | {"seconds": 0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evolve", "wals"], "walls"),
        (["evolve", "walls", "--method", "cma"], "ga, map-elites"),
        (["evolve", "912312"], "digit 1 (move): found '9'; use 0 to 6"),
        (["battle", "012912", "walls"], "digit 4 (bullet power)"),
        (["watch", "012312"], "name its opponent"),
        (["evaluate", "rambo"], "tank game"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(gridwar, tmp_path, arguments, message):
    result = gridwar(*arguments)
    assert result.code == 1 and message in result.err and result.err.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_profile_names_the_style_and_puts_the_genome_in_words(gridwar):
    out = gridwar("profile", "412422", "sittingduck", "--against", "fire", "--rounds", 10).out
    assert "main loop: random circular move" in out and "Master shot" in out


def test_reproduce_tanks_sets_our_figures_beside_the_papers(gridwar):
    arguments = "reproduce", "tanks", "--seeds", 1, "--generations", 1, "--fresh-rounds", 10
    out = gridwar(*arguments, "--opponent", "corners").out
    assert all(text in out for text in ("000310 001003", " 23 ", "map-elites", "random"))
    report = json.loads(gridwar(*arguments, "--opponent", "corners", "--json").out)
    settings = baselines.GeneticSettings(generations=1)
    direct = baselines.evolve("corners", settings=settings, fresh_rounds=10)
    assert report["table_4"]["corners"]["best"] == [direct.best]
    assert [row["genome"] for row in report["codes"]][:2] == ["000310", "001003"]


def test_gp_prints_a_program_and_saves_a_file_that_names_a_policy(gridwar, tmp_path):
    out = gridwar("evolve", "fire", "--method", "gp", *SMALL, "--out", "run").out
    program = baselines.Program.load("run/best.gp")
    assert program.describe() in out and (tmp_path / "run" / "archive.png").exists()
    again = gridwar("evolve", "fire", "--method", "gp", *SMALL, "--out", "run", "--json")
    assert json.loads(again.out)["best"] == program
    assert program.describe() in gridwar("profile", "run/best.gp", "--rounds", 1).out
    assert gridwar("battle", "run/best.gp", "gp-best", "--battles", 1, "--rounds", 1).code == 0
    assert "name its opponent" in gridwar("watch", "run/best.gp").err
