"""The vector reward under MO-Gymnasium's own wrappers and vector env."""

import gymnasium as gym
import mo_gymnasium as mo_gym
import numpy as np
import pytest
from mo_gymnasium import wrappers
from mo_gymnasium.wrappers import vector
from support.worlds import MISSION, after, drawn, tiny_world

WORLD = drawn("S.X", timeout=8, fuel=16)
STEP = np.array([-1 / 8, -4 / 16, 0])


def started(wrapper, **arguments):
    env = wrapper(mo_gym.make(MISSION, world=WORLD, reward="vector"), **arguments)
    env.reset(seed=0)
    return env


def test_the_single_wrappers_work():
    linear = started(wrappers.LinearReward, weight=np.array([2.0, 1.0, 5.0]))
    assert linear.step(0)[1] == -0.5
    episode = after(started(wrappers.MORecordEpisodeStatistics, gamma=0.5), "FF")[4]["episode"]
    assert (episode["r"] == 2 * STEP).all() and (episode["dr"] == 1.5 * STEP).all()
    assert (episode["r"] == linear.unwrapped.pareto_front(gamma=1.0)[0]).all()
    clipped = started(wrappers.MOClipReward, idx=1, min_r=-0.125, max_r=0)
    assert clipped.step(0)[1].tolist() == [-0.125, -0.125, 0]
    normalised = started(wrappers.MONormalizeReward, idx=0).step(0)[1]
    assert normalised[0] < STEP[0] and normalised[1] == STEP[1]
    assert (started(wrappers.MOMaxAndSkipObservation, skip=2).step(0)[1] == 2 * STEP).all()


@pytest.mark.parametrize("limit", [None, 4])
def test_the_native_vector_env_equals_mo_sync_vector_env(limit):
    options = {"world": [*map(tiny_world, range(30))], "reward": "vector", "cost": True}
    options["max_episode_steps"] = limit
    native = gym.make_vec(MISSION, 4, **options)
    sync = vector.MOSyncVectorEnv([lambda: mo_gym.make(MISSION, **options)] * 4)
    assert native.reward_space == sync.reward_space
    both = [vector.MORecordEpisodeStatistics(envs, gamma=0.9) for envs in (native, sync)]
    np.testing.assert_equal(*(envs.reset(seed=0) for envs in both))
    for actions in np.random.default_rng(0).integers(3, size=(100, 4)):
        ours, theirs = (envs.step(actions) for envs in both)
        for result in ours, theirs:
            result[4].get("episode", {}).pop("t", None)
        np.testing.assert_equal(ours, theirs)
        assert ours[1].dtype == theirs[1].dtype
    assert both[0].episode_count > 40
