"""An SB3 model plays with the options, wrappers, masks and scaling that it learned with."""

import json
import pickle
import re
import sys

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecCheckNan,
    VecEnvWrapper,
    VecFrameStack,
    VecNormalize,
)

import baselines
from gym_gridwar.sb3 import make_vec_env

DUEL, DISCRETE, MISSION = "GridWar/Duel-v1", "GridWar/DuelDiscrete-v1", "GridWar/Mission15-v0"
FIRST, SECOND = {"lock_radar": False, "frame_skip": 2}, {"lock_radar": True, "frame_skip": 4}


@pytest.fixture(autouse=True)
def _without_a_jdk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROBOCODE_JDK", str(tmp_path))


def duel(env_id=DUEL, **options):
    return gym.make(env_id, max_ticks=40, **options)


def learned(env, algorithm=PPO):
    if algorithm is SAC:
        return SAC("MlpPolicy", env, buffer_size=20, seed=0).learn(8)
    return algorithm("MlpPolicy", env, n_steps=8, batch_size=8, n_epochs=1, seed=0).learn(1)


def saved(model, path="model.zip"):
    model.save(path)
    return path


def exported_options(policy, **options):
    source = baselines.export(policy, name="Mine", **options).source.read_text()
    lock, skip = (re.search(rf"{key} = (\w+)", source)[1] for key in ("LOCK_RADAR", "FRAME_SKIP"))
    return {"lock_radar": json.loads(lock), "frame_skip": int(skip)}


ENVS = {
    "plain": duel,
    "native": lambda **options: make_vec_env(DUEL, 2, max_ticks=40, **options),
    "self-play": lambda **options: make_vec_env("GridWar/Battle-v1", max_ticks=40, **options),
    "rewards scaled": lambda **options: VecNormalize(ENVS["native"](**options), norm_obs=False),
}


@pytest.mark.parametrize("algorithm", [PPO, SAC])
@pytest.mark.parametrize("kind", ENVS)
def test_a_fine_tuned_model_has_the_options_with_which_it_last_learned(kind, algorithm):
    first = saved(learned(ENVS[kind](**FIRST), algorithm))
    model = algorithm.load(first, env=ENVS[kind](**SECOND)).learn(8)
    evaluate_policy(model, Monitor(duel(**FIRST)), 1)
    for policy in (model, saved(model, "tuned.zip"), algorithm.load("tuned.zip")):
        assert baselines.make(policy).env_options == exported_options(policy) == SECOND
    with pytest.raises(ValueError, match="learned with lock_radar=True, frame_skip=4"):
        baselines.score("tuned.zip", duel(**FIRST))


def test_a_model_fine_tuned_under_vec_normalize_has_its_last_options():
    first = saved(learned(VecNormalize(DummyVecEnv([lambda: duel(**FIRST)]))))
    envs = VecNormalize(DummyVecEnv([lambda: duel(**SECOND)]))
    tuned = saved(PPO.load(first, env=envs).learn(8))
    assert baselines.make(tuned, scaling=envs).env_options == SECOND


@pytest.mark.parametrize("kind", ["plain", "native"])
def test_a_model_that_was_only_given_another_env_keeps_its_options(kind):
    model = learned(ENVS[kind](**FIRST))
    loaded = PPO.load(saved(model), env=ENVS[kind](**SECOND))
    model.set_env(ENVS[kind](**SECOND))
    for moved in (loaded, model):
        assert baselines.make(moved).env_options == FIRST
        assert baselines.make(saved(moved)).env_options == FIRST


@pytest.mark.parametrize(("kind", "algorithm"), [("native", PPO), ("plain", SAC)])
def test_the_last_options_outlast_loading_into_another_env(kind, algorithm):
    first = saved(learned(ENVS[kind](**FIRST), algorithm))
    tuned = saved(algorithm.load(first, env=ENVS[kind](**SECOND)).learn(8), "tuned.zip")
    assert baselines.make(algorithm.load(first, env=duel(**SECOND))).env_options == FIRST
    assert baselines.make(algorithm.load(tuned, env=duel(**FIRST))).env_options == SECOND


