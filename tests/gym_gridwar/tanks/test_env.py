import copy
import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import baselines
from gym_gridwar.tanks import DISCRETE_ACTIONS, MULTIDISCRETE_LEVELS, Outcome

DUEL = "gym_gridwar:GridWar/Duel-v1"
FACING = [(400, 100, 0), (400, 400, math.pi / 2)]
IDLE, FIRE = [0, 0, 0, 0, 0], [0, 0, 0, 0, 1]


def duel(starts=FACING, opponent="sittingduck", **options):
    env = gym.make(DUEL, opponent=opponent, **options)
    env.reset(seed=0, options={"starts": starts})
    return env


def hold(env, action, ticks=1):
    for _ in range(ticks):
        observation, *_, info = env.step(action)
    return env.observation_layout.split(observation), info


def play_out(env, action):
    steps = [env.step(action)]
    while not any(steps[-1][2:4]):
        steps.append(env.step(action))
    return sum(step[1] for step in steps), *steps[-1][2:]


def angle(pair):
    return math.degrees(math.atan2(pair[0], pair[1]))


def test_a_tank_gains_one_a_tick_up_to_its_target_velocity_and_brakes_by_two():
    env = duel()
    speeds = [8 * hold(env, [goal, 0, 0, 0, 0])[0]["velocity"][0] for goal in [0.5] * 5 + [0] * 2]
    assert speeds == [1, 2, 3, 4, 4, 2, 0]


def test_turns_scale_to_robocodes_limits_are_clipped_and_leave_the_other_parts_alone():
    parts, _ = hold(duel(), [0, 7, -0.25, 0.5, 0])
    assert [angle(parts[name]) for name in ("heading", "gun", "radar")] == pytest.approx(
        [10, -5 - 10, 22.5 + 5]
    )


def test_the_first_shot_leaves_in_tick_31():
    env = duel()
    assert hold(env, FIRE, 30)[1]["energy"] == 100
    parts, info = hold(env, FIRE)
    assert (info["energy"], parts["gun_heat"][0] * 3) == pytest.approx((97, 1.5))
    assert parts["bullets_in_flight"] == pytest.approx(0.1)


@pytest.mark.parametrize("reward", ["win", "score", "energy", "damage"])
def test_returns_for_shooting_a_sitting_duck(reward):
    total, terminated, truncated, info = play_out(duel(reward=reward), FIRE)
    # 50 for surviving, 10 as the last, 100 of damage and a fifth of that for the kill.
    assert (terminated, truncated, info["outcome"], info["score"]) == (
        True,
        False,
        Outcome.WIN,
        180,
    )
    # Seven hits give back 9 each, and an eighth shot is on its way.
    assert total == pytest.approx(
        {"win": 1, "score": 180, "energy": 1 + 1.39, "damage": 1.5}[reward]
    )


def test_an_idle_round_is_drained_to_a_draw_and_a_cap_truncates():
    total, terminated, _, info = play_out(duel(), IDLE)
    # The drain begins in tick 452 and takes 1,000 ticks. The next one kills.
    assert (total, terminated, info["outcome"], info["tick"]) == (0, True, Outcome.DRAW, 452 + 1000)
    _, terminated, truncated, info = play_out(duel(max_ticks=50, frame_skip=7), IDLE)
    assert (terminated, truncated, info["tick"]) == (False, True, 50)


def test_a_scan_shows_the_target_and_then_ages():
    env = duel([(400, 100, 0), (450, 400, math.pi / 2)])
    assert not hold(env, IDLE)[0]["scan_age"].any()
    parts, _ = hold(env, [0, 0, 0, 1, 0])
    bearing = math.atan2(50, 300)
    assert (parts["scanned"], parts["target_energy"]) == (1, 0.5)
    assert parts["target_distance"] * 1200 == pytest.approx(math.hypot(50, 300))
    assert angle(parts["gun_error"]) == pytest.approx(math.degrees(bearing))
    assert angle(parts["target_heading"]) == pytest.approx(90 - math.degrees(bearing))
    parts, _ = hold(env, [0, 0, parts["gun_error"][2], 0, 0], 1)
    assert abs(angle(parts["gun_error"])) < 0.1
    assert (parts["scanned"], parts["scan_age"][1] * 16) == (0, 1)


def test_a_wall_hit_is_felt_through_a_frame_skip_and_costs_an_advanced_robot_energy():
    env = duel([(400, 500, 0), (100, 100, 0)], frame_skip=15)
    parts, info = hold(env, [1, 0, 0, 0, 0])
    assert (parts["hit_wall"].tolist(), info["energy"]) == ([1, 0, 1], 97)
    assert parts["walls"] == pytest.approx([0, 1], abs=1e-6)


def test_a_locked_radar_never_loses_its_target_and_each_shot_shows_as_a_drop():
    env = duel(opponent="walls", lock_radar=True)
    hold(env, IDLE, 10)
    steps = [hold(env, IDLE)[0] for _ in range(350)]
    assert all(parts["scanned"] for parts in steps)
    drops = [3 * parts["energy_drop"][0] for parts in steps if parts["energy_drop"][1] == 0]
    hits_taken = [3 * parts["hit_by_bullet"][3] for parts in steps if parts["hit_by_bullet"][0]]
    assert hits_taken and drops + hits_taken == pytest.approx([2] * len(drops + hits_taken))
    assert len(drops) >= len(hits_taken)


