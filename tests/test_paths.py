"""Paths as people write them, and files as their systems leave them."""

import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import pytest
from hypothesis import example, given, strategies as st
from support.worlds import drawn, tiny_world

import baselines
from gym_gridwar import WorldError
from gym_gridwar.mission import load_world, load_worlds, save_worlds
from gym_gridwar.tanks import check_trace

SAMPLES = Path(__file__).parent / "promises" / "formats" / "1"
LANE = drawn("S..X")


def test_a_tilde_is_the_home_folder_for_every_reader_and_writer(tmp_path, monkeypatch):
    home, work = shutil.copytree(SAMPLES, tmp_path / "home"), tmp_path / "work"
    work.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(work)
    save_worlds("~/lane.toml", [LANE])
    rules = baselines.make("rbp", rules="~/rules.json")
    results = baselines.evaluate(
        rules, gym.make("GridWar/Mission-v0", world="~/lane.toml"), journal="~/own.journal"
    )
    results.save("~/own.json")
    assert baselines.Results.load(Path("~/own.json")) == results
    assert baselines.make("~/weights.npz").settings == baselines.make(home / "weights.npz").settings
    assert check_trace("~/recording.jsonl.gz").difference is None
    settings = {"population": 2, "generations": 1}
    baselines.evolve("sittingduck", settings=settings, fresh_rounds=1, checkpoint="~/run.json")
    baselines.export("trained", "~/robots")
    made = {"lane.toml", "own.journal", "own.json", "run.json", "robots"}
    assert made <= {path.name for path in home.iterdir()} and not any(work.iterdir())


def test_hidden_files_in_a_folder_of_worlds_are_passed_over(tmp_path):
    save_worlds(tmp_path / "lane.toml", [LANE])
    (tmp_path / "._lane.toml").write_bytes(b"\0\5\x16\7")
    (tmp_path / ".#lane.toml").symlink_to("nowhere")
    assert [world.name for world in load_worlds(tmp_path)] == ["lanea"]


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_rewritten_file_keeps_its_mode(tmp_path, mode):
    (path := tmp_path / "lane.toml").touch()
    path.chmod(mode)
    save_worlds(path, [LANE])
    assert stat.S_IMODE(path.stat().st_mode) == mode and load_world(path).target == (0, 3)


def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "out.csv")
    results = baselines.evaluate("rbp", worlds=[0])
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_text)
        results.save(pipe)
        assert received.result(10) == results.to_csv() and pipe.is_fifo()
    with pytest.raises(ValueError, match="cannot resume from a pipe"):
        baselines.evaluate("rbp", journal=pipe)
    with pytest.raises(ValueError, match="cannot resume from a pipe"):
        baselines.evolve(checkpoint=pipe)


def test_two_files_of_one_name_stay_apart_in_results(tmp_path):
    for folder, picture in {"short": "S.X", "long": "S....X"}.items():
        (tmp_path / folder).mkdir()
        save_worlds(tmp_path / folder / "lane.toml", [drawn(picture)])
    env = gym.make("GridWar/Mission-v0", world=[tmp_path / "short", tmp_path / "long"])
    for _ in ("played", "resumed"):
        results = baselines.evaluate("optimal", env, journal=tmp_path / "run.journal")
        assert [(each.world, each.time) for each in results] == [("lanea", 2), ("lanea#2", 5)]
    assert baselines.evaluate("optimal", env, worlds=["lanea#2"])[0] == results[1]


def test_a_number_that_sets_a_world_apart_is_no_other_worlds_name():
    worlds = load_worlds([replace(LANE, name=name) for name in ("a", "a", "a#2", "a")])
    assert [*map(worlds.find, ("a", "a#3", "a#2", "a#4"))] == [0, 1, 2, 3]


@given(st.integers(0, 50), st.text(st.characters(), max_size=300))
@example(0, "a\x00b\x7f\r\x1b[0m\ud800\ufeff\x1a")
@example(0, "地図" * 2000)
def test_what_save_worlds_writes_always_loads(tmp_path_factory, seed, comment):
    path, world = tmp_path_factory.getbasetemp() / "saved.toml", tiny_world(seed)
    save_worlds(path, [world], comment=comment)
    assert load_world(path) == replace(world, name="saveda")


@pytest.mark.parametrize("comment", ["x" * 2**22, "," + "a." * 1000], ids=["long", "dotted"])
def test_a_comment_that_would_not_load_is_refused(tmp_path, comment):
    with pytest.raises(WorldError, match="comment"):
        save_worlds(tmp_path / "lane.toml", [LANE], comment=comment)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["results.csv", "renamed.json"])
def test_a_csv_is_named_for_what_it_is(tmp_path, name):
    (tmp_path / name).write_text(baselines.evaluate("rbp", worlds=[0]).to_csv())
    with pytest.raises(ValueError, match=r"this is a CSV file.*\.json"):
        baselines.Results.load(tmp_path / name)