@pytest.mark.parametrize("reset_num_timesteps", [True, False])
def test_a_model_whose_record_was_erased_is_refused_until_it_is_told(reset_num_timesteps):
    model = PPO.load(saved(learned(duel(**FIRST))), env=duel(**SECOND))
    tuned = saved(model.learn(8, reset_num_timesteps=reset_num_timesteps))
    model = PPO.load(tuned, env=duel(**SECOND))
    with pytest.raises(ValueError, match="the lock_radar= and frame_skip= with which"):
        baselines.battle([model, "walls"])
    assert baselines.make(model, **SECOND).env_options == SECOND
    assert exported_options(model, **SECOND) == SECOND


def test_the_options_outlast_wrappers_that_replace_both_spaces():
    env = gym.wrappers.FlattenObservation(duel(**SECOND))
    model = learned(gym.wrappers.RescaleAction(env, np.float32(-1), np.float32(1)))
    assert exported_options(model) == exported_options(saved(model)) == SECOND


def unlabelled_zip(env):
    env = gym.Wrapper(env)
    env.observation_space = gym.spaces.Box(env.observation_space.low, env.observation_space.high)
    env.action_space = gym.spaces.Discrete(env.action_space.n)
    return saved(learned(env))


def test_a_tank_without_a_record_is_refused_until_both_options_are_given():
    path = unlabelled_zip(duel(DISCRETE, **SECOND))
    for use in (
        lambda: baselines.score(path, duel(DISCRETE, **SECOND)),
        lambda: baselines.battle([baselines.make(path, frame_skip=4), "walls"]),
        lambda: duel(opponent=path),
        lambda: baselines.export(path),
    ):
        with pytest.raises(ValueError, match=r"no record of its env's options.*frame_skip="):
            use()
    env = duel(opponent=baselines.make(path, **SECOND))
    assert env.unwrapped._opponents.driving.tolist() == [[0, 1], [1, 4]]
    assert exported_options(path, frame_skip=4) == {"lock_radar": False, "frame_skip": 4}
    baselines.save_weights(path, duel(DISCRETE, **SECOND), "net.npz")
    assert baselines.make("net.npz").env_options == SECOND


def test_a_vehicle_needs_no_record():
    assert baselines.score(unlabelled_zip(gym.make(MISSION)), MISSION, episodes=1).steps.mean > 0


