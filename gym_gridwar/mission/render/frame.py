"""The `rgb_array` picture of a mission. Frames have one size, whatever the world."""

import itertools
from collections.abc import Sequence

from gym_gridwar.compiled.records import Array
from gym_gridwar.display.drawing import Colour, Point, font, pixels_of, pygame
from gym_gridwar.mission.constants import MAX_SIDE, Outcome
from gym_gridwar.mission.render.scene import Scene
from gym_gridwar.mission.render.text import title
from gym_gridwar.mission.render.tiles import terrain_picture
from gym_gridwar.mission.rules import forward_step
from gym_gridwar.mission.world import Cell, Scenario
from gym_gridwar.utils.caching import lru_cached

_MAP_SIDE, _PANEL_HEIGHT = 600, 72
_PANEL, _EMPTY_BAR, _WHITE, _BLACK = (30, 33, 38), (66, 70, 78), (245, 245, 245), (20, 20, 24)
_ENEMY, _VEHICLE, _TARGET = (200, 30, 40), (24, 52, 170), (255, 200, 20)
_FIRE, _SENSED = (235, 50, 40, 62), (255, 236, 60, 140)
_BARS = ((96, 165, 250), (245, 170, 50), (90, 200, 120))
_TITLE_COLOURS = {Outcome.RUNNING: _WHITE, Outcome.SUCCESS: (120, 230, 140)}
_FAILED = (255, 120, 110)
_BEST, _LOST = (0, 150, 70), (215, 0, 190)
_SMALLEST_MARK = 7.0  # The least radius in pixels, so that pieces show on the largest maps.
_SMALL_CELL = 6  # On cells of fewer pixels, enemies are dots, and the vehicle and target get halos.


def scene_frame(scene: Scene) -> Array:
    frame = pygame.Surface((_MAP_SIDE, _MAP_SIDE + _PANEL_HEIGHT))
    frame.fill(_PANEL)
    board = _Board(scene.world.scenario)
    board.draw(scene)
    frame.blit(board.surface, board.surface.get_rect(center=(_MAP_SIDE // 2, _MAP_SIDE // 2)))
    _draw_panel(frame, scene)
    return pixels_of(frame)


class _Board:
    def __init__(self, scenario: Scenario) -> None:
        self.surface = _terrain(scenario).copy()
        self._cell = self.surface.width / scenario.shape[1]
        self._mark = max(self._cell * 0.46, _SMALLEST_MARK)
        self._line = max(round(self._cell / 10), 1)

    def draw(self, scene: Scene) -> None:
        enemies = list(zip(scene.world.scenario.enemies, scene.enemies, strict=True))
        for enemy, position in enemies:
            self._tint(position, enemy.reach, _FIRE)
            if scene.firing is None:
                self._path(enemy.corners, _ENEMY, self._line)
        if scene.firing:
            for enemy, position in itertools.compress(enemies, scene.firing):
                self._tint(position, enemy.reach, _FIRE)
            for index in scene.shooters:
                self._path([scene.enemies[index], scene.position], _TARGET, self._line + 2)
        for cell in scene.sensed:
            self._tint(cell, (0, 0), _SENSED)
        self._circle(scene.world.start, _VEHICLE, self._mark / 2)
        self._path(scene.best_route, _BEST, 2 * self._line + 3)
        self._path(scene.trail, _VEHICLE, self._line + 1)
        if self._cell < _SMALL_CELL:
            for position in scene.enemies:
                self._circle(position, _ENEMY, 3)
            for cell in (scene.world.target, scene.position):
                self._circle(cell, _WHITE, 2 * self._mark)
                self._circle(cell, _BLACK, 2 * self._mark, 2)
        if scene.lost_on:
            width = self._line + 2
            self._circle(scene.lost_on, _LOST, 1.2 * self._mark + 2 * width + 6, width)
        for share, colour in ((1.1, _BLACK), (0.95, _TARGET), (0.6, _BLACK), (0.35, _TARGET)):
            self._circle(scene.world.target, colour, self._mark * share)
        if self._cell >= _SMALL_CELL:
            for position in scene.enemies:
                self._piece(position, 0, [(0.9, 0), (0, 0.9), (-0.9, 0), (0, -0.9)], _ENEMY)
        arrow = [(1.1, 0.0), (-0.9, 0.9), (-0.45, 0.0), (-0.9, -0.9)]
        wrecked = scene.outcome not in _TITLE_COLOURS
        self._piece(scene.position, scene.heading, arrow, _BLACK if wrecked else _VEHICLE)

    def _centre(self, cell: Cell) -> Point:
        return (cell[1] + 0.5) * self._cell, (cell[0] + 0.5) * self._cell

    def _circle(self, cell: Cell, colour: Colour, radius: float, width: int = 0) -> None:
        pygame.draw.aacircle(self.surface, colour, self._centre(cell), radius, width)

    def _tint(self, cell: Cell, reach: tuple[int, int], colour: Colour) -> None:
        (x, y), (width, height) = self._centre(cell), self.surface.size
        half_height, half_width = ((side + 0.5) * self._cell for side in reach)
        left, right = round(max(x - half_width, 0)), round(min(x + half_width, width))
        top, bottom = round(max(y - half_height, 0)), round(min(y + half_height, height))
        overlay = pygame.Surface((right - left, bottom - top), pygame.SRCALPHA)
        overlay.fill(colour)
        self.surface.blit(overlay, (left, top))

    def _path(self, cells: Sequence[Cell], colour: Colour, width: int) -> None:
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
    font_of_title = large if large.size(text := title(scene))[0] < _MAP_SIDE - 24 else small
    heading = font_of_title.render(text, True, _TITLE_COLOURS.get(scene.outcome, _FAILED))
    frame.blit(heading, (12, _MAP_SIDE + 8))
    for index, (name, (left, full)) in enumerate(scene.resources.items()):
        x = 12 + 196 * index
        frame.blit(small.render(f"{name} {left}/{full}", True, _WHITE), (x, _MAP_SIDE + 34))
        frame.fill(_EMPTY_BAR, (x, _MAP_SIDE + 52, 184, 10))
        frame.fill(_BARS[index], (x, _MAP_SIDE + 52, round(184 * left / full), 10))
