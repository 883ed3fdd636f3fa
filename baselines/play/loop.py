"""Runs a game in a window, at a pace that depends on the clock and not on the frame rate."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Set
from contextlib import closing
from functools import partial

import numpy as np

from baselines.play.options import PlayOptions
from baselines.runs.progress import progress_bar
from gym_gridwar.compiled.records import Array
from gym_gridwar.display.drawing import font, pixels_of, pygame
from gym_gridwar.display.window import Window, has_display

_MAX_STALL = 1.5  # Seconds. The game does not catch up on a longer stall, as when a window moves.
_PANEL, _TEXT, _STATUS = (20, 22, 26), (190, 195, 205), (255, 220, 90)
_LINE_HEIGHT, _MIN_WIDTH = 22, 600
_COMMON_CONTROLS = "R restart    P pause    Esc quit"


class Playable(ABC):
    controls: tuple[str, ...]  # The lines of help under the game.
    keys: frozenset[str]  # The keys that control the game.
    verdict: str | None = None  # The outcome, once the game is over.

    @abstractmethod
    def restart(self, new_world: bool) -> None: ...

    @abstractmethod
    def press(self, key: str) -> None: ...

    @abstractmethod
    def step(self, held: Set[str]) -> None: ...

    @abstractmethod
    def frame(self) -> Array: ...

    @abstractmethod
    def status(self) -> str: ...


def play(make_game: Callable[[], Playable], pace: PlayOptions, default_speed: float) -> None:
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
