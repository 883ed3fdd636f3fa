import gymnasium as gym
import numpy as np
import pytest
from support import reference
from support.worlds import MISSION, after, drawn, mission_on, tiny_world

from gym_gridwar.mission import PLANES, Terrain, Zone


@pytest.mark.parametrize(
    ("picture", "zone"),
    [
        ("..X .S. ...", Zone.AHEAD),
        ("X.. .S. ...", Zone.AHEAD),
        ("... .SX ...", Zone.RIGHT),
        ("... .S. ..X", Zone.RIGHT),
        ("... .S. .X.", Zone.BEHIND),
        ("... .S. X..", Zone.LEFT),
    ],
)
def test_the_position_sensor_gives_diagonals_to_ahead_and_to_the_sides(picture, zone):
    env = mission_on(drawn(picture, "north"))
    assert env.observation_layout.split(env.reset()[0])["zone"].argmax() == zone


def test_the_proximate_sensor_reads_from_left_to_right():
    env = mission_on(drawn("S~ X:", "east"))
    parts = env.observation_layout.split(env.reset()[0])
    assert parts["terrain"].argmax(1).tolist() == [Terrain.OFF_GRID, Terrain.RIVER, Terrain.GRAVEL]
    assert not parts["last_action"].any()
    parts = env.observation_layout.split(after(env, "R")[0])
    assert parts["target"].tolist() == [0, 1, 0]
    assert parts["last_action"].tolist() == [0, 0, 1]


def expected_planes(world, state, cell):
    terrain = [reference.symbol(world, cell) == kind for kind in [*".:o*n~^T", None]]
    if terrain[-1]:
        return [*map(float, terrain), 0, 0, 0, 0, 0]
    next_positions = [
        reference.moved(position, state.actions // enemy.leg) if enemy.leg else position
        for enemy, position in zip(world.scenario.enemies, state.enemies, strict=True)
    ]
    damage = min(reference.damage(world, next_positions, cell) / world.scenario.resistance, 1)
    marks = (
        cell == world.target,
        cell in state.enemies,
        cell in next_positions,
        damage,
        cell == state.cell,
    )
    return [*map(float, [*terrain, *marks])]


@pytest.mark.parametrize("kind", ["view", "map"])
def test_wider_observations_match_the_reference_to_the_last_step(kind):
    for seed in range(60):
        world = tiny_world(seed, 6, steps=(2, 6))
        env, state = mission_on(world, observation=kind, view_radius=2), reference.start(world)
        for action in np.random.default_rng(seed).integers(3, size=6):
            observation, state = env.step(action)[0], reference.step(world, state, action)
            parts = env.observation_layout.split(observation)
            assert observation in env.observation_space
            assert observation[:43] == pytest.approx(
                reference.sensors(world, state, action), abs=1e-6
            )
            assert parts["heading"].argmax() == state.heading
            for y, x in np.ndindex(parts[kind].shape[1:]):
                ahead = reference.moved(state.cell, state.heading, 2 - y)
                cell = (
                    reference.moved(ahead, state.heading + 1, x - 2) if kind == "view" else (y, x)
                )
                assert parts[kind][:, y, x] == pytest.approx(expected_planes(world, state, cell))
            if state.outcome != "running":
                break


def test_smaller_maps_are_padded_as_off_grid():
    env = gym.make(MISSION, world=["m15-1a", "m30-1a"], observation="map")
    planes = env.observation_layout.split(env.reset(options={"world": 0})[0])["map"]
    assert planes.shape == (len(PLANES), 30, 30)
    assert planes[PLANES.index("off_grid")].sum() == 30 * 30 - 15 * 15
