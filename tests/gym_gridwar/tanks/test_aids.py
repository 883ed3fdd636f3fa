"""`actions="relative"` and `observation="waves"`, against Robocode's rules."""

import copy
import math

import gymnasium as gym
import numpy as np
import pytest
from support.aids import (
    AIDS,
    ANTICLOCKWISE,
    CLOCKWISE,
    HEAD_ON,
    HOLD,
    LEVEL,
    POWER_2,
    STAND,
    fires_once,
    play,
    sensor_policy,
)

import baselines
from gym_gridwar import battle_v1


def positions(parts):
    return (parts["position"] + 1) * (400, 300)


@pytest.mark.parametrize(("orientation", "sign"), [(CLOCKWISE, 1), (ANTICLOCKWISE, -1)])
def test_it_circles_its_enemy_at_full_speed(orientation, sign):
    starts = [(400, 150, math.pi / 2), (400, 300, 0)]
    parts, _ = play("sittingduck", [orientation, LEVEL, HEAD_ON, HOLD], 80, starts)
    east, north = (positions(parts)[20:] - (400, 300)).T
    distances = np.hypot(east, north)
    assert distances.min() > 149 and distances.max() < 185  # Each tangent leads a little out.
    swept = np.diff(np.unwrap(np.arctan2(east, north))) * distances[1:]
    assert swept == pytest.approx(8 * sign, abs=0.1)
    assert parts["orbit"][20:, 0] == pytest.approx(sign, abs=0.01)


def test_it_closes_in_or_retreats_and_slides_along_the_walls():
    near, far = (
        play("sittingduck", [CLOCKWISE, level, HEAD_ON, HOLD], n)[0]
        for level, n in ((0, 40), (4, 400))
    )
    assert 1200 * near["target_distance"][-1] < 200 and 1200 * far["target_distance"].max() > 400
    assert not far["hit_wall"].any() and far["orbit"][:, 3].max() > 0.2


def test_a_head_on_shot_never_misses_a_tank_that_stands_and_the_counts_say_so():
    parts, info = play("sittingduck", [CLOCKWISE, LEVEL, HEAD_ON, POWER_2], 400)
    assert info["is_success"] and parts["own_bullets"].sum(axis=0).tolist() == [10, 0, 0]
    assert parts["aim_counts"][-2].argmax(axis=1).tolist() == [HEAD_ON] * 3
    flying = parts["own_waves"][:, 0][parts["own_waves"][:, 0, 0] > 0]
    assert flying[:, 2] == pytest.approx(2 / 3) and 200 * flying[:, 3].max() < 12


@pytest.mark.parametrize("heading", [math.pi / 2, 3 * math.pi / 2])
def test_aims_are_signed_by_the_enemys_direction_of_travel(heading):
    starts = [(2000, 1700, 0), (2000 - 240 * math.sin(heading), 2000, heading)]
    runner, hits = sensor_policy(lambda obs: [1, 0, 0, 0, 0]), []
    for aim in (0, HEAD_ON, 22):
        parts, _ = play(runner, [STAND, LEVEL, aim, POWER_2], 65, starts, field=(4000, 4000))
        hits.append(parts["own_bullets"][:, 0].sum())
    assert hits == [0, 0, 1]


def test_an_enemy_wave_arrives_when_its_bullet_does_and_the_hit_is_remembered():
    parts, _ = play(fires_once(2), [STAND, LEVEL, HEAD_ON, HOLD], 70)
    wave, (hit,) = parts["enemy_waves"][:, 0], np.flatnonzero(parts["hit_by_bullet"][:, 0])
    assert np.flatnonzero(wave[:, 0]).tolist() == [*range(31, hit)]
    # It has flown one tick of 300 units at 14 a tick.
    assert wave[31, 1:3] == pytest.approx([(300 / 14 - 1) / 40, 2 / 3], abs=1e-5)
    back, _, still, _, on = wave[31, 5:10]
    assert still == pytest.approx(0, abs=1e-5) and back == pytest.approx(-on) and abs(on) > 0.6
    assert wave[31, 12] > 5 * wave[31, 10] and parts["battle"][-1, 1] == pytest.approx(2 / 6)


def test_it_shows_nothing_that_a_robot_could_not_know():
    """The enemy's gun heading, and so its bullet's path, stays hidden until the bullet hits."""
    straight, wide = (
        play(fires_once(2, turn), [STAND, LEVEL, HEAD_ON, HOLD], 49)[0] for turn in (0, 0.1)
    )
    assert straight["enemy_waves"][-1, 0, 0] == 1
    np.testing.assert_equal(straight, wide)


def test_counts_last_for_a_battle_and_waves_for_a_round():
    env, first_observations = (
        gym.make("GridWar/Duel-v1", opponent="fire", rounds=2, max_ticks=200, **AIDS),
        [],
    )
    for seed in (0, None, None):
        first_observations.append(env.observation_layout.split(env.reset(seed=seed)[0]))
        while not any(env.step([STAND, LEVEL, HEAD_ON, POWER_2])[2:4]):
            pass
    assert [first["battle"].any() for first in first_observations] == [False, True, False]
    assert not any(
        first[part].any() for first in first_observations for part in ("own_waves", "enemy_waves")
    )


@pytest.mark.parametrize("env_id", ["GridWar/Duel-v1", "GridWar/Melee-v1"])
@pytest.mark.parametrize("observation", ["waves", "forecasts"])
def test_a_batch_equals_single_envs_and_a_state_holds_the_counts(env_id, observation):
    options = AIDS | {"observation": observation, "frame_skip": 3, "max_ticks": 150, "rounds": 2}
    envs, singles = (gym.make_vec(env_id, 3, mode, **options) for mode in (None, "sync"))
    envs.action_space.seed(0)
    np.testing.assert_equal(envs.reset(seed=0)[0], singles.reset(seed=0)[0])
    for step in range(120):
        if step == 70:
            state, envs = envs.get_state(), gym.make_vec(env_id, 3, **options)
            envs.set_state(copy.deepcopy(state))
        actions = singles.action_space.sample()
        np.testing.assert_equal(envs.step(actions)[:4], singles.step(actions)[:4])


def test_a_policy_takes_its_aids_to_any_seat_that_has_room():
    tank = baselines.make(lambda obs: [CLOCKWISE, LEVEL, HEAD_ON, POWER_2], **AIDS)
    assert baselines.battle([tank, "sittingduck"], battles=1, rounds=2).win_rate[0].mean == 1
    env = gym.make("GridWar/Duel-v1", opponent=tank)
    assert baselines.score(lambda obs: [0] * 5, env, episodes=2).steps.mean < 400
    with pytest.raises(ValueError, match="observation='waves'"):
        baselines.WithPolicies(battle_v1.parallel_env(), {"tank_1": tank})
    baselines.WithPolicies(battle_v1.parallel_env(observation="waves"), {"tank_1": tank})


def test_an_env_without_aids_keeps_its_small_state():
    plain_env, aided = (gym.make_vec("GridWar/Duel-v1", 1, **options) for options in ({}, AIDS))
    plain_env.reset()
    aided.reset()
    assert len(plain_env.get_state()["slots"]) < 8000 < len(aided.get_state()["slots"])
    with pytest.raises(ValueError, match=r"shape \(1, 4\)"):
        aided.step([[0] * 5])
