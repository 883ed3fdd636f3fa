import copy
import itertools

import gymnasium as gym
import pytest
from support.worlds import after, drawn, mission_on, tiny_world


def every_episode(env, rewards=()):
    """The rewards and the last info of every sequence of actions."""
    state = env.get_state()
    for action in range(3):
        env.set_state(state)
        _, reward, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            yield (*rewards, reward), info
        else:
            yield from every_episode(env, (*rewards, reward))


@pytest.mark.parametrize("reward", ["sparse", "shaped"])
def test_over_every_episode_successes_beat_failures_and_faster_beats_slower(reward):
    compared = 0
    for seed in range(40):
        returns = {}
        for rewards, info in every_episode(mission_on(tiny_world(seed, 3, (5, 6)), reward=reward)):
            returns.setdefault(info["time"] if info["is_success"] else 999, []).append(sum(rewards))
        assert set(returns[999]) == {0}
        for faster, slower in itertools.pairwise(sorted(returns)):
            assert min(returns[faster]) > max(returns[slower])
            compared += 1
    assert compared > 40


@pytest.mark.parametrize("discount", [1, 0.99, 0.9, 0.5])
def test_at_any_discount_crashing_never_beats_carrying_on(discount):
    env = mission_on(drawn(".... ..SX", "west", max_steps=7))
    for opening in ("F", "FF", "R", "RF", "LL", "RFRF"):
        env.reset()
        after(env, opening)
        values = [
            (
                sum(reward * discount**step for step, reward in enumerate(rewards)),
                len(rewards),
                info,
            )
            for rewards, info in every_episode(copy.deepcopy(env))
        ]
        worst = min(value for value, _, _ in values)
        for value, length, info in values:
            if length == 1 and not info["is_success"]:
                assert value == pytest.approx(worst)


def test_the_sparse_reward_is_one_plus_the_share_of_time_left_on_success():
    env = mission_on(drawn("S:X", timeout=12), reward="sparse")
    assert [after(env, "F")[1], after(env, "F")[1]] == [0, 1.75]


def test_the_success_reward_is_shaped_and_returns_two_for_a_success_at_any_speed():
    env = mission_on(drawn("S...X", timeout=16), reward="success")
    assert [after(env, "F")[1] for _ in range(4)] == [0.25, 0.25, 0.25, 2 - 0.75]
    times = set()
    for seed in range(20):
        env = mission_on(tiny_world(seed, 3, (5, 6)), reward="success")
        for rewards, info in every_episode(env):
            assert sum(rewards) == pytest.approx(2 * info["is_success"])
            times |= {info["time"]} if info["is_success"] else set()
    assert len(times) > 3


@pytest.mark.parametrize(("reward", "expected"), [("shaped", 2 - 4 / 16), ("success", 2)])
def test_a_hunt_gives_the_vehicle_the_same_rewards(reward, expected):
    env = gym.make("baselines:GridWar/Escape-v0", world=drawn("S...X", timeout=16), reward=reward)
    env.reset(seed=0)
    assert sum(env.step(0)[1] for _ in range(4)) == expected


def test_shaped_is_the_default_and_rewards_progress_as_it_is_made():
    env = mission_on(drawn("S...X", timeout=16))
    assert [after(env, "F")[1] for _ in range(4)] == [0.25, 0.25, 0.25, 1.75 - 0.75]
