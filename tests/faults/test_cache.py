"""The cache of compiled code: cold and contended, read-only, full, and damaged."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.processes import output_of, start, with_mount

import gym_gridwar
from gym_gridwar.mission import solve

PLAY = """
import sys, zlib, gymnasium
for name in sys.argv[1:]:
    env = gymnasium.make(f"gym_gridwar:GridWar/{name}-v{int(name in ('Duel', 'Melee'))}")
    env.reset(seed=0)
    env.action_space.seed(0)
    print(name, zlib.crc32(env.step(env.action_space.sample())[0]))
"""


def play(*names):
    return [sys.executable, "-c", PLAY, *names]


def files_in(folder):
    """Each write replaces a file, which changes its inode. A pool's time changes at each use."""
    return {path: path.stat().st_ino for path in folder.rglob("*") if path.is_file()}


# A package with each kind of cache entry: kernels, a C function and a plain value.
TOY = """
import multiprocessing, os, numba, numpy as np
from gym_gridwar.compiled.jit import c_function, inline, kernel
from gym_gridwar.mission.maps import pool_cache

@inline
def double(value):
    return 2 * value

@kernel
def double_last(values):
    return double(values[-1])

def double_plus_one(value):
    return double(value) + 1

def make_table():
    return bytes(range(256)) * 4000

def work(barrier):
    results = []
    for dtype in np.int32, np.int64, np.float64:
        barrier.wait(120)
        results.append(double_last(np.arange(4, dtype=dtype)))
    barrier.wait(120)
    results.append(c_function(double_plus_one, numba.int64(numba.int64), "toy").ctypes(3))
    barrier.wait(120)
    if (table := pool_cache.load("table", make_table)) is None:
        pool_cache.save("table", make_table, table := make_table())
    results.append(table == make_table())
    os.write(1, f"{results}\\n".encode())

def main(count):
    numba.njit(lambda: 0)()  # Start the compiler once, before forking.
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(count)  # All the processes reach each entry at the same moment.
    for _ in range(count):
        context.Process(target=work, args=[barrier]).start()
"""
TOY_ENTRIES = 5


@pytest.fixture
def run_toy(tmp_path):
    """Runs the toy package in so many processes, checks their results, and lists the cache."""
    (tmp_path / "toy.py").write_text(TOY)

    def run(processes=1):
        command = [sys.executable, "-Bc", f"import toy; toy.main({processes})"]
        output = output_of(start(command, tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache"))
        assert output == "[6, 6, 6.0, 7, True]\n" * processes
        return files_in(tmp_path / "cache")

    return run


def test_eight_processes_share_a_cold_cache_and_leave_it_whole(run_toy):
    entries = run_toy(processes=8)
    assert len(entries) == TOY_ENTRIES  # No partial file is left.
    assert run_toy() == entries  # Nothing is compiled again.


def test_a_damaged_cache_is_made_again(run_toy, tmp_path):
    damages = [
        lambda data: b"",
        lambda data: data[:100],
        lambda data: data[:-99] + bytes([data[-99] ^ 1]) + data[-98:],
        lambda data: bytes(len(data)),
    ]
    _intact, *others = sorted(run_toy(), key=lambda path: path.stat().st_size)
    for path, damage in zip(others, damages, strict=True):
        path.write_bytes(damage(path.read_bytes()))
    damaged = files_in(tmp_path / "cache")
    repaired = run_toy()
    assert {path for path in repaired if repaired[path] != damaged[path]} == set(others)
    assert run_toy() == repaired


def test_the_games_find_their_cached_code_in_whatever_order_they_start(tmp_path):
    names = ["Mission", "Duel", "MissionRandom", "Melee"]
    expected = output_of(start(play(*names), tmp_path)).splitlines()
    forbid_writes = "from gym_gridwar.compiled import cache; cache.write_entry = None"
    command = [sys.executable, "-c", forbid_writes + PLAY, *reversed(names)]
    assert output_of(start(command, tmp_path)).splitlines() == expected[::-1]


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


PATCHABLE = """
import sys, gymnasium, gym_gridwar.mission.episode as episode
from gym_gridwar.compiled.jit import inline
exec(sys.argv[1])
env = gymnasium.make("gym_gridwar:GridWar/Mission-v0", world="m15-1a")
exec(sys.argv[2])
envs = gymnasium.make_vec("gym_gridwar:GridWar/Mission-v0", 1, world="m15-1a")
envs.reset()
print(sum(envs.step([action])[1][0] for action in eval(sys.argv[3])))
"""


def test_a_patched_process_leaves_no_code_for_later_ones(tmp_path):
    best = solve("m15-1a")

    def episode_return(first="", then=""):
        command = [sys.executable, "-c", PATCHABLE, first, then, best.actions]
        return float(output_of(start(command, tmp_path, NUMBA_CACHE_DIR=tmp_path)))

    patch = "stock, episode.success_reward = episode.success_reward, inline(lambda a, b: 7.0)"
    episode_return(
        patch, "episode.success_reward = stock"
    )  # Its pieces were compiled under the patch.
    assert episode_return(patch) == 7
    assert episode_return() == pytest.approx(2 - best.time / 300)


POOL = """
import sys
from gym_gridwar.mission.maps import catalog, generate
catalog.DEFAULT_MAPS = 3
exec(sys.argv[1])
print(max(enemy.damage for w in catalog.random_worlds(maps=3) for enemy in w.scenario.enemies))
"""


@pytest.mark.slow
def test_a_patched_generator_leaves_no_worlds_for_later_processes(tmp_path):
    def worst_damage(patch):
        command = [sys.executable, "-c", POOL, patch]
        return int(output_of(start(command, tmp_path, NUMBA_CACHE_DIR=tmp_path)))

    sweep = [worst_damage(f"generate._DAMAGE_RANGE = {value}, {value}") for value in range(50, 53)]
    count = len(files_in(tmp_path))
    assert sweep == [50, 51, 52] and worst_damage("") <= 12
    assert len(files_in(tmp_path)) == count  # The oldest has made room.


def test_without_the_compiler_the_error_says_so(tmp_path):
    for name in ("Mission", "Duel"):
        process = start(play(name), tmp_path, NUMBA_DISABLE_JIT=1)
        assert "NUMBA_DISABLE_JIT is set" in process.communicate()[1].splitlines()[-1]


def test_a_person_is_told_once_that_a_first_run_compiles(tmp_path):
    def on_a_terminal():
        reader, terminal = os.openpty()
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        subprocess.run(play("Mission", "Mission15"), stderr=terminal, env=variables, check=True)
        os.write(terminal, b"end")
        return os.read(reader, 1000)

    assert on_a_terminal().count(b"compiling") == 1
    assert on_a_terminal() == b"end"


@pytest.mark.slow
def test_the_optima_of_a_default_pool_outlast_the_process(tmp_path):
    code = """if True:
        import sys, gymnasium, baselines
        from gym_gridwar.mission import optimum
        if sys.argv[1:]:
            del optimum._cached_solution
        for static in False, True:
            env = gymnasium.make("GridWar/MissionRandom-v0", split="test", static=static)
            print([run.optimal_time for run in baselines.evaluate("rbp", env, worlds=range(60))])
    """
    first, second = (
        output_of(
            start([sys.executable, "-c", code, *arguments], tmp_path, NUMBA_CACHE_DIR=tmp_path)
        )
        for arguments in ([], ["no solver"])
    )
    assert first == second and len(set(first.splitlines())) == 2
