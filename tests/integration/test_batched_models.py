"""An SB3 model is evaluated in batches, and no episode depends on the batch that it is in."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC
from stable_baselines3.common.distributions import DiagGaussianDistribution
from stable_baselines3.common.vec_env import VecNormalize

import baselines
from baselines.evaluation.rollout import Rollout, batch_size
from gym_gridwar.mission import load_world, load_worlds
from gym_gridwar.sb3 import make_vec_env

MISSION, ESCAPE, DUEL = "GridWar/Mission15-v0", "GridWar/Escape-v0", "GridWar/Duel-v1"
# With these widths, MKL rounds a row by its place in the batch.
ODD = {"net_arch": [50, 37], "activation_fn": torch.nn.SiLU}


def normalized(env):
    envs = VecNormalize(make_vec_env(env.spec.id, 4))
    return PPO("MlpPolicy", envs, n_steps=8, batch_size=32, n_epochs=1).learn(1)


def exploring(env):
    model = DQN("MlpPolicy", env, buffer_size=10)
    model.exploration_rate = 0.3
    return model


MODELS = {
    "ppo": lambda env: PPO("MlpPolicy", env, policy_kwargs={**ODD}),
    "gsde": lambda env: PPO("MlpPolicy", env, use_sde=True),
    "sac": lambda env: SAC("MlpPolicy", env, buffer_size=10, policy_kwargs={**ODD}),
    "masked": lambda env: MaskablePPO("MlpPolicy", env),
    "lstm": lambda env: RecurrentPPO(
        "MlpLstmPolicy", env, policy_kwargs={"lstm_hidden_size": 9, "n_lstm_layers": 2, **ODD}
    ),
    "normalized": normalized,
    "dqn": exploring,
}


def model_for(name, env):
    """Large weights make the actions depend on the observations, and a duel chaotic."""
    torch.manual_seed(0)
    model = MODELS[name](env)
    for parameter in model.policy.parameters():
        if parameter.ndim == 2:
            parameter.data.normal_(0, 0.4)
    return model


@pytest.mark.parametrize("name", ["ppo", "masked", "lstm", "normalized", "dqn"])
def test_evaluate_plays_what_sb3_predicts_for_one_episode(name):
    env = gym.make(MISSION)
    model = model_for(name, env)
    assert batch_size(baselines.make(model), env, False) > 1
    for world, episode in enumerate(baselines.evaluate(model, env, worlds=range(8))):
        observation, state = env.reset(seed=0, options={"world": world})[0], None
        for played in episode.actions[:20]:
            masks = {"action_masks": env.unwrapped.action_masks()} if name == "masked" else {}
            if name == "normalized":
                observation = model.get_env().normalize_obs(observation)
            action, state = model.predict(observation, state, deterministic=True, **masks)
            assert action == played
            observation = env.step(action)[0]


@pytest.mark.parametrize(
    ("name", "env_id"), [("masked", MISSION), ("lstm", MISSION), ("dqn", MISSION), ("ppo", ESCAPE)]
)
def test_samples_come_from_the_episodes_own_seed(name, env_id, tmp_path):
    scenario = replace(load_world("m15-1a").scenario, max_steps=12)
    env = gym.make(
        env_id, world=[replace(each, scenario=scenario) for each in load_worlds("m15-1")]
    )
    policy = baselines.make(model_for(name, env), deterministic=False)
    options = {"worlds": range(3), "seeds": [5, 2**70 + 1, 0]}
    batched = [*baselines.evaluate(policy, env, journal=tmp_path / "journal", **options)]
    assert batch_size(policy, env, False) > 1
    assert len({episode.actions for episode in batched}) > 3
    assert [*baselines.evaluate(policy, gym.Wrapper(env), **options)] == batched
    lines = (tmp_path / "journal").read_text().splitlines(keepends=True)
    (tmp_path / "journal").write_text("".join(lines[:-1]))
    assert [*baselines.evaluate(policy, env, journal=tmp_path / "journal", **options)] == batched


def final_positions(policy, env, seeds):
    rollout = Rollout(policy, env, seeds)
    rollout.scores()
    return rollout.unwrapped.slots["tanks"][["x", "y", "energy"]].tolist()


@pytest.mark.parametrize(
    ("name", "deterministic"),
    [("ppo", True), ("lstm", True), ("lstm", False), ("sac", False), ("gsde", False)],
)
def test_a_duel_ends_in_the_same_bits_in_any_batch(name, deterministic):
    env = gym.make(DUEL, max_ticks=40, opponent="spinbot")
    policy = baselines.make(model_for(name, env), deterministic=deterministic)
    together = final_positions(policy, env, range(140))
    assert final_positions(policy, env, [133, 7, 5]) == [together[i] for i in (133, 7, 5)]
    assert final_positions(policy, env, [6]) == together[6:7]
    threads = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert final_positions(policy, gym.Wrapper(env), [139]) == together[139:]
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)


def test_a_model_scores_the_same_in_a_vector_env_and_under_an_executor():
    options = {"max_ticks": 30, "reward": "energy", "rounds": 3}
    policy = baselines.make(model_for("ppo", env := gym.make(DUEL, **options)), deterministic=False)
    expected = baselines.score(policy, env, episodes=65)
    assert baselines.score(policy, gym.make_vec(DUEL, 30, **options), episodes=65) == expected
    with ThreadPoolExecutor(2) as pool:
        assert baselines.score(policy, env, episodes=65, executor=pool) == expected


def test_dropout_is_off_in_an_evaluation_and_the_model_can_learn_afterwards():
    env = gym.make(DUEL, max_ticks=10)
    model = PPO("MlpPolicy", env, policy_kwargs={"activation_fn": torch.nn.Dropout})
    policy, ends = baselines.make(model), []
    for _ in range(2):
        model.policy.set_training_mode(True)
        assert model.policy.training
        ends.append(final_positions(policy, env, [0, 1]))
    assert ends[0] == ends[1]


def samples_of(model, env):
    observation = env.reset(seed=0)[0]
    (policy := baselines.make(model, deterministic=False)).reset(env, seed=0)
    return policy.act_batch(np.tile(observation, (4000, 1)))


def test_discrete_samples_follow_the_softmax_of_each_part():
    model = PPO("MlpPolicy", env := gym.make("GridWar/DuelMultiDiscrete-v1"))
    parts = [np.arange(1, size + 1) / (size * (size + 1) / 2) for size in env.action_space.nvec]
    model.policy.action_net.weight.data *= 0
    model.policy.action_net.bias.data = torch.tensor(np.concatenate(parts)).log().float()
    samples = samples_of(model, env)
    for column, expected in zip(samples.T, parts, strict=True):
        assert np.bincount(column) / 4000 == pytest.approx(expected, abs=0.03)
    assert abs(np.corrcoef(samples.T)[0, 1]) < 0.05


def test_continuous_samples_follow_the_squashed_gaussian():
    model = SAC("MlpPolicy", env := gym.make(DUEL), buffer_size=10)
    for layer, bias in (model.actor.mu, 0.3), (model.actor.log_std, np.log(0.5)):
        layer.weight.data *= 0
        layer.bias.data[:] = bias
    gaussian = np.arctanh(model.policy.scale_action(samples_of(model, env)))
    assert gaussian.mean(0) == pytest.approx([0.3] * 5, abs=0.03)
    assert np.cov(gaussian.T) == pytest.approx(0.25 * np.eye(5), abs=0.02)


def test_a_users_own_distribution_is_sampled_one_episode_at_a_time_from_the_seed():
    class Uniform(DiagGaussianDistribution):
        def sample(self):
            return torch.rand_like(self.mode())

    model = PPO("MlpPolicy", env := gym.make(DUEL, max_ticks=10))
    model.policy.action_dist = Uniform(5)
    assert batch_size(baselines.make(model, deterministic=False), env, False) == 1
    samples = samples_of(model, env)
    assert samples.min() >= 0 and np.array_equal(samples, samples_of(model, env))
