"""The games at the keyboard: a person drives the vehicle or a tank, and the others do not wait.

The pace of a game depends on the clock, and not on the frame rate.
"""

import time
from collections import deque
from collections.abc import Callable, Sequence, Set
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np

from baselines.hunt.escape import EscapeEnv
from baselines.play.options import PlayOptions
from baselines.runs.progress import progress_bar
from gym_gridwar.compiled.records import Array
from gym_gridwar.display.drawing import font, pixels_of, pygame
from gym_gridwar.display.window import Window, has_display
from gym_gridwar.mission import Action, Outcome
from gym_gridwar.mission.constants import NO_ACTION
from gym_gridwar.policies.registry import as_policy_list
from gym_gridwar.tanks.agent.sensors import SENSORS, STALE_AFTER
from gym_gridwar.tanks.constants import MAX_POWER
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.options import FieldOptions
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.render.frame import scene_frame
from gym_gridwar.tanks.seats.roster import Roster
from gym_gridwar.utils.options import split_options, takes_options

_ACTIONS = {"up": Action.FORWARD, "left": Action.LEFT, "right": Action.RIGHT}
_MAX_QUEUED_KEYS = 3
_VERDICTS = {
    Outcome.SUCCESS: "You reached the target!",
    Outcome.TIMEOUT: "Out of time.",
    Outcome.DEATH: "Destroyed.",
    Outcome.WITHOUT_FUEL: "Out of fuel.",
    Outcome.ABORT: "Out of actions.",
    Outcome.OUT_OF_RANGE: "You drove off the map.",
    Outcome.IMPASSABLE: "You drove into an obstacle.",
}
_GUN_RATE = 0.2  # This is 4 degrees a tick. At the full 20, no person could aim.
_RADAR_OVERSHOOT = 0.15
_ENDLESS = 10**9
_MAX_STALL = 1.5  # Seconds. The game does not catch up on a longer stall, as when a window moves.
_PANEL, _TEXT, _STATUS = (20, 22, 26), (190, 195, 205), (255, 220, 90)
_LINE_HEIGHT, _MIN_WIDTH = 22, 600
_COMMON_CONTROLS = "R restart    P pause    Esc quit"


@takes_options(PlayOptions)
def play_vehicle(world: Any = "m30", *, enemy: object = "online-ea", **options: Any) -> None:
    """Open a window in which you drive the vehicle. See docs/environments/mission.md.

    Other keywords, such as `case` and `level`, are options of `GridWar/Escape-v0`.

    Args:
        world: The worlds to play, as for an env.
        enemy: The enemies' policy, which may be anything that `make` takes.
    """
    pace = PlayOptions(**{key: options.pop(key) for key in vars(PlayOptions()) if key in options})
    make_game = partial(VehiclePlay, pace.seed, world=world, enemy=enemy, **options)
    _play(make_game, pace, default_speed=4)


class VehiclePlay:
    controls = ("Up forward (hold to keep going)    Left, Right turn    N new world",)
    keys = frozenset(_ACTIONS)  # The keys that control the game.

    def __init__(self, seed: int | None, **options: Any) -> None:
        self.env = EscapeEnv(can_wait=True, render_mode="rgb_array", **options)
        self._world = self.env.reset(seed=seed)[1]["world"]
        self._queued: deque[Action] = deque()
        self.step(set())  # Compile now, so that the game does not stall at the first key.
        self.restart(new_world=False)

    def restart(self, new_world: bool) -> None:
        _, info = self.env.reset(options={"world": None if new_world else self._world})
        self._world = info["world"]
        self._queued.clear()
        self.verdict: str | None = None  # The outcome, once the game is over.

    def press(self, key: str) -> None:
        if len(self._queued) < _MAX_QUEUED_KEYS:
            self._queued.append(_ACTIONS[key])

    def step(self, held: Set[str]) -> None:
        idle = Action.FORWARD if "up" in held else NO_ACTION
        info = self.env.step(int(self._queued.popleft() if self._queued else idle))[4]
        self.verdict = _VERDICTS.get(info["outcome"])

    def frame(self) -> Array:
        frame: Array = self.env.render()
        return frame

    def status(self) -> str:
        return "Reach the yellow target. Keep clear of the red enemies."


@takes_options(PlayOptions, FieldOptions)
def play_tank(opponents: Any, **options: Any) -> None:
    """Open a window in which you drive a tank. See docs/environments/tanks.md.

    Args:
        opponents: Anything that `make` takes, or a list of up to nine of those.
    """
    pace, rules = split_options(options, PlayOptions, FieldOptions)
    opponents = as_policy_list(opponents)
    field = Field(1 + len(opponents), rules.field, rules.cooling, rules.inactivity)
    _play(partial(TankPlay, opponents, field, pace.seed), pace, default_speed=30)


