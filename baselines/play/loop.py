"""Runs a game in a window, at a pace that the clock sets and the frame rate does not."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Set

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.display.drawing import font, pixels_of, pygame
from gym_gridwar.display.window import Window

_LONGEST_GAP = 1.5  # Seconds. A longer stall, such as a dragged window, is not made up for.
_PANEL, _TEXT, _STATUS = (20, 22, 26), (190, 195, 205), (255, 220, 90)
_LINE_HEIGHT, _LEAST_WIDTH = 22, 600
_COMMON_CONTROLS = "R restart    P pause    Esc quit"


class Playable(ABC):
    controls: tuple[str, ...]  # Lines to show.
    keys: frozenset[str]  # Those that play it.
    verdict: str | None = None  # Once it is over.

    @abstractmethod
    def restart(self, afresh: bool) -> None:
        """Begin again, on another world or from other places if `afresh`."""

    @abstractmethod
    def press(self, key: str) -> None: ...

    @abstractmethod
    def step(self, held: Set[str]) -> None: ...

    @abstractmethod
    def frame(self) -> Array: ...

    def status(self) -> str:
        return ""


def run(
    game: Playable,
    window: Window,
    speed: float,
    fps: float,
    report: Callable[[str], None],
    clock: Callable[[], float] = time.monotonic,
) -> None:
    """Take `speed` steps a second until the window is closed. `report` gets each verdict."""
    paused, owed, before, picture = True, 0.0, clock(), None
    while not window.dismissed:
        if picture is None:
            picture = _with_panel(game, paused)
        window.show(picture, fps)
        now = clock()
        owed += 0.0 if paused else speed * min(now - before, _LONGEST_GAP)
        before = now
        for key in window.pressed:
            picture = None
            if key in ("r", "n"):
                game.restart(afresh=key == "n")
                paused, owed = True, 0.0
            elif key == "p":
                paused = not paused
            elif key in game.keys and game.verdict is None:
                game.press(key)
                paused = False
        while owed >= 1 and game.verdict is None and not (paused or window.dismissed):
            game.step(window.held)
            owed, picture = owed - 1, None
            if game.verdict is not None:
                report(game.verdict)


def _with_panel(game: Playable, paused: bool) -> Array:
    status = "Press an arrow key to play." if paused else game.status()
    if game.verdict is not None:
        status = f"{game.verdict} Press R to play again."
    lines = [(status, _STATUS), *((line, _TEXT) for line in (*game.controls, _COMMON_CONTROLS))]
    frame = game.frame()
    width = max(frame.shape[1], _LEAST_WIDTH)
    panel = pygame.Surface((width, _LINE_HEIGHT * len(lines) + 8))
    panel.fill(_PANEL)
    for row, (line, colour) in enumerate(lines):
        panel.blit(font(22).render(line, True, colour), (12, 6 + row * _LINE_HEIGHT))
    return np.vstack(
        [np.pad(frame, ((0, 0), (0, width - frame.shape[1]), (0, 0))), pixels_of(panel)]
    )
