"""What Gymnasium and its users ask of every registered id."""

import copy
import os
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import baselines  # noqa: F401

IDS = [name for name in gym.registry if name.startswith("GridWar/")]
NATIVE_IDS = [name for name in IDS if gym.spec(name).vector_entry_point]


def rollout(env, steps=300):
    env.action_space.seed(1)
    results = []
    for _ in range(steps):
        results.append(env.step(env.action_space.sample()))
        if not hasattr(env, "num_envs") and any(results[-1][2:4]):
            results.append(env.reset())
    return results


def same(one, other):
    return data_equivalence(one, other, exact=True)


@pytest.mark.parametrize("env_id", IDS)
def test_the_checker_is_silent(env_id, recwarn):
    check_env(gym.make(env_id).unwrapped)
    assert not recwarn.list


@pytest.mark.parametrize("env_id", IDS)
def test_the_spec_is_json_and_each_env_has_its_own_metadata(env_id):
    env = gym.make(env_id)
    again = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert same(env.reset(seed=2**64 - 1), again.reset(seed=2**64 - 1, options={"unknown": 1}))
    assert env.metadata is not again.metadata


@pytest.mark.parametrize(
    ("env_id", "make"),
    [(name, gym.make) for name in IDS]
    + [(name, lambda name: gym.make_vec(name, 3, num_threads=2)) for name in NATIVE_IDS],
)
def test_copies_and_saved_states_play_on_identically_through_later_episodes(env_id, make):
    env = make(env_id)
    env.reset(seed=4)
    rollout(env, 7)
    state, restored = env.get_state(), make(env_id)
    restored.set_state(pickle.loads(pickle.dumps(state)))
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), restored]
    future = rollout(env)
    env.set_state(state)
    for other in (env, *copies):
        assert same(rollout(other), future)
        other.close()


@pytest.mark.parametrize("env_id", IDS)
def test_assigning_a_generator_reseeds(env_id):
    env, other = gym.make(env_id), gym.make(env_id)
    env.reset(seed=1)
    env.np_random = np.random.default_rng(9)
    assert same((env.reset(), rollout(env)), (other.reset(seed=9), rollout(other)))


@pytest.mark.parametrize("env_id", NATIVE_IDS)
@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("threads", [1, 3])
def test_the_native_vector_env_equals_the_sync_one(env_id, mode, threads):
    native = gym.make_vec(env_id, 7, autoreset_mode=mode, num_threads=threads, max_episode_steps=20)
    sync = gym.make_vec(env_id, 7, "sync", {"autoreset_mode": mode}, max_episode_steps=20)
    assert native.autoreset_mode is native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (
        sync.observation_space,
        sync.action_space,
    )
    assert same(native.reset(seed=11), sync.reset(seed=11))
    native.action_space.seed(0)
    endings = 0
    for step in range(200):
        actions = native.action_space.sample()
        result = native.step(actions)
        assert same(result, sync.step(actions))
        assert result[0] in native.observation_space
        ended = result[2] | result[3]
        endings += ended.sum()
        if ended.any() and (mode is AutoresetMode.DISABLED or step % 5 == 0):
            seed = [None, 1, 2, None, 4, 5, None] if step % 2 else None
            resets = [
                envs.reset(seed=seed, options={"reset_mask": ended}) for envs in (native, sync)
            ]
            assert same(*resets)
    assert endings > 30
    native.close()


def test_importing_and_asking_for_help_load_no_compiler():
    code = "import sys, gym_gridwar.mission, baselines.cli; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_window_with_no_display_prints_nothing():
    code = "from gym_gridwar.display.window import has_display; assert not has_display()"
    bare = {
        key: value for key, value in os.environ.items() if "DISPLAY" not in key and "SDL" not in key
    }
    run = subprocess.run([sys.executable, "-c", code], env=bare, capture_output=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
