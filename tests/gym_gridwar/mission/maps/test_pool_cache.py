"""Any generated pool is kept on disk, within a bound."""

import gc
import os

import gymnasium as gym
import pytest

import baselines
from gym_gridwar.compiled import code_digest
from gym_gridwar.mission import optimum
from gym_gridwar.mission.maps import catalog, generate, pool_cache
from gym_gridwar.mission.maps.generate import Difficulty

OPTIONS = {"size": 10, "maps": 2}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """An empty cache on disk, and none in memory."""
    monkeypatch.setattr(pool_cache, "cache_dir", lambda name: tmp_path / "cache" / "pools-0")
    monkeypatch.setattr(code_digest, "patched", set())
    monkeypatch.setattr(catalog, "_pool", catalog._pool.__wrapped__.__wrapped__)
    return tmp_path / "cache" / "pools-0"


def files_in(folder):
    return {path.name: path.stat().st_ino for path in folder.iterdir()}


def test_each_option_has_its_own_entry_and_a_cached_pool_equals_a_fresh_one(folder):
    changes = [{}, {"size": [10, 11]}, {"maps": 3}, {"split": "test"}]
    changes += [{"difficulty": {name: 1.5}} for name in vars(Difficulty())]
    fresh = [catalog.random_worlds(**OPTIONS | change) for change in changes]
    assert len(files := files_in(folder)) == len(changes)
    assert [catalog.random_worlds(**OPTIONS | change) for change in changes] == fresh
    assert files_in(folder) == files and gc.isenabled()  # Nothing was written again.
    assert [*fresh[0][12:]] == generate.generate_worlds(10, 1_000_001)


def test_a_change_in_the_generator_is_not_served_an_old_pool(monkeypatch):
    assert catalog.random_worlds(**OPTIONS)[0].scenario.enemies
    monkeypatch.setattr(generate, "SIDE_PER_ENEMY", 1000)
    assert not catalog.random_worlds(**OPTIONS)[0].scenario.enemies


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"..", b"::")]
)
def test_a_damaged_entry_is_made_again(damage, folder):
    pool = catalog.random_worlds(**OPTIONS)
    (path,) = folder.iterdir()
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert catalog.random_worlds(**OPTIONS) == pool and path.read_bytes() != damaged


def test_a_folder_that_cannot_be_made_is_done_without(folder):
    folder.parent.write_text("A file is in the way.")
    assert len(catalog.random_worlds(**OPTIONS)) == 24


def test_the_least_recently_used_entries_make_room(folder, monkeypatch):
    monkeypatch.setattr(pool_cache, "MAX_BYTES", 3500)
    for age, key in enumerate("abc"):
        pool_cache.save(key, files_in, bytes(1000))
        os.utime(pool_cache._path(key, files_in), (age, age))
    assert pool_cache.load("a", files_in)
    pool_cache.save("d", files_in, bytes(1000))
    assert [key for key in "abcd" if pool_cache.load(key, files_in)] == ["a", "c", "d"]
    pool_cache.save("too large", files_in, bytes(4000))
    assert len(files_in(folder)) == 3 and pool_cache.load("too large", files_in) is None


def test_the_optima_of_any_pool_are_kept_apart_from_its_static_forms(monkeypatch):
    def optima(static):
        env = gym.make("GridWar/MissionRandom-v0", static=static, **OPTIONS)
        return [episode.optimal_time for episode in baselines.evaluate("rbp", env)]

    moving, static = optima(False), optima(True)
    monkeypatch.delattr(optimum, "_cached_solution")
    assert (optima(False), optima(True)) == (moving, static) and moving != static
