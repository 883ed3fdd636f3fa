"""The native batch of escapes, against Gymnasium's sync env over single ones."""

import gymnasium as gym
import numpy as np
import pytest
from baselines.delegation import next_seed
from baselines.hunt.first_counters import first_counters
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import TimeLimit
from support.worlds import drawn

import baselines

ESCAPE = "GridWar/Escape-v0"


def both(**options):
    native, sync = gym.make_vec(ESCAPE, 4, **options), gym.make_vec(ESCAPE, 4, "sync", **options)
    assert not isinstance(native, SyncVectorEnv)
    assert data_equivalence(native.reset(seed=3), sync.reset(seed=3), exact=True)
    return native, sync


def play_alike(one, other, steps=80):
    one.action_space.seed(0)
    for _ in range(steps):
        actions = one.action_space.sample()
        assert data_equivalence(one.step(actions), other.step(actions), exact=True)


def test_seeds_are_turned_into_streams_as_numpy_does():
    generator = np.random.default_rng(0)
    drawn_seeds = [next_seed(generator) for _ in range(500)]
    assert drawn_seeds == np.random.default_rng(0).integers(2**63, size=500).tolist()
    seeds = [0, 1, 2**32 - 1, 2**32, 2**63 - 1, *drawn_seeds]
    sequences = [np.random.SeedSequence(seed, spawn_key=(1,)) for seed in seeds]
    assert first_counters(seeds).tolist() == [np.random.PCG64(s).random_raw() for s in sequences]


@pytest.mark.parametrize(
    "options",
    [
        {"enemy": "exhaustive", "level": "hard", "can_wait": True},
        {"enemy": "random", "enemy_actions": "primitive", "max_cycles": 6},
        {"enemy": baselines.make("online-ea", population=1, generations=3), "world": "m50"},
        {"enemy": baselines.make("online-ea", crossover_rate=0.3, mutation_rate=0.5)},
        {"enemy": lambda seen: int(seen[2]), "enemy_observation": "view", "observation": "map"},
        {"world": drawn("S...X"), "observation": "view"},
    ],
)
def test_every_kind_of_enemy_plays_as_in_single_envs(options):
    play_alike(*both(**options))


def test_the_methods_of_a_sync_env_still_work():
    native, sync = both()
    play_alike(native, sync, 5)
    for name in "vehicle", "enemies", "world":
        assert native.get_attr(name) == sync.get_attr(name)
    assert np.array_equal(native.call("action_masks"), native.action_masks())
    states = sync.call("get_state")
    for envs in native, sync:
        envs.call("set_state", states[2])
        envs.set_attr("max_cycles", 9)
    play_alike(native, sync)
    with pytest.raises(ValueError, match="share it"):
        native.set_attr("max_cycles", [1, 2, 3, 4])


class Counting:
    def reset(self, env, seed=None):
        self.steps = 0

    def act(self, observation):
        self.steps += 1
        return self.steps % 4


@pytest.mark.parametrize(
    "options", [{"enemy": Counting()}, {"wrappers": [lambda env: TimeLimit(env, 3)]}]
)
def test_what_needs_single_envs_gets_them(options):
    envs = gym.make_vec(ESCAPE, 2, **options)
    assert isinstance(envs, SyncVectorEnv) and envs.reset(seed=0)[0].shape == (2, 43)


def test_an_enemys_wrong_action_is_named():
    envs = gym.make_vec(ESCAPE, 2, enemy=lambda seen: -1)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match=r"enemy_0.*-1"):
        envs.step([1, 1])
