"""The cache of compiled code: cold and contended, read-only, full, and damaged."""

import shutil
import sys
from pathlib import Path

import pytest
from support.processes import output_of, start, with_mount

import gym_gridwar

PLAY = """
import sys, zlib, gymnasium
for name in sys.argv[1:]:
    env = gymnasium.make(f"gym_gridwar:GridWar/{name}-v0")
    env.reset(seed=0)
    env.action_space.seed(0)
    print(name, zlib.crc32(env.step(env.action_space.sample())[0]))
"""


def play(*names):
    return [sys.executable, "-c", PLAY, *names]


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_eight_processes_share_a_cold_cache_and_leave_it_whole(tmp_path):
    names = ["Mission", "Duel", "MissionRandom", "Melee"] * 2
    expected = output_of(start(play(*names), tmp_path))
    crowd = [start(play(name), tmp_path, NUMBA_CACHE_DIR=tmp_path) for name in names]
    assert "".join(map(output_of, crowd)) == expected
    before = files_in(tmp_path)
    assert output_of(start(play(*names), tmp_path, NUMBA_CACHE_DIR=tmp_path)) == expected
    assert before and files_in(tmp_path) == before


@pytest.mark.slow
def test_a_damaged_cache_is_made_again(tmp_path):
    def run():
        return output_of(start(play("MissionRandom"), tmp_path, NUMBA_CACHE_DIR=tmp_path))

    expected = run()
    for index, path in enumerate(sorted(files_in(tmp_path))):
        if index % 3 or path.suffix == ".pickle":
            path.write_bytes(path.read_bytes()[:100])
    assert run() == expected
    mended = files_in(tmp_path)
    assert run() == expected and files_in(tmp_path) == mended


@pytest.mark.parametrize("name", ["Duel", pytest.param("MissionRandom", marks=pytest.mark.slow)])
def test_a_read_only_install_with_no_home_works(name, tmp_path):
    root = Path(gym_gridwar.__file__).parents[1]
    for folder in ("gym_gridwar", "worlds"):
        shutil.copytree(root / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pyc*"))
    before = files_in(tmp_path)
    mount = f"mount --bind -o ro {tmp_path} {tmp_path}; cd {tmp_path}; ! touch x 2>&- || exit 1"
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], tmp_path)
    played = output_of(start(with_mount(mount, play(name)), tmp_path, **nowhere))
    assert played == output_of(start(play(name), root)) and files_in(tmp_path) == before


def test_a_cache_on_a_full_disk_is_done_without(tmp_path):
    command = with_mount(f"mount -t tmpfs -o size=8k full {tmp_path}", play("Mission"))
    played = output_of(start(command, tmp_path.parent, NUMBA_CACHE_DIR=tmp_path))
    assert played == output_of(start(play("Mission"), tmp_path))
