import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList, NormalizeObservation, RecordEpisodeStatistics
from support.worlds import MISSION, drawn

from gym_gridwar import EpisodeOverError, make_batch


@pytest.mark.parametrize("spelling", ["SameStep", "same_step", "SAME_STEP"])
def test_the_autoreset_mode_may_be_a_string(spelling):
    assert gym.make_vec(MISSION, autoreset_mode=spelling).autoreset_mode is AutoresetMode.SAME_STEP


def test_without_autoreset_an_ended_env_must_be_reset():
    envs = gym.make_vec(MISSION, 2, world=drawn("SX"), autoreset_mode="disabled")
    envs.reset()
    envs.step([1, 0])
    with pytest.raises(EpisodeOverError, match=r"envs \[1\] have ended"):
        envs.step([1, 1])
    options = {"reset_mask": np.array([False, True])}
    envs.reset(options=options)
    assert "reset_mask" in options
    assert envs.step([1, 1])[4]["time"].tolist() == [2, 1]


@pytest.mark.parametrize(
    "arguments", [{"seed": [1]}, {"seed": -1}, {"options": {"reset_mask": np.array([1, 0])}}]
)
def test_a_wrong_reset_is_named(arguments):
    with pytest.raises(ValueError, match=r"seed|reset_mask"):
        gym.make_vec(MISSION, 2).reset(**arguments)


def test_gymnasiums_vector_wrappers_work():
    envs = gym.make_vec(MISSION, 2, world=drawn("S.X", timeout=8))
    assert envs.observation_space.sample() in envs.observation_space
    recorded = NormalizeObservation(RecordEpisodeStatistics(envs))
    recorded.reset(seed=0)
    recorded.step([0, 1])
    episode = recorded.step([0, 1])[4]["episode"]
    assert (episode["r"][0], episode["l"][0]) == (1.75, 2)
    assert [info["time"] for info in DictInfoToList(envs).step([0, 1])[4]] == [0, 3]


def test_each_env_is_rendered():
    envs = gym.make_vec(MISSION, 2, render_mode="ansi")
    envs.reset(options={"world": ["m15-1a", "m30-2b"]})
    assert [text[:6] for text in envs.render()] == ["m15-1a", "m30-2b"]


@pytest.mark.parametrize("copies", [True, False])
def test_a_finished_env_stays_terminated_with_no_reward_until_it_is_reset(copies):
    worlds = [drawn("SX"), drawn("S...X")]
    envs = gym.make_vec(MISSION, 2, world=worlds, autoreset_mode="stay_finished", copy=copies)
    assert envs.metadata["autoreset_mode"] is gym.vector.AutoresetMode.DISABLED
    envs.reset(seed=0, options={"world": [0, 1]})
    last, rewards, terminated, _, _ = envs.step([0, 0])
    assert rewards[0] > 0 and terminated.tolist() == [True, False]
    last, state = last[0].copy(), envs.get_state()

    restored = gym.make_vec(MISSION, 2, world=worlds, autoreset_mode="stay_finished", copy=copies)
    restored.reset(seed=0, options={"world": [1, 1]})
    restored.step([1, 1])
    restored.set_state(state)
    for batch in (copy.deepcopy(envs), restored, envs):
        for _ in range(2):
            observations, rewards, terminated, truncated, infos = batch.step([1, 0])
            assert (rewards[0], terminated[0], truncated[0]) == (0, True, False) and rewards[1] > 0
            assert np.array_equal(observations[0], last) and infos["is_success"][0]
    envs.reset(options={"reset_mask": np.array([True, False]), "world": 1})
    assert envs.step([0, 0])[2].tolist() == [False, True]


def test_every_agent_of_a_finished_battle_stays_terminated():
    envs = make_batch("GridWar/Battle-v1", 2, max_ticks=1, autoreset_mode="stay_finished")
    envs.reset(seed=0)
    assert envs.step(np.zeros((2, 2, 5)))[3].all()
    _, rewards, terminated, truncated, infos = envs.step(np.zeros((2, 2, 5)))
    assert terminated.all() and not (truncated.any() or rewards.any()) and infos["tick"][0] == 1
