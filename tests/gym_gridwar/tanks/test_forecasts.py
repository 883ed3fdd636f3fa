"""`observation="forecasts"`, against Robocode's rules."""

import math

import gymnasium as gym
import numpy as np
import pytest
from support.aids import CLOCKWISE, HEAD_ON, HOLD, LEVEL, POWER_2, STAND, fires_once, play

import baselines
from gym_gridwar import battle_v1

FORECASTS = {"actions": "relative", "observation": "forecasts"}
WAITING = [STAND, LEVEL, HEAD_ON, HOLD]
FIRST_PROBABILITY, SECOND_PROBABILITY, RISK, CROWDING = range(4)


def test_a_head_on_shot_threatens_only_a_tank_that_stands():
    parts, _ = play(fires_once(2), WAITING, 70, **FORECASTS)
    wave, (hit,) = parts["incoming"][:, 0], np.flatnonzero(parts["hit_by_bullet"][:, 0])
    assert np.flatnonzero(wave[:, 0]).tolist() == [*range(31, hit)]
    # The bullet has flown one tick of 300 units at 14 a tick, and heated the gun for 14 ticks.
    assert wave[31] == pytest.approx([1, (300 / 14 - 1) / 40, 2 / 3], abs=1e-5)
    assert parts["reserves"][31] == pytest.approx([100 / 110, 98 / 108, 2 / 17, 13 / 16, 0])
    early, late = parts["moves"][[31, hit - 1]]
    assert early[FIRST_PROBABILITY] == pytest.approx([0, 1, 0], abs=0.06)
    assert early[RISK].sum() == pytest.approx(1) and early[RISK].argmax() == STAND
    assert late[FIRST_PROBABILITY].min() > 0.9  # One tick is too short to get out of the way.
    assert not early[SECOND_PROBABILITY].any()
    assert early[CROWDING, STAND] == pytest.approx(math.log((520 / 300) ** 2) / 6)
    assert parts["record"][-1] == pytest.approx([0, 4 / 6, -10 / 60, 0])  # Power 2 does 10 damage.


def test_a_shot_casts_a_shadow_on_the_wave_that_it_crosses():
    env = gym.make("GridWar/Duel-v1", opponent="trackfire", rounds=3, **FORECASTS)
    env.reset(seed=0)
    drops, before = [], None
    for _ in range(150):  # The tank fires only while a wave is on its way.
        power = POWER_2 if before and before["incoming"][0, 0] else HOLD
        now = env.observation_layout.split(env.step([STAND, LEVEL, HEAD_ON + 1, power])[0])
        if before and now["gun_heat"] > before["gun_heat"] and now["incoming"][0, 0]:
            drops.append(
                before["moves"][FIRST_PROBABILITY, STAND] - now["moves"][FIRST_PROBABILITY, STAND]
            )
        before = now
    assert max(drops) > 0.02


def test_the_aims_show_only_before_a_shot_and_point_at_a_tank_that_stands():
    parts, info = play("sittingduck", [CLOCKWISE, LEVEL, HEAD_ON, POWER_2], 400, **FORECASTS)
    is_aiming = parts["gun_heat"][:, 0] * 3 < 0.35
    assert info["is_success"] and not parts["aims"][~is_aiming].any()
    last = np.flatnonzero(is_aiming[:-1])[-1]
    assert parts["aims"][last].argmax() == HEAD_ON
    assert parts["aims"][last].max() == 1 and parts["hit_probability"][last] > 0.8


def test_the_powers_and_the_bullets_in_flight_follow_the_rules_of_energy():
    parts, _ = play("sittingduck", [STAND, LEVEL, HEAD_ON, POWER_2], 55, **FORECASTS)
    # Before the first shot, the gun counts as 1.5 times as good as a random aim.
    probability = 1.5 * 40 / 300 / (2 * math.asin(8 / 14))
    damage, gain = probability * 10 / 1.4, (probability * (10 + 6) - 2) / 1.4
    expected = [damage / (damage + 4), gain / (gain + 4), 2 / 102]
    assert parts["powers"][29, :, POWER_2] == pytest.approx(expected)
    assert not parts["powers"][..., HOLD].any()
    flying, _, on_course = parts["outgoing"].T
    assert flying[[29, 35, 47, 54]] * 48 == pytest.approx([0, 10, 20, 10])
    assert on_course[35] * 32 == pytest.approx(10)


def test_following_the_forecasts_beats_a_tank_that_learns():
    env = gym.make("GridWar/Duel-v1", opponent="veteran", frame_skip=2, rounds=5, **FORECASTS)

    def win_rate(choose):
        def act(observation):
            parts = env.observation_layout.split(observation)
            return [choose(-parts["moves"][RISK]), LEVEL + 1, choose(parts["aims"]), POWER_2]

        return baselines.score(act, env, episodes=10).success.mean

    assert win_rate(np.argmax) >= 0.9 and win_rate(np.argmin) <= 0.1


def test_it_shows_nothing_that_a_robot_could_not_know():
    straight, wide = (play(fires_once(2, turn), WAITING, 49, **FORECASTS)[0] for turn in (0, 0.1))
    assert straight["incoming"][-1, 0, 0] == 1
    np.testing.assert_equal(straight, wide)


def test_the_statistics_last_for_a_battle_and_the_waves_for_a_round():
    env = gym.make("GridWar/Duel-v1", opponent="fire", rounds=2, max_ticks=200, **FORECASTS)
    firsts = []
    for seed in (0, None, None):
        firsts.append(env.observation_layout.split(env.reset(seed=seed)[0]))
        while not any(env.step([STAND, LEVEL, HEAD_ON, POWER_2])[2:4]):
            pass
    assert [first["record"].any() for first in firsts] == [False, True, False]
    assert not any(first["incoming"].any() or first["moves"].any() for first in firsts)


@pytest.mark.parametrize(
    "options",
    [
        {"actions": "continuous", "cooling": 10},
        {"field": (20_000, 200), "cooling": 0.001},
        {"field": (200, 200), "frame_skip": 7, "opponents": ["ramfire", "ramfire"]},
    ],
)
def test_every_value_is_in_bounds_on_unusual_fields(options):
    options = FORECASTS | {"max_ticks": 300, "rounds": 3} | options
    envs = gym.make_vec("GridWar/Melee-v1", 8, **options)
    envs.action_space.seed(0)
    envs.reset(seed=0)
    for _ in range(500):
        assert np.abs(envs.step(envs.action_space.sample())[0]).max() <= 1


def test_a_battle_says_which_observation_makes_room_for_them():
    with pytest.raises(ValueError, match="observation='forecasts'"):
        baselines.WithPolicies(battle_v1.parallel_env(observation="waves"), {"tank_1": "ppo-duel"})
    env = battle_v1.parallel_env(tanks=3, observation="forecasts")
    baselines.WithPolicies(env, {"tank_1": "ppo-duel", "tank_2": "ppo-waves"})
