"""What a model learned with goes along with it, or the model is refused."""

import copy
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import baselines
from gym_gridwar.sb3 import make_vec_env

DUEL, MISSION = "GridWar/Duel-v1", "GridWar/Mission15-v0"
SEEN = np.random.default_rng(0).uniform(-1, 1, (50, 48)).astype(np.float32)


def learned(env, algorithm=PPO):
    return algorithm("MlpPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(1)


def test_a_zip_that_lost_its_scaling_is_refused_until_it_is_given(tmp_path):
    envs = VecNormalize(make_vec_env(DUEL, 2))
    (model := learned(envs)).save(path := tmp_path / "model.zip")
    envs.save(tmp_path / "scaling.pkl")
    for use in (
        lambda: baselines.score(path, DUEL),
        lambda: baselines.battle([path, "walls"]),
        lambda: baselines.export(path, tmp_path),
        lambda: baselines.save_weights(path, gym.make(DUEL), tmp_path / "net.npz"),
    ):
        with pytest.raises(ValueError, match="the scaling is missing"):
            use()
    expected = model.predict(envs.normalize_obs(SEEN), deterministic=True)[0]
    policy = baselines.make(path, scaling=tmp_path / "scaling.pkl")
    assert policy.act_batch(SEEN) == pytest.approx(expected)
    for source, env in ((policy, gym.make(DUEL)), (path, envs)):
        baselines.save_weights(source, env, tmp_path / "net.npz")
        assert baselines.make(tmp_path / "net.npz").act_batch(SEEN) == pytest.approx(
            expected, abs=1e-6
        )
    source = baselines.export(model, tmp_path).source.read_text()
    assert repr(envs.obs_rms.mean[0].item()) in source


def test_a_model_that_learned_through_a_wrapper_needs_it(tmp_path):
    env = gym.wrappers.NormalizeObservation(gym.make(DUEL, max_ticks=3))
    model = PPO("MlpPolicy", env)
    assert baselines.score(model, env, episodes=1).steps.mean == 3
    for use in (
        lambda: baselines.score(model, DUEL),
        lambda: baselines.export(model, tmp_path),
        lambda: baselines.save_weights(model, env, tmp_path / "net.npz"),
    ):
        with pytest.raises(ValueError, match="the wrapper NormalizeObservation"):
            use()
    with pytest.raises(ValueError, match=r"^observation: "):
        baselines.battle([PPO("MlpPolicy", VecFrameStack(make_vec_env(DUEL), 2)), "walls"])


def test_only_the_games_own_masks_can_be_stored(tmp_path):
    passed_on = ActionMasker(gym.make(MISSION), lambda env: env.unwrapped.action_masks())
    baselines.save_weights(learned(passed_on, MaskablePPO), passed_on, tmp_path / "net.npz")
    assert baselines.make(tmp_path / "net.npz").network.masked
    own = ActionMasker(gym.make(MISSION), lambda env: np.array([True, True, True]))
    with pytest.raises(ValueError, match="the wrapper ActionMasker"):
        baselines.save_weights(learned(own, MaskablePPO), gym.make(MISSION), tmp_path / "net.npz")


def test_a_model_is_refused_by_the_option_that_differs(tmp_path):
    model = PPO("MlpPolicy", gym.make(DUEL, lock_radar=True, observation="contacts"))
    for options, named in (
        ({"observation": "contacts"}, "lock_radar=True, and this env has lock_radar=False"),
        ({"lock_radar": True}, "^observation: "),
        ({"lock_radar": True, "observation": "state"}, "^observation: "),
        ({"lock_radar": True, "observation": "contacts", "actions": "discrete"}, "^actions: "),
    ):
        with pytest.raises(ValueError, match=named):
            baselines.score(model, gym.make(DUEL, **options))
    with pytest.raises(ValueError, match=r"^observation: "):
        gym.make("GridWar/Melee-v1", opponents=[model, "walls"])  # It has met only one opponent.
    with pytest.raises(ValueError, match="lock_radar=True"):
        baselines.save_weights(model, gym.make(DUEL, observation="contacts"), tmp_path / "net.npz")


def test_export_takes_the_options_from_the_model(tmp_path):
    PPO("MlpPolicy", gym.make(DUEL, lock_radar=True, frame_skip=4)).save(tmp_path / "model.zip")
    source = baselines.export(tmp_path / "model.zip", tmp_path).source.read_text()
    assert "LOCK_RADAR = true;" in source and "FRAME_SKIP = 4;" in source


def test_sac_with_state_dependent_exploration_is_stored_with_its_clipped_mean(tmp_path):
    model = SAC("MlpPolicy", DUEL, use_sde=True, buffer_size=10, seed=0)
    for parameter in model.policy.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    baselines.save_weights(model, model.get_env(), tmp_path / "net.npz")
    expected = model.predict(SEEN, deterministic=True)[0]
    assert np.isclose(abs(expected), np.tanh(2)).any()
    assert baselines.make(tmp_path / "net.npz").act_batch(SEEN) == pytest.approx(expected, abs=1e-4)


def test_a_model_fresh_from_learning_can_be_copied_and_sent_to_workers():
    model = learned(VecNormalize(make_vec_env(DUEL, 2)))
    env = gym.make(DUEL, opponent=model, max_ticks=20)
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    model.policy.action_net.bias.data += 1  # New weights show in both.
    assert [each.step(np.zeros(5)) and each.get_state() for each in (env, twin)] == [
        env.get_state()
    ] * 2
    env = gym.make(DUEL, max_ticks=50)
    with ThreadPoolExecutor(2) as pool:
        shared = baselines.score(model, env, episodes=2, executor=pool)
    assert shared == baselines.score(model, env, episodes=2)
