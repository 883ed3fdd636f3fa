"""A setting has its effect or is refused."""

import copy

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import baselines
import gym_gridwar

KINDS = {
    "Mission": lambda: gym.make("GridWar/Mission-v0"),
    "Mission vector": lambda: gym.make_vec("GridWar/Mission-v0", 3),
    "Duel": lambda: gym.make("GridWar/Duel-v1"),
    "Duel vector": lambda: gym.make_vec("GridWar/Duel-v1", 3),
    "Escape": lambda: gym.make("GridWar/Escape-v0", enemy="random"),
    "Hunt batch": lambda: gym_gridwar.make_batch("GridWar/Hunt-v0", 3),
    "Battle batch": lambda: gym_gridwar.make_batch("GridWar/Battle-v1", 3),
    **{
        f"{name} {form}": lambda name=name, form=form, own=own: pettingzoo.make(
            form, f"GridWar/{name}", **own
        )
        for name, own in {
            "Hunt-v0": {},
            "Battle-v1": {},
            "Enemies-v0": {"vehicle": "random"},
        }.items()
        for form in ("parallel", "aec")
    },
}


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


def test_a_misspelt_or_misplaced_reset_option_is_refused(kind):
    env = KINDS[kind]()
    env.reset(seed=0)
    before = env.get_state()
    own, other = ("starts", "world") if kind.startswith(("Duel", "Battle")) else ("world", "starts")
    hints = {f"{own}s": f"did you mean {own}", own.title(): "did you mean", other: f"takes {own}"}
    hints |= {"observation": "is fixed", "rewrd": "reward is fixed", "seed": r"reset\(seed="}
    hints |= {"enemy": "is fixed"} if kind == "Escape" else {}
    hints |= {"vehicle": "is fixed"} if kind.startswith("Enemies") else {}
    for key, hint in hints.items():
        with pytest.raises(ValueError, match=f"'{key}' would have no effect; .*{hint}"):
            env.reset(options={key: 1})
    with pytest.raises(ValueError, match="options: found"):
        env.reset(options=[own])
    np.testing.assert_equal(env.get_state(), before)
    env.reset(seed=0, options={"options": 1, "minari_autoseed": False, "difficulty": 2, 3: 4})
    np.testing.assert_equal(env.get_state(), before)


def test_an_assigned_option_is_refused(kind):
    env = KINDS[kind]()
    for name in ("observation", "reward"):
        with pytest.raises(AttributeError, match=f"{name} is fixed"):
            setattr(env, name, "view")
        assert not hasattr(env, name)


def test_an_assigned_render_mode_has_its_effect(kind):
    env = KINDS[kind]()
    env.reset(seed=0)
    env.render_mode = "ansi"
    assert isinstance(np.ravel(env.render())[0], str)
    env.render_mode = "text"
    with pytest.raises(ValueError, match="unknown render_mode 'text'"):
        env.render()


def test_an_assigned_generator_settles_what_follows(kind):
    def states(generator, earlier_seed):
        env = KINDS[kind]()
        if earlier_seed:
            env.reset(seed=earlier_seed)
        env.np_random = np.random.default_rng(generator)
        observation = []
        for _ in range(3):
            first = env.reset()
            state = env.get_state().get("policies")  # With the seeds of any policies.
            observation.append((first or (env.last(), env.infos), state))
        return repr(observation)

    assert states(1, None) == states(1, 5) == states(1, 6) != states(2, 5)


def test_a_parallel_envs_generator_follows_its_seed():
    env = pettingzoo.make("parallel", "GridWar/Battle-v1")
    draws = [(env.reset(seed=seed), env.unwrapped.np_random.random())[1] for seed in (1, 1, 2)]
    assert draws[0] == draws[1] != draws[2]
    with pytest.raises(ValueError, match="np_random: found 3"):
        env.np_random = 3


@pytest.mark.parametrize("name", ["opponent", "oponent", "opponents", "frame_skip"])
def test_set_attr_leaves_no_option_on_a_wrapper(name):
    envs = gym.make_vec("GridWar/Duel-v1", 2, "sync", wrappers=[gym.wrappers.ClipAction])
    with pytest.raises(AttributeError, match=name):
        envs.set_attr(name, 4)
    envs.set_attr("my_note", 4)
    assert envs.get_attr("my_note") == (4, 4)


def test_an_assigned_autoreset_mode_has_its_effect():
    envs = gym.make_vec("GridWar/Mission-v0", 2, max_episode_steps=1)
    envs.autoreset_mode = "same_step"
    envs.reset(seed=0)
    assert envs.step([1, 1])[4]["_final_obs"].all()
    assert envs.metadata["autoreset_mode"] is gym.vector.AutoresetMode.SAME_STEP


def test_the_sizes_that_kernels_rely_on_cannot_be_assigned():
    envs = gym.make_vec("GridWar/Mission-v0", 2)
    for owner, name in ((envs, "num_envs"), (envs.observation_layout, "size")):
        with pytest.raises(AttributeError, match=name):
            setattr(owner, name, 10**6)


def test_a_subclass_keeps_its_own_attributes_and_cannot_send_a_kernel_astray():
    class Mine(gym_gridwar.mission.MissionVectorEnv):
        def __init__(self):
            super().__init__(2)
            self.reward, self.num_envs = 0.5, 1000

    envs = Mine()
    assert envs.reward == 0.5 and len(envs.reset(seed=0)[0]) == 2
    with pytest.raises(ValueError, match=r"shape \(2,\)"):
        envs.step(np.ones(1000, int))


def test_a_policy_cannot_change_its_seat():
    class Meddler:
        def reset(self, env, seed=None):
            env.observation = 2  # The whole state, which would not fit in its observation.

        def act(self, observation):
            assert observation.shape == (48,)
            return [0, 0, 0.3, 0, 1]

    def turret(observation):
        return [0, 0, 0.3, 0, 1]

    one, other = (
        baselines.battle([each, "ramfire"], battles=1, rounds=1) for each in (Meddler(), turret)
    )
    assert one.score_share == other.score_share


@pytest.mark.parametrize(
    ("name", "setting"),
    [("ep", "population"), ("online-ea", "generations"), ("rbp", "rules"), ("random", "seed")],
)
def test_an_assigned_setting_of_a_policy_is_refused(name, setting):
    with pytest.raises(AttributeError, match=f"{setting} is fixed"):
        setattr(baselines.make(name), setting, 1)


@pytest.mark.parametrize("wrapper", ["RecordEpisodeStatistics", "NormalizeReward"])
def test_a_wrapper_that_needs_one_reward_fails_at_a_batchs_first_step(wrapper):
    batch = gym_gridwar.make_batch("GridWar/Battle-v1", 3)
    wrapped = getattr(gym.wrappers.vector, wrapper)(batch)
    wrapped.reset(seed=0)
    with pytest.raises((ValueError, TypeError, IndexError), match=r"broadcast|dimension"):
        wrapped.step(batch.action_space.sample())


def test_copies_of_an_env_that_was_never_reset_play_apart(kind):
    env = KINDS[kind]()
    twins = [copy.deepcopy(env) for _ in range(2)]
    for twin in twins:
        twin.reset()
    assert twins[0].get_state()["slots"] != twins[1].get_state()["slots"]
