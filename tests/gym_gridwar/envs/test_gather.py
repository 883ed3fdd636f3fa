"""`gather`, `observe` and `vehicles`, and one env's state restored into a whole batch."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from support.networks import random_network
from support.worlds import MISSION, drawn

import baselines  # noqa: F401
from baselines.learned.policy import NetworkPolicy
from gym_gridwar import EpisodeOverError, make_batch
from gym_gridwar.policies.driver import Driver, borrow
from gym_gridwar.policies.policy import BatchPolicy

INDICES = np.array([3, 0, 0, 3, 1])


class Counter:
    """A stateful tank whose memory outlasts its episodes."""

    def __init__(self, **env_options):
        self.history, self.env_options = [], env_options

    def reset(self, env, seed=None):
        self.history.append(seed % 7)

    def act(self, observation):
        self.history.append(float(observation.sum()))
        return np.sin(sum(self.history) * np.arange(1, 6))


def reserved(opponent):
    """Keep `opponent` itself out of play, so that each env's first copy of it has no history."""
    borrow(opponent, opponent)
    return opponent


class AdoptingDriver(Driver):
    """Keeps the very objects that `set_state` is given."""

    def begin(self, rows, seeds):
        vars(self).setdefault("totals", {}).update({row: [0.0] for row in rows.tolist()})

    def act(self, rows, observations):
        for row, observation in zip(rows.tolist(), observations, strict=True):
            self.totals[row][0] += float(observation.sum())
        return np.sin([self.totals[row][0] * np.arange(1, 6) for row in rows.tolist()])

    def get_state(self):
        return copy.deepcopy(self.totals)

    def set_state(self, states):
        self.totals = dict(states)


class Adopting(BatchPolicy):
    def make_driver(self, env, num_rows):
        return AdoptingDriver()


def sampling_network():
    options = {"actions": "multidiscrete"}
    space = gym.make("GridWar/Duel-v1", **options).action_space
    choices = tuple(space.nvec.tolist())
    return NetworkPolicy(random_network(sum(choices), choices, samples=True), "sampling")


def duel(opponent, **options):
    return "GridWar/Duel-v1", lambda: {"opponent": opponent(), "max_ticks": 25, **options}


SINGLE_AGENT = {
    "mission": (MISSION, lambda: {"observation": "grid", "reward": "vector", "cost": True}),
    "online-ea": ("GridWar/Escape-v0", lambda: {"world": "m15"}),
    "random enemies": ("GridWar/Escape-v0", lambda: {"world": "m15", "enemy": "random"}),
    "melee": ("GridWar/Melee-v1", lambda: {"max_ticks": 25}),
    "stateful object": duel(Counter),
    "held actions": duel(lambda: Counter(frame_skip=5)),
    "sampled opponent": duel(lambda: {"a": reserved(Counter()), "b": "walls", "c": "fire"}),
    "own driver": duel(Adopting),
    "recurrent": duel(lambda: NetworkPolicy(random_network(memory=4), "recurrent")),
    "stochastic": duel(sampling_network, actions="multidiscrete"),
}
MULTI_AGENT = {"GridWar/Hunt-v0": {"world": "m15"}, "GridWar/Battle-v1": {"max_ticks": 25}}


def batch_of(name):
    if name in MULTI_AGENT:
        return make_batch(name, len(INDICES), **MULTI_AGENT[name])
    env_id, options = SINGLE_AGENT[name]
    return gym.make_vec(env_id, len(INDICES), **options())


@pytest.mark.parametrize("name", [*SINGLE_AGENT, *MULTI_AGENT])
def test_after_gather_each_env_plays_as_its_source_would(name):
    envs, reference = batch_of(name), batch_of(name)
    envs.action_space.seed(0)
    for batch in (envs, reference):
        batch.reset(seed=0)
    for _ in range(7):
        actions = envs.action_space.sample()
        observations = envs.step(actions)[0]
        reference.step(actions)
    assert np.array_equal(envs.observe(), observations)
    assert np.array_equal(envs.gather(INDICES), observations[INDICES])
    for _ in range(60):
        actions = envs.action_space.sample()
        *results, infos = envs.step(actions[INDICES])
        *expected, expected_infos = reference.step(actions)
        for ours, theirs in zip(results, expected, strict=True):
            np.testing.assert_allclose(ours, theirs[INDICES], atol=1e-3)  # Networks round by row.
        assert np.array_equal(infos["outcome"], expected_infos["outcome"][INDICES])


