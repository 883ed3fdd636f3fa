"""The real window, on a virtual display."""

import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import ImageGrab

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)


@pytest.fixture
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


def test_watch_draws_in_a_window_and_escape_closes_it(display):
    environment = {**os.environ, "DISPLAY": display, "SDL_VIDEODRIVER": "x11"}
    command = [sys.executable, "-m", "baselines.cli", "watch", "optimal", "--fps", "1"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as watch:
        try:
            for _ in range(600):
                screen = np.asarray(ImageGrab.grab(xdisplay=display))
                flat_ground = (np.abs(screen - (214, 226, 178)) < 5).all(axis=2).sum()
                if flat_ground or watch.poll() is not None:
                    break
                time.sleep(0.1)
            assert flat_ground > 50_000
            keys = ["xdotool", "mousemove", "400", "400", "key", "Escape"]
            subprocess.run(keys, env=environment, check=True)
            assert "m30-4e: running" in watch.communicate(timeout=30)[0]
        finally:
            watch.kill()
