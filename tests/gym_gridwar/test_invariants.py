"""Seeded properties of the games, over worlds, options and actions that Hypothesis draws."""

import gymnasium as gym
import numpy as np
import pettingzoo
from hypothesis import given, reject, strategies as st
from support.worlds import tiny_world

from gym_gridwar import WorldError
from gym_gridwar.mission import Outcome, solve
from gym_gridwar.tanks import SAMPLE_ROBOTS

SEEDS = st.integers(0, 2**32)
SIGHTS = st.sampled_from(["sensors", "view", "map"])
ROUNDING = 1e-9


def check_step(world, before, after):
    scenario = world.scenario
    assert scenario.map[after.row][after.col] in ".:o*n" and min(after.row, after.col) >= 0
    assert abs(after.row - before.row) + abs(after.col - before.col) <= 1
    assert before.time <= after.time <= scenario.timeout and after.steps <= scenario.max_steps
    assert 0 <= after.fuel <= before.fuel and 0 <= after.resistance <= before.resistance
    if after.outcome == Outcome.RUNNING:
        assert after.time > before.time and 0 < after.fuel < before.fuel and after.resistance > 0
        assert (after.row, after.col) != world.target


@given(SEEDS, SIGHTS, st.sampled_from(["shaped", "sparse"]), st.randoms(use_true_random=True))
def test_a_mission_only_spends_and_never_beats_the_optimum(seed, sight, reward, dice):
    world = tiny_world(seed, side=7)
    env = gym.make("GridWar/Mission-v0", world=world, observation=sight, reward=reward)
    best = solve(world)
    # Part of the best plan first, so that successes and near misses are common.
    plan = list(best.actions[: dice.randint(0, 2 * len(best.actions))]) if best else []
    info, rewards = env.reset(seed=0)[1], 0.0
    while not info["outcome"]:
        before = env.vehicle
        observation, pay, terminated, truncated, info = env.step(
            plan.pop(0) if plan else dice.randint(0, 2)
        )
        check_step(world, before, env.vehicle)
        assert observation in env.observation_space and terminated + truncated == bool(
            info["outcome"]
        )
        rewards += pay
    returned = 2 - info["time"] / world.scenario.timeout if info["is_success"] else 0
    assert abs(rewards - returned) < ROUNDING
    assert not info["is_success"] or (info["time"], -info["fuel"]) >= (best.time, -best.fuel)


@given(SEEDS, SIGHTS, st.floats(0, 1), st.sampled_from(["paper", "primitive"]))
def test_a_hunt_is_zero_sum_and_enemies_keep_to_open_ground(seed, sight, pace, actions):
    world = tiny_world(seed, side=7)
    options = {"enemy_pace": pace, "enemy_actions": actions, "enemy_observation": "view"}
    try:
        env = pettingzoo.make(
            "parallel", "GridWar/Hunt-v0", world=world, observation=sight, **options
        )
    except WorldError:  # An enemy on the target, with no room beside it.
        reject()
    generator = np.random.default_rng(seed)
    for episode in range(5):
        env.reset(seed=seed + episode)
        while env.agents:
            vehicle, enemies = env.vehicle, env.enemies
            chosen = {agent: generator.integers(env.action_space(agent).n) for agent in env.agents}
            observation, rewards, *_ = env.step(chosen)
            check_step(world, vehicle, env.vehicle)
            assert all(own in env.observation_space(agent) for agent, own in observation.items())
            assert all(pay == -rewards["vehicle_0"] for pay in [*rewards.values()][1:])
            for (row, col), (old_row, old_col) in zip(env.enemies, enemies, strict=True):
                assert world.scenario.map[row][col] in ".:o*n" and min(row, col) >= 0
                assert abs(row - old_row) + abs(col - old_col) <= 1 and (row, col) != world.target


@given(
    SEEDS,
    st.lists(st.sampled_from(SAMPLE_ROBOTS), min_size=1, max_size=4),
    st.tuples(st.integers(300, 1500), st.integers(300, 1500)),
    st.sampled_from([0.02, 0.1, 0.7, 10]),
)
def test_tanks_keep_to_the_field_and_to_robocodes_limits(seed, opponents, field, cooling):
    options = {"field": field, "cooling": cooling, "observation": "state", "reward": "score"}
    envs = gym.make_vec("GridWar/Melee-v1", 4, opponents=opponents, **options)
    generator = np.random.default_rng(seed)
    steps = [(envs.reset(seed=seed)[0], np.zeros(4), np.zeros(4))]
    for _ in range(15):
        action = generator.uniform(-1.5, 1.5, (4, 5))
        for _ in range(20):
            observation, rewards, _, _, infos = envs.step(action)
            steps.append((observation, rewards, infos["tick"]))
    observation, rewards, ticks = map(np.array, zip(*steps, strict=True))
    assert np.abs(observation).max() <= 1 and rewards.min() >= 0

    tanks = envs.observation_layout.split(observation)["tanks"].astype(float)
    alive, places = tanks[..., 0] == 1, (tanks[..., 1:3] + 1) / 2 * field
    assert (places[alive] > 18 - 1e-3).all() and (field - places[alive] > 18 - 1e-3).all()
    assert (tanks[..., 10:12] >= 0).all()  # Energy and heat.
    same_round = (ticks[1:] > 0)[..., None]
    assert not (alive[1:] & ~alive[:-1] & same_round).any()
    going = alive[1:] & same_round
    assert (np.linalg.norm(np.diff(places, axis=0), axis=-1)[going] < 8 + 1e-3).all()
    for at, limit in ((3, 10), (5, 10 + 20), (7, 10 + 20 + 45)):  # Body, gun and radar.
        chords = np.linalg.norm(np.diff(tanks[..., at : at + 2], axis=0), axis=-1)
        assert (chords[going] < 2 * np.sin(np.radians(limit / 2)) + 1e-5).all()
    speeds = 8 * np.abs(tanks[..., 9])
    assert (np.diff(speeds, axis=0)[going] < 1 + 1e-5).all()
