import copy
import pickle

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from support.worlds import MISSION

import baselines  # noqa: F401 (it registers Escape and Enemies)
from gym_gridwar import make_batch
from gym_gridwar.compiled.alias_sampling import alias_table

FOUR = {"world": ["m15-1a", "m15-1b", "m15-2a", "m15-3a"]}
TANKS = {"opponent": ["sittingduck", "walls", "fire", "corners"]}
# How to make it, its attribute, and the key of its infos that tells what was drawn.
ENVS = {
    "mission": (lambda **o: gym.make(MISSION, **FOUR, **o), "world"),
    "missions": (lambda **o: gym.make_vec(MISSION, 8, **FOUR, **o), "world"),
    "escape": (lambda **o: gym.make("GridWar/Escape-v0", **FOUR, **o), "world"),
    "escapes": (lambda **o: gym.make_vec("GridWar/Escape-v0", 8, **FOUR, **o), "world"),
    "hunts": (lambda **o: make_batch("GridWar/Hunt-v0", 8, **FOUR, **o), "world"),
    "enemies": (
        lambda **o: pettingzoo.make("parallel", "GridWar/Enemies-v0", **FOUR, **o),
        "world",
    ),
    "duel": (lambda **o: gym.make("GridWar/Duel-v1", **TANKS, **o), "opponent"),
    "duels": (lambda **o: gym.make_vec("GridWar/Duel-v1", 8, **TANKS, **o), "opponent"),
}
every_env = pytest.mark.parametrize(("make", "key"), ENVS.values(), ids=ENVS)


def draws(env, key, resets=25):
    infos = [env.reset()[1] for _ in range(resets)]
    return np.ravel([info.get("enemy_0", info)[key] for info in infos]).tolist()


@every_env
def test_weights_steer_the_draws_and_may_change(make, key):
    env = make(**{f"{key}_weights": [0, 1, 0, 1]})
    env.reset(seed=0)
    assert set(draws(env, key)) == {1, 3}
    setattr(env, f"{key}_weights", [5, 0, 0, 0])
    assert set(draws(env, key)) == {0}
    setattr(env, f"{key}_weights", None)
    assert set(draws(env, key, 60)) == {0, 1, 2, 3}


@every_env
def test_they_are_part_of_the_state_and_each_copy_has_its_own(make, key):
    env, other, name = make(), make(), f"{key}_weights"
    env.reset(seed=0)
    plain = env.get_state()
    setattr(env, name, [1, 0, 2, 0])
    other.set_state(env.get_state())
    twins = [other, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = draws(env, key)
    env.set_state(plain)
    assert getattr(env, name) is None and {1, 3} & set(draws(env, key))
    for twin in twins:
        assert draws(twin, key) == expected and set(expected) == {0, 2}
        with pytest.raises(ValueError, match="read-only"):
            getattr(twin, name)[1] = 1


@pytest.mark.parametrize("kind", ["missions", "escape", "duel"])
@pytest.mark.parametrize(
    ("weights", "complaint"),
    [
        ([1, -1, 1, 1], r"weights\[1\]: found -1"),
        ([1, 1, np.nan, 1], r"weights\[2\]: found nan"),
        ([np.inf, 1, 1, 1], r"weights\[0\]: found inf"),
        ([0, 0, 0, 0], "all are 0"),
        ([1, 1, 1], "found 3 weights; .* 4 "),
        (["1", "1", "1", "1"], "a number for each"),
        ([[1, 1], [1]], "a number for each"),
        ({0: 1, 1: 1, 2: 1, 3: 1}, "a number for each"),
        (1, "a number for each"),
    ],
)
def test_bad_weights_raise_and_change_nothing(kind, weights, complaint):
    make, key = ENVS[kind]
    env = make(**{f"{key}_weights": [0, 0, 1, 0]})
    with pytest.raises(ValueError, match=complaint):
        setattr(env, f"{key}_weights", weights)
    assert set(draws(env, key, 8)) == {2}


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_autoresets_draw_in_proportion_and_as_single_envs_do(mode):
    weights = np.array([0.5, 0, 0.125, 0.375])
    envs = gym.make_vec(MISSION, 2000, autoreset_mode=mode, max_episode_steps=1, **FOUR)
    envs.reset(seed=0)
    envs.world_weights = weights * 1e308
    for _ in range(2):
        drawn = envs.step(np.ones(2000, int))[4]["world"]
    assert np.bincount(drawn) / 2000 == pytest.approx(weights, abs=0.035) and 1 not in drawn
    sync = gym.make_vec(MISSION, 50, "sync", world_weights=weights, **FOUR)
    assert (sync.reset(seed=0)[1]["world"] == envs.reset(seed=0)[1]["world"][:50]).all()


def test_even_weights_draw_just_as_none_do():
    plain, even = (gym.make_vec(MISSION, 99, world_weights=w) for w in (None, [3] * 60))
    assert (plain.reset(seed=1)[1]["world"] == even.reset(seed=1)[1]["world"]).all()


@pytest.mark.parametrize("seed", range(20))
def test_the_table_of_odds_gives_each_its_share_and_none_to_a_zero(seed):
    generator = np.random.default_rng(seed)
    weights = np.append(
        generator.random(count := generator.integers(500)) ** 9 * (generator.random(count) < 0.5), 1
    )
    table = alias_table(weights)
    shares = 1 - table["passes"]
    np.add.at(shares, np.arange(len(table)) + table["shift"], table["passes"])
    assert shares / len(table) == pytest.approx(weights / weights.sum(), abs=1e-12)
    assert not shares[weights == 0].any()


def test_each_seat_of_a_melee_draws_by_its_own_weights():
    env = gym.make("GridWar/Melee-v1", opponents=[["walls", "fire"], ["corners", "crazy"]])
    env.opponent_weights = [0, 1, 100, 0]
    with pytest.raises(ValueError, match="all are 0 for the seat of corners, crazy"):
        env.opponent_weights = [1, 0, 0, 0]
    for seed in range(10):
        env.reset(seed=seed)
        assert env.present_opponents == ["fire", "corners"]


def test_changed_weights_in_a_state_count_as_damage():
    env = gym.make(MISSION, world_weights=[1, 2, 3, 4], **FOUR)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="damaged"):
        env.set_state(env.get_state() | {"weights": np.ones(4).tobytes()})
    with pytest.raises(ValueError, match=r"assign env\.unwrapped\.world_weights"):
        env.reset(options={"world_weights": [1, 1, 1, 1]})
