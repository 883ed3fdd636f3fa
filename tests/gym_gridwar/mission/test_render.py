import re
from dataclasses import replace

import numpy as np
import pytest
from support.worlds import after, drawn, mission_on

from gym_gridwar.mission import Enemy, Scenario, World
from gym_gridwar.mission.render import frame as frames
from gym_gridwar.mission.render.scene import opening_scene


def text_lines(env):
    return [line.rstrip() for line in re.sub(r"\x1b\[[\d;]*m", "", env.render()).splitlines()]


def test_text_shows_the_trail_the_moved_enemy_and_the_resources():
    world = drawn("S.^.. ~.... T...X", enemies=[Enemy((1, 3), 1, (0, 0), 0)])
    env = mission_on(world, render_mode="ansi")
    after(env, "FRF")
    assert text_lines(env)[:4] == ["drawn: running", "+ + ^ . .", "~ ▼ . . E", "T . . . X"]
    assert text_lines(env)[5].endswith("241/250")


def test_a_failed_move_leaves_no_trail():
    env = mission_on(drawn(".S.^X"), render_mode="ansi")
    after(env, "FF")
    assert text_lines(env)[:2] == ["drawn: impassable", ". + ▶ ^ X"]


def test_a_long_trail_keeps_its_latest_part():
    world = drawn("S" + "." * 400 + "X", timeout=999, fuel=9999, max_steps=999)
    env = mission_on(world, render_mode="ansi")
    after(env, "F" * 300)
    assert text_lines(env)[1].replace(" ", "") == "." * 44 + "+" * 256 + "▶" + "." * 100 + "X"


def test_frames_have_one_even_size_from_the_smallest_map_to_the_largest():
    huge = World("huge", Scenario(["." * 1000] * 3), (0, 0), "east", (2, 999))
    for world in (drawn("SX"), "m50-1a", huge):
        frame = mission_on(world, render_mode="rgb_array").render()
        assert (frame.shape, frame.dtype) == ((672, 600, 3), np.uint8)


def cells_of(scene):
    """Return the frame of a square map as pixels of shape (row, column, y, x, colour)."""
    side = scene.world.size
    cell = 510 // side
    top, left, extent = (510 - cell * side) // 2, (600 - cell * side) // 2, cell * side
    pixels = frames.scene_frame(scene)[top : top + extent, left : left + extent]
    return pixels.reshape(side, cell, side, cell, 3).swapaxes(1, 2)


def test_frames_show_water_as_blue_and_woods_as_green():
    cells = cells_of(opening_scene(drawn("~T. ... S.X"))).mean(axis=(2, 3))
    assert [cells[0, 0].argmax(), cells[0, 1].argmax()] == [2, 1]


@pytest.mark.parametrize("side", [15, 50])
@pytest.mark.parametrize("ground", ".n~T")
def test_a_shooting_area_leaves_the_ground_its_colour_and_shows_in_grey(side, ground):
    rows = ["." * side] * 5 + [ground * side] + ["." * side] * (side - 6)
    scenario = Scenario(rows, [Enemy((4, 5), 0, (2, 2), 1)])
    scene = opening_scene(World("stripes", scenario, (0, 0), "east", (0, 9)))
    cells = cells_of(scene)
    under_fire, clear = cells[5, 4], cells[5, 12]
    assert (under_fire == clear).all(axis=2).mean() > 0.7
    contrast = np.abs((under_fire.astype(int) - clear) @ [0.3, 0.59, 0.11])
    assert (contrast > 60).mean() > 0.05
    firing = cells_of(replace(scene, firing=[True]))[5, 4]
    assert (firing != clear).any(axis=2).mean() > 1.5 * (under_fire != clear).any(axis=2).mean()


def test_a_sensed_cell_is_outlined_and_not_tinted():
    cells = cells_of(opening_scene(drawn("..... S.... ..... ..... ....X")))
    changed = (cells[1, 1] != cells[3, 3]).any(axis=2)
    assert changed[0].all() and not changed[20:-20, 20:-20].any()


@pytest.mark.parametrize(
    ("changes", "extra"),
    [
        ({}, {"patrol route"}),
        ({"firing": []}, {"firing now"}),
        ({"best_route": [(0, 0), (0, 1)]}, {"patrol route", "optimal route"}),
        (
            {"best_route": [(0, 0), (0, 1)], "lost_on": (0, 0)},
            {"patrol route", "optimal route", "lost here"},
        ),
    ],
)
def test_the_legend_names_every_terrain_and_the_marks_of_the_scene(monkeypatch, changes, extra):
    labels, real_font = set(), frames.font

    class RecordingFont:
        def __init__(self, size):
            self.font = real_font(size)

        def render(self, text, *style):
            labels.add(text)
            return self.font.render(text, *style)

    monkeypatch.setattr(frames, "font", RecordingFont)
    monkeypatch.setattr(frames, "_draw_panel", lambda *_: None)
    frames._legend.cache_clear()
    frame = frames.scene_frame(replace(opening_scene(drawn("SX")), **changes))
    terrains = {"flat", "gravel", "puddle", "bush", "hill", "river", "mountain", "tree"}
    marks = {"vehicle", "trail", "sensed cell", "target", "enemy", "shooting area"}
    assert {text for text in labels if text.islower()} == terrains | marks | extra
    assert frame[510:600].std() > 20
    assert (frame[:, -2:] == frame[0, -1]).all()  # No label is cut off.
