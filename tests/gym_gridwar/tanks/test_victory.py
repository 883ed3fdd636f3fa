"""The -v1 ids, whose default reward cannot be farmed."""

import math

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import baselines
import gym_gridwar

FACING = [(300, 300, math.pi / 2), (345, 300, 1.5 * math.pi)]


def returns_of(version, fire, **options):
    """By seat: the sum of its rewards, and the largest such sum on the way."""
    env = pettingzoo.make("parallel", f"GridWar/Battle-v{version}", **options)
    env.reset(seed=0, options={"starts": FACING})
    rewards = []
    while env.agents:
        actions = {f"tank_{seat}": [0, 0, 0, 0, fire(seat, len(rewards))] for seat in range(2)}
        rewards.append([*env.step(actions)[1].values()])
    return np.sum(rewards, axis=0), np.cumsum(rewards[:-1], axis=0).max(axis=0)


def flawless(seat, tick):
    return float(seat == 0)


def trading(seat, tick):
    return ((tick - 30) % 14 == 7 * seat) / 3


def test_trading_shots_pays_the_loser_more_than_a_flawless_win_only_in_v0():
    assert min(returns_of(0, trading)[0]) > returns_of(0, flawless)[0][0]
    assert returns_of(1, flawless)[0] == pytest.approx([10, 0])
    totals, peaks = returns_of(1, trading)
    assert sorted(totals) == pytest.approx([0, 10]) and peaks == pytest.approx([8, 8], abs=1)


def test_running_out_the_clock_pays_nothing():
    totals, peaks = returns_of(1, trading, max_ticks=200)
    assert totals == pytest.approx([0, 0]) and peaks.min() > 3


def test_margin_is_the_lead_in_robocodes_points():
    # 100 of damage, a fifth more for the kill, 50 for surviving and 10 for being the last.
    assert returns_of(1, flawless, reward="margin")[0] == pytest.approx([1.8, -1.8])


@pytest.mark.parametrize("name", ["Duel", "DuelDiscrete", "DuelMultiDiscrete", "Melee"])
def test_only_the_reward_differs_and_it_sums_to_ten_for_each_win(name):
    old, new = (gym.make_vec(f"GridWar/{name}-v{n}", 8, max_ticks=1500) for n in (0, 1))
    assert (old.action_space, old.observation_space) == (new.action_space, new.observation_space)
    np.testing.assert_equal(old.reset(seed=0), new.reset(seed=0))
    totals = np.zeros(8)
    for _ in range(1600):
        actions = new.action_space.sample()
        (obs, rewards, terminated, truncated, infos), before = new.step(actions), old.step(actions)
        assert np.array_equal(obs, before[0])
        totals += rewards
        assert totals[terminated | truncated] == pytest.approx(
            10.0 * infos["is_success"][terminated | truncated]
        )
        totals[terminated | truncated] = 0


def test_it_ranks_policies_as_winning_does():
    env = gym.make("GridWar/Duel-v1", opponent="spinbot")
    score = baselines.score("trained", env, episodes=30)
    assert score.success.mean > 0 and score.reward.mean == pytest.approx(10 * score.success.mean)


def test_turning_the_gun_onto_a_scanned_tank_is_paid_in_advance():
    env = gym.make("GridWar/Duel-v1", opponent="sittingduck", lock_radar=True)
    obs, rewards = env.reset(seed=0, options={"starts": [(300, 300, 0), (600, 300, 0)]})[0], 0
    for _ in range(20):
        obs, reward, *_ = env.step([0, 0, obs[env.observation_layout["gun_error"]][2], 0, 0])
        rewards += reward
    assert rewards == pytest.approx(1, abs=1e-3)


def test_the_batch_has_it_too():
    rewards = []
    for env_id, options in (
        ("Battle-v1", {}),
        ("Battle-v0", {"reward": "victory"}),
        ("Battle-v0", {}),
    ):
        envs = gym_gridwar.make_batch(f"GridWar/{env_id}", 2, **options)
        envs.reset(seed=0)
        rewards.append(sum(envs.step(np.ones((2, 2, 5)))[1] for _ in range(10)))
    assert rewards[0].all() and np.array_equal(rewards[0], rewards[1]) and not rewards[2].any()
