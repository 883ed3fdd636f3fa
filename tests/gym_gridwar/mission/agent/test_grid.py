import gymnasium as gym
import numpy as np
import pytest
from support.worlds import MISSION, drawn, mission_on, sentry, tiny_world

import baselines  # noqa: F401 (it registers Escape)
from gym_gridwar.mission import Enemy

CROWD = drawn("S" + " ".join(["." * 12] * 12)[1:-1] + "X", enemies=[
    Enemy((2 + i % 9, i % 10), i % 3, (i % 2, i % 3), i % 4) for i in range(70)
])  # fmt: skip


def test_the_planes_hold_codes_with_the_vehicle_facing_up():
    env = mission_on(
        drawn("~.: .SX T*.", enemies=[sentry(2, 1, (1, 0), 25)]), observation="grid", view_radius=1
    )
    terrain, pieces, damage = env.observation_layout.split(env.reset()[0])["grid"]
    assert (terrain * 8).tolist() == [[1, 0, 0], [0, 0, 3], [5, 0, 7]]
    assert (pieces * 8).tolist() == [[0, 4, 0], [0, 0, 3], [0, 0, 0]]
    assert damage.tolist() == [[0, 0, 0], [0, 0.25, 0.25], [0, 0, 0]]


@pytest.mark.parametrize("radius", [2, 3, 9])
@pytest.mark.parametrize("game", [MISSION, "GridWar/Escape-v0"])
def test_it_holds_all_that_the_view_does(game, radius):
    worlds = [
        "m15",
        "m50-2",
        CROWD,
        *[tiny_world(seed, side=9) for seed in range(30) if game == MISSION],
    ]
    view, grid = (
        gym.make_vec(game, 64, world=worlds, observation=kind, view_radius=radius)
        for kind in ("view", "grid")
    )
    view.reset(seed=0), grid.reset(seed=0)
    fired_on = 0
    for actions in np.random.default_rng(0).choice([0, 0, 0, 1, 2], (120, 64)):
        view_parts, grid_parts = (
            envs.observation_layout.split(envs.step(actions)[0]) for envs in (view, grid)
        )
        planes, codes = view_parts.pop("view"), grid_parts.pop("grid")
        np.testing.assert_equal(view_parts, grid_parts)
        assert (codes[:, 0] * 8 == planes[:, :9].argmax(1)).all()
        assert (codes[:, 1] * 8 == 4 * planes[:, 9] + 2 * planes[:, 10] + planes[:, 11]).all()
        np.testing.assert_allclose(codes[:, 2], planes[:, 12], atol=1e-6)
        fired_on += codes[:, 2].any(axis=(1, 2)).sum()
    assert fired_on > 500
