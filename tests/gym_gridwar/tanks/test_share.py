"""`reward="share"` adds up to the league's measure, whatever the tank does."""

import gymnasium as gym
import numpy as np
import pytest

import baselines

DUEL, ROUNDS = "GridWar/Duel-v1", 4


def play_battle(env, act, seed=None):
    """Return each round's rewards, and each round's points of the agent and of its opponents."""
    rewards, points = [], []
    for number in range(ROUNDS):
        (_, info), ended = env.reset(seed=None if number else seed), False
        rewards.append([])
        while not ended:
            _, reward, terminated, truncated, info = env.step(act(info))
            rewards[-1].append(reward)
            ended = terminated or truncated
        points.append((info["score"], info["opponent_score"]))
    return rewards, np.array(points)


def circle_and_fire(info):
    return [1, 0.3, 0.2, 0, 0.5]


@pytest.mark.parametrize(
    ("env_id", "options"),
    [(DUEL, {"opponent": "fire"}), (DUEL, {"max_ticks": 300}), ("GridWar/Melee-v1", {})],
)
def test_the_mean_return_of_every_battle_is_its_share_of_the_points(env_id, options):
    env = gym.make(env_id, reward="share", rounds=ROUNDS, **options)
    env.reset(seed=5)
    env.step([0] * 5)  # A battle that is left early must not count toward the next.
    for seed in (0, None, None):
        rewards, points = play_battle(env, circle_and_fire, seed)
        assert sum(map(sum, rewards)) / ROUNDS == pytest.approx(points[:, 0].sum() / points.sum())


def test_it_ranks_tanks_as_their_battles_do():
    returns, shares = [], []
    for tank in ("sittingduck", "trackfire", "veteran", "champion"):
        env = gym.make(DUEL, reward="share", rounds=ROUNDS, opponent="veteran", teacher=tank)
        battles = [play_battle(env, lambda info: info["teacher_action"], s)[0] for s in range(4)]
        returns.append(np.mean([sum(rewards) for battle in battles for rewards in battle]))
        results = baselines.battle([tank, "veteran"], battles=20, rounds=ROUNDS)
        shares.append(results.score_share[0].mean)
    assert returns == sorted(returns) and shares == sorted(shares)
    assert returns == pytest.approx(shares, abs=0.15)


def test_a_leader_loses_more_for_a_point_conceded_than_it_gains_for_a_point_scored():
    env = gym.make(DUEL, reward="share", rounds=30, opponent="trackfire", teacher="veteran")
    for number in range(30):
        (_, info), ended, worth = env.reset(seed=None if number else 0), False, {}
        while not ended:
            before = info
            _, reward, ended, _, info = env.step(info["teacher_action"])
            changes = [info[key] - before[key] for key in ("score", "opponent_score")]
            if not ended and np.count_nonzero(changes) == 1:
                worth[int(np.argmax(changes))] = reward / max(changes)
        if number >= 10 and len(worth) == 2:
            break
    assert worth[1] < -2 * worth[0] < 0


def test_a_saved_state_holds_the_points_of_earlier_rounds():
    env, other = (gym.make(DUEL, reward="share", rounds=2 * ROUNDS).unwrapped for _ in range(2))
    play_battle(env, circle_and_fire, 0)
    other.reset(seed=1)
    other.set_state(env.get_state())
    assert play_battle(other, circle_and_fire)[0] == play_battle(env, circle_and_fire)[0]
