"""The picture of a map's terrain: a colour and a small motif for each kind."""

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.display.drawing import pygame
from gym_gridwar.mission.constants import SYMBOLS, Terrain
from gym_gridwar.mission.world import Scenario

# Passable ground is light and impassable ground is dark, which reads even without colour vision.
_GROUND = {
    Terrain.FLAT: (214, 226, 178),
    Terrain.GRAVEL: (220, 209, 181),
    Terrain.PUDDLE: (184, 218, 226),
    Terrain.BUSH: (176, 207, 140),
    Terrain.HILL: (205, 177, 128),
    Terrain.RIVER: (52, 112, 184),
    Terrain.MOUNTAIN: (104, 98, 98),
    Terrain.TREE: (58, 116, 66),
}
_TILE = 64
_SMALLEST_WITH_MOTIF = 6


def terrain_picture(scenario: Scenario, cell_pixels: int) -> Array:
    """Return the map as RGB pixels, in which each cell is `cell_pixels` wide."""
    tiles = np.stack([_tile(Terrain(kind), cell_pixels) for kind in range(len(SYMBOLS))])
    rows, cols = scenario.shape
    pixels: Array = tiles[scenario.terrain].swapaxes(1, 2)
    return pixels.reshape(rows * cell_pixels, cols * cell_pixels, 3)


def _tile(terrain: Terrain, pixels: int) -> Array:
    tile = pygame.Surface((_TILE, _TILE))
    tile.fill(_GROUND[terrain])
    if pixels >= _SMALLEST_WITH_MOTIF:
        _draw_motif(tile, terrain)
    scaled = pygame.transform.smoothscale(tile, (pixels, pixels))
    return pygame.surfarray.array3d(scaled).swapaxes(0, 1)


def _draw_motif(tile: pygame.Surface, terrain: Terrain) -> None:
    draw = pygame.draw
    if terrain == Terrain.FLAT:
        draw.lines(tile, (203, 216, 166), False, [(0, 63), (63, 63), (63, 0)], 3)
    elif terrain == Terrain.GRAVEL:
        for stone in ((14, 16), (44, 12), (30, 34), (12, 50), (50, 46)):
            draw.circle(tile, (165, 152, 126), stone, 4)
    elif terrain == Terrain.PUDDLE:
        draw.ellipse(tile, (134, 188, 216), (8, 12, 34, 18))
        draw.ellipse(tile, (134, 188, 216), (26, 38, 30, 15))
    elif terrain == Terrain.BUSH:
        for tuft in ((20, 38), (33, 27), (45, 39)):
            draw.circle(tile, (122, 168, 92), tuft, 11)
    elif terrain == Terrain.HILL:
        draw.arc(tile, (150, 116, 68), (8, 20, 48, 52), 0.15, 3.0, 6)
    elif terrain == Terrain.RIVER:
        wave = [(8, 36), (20, 26), (34, 36), (48, 26), (56, 32)]
        draw.lines(tile, (126, 174, 224), False, wave, 4)
    elif terrain == Terrain.MOUNTAIN:
        draw.polygon(tile, (66, 62, 66), [(2, 60), (32, 4), (62, 60)])
        draw.polygon(tile, (238, 238, 242), [(22, 23), (32, 4), (42, 23)])
    else:
        draw.rect(tile, (70, 48, 30), (28, 48, 8, 13))
        draw.polygon(tile, (22, 72, 40), [(8, 50), (32, 3), (56, 50)])
