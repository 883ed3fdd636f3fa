"""The planner that knows only what it has observed."""

import gymnasium as gym
import numpy as np
import pytest
from support.worlds import MISSION, drawn, mission_on

import baselines
from baselines.mission.mapper.chart import UNSEEN
from gym_gridwar.mission import Enemy, Terrain
from gym_gridwar.policies.signature import signature_of


def steps_of(env, policy, random_share=0.0):
    """Play an episode, and yield after each decision. Some turns replace the chosen actions."""
    observation, generator, is_over = env.reset(seed=0)[0], np.random.default_rng(0), False
    policy.reset(env)
    while not is_over:
        action = policy.act(observation)
        yield observation, action
        action = generator.integers(1, 3) if generator.random() < random_share else action
        observation, _, terminated, truncated, _ = env.step(action)
        is_over = terminated or truncated


@pytest.mark.parametrize("observation", ["sensors", "view", "grid"])
def test_its_chart_is_true_and_keeps_the_target_even_if_another_driver_acts(observation):
    env = gym.make(MISSION, world="m50-4a", observation=observation).unwrapped
    policy = baselines.make("mapper")
    for _ in steps_of(env, policy, random_share=0.2):
        chart, world = policy._chart, env.world
        turns = 0 if observation != "sensors" else -world.heading  # It has no compass.
        marks = np.zeros(chart.terrain.shape)
        marks[tuple(chart.origin)] = 1
        terrain, candidates, marks = (
            np.rot90(cells, turns) for cells in (chart.terrain, chart.candidates, marks)
        )
        shift = np.argwhere(marks)[0] - world.start
        cells = np.argwhere((terrain != UNSEEN) & (terrain != Terrain.OFF_GRID))
        assert (terrain[tuple(cells.T)] == world.scenario.terrain[tuple((cells - shift).T)]).all()
        target = shift + world.target
        if ((target >= 0) & (target < terrain.shape)).all():
            assert candidates[tuple(target)]
    assert len(cells) > 50


def test_it_reads_nothing_but_the_observations():
    env = gym.make(MISSION, world="m30-4e", observation="view")
    played = [*steps_of(env, baselines.make("mapper"))]
    other, policy = gym.make(MISSION, world="m15-1a", observation="view"), baselines.make("mapper")
    assert signature_of(other).layout == signature_of(env).layout and not policy.privileged
    policy.reset(other)
    assert [policy.act(observation) for observation, _ in played] == [a for _, a in played]


def test_after_one_lap_it_predicts_a_patrol():
    enemy = Enemy((3, 2), 2, (0, 0), 0)  # It walks around the cell (2, 3).
    env = mission_on(
        drawn("S...... ....... ....... ....... ......X", enemies=[enemy]),
        observation="view",
        view_radius=5,
    )
    (policy := baselines.make("mapper")).reset(env)
    observation = env.reset()[0]
    for _ in range(8):
        policy.act(observation)
        observation = env.step(1)[0]
    policy.act(observation)
    enemies = policy._patrols.forecast(policy._pose, 6)[0, :, 6:, 6:]
    square = [[3, 2], [2, 2], [1, 2], [1, 3], [1, 4], [2, 4], [3, 4]]
    assert np.argwhere(enemies > 0.9)[:, 1:].tolist() == square


@pytest.mark.parametrize(
    "options",
    [{}, {"observation": "view", "view_radius": 1}, {"observation": "view", "view_radius": 20}],
)
def test_it_backs_out_of_a_dead_end(options):
    env = mission_on(drawn("....... .TTTTT. S....TX .TTTTT. TTTTTTT"), **options)
    assert baselines.evaluate("mapper", env)[0].is_success


def test_with_the_view_it_solves_nine_tenths_of_the_small_benchmark_worlds():
    results = baselines.evaluate("mapper", gym.make("GridWar/Mission15-v0", observation="view"))
    assert results.summary().solved.mean >= 18


def test_it_refuses_a_tank_env_and_needs_a_reset():
    with pytest.raises(ValueError, match="mapper needs the observation"):
        baselines.score("mapper", "GridWar/Duel-v1", episodes=1)
    with pytest.raises(RuntimeError, match=r"call reset\(env\)"):
        baselines.make("mapper").act(np.zeros(43))
