"""The `rgb_array` picture of a mission. Frames have one size, whatever the world."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.display.drawing import Colour, Point, font, pixels_of, pygame
from gym_gridwar.mission.constants import MAX_SIDE, SYMBOLS, Outcome, Terrain
from gym_gridwar.mission.render.scene import Scene
from gym_gridwar.mission.render.text import title
from gym_gridwar.mission.rules import forward_step
from gym_gridwar.mission.world import Cell, Scenario
from gym_gridwar.utils.caching import lru_cached

# From the top, a frame holds the map, the legend, and the panel with the vehicle's resources.
_WIDTH, _MAP_SIDE, _PANEL_TOP, _HEIGHT = 600, 510, 600, 672
_SWATCH, _LEGEND_COLUMN = 19, 117
_PANEL, _EMPTY_BAR, _WHITE, _BLACK = (30, 33, 38), (66, 70, 78), (245, 245, 245), (20, 20, 24)
_ENEMY, _VEHICLE, _TARGET = (200, 30, 40), (24, 52, 170), (255, 200, 20)
_FIRE, _SENSED, _PATROL = (170, 16, 32), (255, 236, 60), (50, 40, 44)
_HATCH_SPACING = 10
_BARS = ((96, 165, 250), (245, 170, 50), (90, 200, 120))
_TITLE_COLOURS = {Outcome.RUNNING: _WHITE, Outcome.SUCCESS: (120, 230, 140)}
_FAILED, _HEADING = (255, 120, 110), (160, 166, 178)
_BEST, _LOST = (0, 150, 70), (215, 0, 190)
_SMALLEST_MARK = 7.0  # The least radius in pixels, so that pieces show on the largest maps.
# On cells of fewer pixels, terrain has no motif, enemies are dots, and the other pieces get halos.
_SMALL_CELL = 6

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


def scene_frame(scene: Scene) -> Array:
    frame = pygame.Surface((_WIDTH, _HEIGHT))
    frame.fill(_PANEL)
    board = _Board(_terrain(scene.world.scenario).copy(), scene.world.scenario.shape[1])
    board.draw(scene)
    frame.blit(board.surface, board.surface.get_rect(center=(_WIDTH // 2, _MAP_SIDE // 2)))
    _draw_panel(frame, scene)
    legend = _legend(scene.firing is not None, bool(scene.best_route), bool(scene.lost_on))
    frame.blit(legend, (0, _MAP_SIDE))
    return pixels_of(frame)


class _Board:
    """Draws on a picture of the terrain. No mark tints the ground, which would pass for terrain."""

    def __init__(self, surface: pygame.Surface, columns: int) -> None:
        self.surface, self._cell = surface, surface.width / columns
        self._mark = max(self._cell * 0.46, _SMALLEST_MARK)
        self._line = max(round(self._cell / 10), 1)

    def draw(self, scene: Scene) -> None:
        for index, enemy in enumerate(scene.world.scenario.enemies):
            self.fire(scene.enemies[index], enemy.reach, bool(scene.firing and scene.firing[index]))
            if scene.firing is None:
                self.patrol(enemy.corners)
        for index in scene.shooters if scene.firing else ():
            self._path([scene.enemies[index], scene.position], _TARGET, self._line + 2)
        for cell in scene.sensed:
            self.sensed(cell)
        self._circle(scene.world.start, _VEHICLE, self._mark / 2)
        self.best_route(scene.best_route)
        self.trail(scene.trail)
        if self._cell < _SMALL_CELL:
            for position in scene.enemies:
                self._circle(position, _ENEMY, 3)
            for cell in (scene.world.target, scene.position):
                self._circle(cell, _WHITE, 2 * self._mark)
                self._circle(cell, _BLACK, 2 * self._mark, 2)
        if scene.lost_on:
            self.lost(scene.lost_on, 1.2 * self._mark + 2 * self._line + 10)
        self.target(scene.world.target)
        if self._cell >= _SMALL_CELL:
            for position in scene.enemies:
                self.enemy(position)
        self.vehicle(scene.position, scene.heading, wrecked=scene.outcome not in _TITLE_COLOURS)

    def fire(self, cell: Cell, reach: tuple[int, int], firing: bool) -> None:
        area = self._area(cell, reach)
        self.surface.blit(_hatching(firing), area, area)
        pygame.draw.rect(self.surface, _FIRE, area, 1)

    def sensed(self, cell: Cell) -> None:
        area = self._area(cell, (0, 0))
        pygame.draw.rect(self.surface, _SENSED, area, self._line + 2)
        pygame.draw.rect(self.surface, _BLACK, area, 1)

    def patrol(self, corners: Sequence[Point]) -> None:
        self._path(corners, _PATROL, max(self._line - 1, 1))

    def trail(self, cells: Sequence[Cell]) -> None:
        self._path(cells, _VEHICLE, self._line + 1)

    def best_route(self, cells: Sequence[Cell]) -> None:
        self._path(cells, _BEST, 2 * self._line + 3)

    def lost(self, cell: Cell, radius: float) -> None:
        self._circle(cell, _LOST, radius, self._line + 2)

    def target(self, cell: Cell) -> None:
        for share, colour in ((1.1, _BLACK), (0.95, _TARGET), (0.6, _BLACK), (0.35, _TARGET)):
            self._circle(cell, colour, self._mark * share)

    def enemy(self, cell: Cell) -> None:
        self._piece(cell, 0, [(0.9, 0), (0, 0.9), (-0.9, 0), (0, -0.9)], _ENEMY)

    def vehicle(self, cell: Cell, heading: int, wrecked: bool) -> None:
        arrow = [(1.1, 0.0), (-0.9, 0.9), (-0.45, 0.0), (-0.9, -0.9)]
        self._piece(cell, heading, arrow, _BLACK if wrecked else _VEHICLE)

    def _centre(self, cell: Point) -> Point:
        return (cell[1] + 0.5) * self._cell, (cell[0] + 0.5) * self._cell

    def _circle(self, cell: Cell, colour: Colour, radius: float, width: int = 0) -> None:
        pygame.draw.aacircle(self.surface, colour, self._centre(cell), radius, width)

    def _area(self, cell: Cell, reach: tuple[int, int]) -> pygame.Rect:
        (x, y), (width, height) = self._centre(cell), self.surface.size
        half_height, half_width = ((side + 0.5) * self._cell for side in reach)
        left, right = round(max(x - half_width, 0)), round(min(x + half_width, width))
        top, bottom = round(max(y - half_height, 0)), round(min(y + half_height, height))
        return pygame.Rect(left, top, right - left, bottom - top)

    def _path(self, cells: Sequence[Point], colour: Colour, width: int) -> None:
        if len(cells) > 1:
            pygame.draw.lines(self.surface, colour, False, [*map(self._centre, cells)], width)

    def _piece(self, cell: Cell, heading: int, outline: list[Point], colour: Colour) -> None:
        """Draw a polygon whose points are (ahead, right) offsets, in units of a mark's radius."""
        (x, y), (down, across) = self._centre(cell), forward_step(heading)
        points = [
            (
                x + self._mark * (ahead * across - right * down),
                y + self._mark * (ahead * down + right * across),
            )
            for ahead, right in outline
        ]
        pygame.draw.polygon(self.surface, colour, points)
        pygame.draw.aalines(self.surface, _WHITE, True, points)


