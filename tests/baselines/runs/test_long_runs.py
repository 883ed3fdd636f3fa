import json
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import pytest
from support.worlds import MISSION

import baselines
from baselines.runs.executors import process_pool

RUN = {"policy": ["random", "ep+"], "worlds": range(4), "seeds": 2}


def untimed(text):
    return [{**episode, "seconds": 0} for episode in json.loads(text)]


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, process_pool])
def test_results_do_not_depend_on_the_workers(pool):
    run = {**RUN, "policy": {"ep+": "ep+", "random": "random", "own": lambda observation: 0}}
    alone = baselines.evaluate(**run)
    with pool(2) as executor:
        assert baselines.evaluate(**run, executor=executor) == alone


@pytest.mark.filterwarnings("ignore")  # Dask's own.
def test_a_dask_cluster_gives_the_same_results(gridwar, scheduler):
    run = "evaluate", "random", "ep+", "--world", "m15", "--seeds", 2, "--json"
    shared = gridwar(*run, "--scheduler", scheduler.scheduler.address)
    assert untimed(shared.out) == untimed(gridwar(*run).out)
    done = scheduler.run(lambda dask_worker: dask_worker.state.executed_count)
    # The 40 episodes of ep+ are a task each, and those of random are one batch.
    assert len(done) == 2 and sum(done.values()) == 40 + 1


class Fragile(baselines.Policy):
    def __init__(self, lives):
        self.lives = lives

    def reset(self, env, seed=None):
        self.lives -= 1
        if self.lives < 0:
            raise KeyboardInterrupt

    def act(self, observation):
        return 0


def test_a_resumed_run_plays_only_what_is_missing(tmp_path):
    journal = tmp_path / "run.journal"
    with pytest.raises(KeyboardInterrupt):
        baselines.evaluate(Fragile(25), journal=journal)
    assert baselines.evaluate(Fragile(35), journal=journal) == baselines.evaluate(Fragile(60))
    # The check replays 3 * sqrt(60) of the episodes, rounded up.
    assert len(baselines.evaluate(Fragile(24), journal=journal)) == 60


@pytest.mark.parametrize("lost_bytes", [1, 2, 40])
def test_a_write_that_was_cut_short_loses_only_its_own_episode(tmp_path, lost_bytes):
    journal = tmp_path / "run.journal"
    original = baselines.evaluate(**RUN, journal=journal)
    journal.write_bytes(journal.read_bytes()[:-lost_bytes])
    for _ in range(2):
        resumed = baselines.evaluate(**RUN, journal=journal)
        assert resumed == original
        assert [e.seconds for e in resumed[:-1]] == [e.seconds for e in original[:-1]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seeds": 3}, "other seeds"),
        ({"worlds": range(5)}, "other worlds"),
        ({"policy": ["random", baselines.make("ep+", population=9)]}, "other policies.*=80.*=9"),
        ({"env": {"static": True}}, "other world contents"),
        ({"env": {"observation": "view"}}, "other observation"),
        ({"env": {"max_episode_steps": 5}}, "other wrappers"),
    ],
)
def test_a_journal_is_refused_under_other_settings(tmp_path, change, message):
    journal = tmp_path / "run.journal"
    baselines.evaluate(**RUN, journal=journal)
    before = journal.read_bytes()
    env = gym.make(MISSION, **change.get("env", {}))
    with pytest.raises(ValueError, match=message):
        baselines.evaluate(**{**RUN, **change, "env": env}, journal=journal)
    assert journal.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"time"', '"time', "line 2: damaged"),
        ('"time"', '"tame"', "line 2, time: it is missing"),
        ('"policy": "random"', '"policy": "other"', "line 2: its policy or seed"),
        ('"format": 1', '"format": 2', "newer"),
        ('{"format"', "My notes", "line 1: not valid JSON"),
    ],
)
def test_a_damaged_journal_is_reported_and_kept(tmp_path, old, new, message):
    journal = tmp_path / "run.journal"
    baselines.evaluate(**RUN, journal=journal)
    journal.write_text(damaged := journal.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match=message):
        baselines.evaluate(**RUN, journal=journal)
    assert journal.read_text() == damaged
