"""A user's recurrent policy, written once as a driver, plays in a batch in every seat."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from support.worlds import drawn, sentry

import baselines
from gym_gridwar import BatchPolicy, Driver, make_batch
from gym_gridwar.envs.learner_batch import LearnerBatch
from gym_gridwar.hunt import HuntEnv

CALLS = []


class Counter(BatchPolicy):
    """Its action follows from the number of steps in its episode."""

    name = "counter"

    def __init__(self, actions):
        self.actions = np.array(actions)

    def make_driver(self, env, num_rows):
        return CounterDriver(self.actions, num_rows)


class CounterDriver(Driver):
    def __init__(self, actions, num_rows):
        self.actions, self.counts = actions, np.full(num_rows, -99)

    def begin(self, rows, seeds):
        assert len(seeds) == len(rows) and all(type(seed) is int for seed in seeds)
        self.counts[rows] = 0

    def act(self, rows, observations):
        CALLS.append(len(observations))
        self.counts[rows] += 1
        return self.actions[(self.counts[rows] - 1) % len(self.actions)]

    def get_state(self):
        return dict(enumerate(self.counts.tolist()))

    def set_state(self, states):
        for row, count in states.items():
            self.counts[row] = count


class OneAtATime:
    """The same policy, written for one env."""

    name = "counter"

    def __init__(self, actions):
        self.actions = actions

    def reset(self, env, seed=None):
        self.count = -1

    def act(self, observation):
        self.count += 1
        return self.actions[self.count % len(self.actions)]


TANK_ACTIONS = [[1, 1, 0, 0, 1], [1, -1, 1, 0, 0], [0, 0, 1, 1, 1]]
SEATS = {
    "opponent": (TANK_ACTIONS, "GridWar/Duel-v1", {"max_ticks": 7, "observation": "state"}),
    "enemy": ([1, 0, 2], "GridWar/Escape-v0", {"max_cycles": 7, "world": "m15"}),
}


def play(envs, steps):
    return [envs.step(np.ones(envs.action_space.shape, int))[0] for _ in range(steps)]


@pytest.mark.parametrize("seat", SEATS)
def test_it_plays_inside_a_vector_env_as_copies_would_and_is_part_of_the_state(seat):
    actions, env_id, options = SEATS[seat]
    envs, copies = (
        gym.make_vec(env_id, 5, **options, **{seat: cls(actions)}) for cls in (Counter, OneAtATime)
    )
    for each in envs, copies:
        each.reset(seed=1)
    CALLS.clear()
    np.testing.assert_equal(play(envs, 20), play(copies, 20))
    assert max(CALLS) == 5

    state, clone = pickle.loads(pickle.dumps(envs.get_state())), copy.deepcopy(envs)
    expected = play(envs, 11)
    envs.set_state(state)
    np.testing.assert_equal([play(envs, 11), play(clone, 11)], [expected] * 2)


def test_evaluate_and_score_play_it_in_one_batch():
    env, actions = gym.make("GridWar/Mission15-v0"), [0, 0, 1, 0, 2]
    CALLS.clear()
    assert baselines.evaluate(Counter(actions), env) == baselines.evaluate(OneAtATime(actions), env)
    assert CALLS[0] == 20
    scores = [baselines.score(cls(actions), env, episodes=7) for cls in (Counter, OneAtATime)]
    assert scores[0] == scores[1]


def test_it_plays_alone_in_a_battle_and_behind_a_wrapper():
    policy, env = Counter([2, 1]), gym.Wrapper(gym.make("GridWar/Mission-v0", world=drawn("S..X")))
    assert baselines.evaluate(policy, env)[0].actions[:4] == (2, 1, 2, 1)
    with pytest.raises(ValueError, match="has a memory"):
        policy.act_batch(np.zeros((2, 43)))
    first, second = (
        baselines.battle([cls(TANK_ACTIONS), "fire"], battles=1, rounds=2).score_share
        for cls in (Counter, OneAtATime)
    )
    assert first == second


def test_each_agent_of_a_team_has_its_own_state():
    world = drawn("S...X ..... .....", enemies=[sentry(2, 0), sentry(2, 2)])
    options = {"world": world, "enemy_pace": 1, "enemy_actions": "primitive"}
    north_then_east = {"enemy": Counter([1, 2])}
    env = baselines.WithPolicies(HuntEnv(**options), north_then_east)
    learners = LearnerBatch(envs := make_batch("GridWar/Hunt-v0", 3, **options), north_then_east)
    env.reset(seed=0)
    learners.begin(envs.reset(seed=0)[0], 0)
    for _ in range(2):
        env.step({"vehicle_0": 1})
        learners.step(np.ones(3, int))
    assert env.enemies == [(1, 1), (1, 3)]
    assert [envs.game.enemy_cells(slot) for slot in envs.slots] == [env.enemies] * 3


def test_an_act_that_envs_would_ignore_is_refused():
    with pytest.raises(TypeError, match="Lazy: envs would ignore its act"):
        type("Lazy", (Counter,), {"act": lambda self, observation: 0})