@functools.cache
def _hatching(crossed: bool) -> pygame.Surface:
    """Return stripes for a whole map. Each has a white edge, so that it shows on dark ground."""
    stripes = pygame.Surface((_MAP_SIDE, _MAP_SIDE), pygame.SRCALPHA)
    for x in range(0, 2 * _MAP_SIDE, _HATCH_SPACING):
        for shift, colour in ((0, _FIRE), (1, _WHITE)):
            pygame.draw.line(stripes, colour, (x + shift, 0), (0, x + shift))
    if crossed:
        stripes.blit(pygame.transform.flip(stripes, True, False))
    return stripes


@functools.cache
def _legend(is_hunt: bool, has_best_route: bool, was_lost: bool) -> pygame.Surface:
    """Return rows of labelled swatches. Each is a board of one cell, drawn as the map is."""
    cell, line = (0, 0), [(0, -1), (0, 1)]
    square = [(0.3, -0.3), (-0.3, -0.3), (-0.3, 0.3), (0.3, 0.3), (0.3, -0.3)]
    marks: list[tuple[str, bool, Callable[[_Board], None]]] = [
        ("vehicle", True, lambda board: board.vehicle(cell, 0, wrecked=False)),
        ("trail", True, lambda board: board.trail(line)),
        ("sensed cell", True, lambda board: board.sensed(cell)),
        ("target", True, lambda board: board.target(cell)),
        ("enemy", True, lambda board: board.enemy(cell)),
        ("shooting area", True, lambda board: board.fire(cell, (0, 0), firing=False)),
        ("firing now", is_hunt, lambda board: board.fire(cell, (0, 0), firing=True)),
        ("patrol route", not is_hunt, lambda board: board.patrol(square)),
        ("optimal route", has_best_route, lambda board: board.best_route(line)),
        ("lost here", was_lost, lambda board: board.lost(cell, _SWATCH / 2 - 1)),
    ]
    legend = pygame.Surface((_WIDTH, _PANEL_TOP - _MAP_SIDE))
    legend.fill(_PANEL)

    def add(label: str, terrain: Terrain, row: int, x: int) -> pygame.Surface:
        """Add a label with a swatch of `terrain`, and return the swatch."""
        y = 4 + row * (_SWATCH + 3)
        swatch = legend.subsurface(x, y, _SWATCH, _SWATCH)
        pygame.surfarray.blit_array(swatch, _tile(terrain, _SWATCH).swapaxes(0, 1))
        legend.blit(font(17).render(label, True, _WHITE), (x + _SWATCH + 5, y + 4))
        return swatch

    terrains = [*_GROUND]
    split = terrains.index(Terrain.RIVER)
    groups = {"Passable": terrains[:split], "Impassable": terrains[split:]}
    for row, (heading, group) in enumerate(groups.items()):
        legend.blit(font(17).render(heading, True, _HEADING), (12, 8 + row * (_SWATCH + 3)))
        for column, terrain in enumerate(group):
            add(terrain.name.lower(), terrain, row, 12 + _LEGEND_COLUMN + 92 * column)
    shown = [(label, draw) for label, is_shown, draw in marks if is_shown]
    for index, (label, draw) in enumerate(shown):
        row, column = divmod(index, 5)
        draw(_Board(add(label, Terrain.FLAT, 2 + row, 12 + _LEGEND_COLUMN * column), 1))
    return legend


