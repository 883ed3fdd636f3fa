"""The real window, on a virtual display."""

import os
import select
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import ImageGrab
from support.worlds import drawn, sentry

from gym_gridwar.mission import save_worlds

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)


@contextmanager
def command_on(display, *arguments):
    environment = {**os.environ, "DISPLAY": display, "SDL_VIDEODRIVER": "x11"}
    command = [sys.executable, "-m", "baselines.cli", *map(str, arguments)]

    def xdotool(*actions):
        subprocess.run(
            ["xdotool", "mousemove", "450", "450", *actions], env=environment, check=True
        )

    def wait_for(colour, test):
        """Until `test` holds of the (row, column) of the pixels that have this colour."""
        for _ in range(1200):
            screen = np.asarray(ImageGrab.grab(xdisplay=display))
            places = np.argwhere((np.abs(screen - colour) < 5).all(axis=2))
            if len(places) and test(places):
                return places
            assert process.poll() is None
            time.sleep(0.05)
        raise AssertionError("the window never showed it")

    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, xdotool, wait_for
        finally:
            process.kill()


def test_watch_draws_in_a_window_and_escape_closes_it(display):
    with command_on(display, "watch", "optimal", "--fps", 1) as (watch, xdotool, wait_for):
        wait_for((214, 226, 178), lambda flat_ground: len(flat_ground) > 50_000)
        xdotool("key", "Escape")
        assert "m30-4e: running" in watch.communicate(timeout=30)[0]


def right_edge(pixels):
    """Return the last column of the pixels in the map's top row, and so not in the legend."""
    rows, columns = pixels.T
    return columns[rows < rows.min() + 102].max()


def test_the_keys_drive_the_vehicle_to_the_target_and_restart(display, tmp_path):
    rows, blue = "S...X ^^^^^ .....", (24, 52, 170)
    save_worlds(tmp_path / "road.toml", [drawn(rows, "north", [sentry(2, 2)])])
    with command_on(display, "play", "--world", tmp_path / "road.toml") as (
        play,
        xdotool,
        wait_for,
    ):
        start = right_edge(wait_for(blue, lambda vehicle: len(vehicle) > 2000))
        xdotool("key", "Right", "keydown", "Up")
        wait_for(blue, lambda vehicle: right_edge(vehicle) > start + 3.5 * 102)  # In cells.
        assert play.stdout.readline() == "You reached the target!\n"
        xdotool("keyup", "Up", "key", "r")
        wait_for(blue, lambda vehicle: right_edge(vehicle) == start)
        xdotool("key", "Up")
        assert play.stdout.readline() == "You drove off the map.\n"
        xdotool("key", "Escape")
        assert play.wait(30) == 0


def test_the_keys_drive_a_tank_and_win_a_round(display):
    arguments, blue = ("play", "sittingduck", "--seed", 1, "--speed", 300), (86, 170, 255)
    with command_on(display, *arguments) as (play, xdotool, wait_for):
        start = wait_for(blue, lambda tank: len(tank) > 200).mean(axis=0)
        xdotool("keydown", "Up")
        wait_for(blue, lambda tank: np.abs(tank.mean(axis=0) - start).max() > 30)
        xdotool("keyup", "Up", "keydown", "s", "keydown", "space")
        assert select.select([play.stdout], [], [], 60)[0]
        assert play.stdout.readline() == "You win!\n"
        xdotool("key", "Escape")
        assert play.wait(30) == 0
