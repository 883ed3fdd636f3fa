"""A window that shows frames at a steady pace."""

import os
import sys

from gym_gridwar.drawing import pygame
from gym_gridwar.records import Array

_INVISIBLE_DRIVERS = ("dummy", "offscreen")


def _start_display() -> None:
    # With no display server, SDL's search for one prints errors before it settles on none.
    searched = ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY")
    if sys.platform != "linux" or any(map(os.environ.get, searched)):
        pygame.display.init()
        return
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    try:
        pygame.display.init()
    finally:
        del os.environ["SDL_VIDEODRIVER"]


def has_display() -> bool:
    try:
        _start_display()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in _INVISIBLE_DRIVERS


class Window:
    def __init__(self) -> None:
        self.dismissed = False
        self._window: pygame.Window | None = None
        self._clock = pygame.time.Clock()

    def show(self, frame: Array, fps: float) -> None:
        """Show `frame`, then wait out its share of a second. Does nothing once dismissed."""
        if self.dismissed:
            return
        size = frame.shape[1], frame.shape[0]
        if self._window is None:
            _start_display()
            self._window = pygame.Window("GridWar", size)
        self._window.get_surface().blit(pygame.image.frombuffer(frame.tobytes(), size, "RGB"))
        self._window.flip()
        if any(map(self._dismisses, pygame.event.get())):
            self.close()
        self._clock.tick(fps)

    def _dismisses(self, event: pygame.Event) -> bool:
        if event.type == pygame.KEYDOWN:
            return bool(event.key == pygame.K_ESCAPE)
        return event.type in (pygame.QUIT, pygame.WINDOWCLOSE)

    def close(self) -> None:
        self.dismissed = True
        if self._window is not None:
            self._window.destroy()
            self._window = None
