import itertools
from types import SimpleNamespace

import pytest
from support.worlds import drawn, sentry

from baselines.play import keyboard
from baselines.play.keyboard import TankPlay, VehiclePlay
from gym_gridwar.tanks.physics.field import Field

ROAD = drawn("S" + "." * 38 + "X " + "." * 40, enemies=[sentry(1, 20)])


def run(game, fps, seconds, speed=4, keys=None, held=()):
    """Run the game with a fake window and clock. `keys` maps a frame to the keys pressed in it."""
    frames, verdicts, keys = itertools.count(), [], keys or {0: ["up"]}
    window = SimpleNamespace(dismissed=False, held=set(held), now=0.0)

    def show(_frame, _fps):
        frame = next(frames)
        window.now, window.pressed = frame / fps, keys.get(frame, [])
        window.dismissed = window.now > seconds

    window.show = show
    keyboard.run(game, window, speed, fps, verdicts.append, lambda: window.now)
    return verdicts


@pytest.mark.parametrize("fps", [1, 2, 16, 128])
def test_the_pace_does_not_depend_on_the_frame_rate(fps):
    game = VehiclePlay(0, world=ROAD)
    run(game, fps, 3)
    assert (game.env.vehicle.steps, game.env.vehicle.col) == (12, 1)
    assert game.env.enemies != [(1, 20)]


def test_nothing_moves_before_the_first_key_or_in_a_pause():
    game = VehiclePlay(0, world=ROAD)
    run(game, 4, 10, keys={8: ["left"], 13: ["p"]})
    assert game.env.vehicle.steps == 4


def test_an_outcome_is_reported_once_and_r_starts_over():
    game = VehiclePlay(0, world=ROAD)
    verdicts = run(game, 4, 5, keys={0: ["left", "up"], 12: ["r"]})
    assert verdicts == ["You drove off the map."]
    assert (game.env.vehicle.steps, game.verdict) == (0, None)


def test_a_player_who_aims_and_fires_beats_a_sitting_duck():
    game = TankPlay(["sittingduck"], Field(2), 0)
    assert run(game, 1, 30, 30, {0: ["3"]}, {"s", "space"}) == ["You win!"]


def test_with_no_display_it_says_so_in_one_line(gridwar):
    result = gridwar("play")
    assert (result.code, result.err) == (
        1,
        "gridwar: there is no display, and playing needs a window\n",
    )