class _Player:
    """A policy that follows the keys. Its radar searches and then tracks, as with `lock_radar`."""

    name = "you"

    def __init__(self) -> None:
        self.keys: Set[str] = set()
        self.power = 2.0

    def act(self, observation: Array) -> list[float]:
        keys, (known, age) = self.keys, observation[SENSORS["scan_age"]]
        gun_error = observation[SENSORS["gun_error"]][2]
        radar_error = observation[SENSORS["radar_error"]][2]
        overshoot = _RADAR_OVERSHOOT if radar_error > 0 else -_RADAR_OVERSHOOT
        is_tracking = known and age * STALE_AFTER < 2
        return [
            ("up" in keys) - ("down" in keys),
            ("right" in keys) - ("left" in keys),
            gun_error if "s" in keys else _GUN_RATE * (("d" in keys) - ("a" in keys)),
            radar_error + overshoot if is_tracking else 1,
            self.power / MAX_POWER if "space" in keys else 0,
        ]


class TankPlay:
    """The rounds make one battle, so an opponent that learns goes on learning."""

    controls = (
        "Up, Down drive    Left, Right turn    A, D turn the gun    S aim at the scanned tank",
        "Space fire    1, 2, 3 power",
    )
    keys = frozenset({"up", "down", "left", "right", "a", "d", "s", "space", "1", "2", "3"})

    def __init__(self, opponents: Sequence[Any], field: Field, seed: int | None) -> None:
        self._player = _Player()
        self._tapped: set[str] = set()  # A tap between two ticks must count too.
        self.match = Match(Roster([self._player, *opponents]), field, _ENDLESS, seed)
        self.restart(new_world=True)
        self.step(set())  # Compile now, so that the game does not stall at the first key.

    def restart(self, new_world: bool) -> None:
        self.match.next_round()
        self._tapped.clear()
        self.verdict: str | None = None  # The outcome, once the round is over.

    def press(self, key: str) -> None:
        self._tapped.add(key)
        if key.isdigit():
            self._player.power = float(key)

    def step(self, held: Set[str]) -> None:
        self._player.keys, self._tapped = held | self._tapped, set()
        decided, alive = self.match.tick(), self.match.scene.tanks[0].alive
        if alive and decided:
            self.verdict = "You win!"
        elif not alive:
            self.verdict = "A draw." if decided and self.match.result.winner < 0 else "Destroyed."

    def frame(self) -> Array:
        return scene_frame(self.match.scene)

    def status(self) -> str:
        tank = self.match.scene.tanks[0]
        gun = f"cooling, {tank.heat:.1f}" if tank.heat else "ready"
        return f"energy {tank.energy:.0f}    power {self._player.power:.0f}    gun {gun}"


Playable = VehiclePlay | TankPlay


def _play(make_game: Callable[[], Playable], pace: PlayOptions, default_speed: float) -> None:
    if not has_display():
        raise ValueError("there is no display, and playing needs a window")
    with progress_bar("games", 1):
        game = make_game()
    with closing(Window()) as window:
        run(game, window, pace.speed or default_speed, pace.fps, partial(print, flush=True))


def run(
    game: Playable,
    window: Window,
    speed: float,
    fps: float,
    report: Callable[[str], None],
    clock: Callable[[], float] = time.monotonic,
) -> None:
    """Take `speed` steps a second until the window is closed. `report` gets each verdict."""
    paused, steps_due, last_time, frame = True, 0.0, clock(), None
    while not window.dismissed:
        if frame is None:
            frame = _with_panel(game, paused)
        window.show(frame, fps)
        now = clock()
        steps_due += 0.0 if paused else speed * min(now - last_time, _MAX_STALL)
        last_time = now
        for key in window.pressed:
            frame = None
            if key in ("r", "n"):
                game.restart(new_world=key == "n")
                paused, steps_due = True, 0.0
            elif key == "p":
                paused = not paused
            elif key in game.keys and game.verdict is None:
                game.press(key)
                paused = False
        while steps_due >= 1 and game.verdict is None and not (paused or window.dismissed):
            game.step(window.held)
            steps_due, frame = steps_due - 1, None
            if game.verdict is not None:
                report(game.verdict)


def _with_panel(game: Playable, paused: bool) -> Array:
    status = "Press an arrow key to play." if paused else game.status()
    if game.verdict is not None:
        status = f"{game.verdict} Press R to play again."
    lines = [(status, _STATUS), *((line, _TEXT) for line in (*game.controls, _COMMON_CONTROLS))]
    frame = game.frame()
    width = max(frame.shape[1], _MIN_WIDTH)
    panel = pygame.Surface((width, _LINE_HEIGHT * len(lines) + 8))
    panel.fill(_PANEL)
    for row, (line, colour) in enumerate(lines):
        panel.blit(font(22).render(line, True, colour), (12, 6 + row * _LINE_HEIGHT))
    return np.vstack(
        [np.pad(frame, ((0, 0), (0, width - frame.shape[1]), (0, 0))), pixels_of(panel)]
    )
