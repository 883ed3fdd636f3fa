"""Every id in the hands of the other libraries that researchers use."""

from functools import partial

import gymnasium as gym
import minari
import numpy as np
import pettingzoo
import pytest
import supersuit
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor
from torchrl.envs import GymWrapper, PettingZooWrapper, check_env_specs

import baselines
from gym_gridwar.sb3 import make_vec_env

IDS = [name for name in gym.registry if name.startswith("GridWar/")]
NATIVE_IDS = [name for name in IDS if gym.spec(name).vector_entry_point]
MULTI_IDS = [name for name in pettingzoo.parallel_registry if name.startswith("GridWar/")]
SHORT_GAMES = {"GridWar/Battle-v1": {"tanks": 3, "field": (260, 260), "cooling": 1}}
pytestmark = pytest.mark.filterwarnings("ignore")  # The libraries' warnings.


def test_sb3s_worker_processes_find_an_id_by_its_prefix():
    for env_id in ("gym_gridwar:GridWar/Duel-v1", "baselines:GridWar/Escape-v0"):
        workers = SubprocVecEnv([partial(gym.make, env_id)], "spawn")
        workers.seed(4)
        assert (workers.reset()[0] == gym.make(env_id).reset(seed=4)[0]).all()
        workers.close()


@pytest.mark.parametrize(
    ("name", "env_id"),
    [*((name, "Mission-v0") for name in ("random", "rbp", "ppo-sensors")), ("trained", "Duel-v1")],
)
def test_a_baseline_works_in_sb3s_evaluate_policy(name, env_id):
    envs = VecMonitor(make_vec_env(f"GridWar/{env_id}", 4, seed=0))
    returns, _ = evaluate_policy(baselines.make(name), envs, 20, return_episode_rewards=True)
    assert len(returns) == 20 and (max(returns) > 1) == (name != "random")


@pytest.mark.parametrize("env_id", IDS)
def test_minari_records_an_episode_with_its_infos_and_recovers_the_env(
    env_id, tmp_path, monkeypatch
):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gym.make(env_id, max_episode_steps=9), record_infos=True)
    env.reset()
    while not any(env.step(env.action_space.sample())[2:4]):
        pass
    (episode,) = dataset = env.create_dataset("gridwar/test-v0")
    assert len(episode.infos["outcome"]) == len(episode) + 1
    assert dataset.recover_environment().spec.id == env_id


@pytest.mark.parametrize("env_id", NATIVE_IDS)
def test_torchrl_rolls_the_vector_env_out_past_episode_ends(env_id):
    envs = gym.make_vec(env_id, 3, autoreset_mode="same_step", max_episode_steps=5)
    rollout = GymWrapper(envs, categorical_action_encoding=True).rollout(
        12, break_when_any_done=False
    )
    assert rollout["observation"].shape == (3, 12, envs.observation_layout.size)
    assert rollout["next", "done"].sum() >= 6


@pytest.mark.parametrize("env_id", MULTI_IDS)
def test_torchrl_groups_the_agents_by_team(env_id):
    env = pettingzoo.make("parallel", env_id, **SHORT_GAMES.get(env_id, {}))
    wrapped = PettingZooWrapper(env, use_mask=True, done_on_any=False, seed=0)
    check_env_specs(wrapped)
    assert set(wrapped.group_map) == {agent.split("_")[0] for agent in env.possible_agents}
    assert wrapped.rollout(5000)["next", "done"][-1] and not env.agents


@pytest.mark.parametrize("env_id", ["GridWar/Battle-v1", "GridWar/Enemies-v0"])
def test_supersuit_vectorises_an_id_with_one_team_through_its_deaths(env_id):
    env = pettingzoo.make("parallel", env_id, **SHORT_GAMES.get(env_id, {}))
    envs = supersuit.pettingzoo_env_to_vec_env_v1(supersuit.black_death_v3(env))
    envs.reset(seed=0)
    envs.action_space.seed(0)
    steps = [
        envs.step(np.array([envs.action_space.sample() for _ in env.possible_agents]))
        for _ in range(1500)
    ]
    assert sum(terminated.all() for _, _, terminated, *_ in steps) >= 1


@pytest.mark.parametrize("env_id", MULTI_IDS)
def test_frame_skipping_wrappers_find_a_seeded_generator(env_id):
    def final_state():
        env = supersuit.frame_skip_v0(pettingzoo.make("parallel", env_id), (1, 3))
        env.reset(seed=0)
        for _ in range(3):
            spaces = {agent: env.action_space(agent) for agent in env.agents}
            env.step({agent: np.ones(s.shape, s.dtype) for agent, s in spaces.items()})
        return env.unwrapped.get_state()

    assert final_state() == final_state()


def test_supersuits_copies_of_an_env_that_was_reset_share_a_stream_until_they_are_seeded():
    env = pettingzoo.make("parallel", "GridWar/Battle-v1", observation="state")

    def different_starts(seed):
        envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 3)
        return len({row.tobytes() for row in envs.reset(seed=seed)[0][::2]})

    assert different_starts(None) == 3
    env.reset()
    assert (different_starts(None), different_starts(0)) == (1, 3)
