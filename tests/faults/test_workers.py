"""Worker processes of every kind, begun after threads have stepped an env."""

import multiprocessing

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector.utils import CloudpickleWrapper

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


@pytest.fixture(params=["GridWar/Mission-v0", "GridWar/Duel-v1"])
def threaded(request):
    envs = gym.make_vec(f"gym_gridwar:{request.param}", 2, num_threads=2)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    envs.step(envs.action_space.sample())
    yield envs
    envs.close()


def play(envs, actions):
    return np.array([envs.step(action)[0] for action in actions])


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_gymnasiums_workers_play_as_the_threads_do(threaded, method):
    workers = gym.make_vec(f"gym_gridwar:{threaded.spec.id}", 2, "async", {"context": method})
    actions = [threaded.action_space.sample() for _ in range(100)]
    for envs in (threaded, workers):
        envs.reset(seed=3)
    assert np.array_equal(play(workers, actions), play(threaded, actions))
    workers.close()


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_a_threaded_env_goes_on_in_a_child(threaded, method, tmp_path):
    actions, path = (
        [threaded.action_space.sample() for _ in range(100)],
        tmp_path / "observations.npy",
    )
    # A fork inherits the env with its pool of threads. The others get a pickle.
    work = CloudpickleWrapper(
        lambda: np.save(path, [threaded.step(action)[0] for action in actions])
    )
    child = multiprocessing.get_context(method).Process(target=work, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0 and np.array_equal(np.load(path), play(threaded, actions))
