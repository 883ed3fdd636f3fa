"""The native batch of escapes, against Gymnasium's sync env over single ones."""

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers import TimeLimit
from support.worlds import drawn, sentry

import baselines
from gym_gridwar.hunt import HuntEnv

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


class Counting:
    def reset(self, env, seed=None):
        self.steps = seed

    def act(self, observation):
        self.steps += 1
        return self.steps % 4


@pytest.mark.parametrize(
    "options",
    [
        {"enemy": "exhaustive", "level": "hard", "can_wait": True},
        {"enemy": "random", "enemy_actions": "primitive", "max_cycles": 6},
        {"enemy": baselines.make("online-ea", population=1, generations=3), "world": "m50"},
        {"enemy": baselines.make("online-ea", crossover_rate=0.3, mutation_rate=0.5)},
        {
            "enemy": lambda observation: int(observation[2]),
            "enemy_observation": "view",
            "observation": "map",
        },
        {"enemy": Counting(), "max_cycles": 9},
        {"world": drawn("S...X"), "observation": "view"},
    ],
)
def test_every_kind_of_enemy_plays_as_in_single_envs(options):
    play_alike(*both(**options))


def test_wrappers_need_the_sync_env_as_for_every_id():
    wrappers = [lambda env: TimeLimit(env, 3)]
    with pytest.raises(gym.error.Error, match="wrappers"):
        gym.make_vec(ESCAPE, 2, wrappers=wrappers)
    assert gym.make_vec(ESCAPE, 2, "sync", wrappers=wrappers).reset(seed=0)[0].shape == (2, 43)


def test_the_enemies_get_a_new_seed_in_each_episode_even_if_the_game_needs_no_randomness():
    class Recording(Counting):
        def reset(self, env, seed=None):
            seeds.append((env.agent, seed))
            self.steps = 0

    world, seeds = drawn("S...X .....", enemies=[sentry(1, 1), sentry(1, 3)]), []
    env = gym.make(ESCAPE, world=world, enemy=Recording(), enemy_actions="primitive")
    for seed in (0, None, None, 0):
        env.reset(seed=seed, options={"world": 0})
        env.step(1)
    assert [agent for agent, _ in seeds] == ["enemy_0", "enemy_1"] * 4
    assert len({seed for _, seed in seeds[:6]}) == 6 and seeds[6:] == seeds[:2]


def test_an_escape_is_a_hunt_in_which_the_enemies_actions_are_given():
    escape, hunt = gym.make(ESCAPE, world="m30-1a"), HuntEnv("m30-1a")
    escape.reset(seed=0)
    hunt.set_state(escape.get_state())
    while hunt.agents:
        observation, reward, *_ = escape.step(1)
        observations, rewards, *_ = hunt.step(
            dict(zip(hunt.agents, escape.last_actions[0], strict=True))
        )
        assert (observation == observations["vehicle_0"]).all() and reward == rewards["vehicle_0"]
        assert escape.enemies == hunt.enemies


def test_an_enemys_wrong_action_is_named():
    envs = gym.make_vec(ESCAPE, 2, enemy=lambda observation: -1)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match=r"enemy_0.*-1"):
        envs.step([1, 1])
