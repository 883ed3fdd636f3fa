"""With `deterministic=False` a model samples as SB3 does, from the seed of `reset`."""

from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC

import baselines

DUEL, DISCRETE, MISSION = "GridWar/Duel-v1", "GridWar/DuelDiscrete-v1", "GridWar/Mission15-v0"


def exploring_dqn(env_id=DISCRETE):
    model = DQN("MlpPolicy", env_id, buffer_size=10, seed=0)
    model.exploration_rate = 0.6
    return model


MODELS = {
    "ppo": lambda: PPO("MlpPolicy", DUEL),
    "ppo with gSDE": lambda: PPO("MlpPolicy", DUEL, use_sde=True),
    "sac with gSDE": lambda: SAC("MlpPolicy", DUEL, use_sde=True, buffer_size=10),
    "recurrent": lambda: RecurrentPPO("MlpLstmPolicy", DUEL, policy_kwargs={"lstm_hidden_size": 4}),
    "dqn": exploring_dqn,
}


def actions_of(policy, env, seed, count=10):
    observation, _ = env.reset(seed=0)
    policy.reset(env, seed=seed)
    return [np.asarray(policy.act(observation)).tolist() for _ in range(count)]


@pytest.mark.parametrize("name", MODELS)
def test_the_seed_of_reset_fixes_the_samples_of_a_model_and_of_its_file(name, tmp_path):
    (model := MODELS[name]()).save(tmp_path / "model.zip")
    env = gym.make(DISCRETE if name == "dqn" else DUEL)
    live, stored = (baselines.make(m, deterministic=False) for m in (model, tmp_path / "model.zip"))
    global_state = torch.get_rng_state()
    assert actions_of(live, env, 1) == actions_of(stored, env, 1) != actions_of(live, env, 2)
    assert torch.equal(torch.get_rng_state(), global_state)
    greedy = baselines.make(model)
    assert actions_of(greedy, env, 1) == actions_of(greedy, env, 2)


def test_a_dqn_takes_a_random_action_with_probability_epsilon():
    model, env = exploring_dqn(MISSION), gym.make(MISSION)
    observation = env.reset(seed=0)[0]
    (policy := baselines.make(model, deterministic=False)).reset(env, seed=0)
    actions = policy.act_batch(np.tile(observation, (4000, 1)))
    is_greedy = actions == model.predict(observation, deterministic=True)[0]
    assert is_greedy.mean() == pytest.approx(0.4 + 0.6 / 3, abs=0.03)


def test_a_model_that_has_logged_scores_the_same_under_an_executor(tmp_path):
    env = gym.make(DUEL, max_ticks=100, reward="energy")
    model = PPO("MlpPolicy", env, n_steps=8, batch_size=8, tensorboard_log=str(tmp_path)).learn(1)
    policy = baselines.make(model, deterministic=False)
    with ThreadPoolExecutor(2) as pool:
        shared = baselines.score(policy, env, episodes=4, executor=pool)
    model.logger.close()
    assert shared == baselines.score(policy, env, episodes=4)


def test_a_sampling_opponent_follows_the_envs_seed_and_its_saved_state():
    envs = gym.make_vec(DUEL, 2, opponent=baselines.make(MODELS["ppo"](), deterministic=False))

    def play():
        for _ in range(5):
            envs.step(np.zeros((2, 5)))
        return envs.slots["tanks"]["gun"].tolist()

    envs.reset(seed=0)
    middle, state, end = play(), envs.get_state(), play()
    envs.reset(seed=0)
    assert play() == middle
    envs.reset(seed=1)
    envs.set_state(state)
    assert play() == end


def test_a_weight_file_samples_from_the_models_distribution(tmp_path):
    model, env = PPO("MlpPolicy", MISSION), gym.make(MISSION)
    model.policy.action_net.weight.data *= 0
    model.policy.action_net.bias.data = torch.tensor([0.6, 0.3, 0.1]).log()
    baselines.save_weights(baselines.make(model, deterministic=False), env, tmp_path / "net.npz")
    actions = actions_of(baselines.make(tmp_path / "net.npz"), env, 0, 2000)
    assert np.bincount(actions) / 2000 == pytest.approx([0.6, 0.3, 0.1], abs=0.04)


def test_a_robot_samples_or_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOCODE_JDK", str(tmp_path))
    for name in ("ppo", "ppo with gSDE", "dqn"):
        with pytest.raises(ValueError, match="leave out deterministic=False"):
            baselines.export(baselines.make(MODELS[name](), deterministic=False), tmp_path)
    policy = baselines.make(PPO("MlpPolicy", DISCRETE), deterministic=False)
    assert "SAMPLES = true;" in baselines.export(policy, tmp_path).source.read_text()