@pytest.mark.parametrize("name", SINGLE_AGENT)
def test_a_single_envs_state_is_restored_into_every_env(name):
    env_id, options = SINGLE_AGENT[name]
    env, envs = gym.make(env_id, **options()), batch_of(name)
    envs.reset(seed=9)
    envs.step(envs.action_space.sample())
    env.reset(seed=1)
    env.action_space.seed(0)
    turn = 1 if isinstance(env.action_space, gym.spaces.Discrete) else env.action_space.sample()
    for _ in range(3):
        observation = env.step(turn)[0]
    envs.set_state(env.get_state())
    assert np.array_equal(pickle.loads(pickle.dumps(env)).observe(), env.observe())
    assert (env.observe() == observation).all() and (envs.observe() == observation).all()
    for _ in range(6):
        observation, _, terminated, truncated, _ = env.step(turn)
        assert np.allclose(envs.step([turn] * len(INDICES))[0], observation, atol=1e-3)
        if terminated or truncated:
            break


def test_a_state_of_another_number_of_envs_is_refused():
    pair = gym.make_vec(MISSION, 2)
    pair.reset(seed=0)
    with pytest.raises(ValueError, match="it holds 2 envs, and this env has 4"):
        gym.make_vec(MISSION, 4).set_state(pair.get_state())


@pytest.mark.parametrize("env_id", [*MULTI_AGENT, "GridWar/Enemies-v0"])
def test_a_parallel_env_observes_for_its_own_agents(env_id):
    env = pettingzoo.make("parallel", env_id)
    expected, _ = env.reset(seed=0)
    state = env.get_state()
    env.reset(seed=1)
    env.set_state(state)
    np.testing.assert_equal(env.observe(), expected)


@pytest.mark.parametrize("copies", [True, False])
def test_the_copy_of_a_finished_env_is_finished(copies):
    envs = gym.make_vec(MISSION, 2, world=drawn("SX"), autoreset_mode="stay_finished", copy=copies)
    envs.reset(seed=0)
    envs.step([0, 1])
    last = envs.step([0, 1])[0][0].copy()
    envs.gather([1, 0])
    observations, rewards, terminated, _, infos = envs.step([1, 1])
    assert terminated.tolist() == infos["is_success"].tolist() == [False, True]
    assert np.array_equal(observations[1], last) and rewards[1] == 0
    assert infos["time"].tolist() == [3, 1]


@pytest.mark.parametrize(
    "indices",
    [[0], [0, 1, 1], [[0, 1]], [0, -1], [2, 0], [0.0, 1.0], [True, False], None, "01", [0, 2**70]],
)
def test_bad_indices_raise_and_change_nothing(indices):
    envs = gym.make_vec("GridWar/Escape-v0", 2, world="m15")
    envs.reset(seed=0)
    envs.step([1, 2])
    state = envs.get_state()
    with pytest.raises(ValueError, match="indices: found"):
        envs.gather(indices)
    assert envs.get_state() == state


def test_the_state_is_read_only_after_a_reset():
    envs = gym.make_vec(MISSION, 2)
    for call in (envs.observe, lambda: envs.gather([0, 0]), lambda: envs.vehicles):
        with pytest.raises(EpisodeOverError, match="call reset"):
            call()


@pytest.mark.parametrize("env_id", [MISSION, "GridWar/Escape-v0", "GridWar/Hunt-v0"])
def test_vehicles_is_a_read_only_snapshot(env_id):
    make = make_batch if "Hunt" in env_id else gym.make_vec
    envs = make(env_id, 2, world=drawn("S..X", fuel=50), copy=False)
    envs.reset(seed=0)
    before = envs.unwrapped.vehicles
    envs.step(np.reshape([0, 1], envs.action_space.shape))
    after = envs.unwrapped.vehicles
    assert (before.fuel - after.fuel).tolist() == [4, 1] and after.col.tolist() == [1, 0]
    assert (after.heading - before.heading).tolist() == [0, -1]
    with pytest.raises(ValueError, match="read-only"):
        after.fuel[0] = 0