@lru_cached(32, lambda picture: 4 * _MAP_SIDE**2 + MAX_SIDE**2)  # The key holds the map too.
def _terrain(scenario: Scenario) -> pygame.Surface:
    rows, cols = scenario.shape
    scale = _MAP_SIDE / max(rows, cols)
    pixels = terrain_picture(scenario, int(scale) + (scale < _SMALL_CELL))
    surface = pygame.surfarray.make_surface(pixels.swapaxes(0, 1))
    if scale >= _SMALL_CELL:
        return surface
    return pygame.transform.smoothscale(surface, (max(cols * scale, 1), max(rows * scale, 1)))


def _draw_panel(frame: pygame.Surface, scene: Scene) -> None:
    large, small = font(26), font(20)
    font_of_title = large if large.size(text := title(scene))[0] < _WIDTH - 24 else small
    heading = font_of_title.render(text, True, _TITLE_COLOURS.get(scene.outcome, _FAILED))
    frame.blit(heading, (12, _PANEL_TOP + 8))
    for index, (name, (left, full)) in enumerate(scene.resources.items()):
        x = 12 + 196 * index
        frame.blit(small.render(f"{name} {left}/{full}", True, _WHITE), (x, _PANEL_TOP + 34))
        frame.fill(_EMPTY_BAR, (x, _PANEL_TOP + 52, 184, 10))
        frame.fill(_BARS[index], (x, _PANEL_TOP + 52, round(184 * left / full), 10))


def terrain_picture(scenario: Scenario, cell_pixels: int) -> Array:
    """Return the map as RGB pixels, in which each cell is `cell_pixels` wide."""
    tiles = np.stack([_tile(Terrain(kind), cell_pixels) for kind in range(len(SYMBOLS))])
    rows, cols = scenario.shape
    pixels: Array = tiles[scenario.terrain].swapaxes(1, 2)
    return pixels.reshape(rows * cell_pixels, cols * cell_pixels, 3)


def _tile(terrain: Terrain, pixels: int) -> Array:
    tile = pygame.Surface((_TILE, _TILE))
    tile.fill(_GROUND[terrain])
    if pixels >= _SMALL_CELL:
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
