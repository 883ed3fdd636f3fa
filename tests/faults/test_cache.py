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
        if index % 3 or path.stat().st_size > 500_000:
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


PATCHABLE = """
import sys, gymnasium, gym_gridwar.mission.agent.rewards as rewards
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

    def earned(first="", then=""):
        command = [sys.executable, "-c", PATCHABLE, first, then, best.actions]
        return float(output_of(start(command, tmp_path, NUMBA_CACHE_DIR=tmp_path)))

    patch = "stock, rewards.success_reward = rewards.success_reward, inline(lambda a, b: 7.0)"
    earned(patch, "rewards.success_reward = stock")  # Its pieces were compiled under the patch.
    assert earned(patch) == 7
    assert earned() == pytest.approx(2 - best.time / 300)


POOL = """
import sys
from gym_gridwar.mission.maps import generate, pool
pool.DEFAULT_MAPS = 3
exec(sys.argv[1])
print(max(enemy.damage for w in pool.random_worlds(maps=3) for enemy in w.scenario.enemies))
"""


@pytest.mark.slow
def test_a_patched_generator_leaves_no_worlds_for_later_processes(tmp_path):
    def worst_damage(patch):
        command = [sys.executable, "-c", POOL, patch]
        return int(output_of(start(command, tmp_path, NUMBA_CACHE_DIR=tmp_path)))

    sweep = [worst_damage(f"generate._DAMAGE = {each}, {each}") for each in range(50, 53)]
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
            del optimum._answer
        for static in False, True:
            env = gymnasium.make("GridWar/MissionRandom-v0", split="test", static=static)
            print([each.optimal_time for each in baselines.evaluate("rbp", env, worlds=range(60))])
    """
    first, second = (
        output_of(start([sys.executable, "-c", code, *more], tmp_path, NUMBA_CACHE_DIR=tmp_path))
        for more in ([], ["no solver"])
    )
    assert first == second and len(set(first.splitlines())) == 2
