"""A name that a user chose is never run by a spreadsheet, or obeyed by a terminal."""

import csv
import io
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support.networks import random_network

import baselines

SAMPLES = Path(__file__).parents[2] / "promises" / "formats" / "1"
ODD = "=[red]\x1b[2J\x07\u202e$_^$"
WORLD = f"{ODD}.toml"
MODULE = f"def vehicle(observation): return 0\nvehicle.__name__ = {ODD!r}"


@pytest.mark.parametrize(
    "command",
    [
        ("worlds", "list", WORLD),
        ("worlds", "check", WORLD),
        ("worlds", "show", WORLD),
        ("worlds", "check", f"{ODD}-missing.toml"),
        ("worlds", "generate", "--size", 10, "--out", f"{ODD}2.toml"),
        ("evaluate", "rbp", "--world", WORLD, "--csv"),
        ("evaluate", "rbp", "--world", WORLD, "--json"),
        ("evaluate", ODD),
        ("pareto", "rbp", "--world", WORLD, "--out", "front.png"),
        ("watch", "odd_names:vehicle", "--world", WORLD, "--terminal"),
        ("watch", f"{ODD}.npz", "walls", "--terminal"),
        ("battle", f"{ODD}.npz", "walls", "--battles", 1, "--rounds", 1),
        ("battle", f"{ODD}.npz", "walls", "--battles", 1, "--rounds", 1, "--round-robin"),
        ("profile", f"{ODD}.npz", "--rounds", 1),
        ("evolve", "fire", "--population", 2, "--generations", 1, "--out", ODD),
        ("learn-rules", "--maps", 1, "--generations", 1, "--out", f"{ODD}.json"),
        ("check-trace", f"{ODD}.gz"),
        ("export", "trained", "--name", ODD),
    ],
    ids=lambda command: " ".join(map(str, command)).replace(ODD, "odd"),
)
def test_names_stay_text_in_the_terminal(gridwar, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("odd_names.py").write_text(MODULE, encoding="utf-8")
    shutil.copy(SAMPLES / "valley.toml", WORLD)
    shutil.copy(SAMPLES / "recording.jsonl.gz", f"{ODD}.gz")
    random_network().save(f"{ODD}.npz")
    run = gridwar(*command)
    assert "[red]" in run.out + run.err and not set("\x1b\x07\u202e") & set(run.out + run.err)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ('=1+1,"x"', '\'=1+1,"x"'),
        *((f"{sign}A1", f"'{sign}A1") for sign in "+-@"),
        (" =A1", "' =A1"),
        ("\t=A1", "'?=A1"),
        ("a\r\n=A1", "a??=A1"),
        ("ep+", "ep+"),
    ],
)
def test_names_stay_text_in_csv(name, cell):
    episode = baselines.Results.load(SAMPLES / "results.json")[0]
    text = baselines.Results([replace(episode, world=name, policy=name)]).to_csv()
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["world"], row["policy"], row["format"]) == (cell, cell, "2")
    assert row["actions"] == "FFFFFFFLFFRFFLFF"
