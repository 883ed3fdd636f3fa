"""A window that shows frames at a steady pace."""

import os
import sys

from gym_gridwar.compiled.records import Array
from gym_gridwar.display.drawing import pygame

_INVISIBLE_DRIVERS = ("dummy", "offscreen")


def _start_display() -> None:
    # With no display server, SDL's search for one prints errors before it settles on none.
    variables = ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY")
    if sys.platform != "linux" or any(map(os.environ.get, variables)):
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
        self.held: set[str] = set()  # The keys that are down, by pygame's names.
        self.pressed: list[str] = []  # The keys pressed since the previous frame.
        self._window: pygame.Window | None = None
        self._clock = pygame.time.Clock()

    def show(self, frame: Array, fps: float) -> None:
        """Show `frame` and wait to keep the rate at `fps`. Do nothing if the window is closed."""
        if self.dismissed:
            return
        size = frame.shape[1], frame.shape[0]
        if self._window is None:
            _start_display()
            self._window = pygame.Window("GridWar", size)
        self._window.get_surface().blit(pygame.image.frombuffer(frame.tobytes(), size, "RGB"))
        self._window.flip()
        self._clock.tick(fps)
        self.pressed = []
        for event in pygame.event.get():
            self._handle_event(event)

    def _handle_event(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN:
            self.pressed.append(pygame.key.name(event.key))
            self.held.add(self.pressed[-1])
        elif event.type == pygame.KEYUP:
            self.held.discard(pygame.key.name(event.key))
        if "escape" in self.held or event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.close()

    def close(self) -> None:
        self.dismissed = True
        if self._window is not None:
            self._window.destroy()
            self._window = None
