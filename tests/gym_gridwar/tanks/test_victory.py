"""The default reward, "victory", cannot be farmed."""

import math

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import baselines
import gym_gridwar

FACING = [(300, 300, math.pi / 2), (345, 300, 1.5 * math.pi)]


def returns_of(fire, **options):
    """Return each seat's return, and its largest partial return before the last step."""
    env = pettingzoo.make("parallel", "GridWar/Battle-v1", **options)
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


def test_only_the_damage_reward_gives_a_loser_who_trades_shots_more_than_a_flawless_winner():
    assert (
        min(returns_of(trading, reward="damage")[0]) > returns_of(flawless, reward="damage")[0][0]
    )
    assert returns_of(flawless)[0] == pytest.approx([10, 0])
    totals, peaks = returns_of(trading)
    assert sorted(totals) == pytest.approx([0, 10]) and peaks == pytest.approx([8, 8], abs=1)


def test_running_out_the_clock_earns_nothing():
    totals, peaks = returns_of(trading, max_ticks=200)
    assert totals == pytest.approx([0, 0]) and peaks.min() > 3


def test_margin_is_the_lead_in_robocodes_points():
    # 100 of damage, a fifth more for the kill, 50 for surviving and 10 for being the last.
    assert returns_of(flawless, reward="margin")[0] == pytest.approx([1.8, -1.8])


def test_share_gives_a_flawless_winner_everything_and_trading_shots_gains_nothing():
    assert returns_of(flawless, reward="share")[0] == pytest.approx([1, 0])
    totals, _ = returns_of(trading, reward="share")
    assert totals.sum() == pytest.approx(1) and totals.max() < 0.7
    assert returns_of(lambda *_: 0, reward="share", max_ticks=9)[0] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("name", ["Duel", "DuelDiscrete", "DuelMultiDiscrete", "Melee"])
def test_only_the_reward_differs_and_it_sums_to_ten_for_each_win(name):
    damage_envs = gym.make_vec(f"GridWar/{name}-v1", 8, max_ticks=1500, reward="damage")
    envs = gym.make_vec(f"GridWar/{name}-v1", 8, max_ticks=1500)
    assert (damage_envs.action_space, damage_envs.observation_space) == (
        envs.action_space,
        envs.observation_space,
    )
    np.testing.assert_equal(damage_envs.reset(seed=0), envs.reset(seed=0))
    totals = np.zeros(8)
    for _ in range(1600):
        actions = envs.action_space.sample()
        (obs, rewards, terminated, truncated, infos), damage_step = (
            envs.step(actions),
            damage_envs.step(actions),
        )
        assert np.array_equal(obs, damage_step[0])
        totals += rewards
        assert totals[terminated | truncated] == pytest.approx(
            10.0 * infos["is_success"][terminated | truncated]
        )
        totals[terminated | truncated] = 0


def test_victory_ranks_policies_as_winning_does():
    env = gym.make("GridWar/Duel-v1", opponent="spinbot")
    score = baselines.score("trained", env, episodes=30)
    assert score.success.mean > 0 and score.reward.mean == pytest.approx(10 * score.success.mean)


def test_turning_the_gun_onto_a_scanned_tank_earns_a_shaping_reward():
    env = gym.make("GridWar/Duel-v1", opponent="sittingduck", lock_radar=True)
    obs, total = env.reset(seed=0, options={"starts": [(300, 300, 0), (600, 300, 0)]})[0], 0
    for _ in range(20):
        obs, reward, *_ = env.step([0, 0, obs[env.observation_layout["gun_error"]][2], 0, 0])
        total += reward
    assert total == pytest.approx(1, abs=1e-3)


def test_victory_is_the_default_reward_of_a_batch_of_battles():
    rewards = []
    for options in ({}, {"reward": "victory"}, {"reward": "damage"}):
        envs = gym_gridwar.make_batch("GridWar/Battle-v1", 2, **options)
        envs.reset(seed=0)
        rewards.append(sum(envs.step(np.ones((2, 2, 5)))[1] for _ in range(10)))
    assert rewards[0].all() and np.array_equal(rewards[0], rewards[1]) and not rewards[2].any()
