"""What Gymnasium and its users ask of every registered id."""

import copy
import itertools
import os
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList, NormalizeObservation, RecordEpisodeStatistics

import baselines  # noqa: F401
from gym_gridwar import make_batch

IDS = [name for name in gym.registry if name.startswith("GridWar/")]
NATIVE_IDS = [name for name in IDS if gym.spec(name).vector_entry_point]
LIBRARIES_KEYS = {
    "episode",
    "final_obs",
    "final_info",
    "terminal_observation",
    "TimeLimit.truncated",
}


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
    assert not recwarn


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


@pytest.mark.parametrize("env_id", [*NATIVE_IDS, "GridWar/Hunt-v0", "GridWar/Battle-v1"])
@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_without_copies_the_arrays_are_reused_and_hold_the_same_values(env_id, mode):
    make, limit = (
        (gym.make_vec, "max_episode_steps") if env_id in IDS else (make_batch, "max_cycles")
    )
    reusing, usual = (
        make(env_id, 3, autoreset_mode=mode, copy=copies, **{limit: 9}) for copies in (False, True)
    )
    first = reusing.reset(seed=0)
    assert same(first, usual.reset(seed=0))
    usual.action_space.seed(0)
    finals = []
    for _ in range(30):
        result = reusing.step(actions := usual.action_space.sample())
        expected = usual.step(actions)
        assert same(result, expected)
        assert np.shares_memory(result[0], first[0])
        finals.append([each[4].get("final_obs") for each in (result, expected)])
    assert all(same(*pair) for pair in finals)
    assert same(copy.deepcopy(reusing).step(actions), usual.step(actions))


@pytest.mark.parametrize("env_id", IDS)
def test_steps_give_plain_fresh_values_of_one_type_a_key(env_id):
    env = gym.make(env_id, max_episode_steps=60)
    spaces, first = (env.observation_space, env.action_space), env.reset(seed=0)
    kinds = {key: type(value) for key, value in first[1].items()}
    assert set(kinds.values()) <= {int, float, bool} and kinds["is_success"] is bool
    assert not LIBRARIES_KEYS & kinds.keys()
    results = [first, *rollout(env)]
    for before, (observation, *middle, info) in itertools.pairwise(results):
        assert (
            observation in spaces[0]
            and not np.shares_memory(observation, before[0])
            and info is not before[-1]
        )
        assert [*map(type, middle)] in ([], [float, bool, bool])
        assert {key: type(value) for key, value in info.items()} == kinds
        # An outcome terminates. Here only the outside limit truncates.
        assert not middle or middle[1] == (info["outcome"] != 0)
    assert env.observation_space is spaces[0] and env.action_space is spaces[1]


@pytest.mark.parametrize("env_id", IDS)
def test_the_spaces_suit_every_trainer_and_the_layout_is_published(env_id):
    env = gym.make(env_id)
    observation, actions, layout = env.observation_space, env.action_space, env.observation_layout
    assert (
        type(observation) is gym.spaces.Box
        and observation.dtype == np.float32
        and observation.is_bounded()
    )
    assert (observation.low < observation.high).all() and observation.shape == (layout.size,)
    assert [at for part in layout.values() for at in range(layout.size)[part]] == [
        *range(layout.size)
    ]
    if isinstance(actions, gym.spaces.Box):
        assert (actions.low == -1).all() and (actions.high == 1).all()
    else:
        assert not np.any(actions.start) and len(actions.shape) <= 1
    env.reset(seed=0)
    env.step(np.asarray(actions.sample()))  # For Discrete, the 0-d array of SB3's `predict`.
    if hasattr(env, "action_masks"):
        assert (env.action_masks().shape, env.action_masks().dtype) == ((actions.n,), np.bool_)


@pytest.mark.parametrize("env_id", IDS)
def test_an_unseeded_reset_continues_the_stream(env_id):
    def starts(env):
        resets = [env.reset(seed=5), *(env.reset() for _ in range(9))]
        return [(observation.tobytes(), *info.values()) for observation, info in resets]

    first, again = starts(gym.make(env_id)), starts(gym.make(env_id))
    assert first == again and len(set(first)) > 3