@pytest.mark.parametrize(
    "command",
    [
        "battle told:tank walls --battles 1 --rounds 1",
        "profile walls --against told:tank --rounds 1",
        "watch told:tank walls --terminal",
        "export told:tank",
    ],
)
def test_a_command_takes_what_the_refusal_asks_for(command, gridwar, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delitem(sys.modules, "told", raising=False)
    path = unlabelled_zip(duel(DISCRETE, **SECOND))
    assert "no record" in gridwar(*command.replace("told:tank", path).split()).err
    code = f"import baselines\ntank = baselines.make({path!r}, lock_radar=True, frame_skip=4)"
    (tmp_path / "told.py").write_text(code)
    assert gridwar(*command.split()).code == 0


class Repeating(gym.Wrapper):
    def step(self, action):
        results = self.env.step(action)
        return results if results[2] or results[3] else self.env.step(action)


class Shaping(gym.Wrapper):
    steps = 0

    def step(self, action):
        self.steps += 1
        observation, reward, *others = self.env.step(action)
        return observation, reward + 1, *others


class VecShaping(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        observations, rewards, *others = self.venv.step_wait()
        return observations, rewards + 1, *others


class VecReversing(VecShaping):
    def step_async(self, actions):
        self.venv.step_async(-actions)


ALTERING = {
    "TransformAction": lambda env: gym.wrappers.TransformAction(env, np.negative, None),
    "TransformObservation": lambda env: gym.wrappers.TransformObservation(env, np.negative, None),
    "StickyAction": lambda env: gym.wrappers.StickyAction(env, 0.25),
    "MaxAndSkipObservation": gym.wrappers.MaxAndSkipObservation,
    "Repeating": Repeating,
}


@pytest.mark.parametrize("name", ALTERING)
def test_a_wrapper_that_changes_the_play_is_never_dropped(name):
    model = learned(env := ALTERING[name](duel()))
    assert baselines.score(model, env, episodes=1).steps.mean > 0
    for use in (
        lambda: baselines.score(model, duel()),
        lambda: baselines.battle([model, "walls"]),
        lambda: baselines.export(model),
        lambda: baselines.save_weights(model, duel(), "net.npz"),
        lambda: baselines.save_weights(saved(model), env, "net.npz"),
    ):
        with pytest.raises(ValueError, match=f"the wrapper {name}"):
            use()
    unwrapped = baselines.make(model, wrappers=False)
    assert baselines.score(unwrapped, duel(), episodes=1).steps.mean == 40


def test_a_wrapper_of_a_vector_env_is_never_dropped():
    model = learned(envs := VecReversing(make_vec_env(DUEL, 2)))
    stacked = learned(VecFrameStack(make_vec_env(DUEL), 2))
    negated = gym.wrappers.vector.TransformAction(gym.make_vec(DUEL, 2), np.negative)
    seven_tanks = gym.make("GridWar/Melee-v1", opponents=["walls"] * 6)  # It has 2 x 48 values.
    for use, message in (
        (lambda: baselines.score(model, duel()), "VecReversing"),
        (lambda: baselines.export(model), "VecReversing"),
        (lambda: baselines.save_weights(saved(model), envs, "net.npz"), "VecReversing"),
        (lambda: baselines.save_weights(saved(model), negated, "net.npz"), "TransformAction"),
        (lambda: baselines.save_weights(stacked, seven_tanks, "net.npz"), "^observation: "),
        (lambda: baselines.export(stacked), "^observation: .* wrappers"),
        (lambda: baselines.score(stacked, seven_tanks), "^observation: "),
    ):
        with pytest.raises(ValueError, match=message):
            use()


def test_a_wrapper_in_another_process_is_never_dropped():
    envs = SubprocVecEnv([lambda: ALTERING["TransformAction"](duel())], "fork")
    try:
        with pytest.raises(ValueError, match="the wrapper ActionWrapper"):
            baselines.export(PPO("MlpPolicy", envs))
    finally:
        envs.close()


def test_a_wrapper_that_leaves_the_play_alone_is_not_needed(tmp_path):
    monitor = Monitor(gym.wrappers.TimeLimit(duel(), 5), str(tmp_path / "log"))
    shaping = Shaping(gym.wrappers.NormalizeReward(monitor))
    envs = VecCheckNan(VecShaping(VecNormalize(make_vec_env(DUEL, 2), norm_obs=False)))
    for env in (shaping, envs):
        model = learned(env)
        baselines.save_weights(model, env, "net.npz")
        for policy in (model, saved(model), "net.npz"):
            assert baselines.score(policy, duel(), episodes=1).steps.mean == 40
    monitor.close()
    assert shaping.steps == 8


def test_a_model_that_lacks_its_masks_is_refused():
    env = ActionMasker(duel(DISCRETE), lambda env: np.arange(378) == 7)
    path = saved(learned(env, MaskablePPO))
    (policy := baselines.make(path)).reset(env)
    assert policy.act(env.reset(seed=0)[0]) == 7
    for use in (
        lambda: baselines.score(path, duel(DISCRETE)),
        lambda: baselines.battle([path, "walls"]),
        lambda: baselines.export(path),
    ):
        with pytest.raises(ValueError, match="masks=False"):
            use()
    unmasked = baselines.make(path, masks=False)
    assert baselines.score(unmasked, duel(DISCRETE), episodes=1).steps.mean == 40
    assert exported_options(unmasked)["frame_skip"] == 1


def test_the_vehicles_masks_do_not_stand_in_for_a_wrappers():
    env = ActionMasker(gym.make(MISSION), lambda env: np.array([True, True, False]))
    model = learned(env, MaskablePPO)
    assert baselines.score(model, env, episodes=1).steps.mean > 0
    with pytest.raises(ValueError, match="the wrapper ActionMasker"):
        baselines.score(model, MISSION)


def test_scaling_that_loading_left_behind_is_refused():
    model = learned(envs := VecNormalize(make_vec_env(DUEL, 2)))
    path, observation = saved(model), duel().reset(seed=0)[0]
    expected = model.predict(envs.normalize_obs(observation), deterministic=True)[0]
    model.set_env(make_vec_env(DUEL, 2))
    for lost in (
        model,
        PPO.load(path, env=duel()),
        PPO.load(path, env=VecNormalize(make_vec_env(DUEL, 2))),
        saved(PPO.load(path, env=duel()), "again.zip"),
    ):
        with pytest.raises(ValueError, match="the scaling is missing"):
            baselines.score(lost, duel())
        with pytest.raises(ValueError, match="the scaling is missing"):
            baselines.save_weights(lost, duel(), "net.npz")
        assert baselines.make(lost, scaling=envs).act(observation) == pytest.approx(expected)
    assert baselines.make(PPO.load(path, env=envs)).act(observation) == pytest.approx(expected)


def test_a_model_that_learned_without_scaling_gets_none_from_another_env():
    path, observation = saved(model := learned(duel())), duel().reset(seed=0)[0]
    (envs := VecNormalize(make_vec_env(DUEL, 2))).reset()
    baselines.save_weights(path, envs, "net.npz")
    expected = model.predict(observation, deterministic=True)[0]
    for policy in ("net.npz", PPO.load(path, env=envs)):
        assert baselines.make(policy).act(observation) == pytest.approx(expected, abs=1e-6)


def test_a_model_with_the_file_of_its_scaling_can_be_sent_to_workers():
    model = learned(envs := VecNormalize(make_vec_env(DUEL, 2)))
    envs.save("scaling.pkl")
    policy, observation = baselines.make(saved(model), scaling="scaling.pkl"), duel().reset()[0]
    for _ in range(2):
        policy = pickle.loads(cloudpickle.dumps(policy))
    expected = model.predict(envs.normalize_obs(observation), deterministic=True)[0]
    assert policy.act(observation) == pytest.approx(expected)


def test_scaling_that_stays_within_the_space_is_refused():
    narrow = saved(learned(VecNormalize(make_vec_env(DUEL, 2), clip_obs=1)), "narrow.zip")
    env = gym.wrappers.RescaleObservation(duel(), np.float32(0), np.float32(1))
    rescaled = saved(learned(env))
    for path in (narrow, rescaled):
        with pytest.raises(ValueError, match="the scaling is missing"):
            baselines.score(path, duel())
    assert baselines.score(rescaled, env, episodes=1).steps.mean == 40


def test_another_wrapper_does_not_stand_in_for_vec_normalize():
    model = learned(VecNormalize(make_vec_env(DUEL, 2)))
    env = ALTERING["TransformObservation"](duel())
    for policy in (model, saved(model)):
        with pytest.raises(ValueError, match="scaling=False"):
            baselines.score(policy, env)
    with pytest.raises(ValueError, match=r"^scaling: found True"):
        baselines.make(model, scaling=True)


def test_a_model_whose_rewards_alone_were_scaled_loads_into_the_same_env():
    path = saved(learned(envs := ENVS["rewards scaled"]()))
    assert baselines.score(PPO.load(path, env=envs), duel(), episodes=1).steps.mean == 40


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (DUEL, {"opponent": ["fire", "walls"], "frame_skip": 3, "field": [900, 700]}),
        ("GridWar/MissionRandom-v0", {"maps": 1, "size": 10, "difficulty": {"enemies": 1.5}}),
    ],
)
def test_a_weight_file_records_the_options_of_its_env(env_id, options):
    for env in (gym.make(env_id, **options), make_vec_env(env_id, 2, **options)):
        baselines.save_weights(PPO("MlpPolicy", env), env, "net.npz")
        record = baselines.make("net.npz").training["env"]
        assert {key: record[key] for key in options} == options
        assert gym.make(env_id, **record).observation_space == env.observation_space
