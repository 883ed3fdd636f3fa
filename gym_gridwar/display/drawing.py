"""The drawing helpers that all the renderers share. Importing this needs the `render` extra."""

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.utils.extras import require

require("render", "pygame")
import pygame  # noqa: E402

__all__ = ["Colour", "Point", "font", "pixels_of", "pygame"]

Colour = tuple[int, ...]
Point = tuple[float, float]


def font(size: int) -> pygame.font.Font:
    pygame.font.init()  # Other code may have shut pygame down since the last call.
    return pygame.font.Font(None, size)


def pixels_of(surface: pygame.Surface) -> Array:
    pixels = np.frombuffer(bytearray(pygame.image.tobytes(surface, "RGB")), np.uint8)
    return pixels.reshape(surface.height, surface.width, 3)
