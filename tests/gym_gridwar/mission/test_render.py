import re

import numpy as np
from support.worlds import after, drawn, mission_on

from gym_gridwar.mission import Enemy, Scenario, World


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


def test_frames_show_water_as_blue_woods_as_green_and_fire_as_red():
    world = drawn("~T... ..... ..... ..... S...X", enemies=[Enemy((2, 3), 0, (0, 1), 1)])
    frame = mission_on(world, render_mode="rgb_array").render()
    cells = frame[:600].reshape(5, 120, 5, 120, 3).mean(axis=(1, 3))
    assert [cells[cell].argmax() for cell in ((0, 0), (0, 1), (2, 2), (2, 1))] == [2, 1, 0, 1]
