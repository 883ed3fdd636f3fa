"""What is shown from Python fits a terminal of any encoding."""

import io
from contextlib import redirect_stdout

import gymnasium as gym
import pytest

import baselines

NAME = "é→v2"


def watch_mission():
    env = gym.make("GridWar/Mission-v0", world="m15-1a")
    baselines.watch_mission({NAME: "astar"}, env, terminal=True)


def watch_battle():
    baselines.watch_battle([{NAME: "trackfire"}, "sittingduck"], terminal=True)


def replay():
    baselines.evaluate({NAME: "astar"}, worlds=[0]).save("results.json")
    baselines.replay("results.json", terminal=True)


def show_world():
    baselines.write_worlds(f"{NAME}.toml", size=10, cases=1)
    baselines.show_world(f"{NAME}.toml")


@pytest.mark.parametrize("show", [watch_mission, watch_battle, replay, show_world])
@pytest.mark.parametrize(("encoding", "shown"), [("ascii", "??v2"), ("cp1252", "é?v2")])
def test_a_character_that_the_terminal_lacks_becomes_a_question_mark(
    tmp_path, monkeypatch, show, encoding, shown
):
    monkeypatch.chdir(tmp_path)
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)) as terminal:
        show()
    terminal.seek(0)
    assert shown in terminal.read()