def test_discrete_actions_play_as_their_rows_of_the_tables():
    for kind in ("Discrete", "MultiDiscrete"):
        env, box = gym.make(f"GridWar/Duel{kind}-v1"), gym.make(DUEL)
        env.reset(seed=1), box.reset(seed=1), env.action_space.seed(0)
        for _ in range(100):
            action = env.action_space.sample()
            row = (
                DISCRETE_ACTIONS[action]
                if kind == "Discrete"
                else [
                    levels[index]
                    for levels, index in zip(MULTIDISCRETE_LEVELS, action, strict=True)
                ]
            )
            assert data_equivalence(env.step(action), box.step(row), exact=True)


@pytest.mark.parametrize(
    ("kind", "action"),
    [
        *(("continuous", bad) for bad in (np.float32([1, 1, 1, 1, np.nan]), [np.nan] * 5, [0] * 4)),
        *(("continuous", bad) for bad in (np.zeros((1, 5)), None, ["a"] * 5, [[0], 1])),
        *(("discrete", bad) for bad in (378, -1, 1.0, [1])),
        ("multidiscrete", [0, 0, 9, 0, 0]),
    ],
)
def test_a_bad_action_raises_and_changes_nothing(kind, action):
    env, envs = duel(actions=kind), gym.make_vec(DUEL, 2, actions=kind)
    envs.reset()
    for instance, bad_action in ((env, action), (envs, [action, action])):
        before = instance.get_state()
        with pytest.raises(ValueError, match="action"):
            instance.step(bad_action)
        assert instance.get_state() == before


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"opponents": ["wals"]}, "unknown opponent 'wals'.*did you mean walls"),
        ({"opponents": ["no_module:x"]}, "cannot load the opponent"),
        ({"opponents": [3]}, "opponent: found 3"),
        ({"opponents": [[]]}, "list is empty"),
        ({"opponents": "walls"}, "use a list"),
        ({"opponents": ["fire"] * 10}, "number of tanks: found 11"),
        ({"field": (150, 150)}, "too small to place 4 tanks"),
        ({"cooling": 0}, "cooling"),
        ({"frame_skip": 0}, "frame_skip"),
    ],
)
def test_a_wrong_option_is_named(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        gym.make("GridWar/Melee-v1", **options)


@pytest.mark.parametrize(
    ("starts", "complaint"),
    [
        ([(100, 100, 0), (135, 120, 0)], "tanks 0 and 1 overlap"),
        ([(10, 100, 0), None], r"starts\[0\], x"),
        ([(100, 100, 90), None], "heading in radians"),
        ([(100, 100, 0)], "each of the 2 tanks"),
        ([(100, 100), None], r"starts\[0\]"),
    ],
)
def test_wrong_starts_are_refused(starts, complaint):
    with pytest.raises(ValueError, match=complaint):
        duel(starts)


def test_an_opponent_is_drawn_for_each_battle():
    env = gym.make(DUEL, opponent=["Fire", "walls", "crazy"], rounds=2)
    sampled = [env.reset(seed=0)[1]["opponent"], *(env.reset()[1]["opponent"] for _ in range(59))]
    assert {env.opponents[index] for index in sampled} == {"fire", "walls", "crazy"}
    assert sampled[::2] == sampled[1::2]


def test_memory_lasts_for_a_battle_and_a_seed_clears_it():
    def where_corners_settles(env, **reset):
        env.reset(**reset, options={"starts": [(400, 300, 0), (300, 200, 0)]})
        obs = env.observation_layout.split(env.step(IDLE)[0])
        for _ in range(5000):
            next_obs, _, terminated, _, _ = env.step([0, 0, obs["gun_error"][2], 0, 1])
            if terminated:
                return obs["tanks"][1, 1:3].tolist()
            obs = env.observation_layout.split(next_obs)

    for rounds in (1, 5):
        env = duel(opponent="corners", rounds=rounds, lock_radar=True, observation="state")
        first, second = where_corners_settles(env, seed=0), where_corners_settles(env)
        assert (first == second) == (rounds == 1)
        assert where_corners_settles(env, seed=0) == first


def test_a_duel_against_a_sample_robot_takes_under_8_kb():
    assert len(duel(opponent="fire").get_state()["slots"]) < 8000


def gunner(observation):
    return [0, 0, observation[22], 0, 1]


class Model:
    def predict(self, observations, deterministic):
        return np.array([gunner(observation) for observation in observations]), None


@pytest.mark.parametrize("opponent", [gunner, Model()])
def test_a_policy_opponent_sees_and_acts_as_the_learner_does(opponent):
    env = duel([(200, 300, math.pi / 2), (600, 300, -math.pi / 2)], opponent, lock_radar=True)
    assert env.observation_layout["gun_error"].stop - 1 == 22
    assert play_out(env, IDLE)[3]["opponent_score"] == 180


def test_a_policy_opponents_memory_is_part_of_the_state_and_each_env_has_its_own():
    env = duel(opponent=baselines.make("random"))
    hold(env, FIRE, 40)
    state, copies = env.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    future = play_out(env, FIRE)
    env.set_state(state)
    assert [play_out(instance, FIRE) for instance in (env, *copies)] == [future] * 3

    options = {"opponent": baselines.make("random"), "observation": "state", "max_ticks": 30}
    native, sync = (gym.make_vec(DUEL, 3, mode, **options) for mode in (None, "sync"))
    native.reset(seed=0), sync.reset(seed=0)
    for _ in range(100):
        assert data_equivalence(native.step([FIRE] * 3), sync.step([FIRE] * 3), exact=True)


def test_pictures_show_each_tank_where_it_is():
    frame = duel(render_mode="rgb_array").render()
    assert frame.shape == (628, 800, 3)
    assert [frame[600 - y + 4, 400].argmax() for y in (100, 400)] == [2, 0]  # Blue, and red.
    text = duel(render_mode="ansi").render().splitlines()
    assert (text[18].index("0↑"), text[8].index("1→"), text[-1]) == (31, 31, "1 sittingduck: 100.0")