@pytest.mark.parametrize("env_id", IDS)
def test_frames_suit_a_video_and_closing_twice_is_safe(env_id):
    env = gym.make(env_id, render_mode="rgb_array")
    env.reset(seed=0)
    height, width, colours = (frame := env.render()).shape
    assert (frame.dtype, height % 2, width % 2, colours) == (np.uint8, 0, 0, 3)
    assert env.metadata["render_fps"] > 0 and frame.std() > 10
    env.close()
    env.close()


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("Mission-v0", {"world": ["m15-1", "hard-2a"], "observation": "map", "reward": "sparse"}),
        ("MissionRandom-v0", {"size": [10, 12], "maps": 2, "observation": "view"}),
        ("Duel-v1", {"opponent": ["fire", "baselines.policy:RandomPolicy"], "reward": "win"}),
        ("Melee-v1", {"opponents": ["fire", "rambo"], "observation": "state", "field": [500, 500]}),
        ("Escape-v0", {"enemy": "exhaustive", "level": "hard", "world": "g20-1"}),
    ],
)
def test_worlds_opponents_and_rewards_can_be_given_as_json(env_id, options):
    spec = gym.make(f"GridWar/{env_id}", **options).spec
    again = gym.make(gym.envs.registration.EnvSpec.from_json(spec.to_json()))
    assert options.items() <= again.spec.kwargs.items()
    check_env(again.unwrapped, skip_render_check=True)


@pytest.mark.parametrize("env_id", NATIVE_IDS)
def test_the_native_vector_env_is_the_default_and_fits_gymnasiums_wrappers(env_id):
    envs = gym.make_vec(env_id, 3, max_episode_steps=-1, render_mode="ansi")
    assert not isinstance(envs, gym.vector.SyncVectorEnv | gym.vector.VectorWrapper)
    assert envs.autoreset_mode is AutoresetMode.NEXT_STEP
    assert envs.metadata is not gym.make_vec(env_id).metadata
    envs.reset(seed=0)
    steps = rollout(envs, 2)
    _, rewards, terminated, truncated, infos = steps[0]
    assert (rewards.dtype, terminated.dtype, truncated.dtype) == (np.float64, np.bool_, np.bool_)
    assert all(column.shape == (3,) for column in infos.values())
    assert all(infos[f"_{key}"].dtype == np.bool_ for key in infos if key[0] != "_")
    first, second = ([*step[:4], *step[4].values()] for step in steps)
    assert not any(np.shares_memory(one, other) for one in first for other in second)
    assert [*map(type, envs.render())] == [str] * 3 and type(envs.render()) is tuple

    assert ["outcome" in info for info in rollout(DictInfoToList(envs), 1)[0][4]] == [True] * 3

    limited = gym.make_vec(env_id, 3, max_episode_steps=1)
    wrapped = NormalizeObservation(RecordEpisodeStatistics(limited))
    wrapped.reset(seed=0)
    assert rollout(wrapped, 1)[0][4]["episode"]["l"].tolist() == [1] * 3


def test_a_render_mode_costs_nothing_until_a_frame_is_asked_for():
    code = f"""if True:
        import sys, gymnasium, baselines
        for name in {IDS}:
            env = gymnasium.make(name, render_mode="rgb_array")
            env.reset()
            env.step(env.action_space.sample())
        sys.exit("pygame" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_envs_work_when_another_package_has_the_name_baselines(tmp_path):
    (tmp_path / "baselines.py").write_text("raise SystemExit('the wrong one')")
    code = f"""if True:
        import gymnasium, pettingzoo
        for name in {[name for name in IDS if "Escape" not in name]}:
            gymnasium.make("gym_gridwar:" + name).reset()
        for name in "Hunt-v0", "Battle-v1":
            pettingzoo.make("parallel", f"GridWar/{{name}}").reset()"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


def test_importing_and_asking_for_help_load_no_compiler():
    code = """if True:
        import sys, gym_gridwar.mission, gym_gridwar.tanks, gym_gridwar.hunt, baselines.cli
        try:
            baselines.cli.main(["--help"])
        finally:
            print("numba" in sys.modules)"""
    out = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8")
    assert "evaluate" in out and out.split()[-1] == "False"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_a_window_with_no_display_prints_nothing():
    code = "from gym_gridwar.display.window import has_display; assert not has_display()"
    bare = {
        key: value for key, value in os.environ.items() if "DISPLAY" not in key and "SDL" not in key
    }
    run = subprocess.run([sys.executable, "-c", code], env=bare, capture_output=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
