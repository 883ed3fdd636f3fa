import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from support.networks import random_network

import baselines
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.tanks import BattleEnv

DUEL, STILL = "GridWar/Duel-v1", np.zeros(5)


class Noting(baselines.Policy):
    """It drives on, and notes what it is shown."""

    def __init__(self, **env_options):
        self.env_options = env_options

    def reset(self, env, seed=None):
        self.space, self.seen = env.action_space, []

    def act(self, observation):
        self.seen.append(observation)
        return np.sin(len(self.seen) + np.arange(5.0))


@pytest.mark.parametrize(("own", "learners"), [(4, 1), (1, 4), (4, 6), (3, 3)])
def test_each_seat_decides_at_its_own_frame_skip(own, learners):
    env = gym.make(DUEL, opponent=(policy := Noting(frame_skip=own)), frame_skip=learners)
    env.reset(seed=0)
    ticks = [env.step(STILL)[4]["tick"] for _ in range(24 // learners)]
    assert ticks == [*range(learners, 25, learners)] and len(policy.seen) == 24 // own


@pytest.mark.parametrize("skip", [1, 4, 6])
def test_the_learner_sees_the_same_whatever_the_opponents_options(skip):
    games = []
    for options in ({}, {"frame_skip": 5, "lock_radar": True}):
        opponent = baselines.make(lambda observation: [1, 0.3, 0, 0, 1], **options)
        env, over = gym.make(DUEL, opponent=opponent, frame_skip=skip, max_ticks=301), False
        games.append([env.reset(seed=2)[0]])
        while not over:
            observation, reward, terminated, truncated, info = env.step([0.5, -0.2, 1, 1, 0.2])
            games[-1].append([*observation, reward, terminated, truncated, info["tick"]])
            over = terminated or truncated
    np.testing.assert_equal(*games)
    assert any(row[env.observation_layout["scanned"]][0] for row in games[0])


def test_a_seat_has_its_own_kind_of_observation_and_action():
    policy = Noting(observation="contacts", actions="continuous")
    env = gym.make("GridWar/DuelDiscrete-v1", opponent=policy)
    env.reset(seed=0)
    assert env.step(0)[0].shape == (48,)
    assert (policy.seen[0].shape, policy.space.shape) == ((48 + 8,), (5,))


@pytest.mark.parametrize("in_battle", [False, True])
def test_states_and_copies_keep_an_action_that_is_being_repeated(in_battle):
    def make():
        if in_battle:
            return baselines.WithPolicies(BattleEnv(), {"tank_1": Noting(frame_skip=4)})
        return gym.make(DUEL, opponent=Noting(frame_skip=4))

    def play(env, steps):
        for _ in range(steps):
            env.step({"tank_0": STILL} if in_battle else STILL)
        return env.get_state()["checksum"]

    env, restored = make(), make()
    env.reset(seed=0)
    play(env, 6)
    restored.set_state(pickle.loads(pickle.dumps(env.get_state())))
    twins = restored, copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    assert [play(twin, 9) for twin in twins] == [play(env, 9)] * 3


def test_a_policy_that_is_its_own_opponent_has_two_memories():
    policy = Noting()
    baselines.score(policy, gym.make(DUEL, opponent=policy, max_ticks=7), episodes=1)
    assert len(policy.seen) == 7


def test_a_policy_without_memory_gets_the_whole_batch():
    class Batched(baselines.Policy):
        has_memory, sizes = False, []
        act = None

        def act_batch(self, observations):
            self.sizes.append(observations.shape)
            return np.zeros((len(observations), 5))

    envs = gym.make_vec(DUEL, 5, opponent=Batched())
    envs.reset(seed=0)
    envs.step(np.zeros((5, 5)))
    assert Batched.sizes == [(5, 48)]


def test_a_model_of_another_library_keeps_a_state_for_each_env():
    class Counting:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            counts.append(state or 0)
            return np.zeros((len(observation), 5)), (state or 0) + 1

    envs, counts = gym.make_vec(DUEL, 2, opponent=Counting()), []
    envs.reset(seed=0)
    envs.step(np.zeros((2, 5)))
    envs.reset(options={"reset_mask": np.array([True, False])})
    for _ in range(2):
        envs.step(np.zeros((2, 5)))
    assert counts[-4:] == [0, 1, 1, 2]


def test_a_round_robin_shares_its_pairs_out():
    tanks, options = ["walls", "random", "412422"], {"battles": 2, "rounds": 1}
    with ThreadPoolExecutor(2) as pool:
        shared = baselines.round_robin(tanks, executor=pool, **options)
    assert shared == baselines.round_robin(tanks, **options)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({}, "lock_radar=True, frame_skip=4, and this env has lock_radar=False, frame_skip=1"),
        ({"lock_radar": True, "frame_skip": 2}, "frame_skip=4, and this env has frame_skip=2"),
        ({"lock_radar": True, "frame_skip": 4, "actions": "discrete"}, "^actions: "),
    ],
)
def test_a_policy_that_does_not_fit_the_callers_env_is_refused_unplayed(options, named, tmp_path):
    random_network(lock_radar=True, frame_skip=4).save(tmp_path / "net.npz")
    env = gym.make(DUEL, **options)
    with pytest.raises(ValueError, match=named):
        baselines.score(tmp_path / "net.npz", env)
    assert not env.unwrapped._started


@pytest.mark.parametrize(
    "seat",
    [
        lambda: gym.make("GridWar/DuelDiscrete-v1", opponent="rbp"),
        lambda: gym.make(DUEL, opponent="optimal"),
        lambda: baselines.battle(["online-ea", "walls"]),
        lambda: baselines.WithPolicies(HuntEnv(), {"enemy": "rbp"}),
        lambda: baselines.WithPolicies(HuntEnv(), {"enemy": "trained"}),
        lambda: baselines.evaluate([lambda observation: 1 / 0, "rambo"]),
    ],
)
def test_a_policy_of_another_game_is_refused_before_anything_plays(seat):
    with pytest.raises(ValueError, match=r"needs|drives an enemy|plays the tank game"):
        seat()


@pytest.mark.parametrize(
    "arguments",
    [
        "evaluate mine:fails --world m15-1a",
        "evaluate mine:fails --world m15-1a --jobs 2",
        "evaluate mine:Unmakeable --world m15-1a",
        "battle mine:fails walls",
        "battle unloadable:tank walls",
    ],
)
def test_an_error_in_a_users_policy_keeps_its_traceback_in_the_command(arguments, tmp_path):
    (tmp_path / "unloadable.py").write_text("\nint('oops')")
    (tmp_path / "mine.py").write_text(
        "def fails(seen=None):\n    int('oops')\nclass Unmakeable:\n    __init__ = fails"
    )
    command = [sys.executable, "-m", "baselines.cli", *arguments.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" in done.stderr
    assert 'mine.py", line 2' in done.stderr or 'unloadable.py", line 2' in done.stderr


def test_an_error_of_ours_about_a_policy_stays_one_line(gridwar):
    for tank in ("no_such_module:tank", "math:tank", "builtins:len", "rbp"):
        done = gridwar("battle", tank, "walls")
        assert done.code == 1 and done.err.startswith("gridwar: ") and done.err.count("\n") == 1
