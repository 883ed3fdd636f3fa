"""The `rgb_array` picture of a battle."""

import math

from gym_gridwar.compiled.records import Array
from gym_gridwar.display.drawing import Colour, Point, font, pixels_of, pygame
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.geometry import relative_angle
from gym_gridwar.tanks.render.scene import Scene
from gym_gridwar.tanks.state import Bullet, Tank

_LONGEST_SIDE, _SHORTEST_SIDE, _CAPTION_HEIGHT = 800, 240, 28
_GROUND, _GRID, _PANEL = (38, 44, 50), (46, 53, 60), (20, 22, 26)
_WHITE, _TRACKS, _WRECK, _FLAME = (240, 240, 240), (16, 18, 20), (72, 72, 76), (255, 170, 50)
_TEAMS = (
    *((86, 170, 255), (255, 112, 92), (104, 214, 132), (240, 206, 80), (196, 136, 250)),
    *((80, 216, 216), (250, 140, 196), (190, 220, 90), (214, 160, 112), (200, 200, 210)),
)
_GRID_STEP = 100
_FLASH_TICKS, _BLAST_TICKS = 8, 20
_BEAM_ALPHA = 34


def scene_frame(scene: Scene) -> Array:
    scale = _LONGEST_SIDE / max(scene.size)
    width, height = (max(2 * round(side * scale / 2), 2) for side in scene.size)
    board = _Board(pygame.Surface((width, height)), scale)
    board.draw(scene)
    frame = pygame.Surface((max(width, _SHORTEST_SIDE), height + _CAPTION_HEIGHT))
    frame.fill(_PANEL)
    frame.blit(board.surface, ((frame.width - width) // 2, 0))
    frame.blit(font(24).render(scene.caption, True, _WHITE), (10, height + 6))
    return pixels_of(frame)


class _Board:
    def __init__(self, surface: pygame.Surface, scale: float) -> None:
        self.surface, self._scale = surface, scale
        self._sprite_scale = max(scale, 0.4)  # Tanks stay visible on the largest fields.

    def draw(self, scene: Scene) -> None:
        self._ground(scene.size)
        for tank in scene.tanks:
            if tank.alive and scene.time > 0 and not scene.afterglow:
                self._beam(tank)
        for tank in sorted(scene.tanks, key=lambda tank: bool(tank.alive)):
            self._tank(tank, scene.time + scene.afterglow)
        for bullet in [] if scene.afterglow else scene.bullets:
            self._bullet(bullet)
        for name, tank in zip(scene.names, scene.tanks, strict=True):
            if tank.alive:
                self._label(tank, name)

    def _at(self, x: float, y: float) -> Point:
        return x * self._scale, self.surface.height - y * self._scale

    def _block(self, tank: Tank, angle: float, box: tuple[float, ...], colour: Colour) -> None:
        """Draw a rectangle, given relative to the tank's centre when it faces `angle`."""
        back, front, left, right = box
        (x, y), east, north = self._at(tank.x, tank.y), math.sin(angle), math.cos(angle)
        corners = []
        for ahead, aside in (back, left), (front, left), (front, right), (back, right):
            dx, dy = ahead * east + aside * north, ahead * north - aside * east
            corners.append((x + self._sprite_scale * dx, y - self._sprite_scale * dy))
        pygame.draw.polygon(self.surface, colour, corners)
        pygame.draw.aalines(self.surface, colour, True, corners)

    def _ground(self, size: Point) -> None:
        self.surface.fill(_GROUND)
        step = _GRID_STEP * math.ceil(max(size) / 2000)
        for offset in range(step, int(max(size)), step):
            pygame.draw.line(self.surface, _GRID, self._at(offset, 0), self._at(offset, size[1]))
            pygame.draw.line(self.surface, _GRID, self._at(0, offset), self._at(size[0], offset))

    def _beam(self, tank: Tank) -> None:
        sweep, reach = relative_angle(tank.radar - tank.old_radar), constants.RADAR_RANGE
        angles = [tank.old_radar + sweep * part / 8 for part in range(9)]
        rim = [self._at(tank.x + reach * math.sin(a), tank.y + reach * math.cos(a)) for a in angles]
        overlay = pygame.Surface(self.surface.size, pygame.SRCALPHA)
        centre, colour = self._at(tank.x, tank.y), _TEAMS[tank.seat]
        pygame.draw.polygon(overlay, (*colour, _BEAM_ALPHA), [centre, *rim])
        pygame.draw.line(overlay, (*colour, 2 * _BEAM_ALPHA), centre, rim[-1])
        self.surface.blit(overlay)

    def _tank(self, tank: Tank, time: int) -> None:
        colour = _TEAMS[tank.seat] if tank.alive else _WRECK
        dark, centre = tuple(part * 3 // 5 for part in colour), self._at(tank.x, tank.y)
        self._block(tank, tank.body, (-18, 18, -18, 18), _TRACKS)
        self._block(tank, tank.body, (-15, 16, -11, 11), dark)
        self._block(tank, tank.body, (13, 16, -11, 11), colour)
        self._block(tank, tank.gun, (0, 27, -2, 2), _WHITE if tank.alive else dark)
        pygame.draw.aacircle(self.surface, colour, centre, 9 * self._sprite_scale)
        self._block(tank, tank.radar, (1, 3, -6, 6), _TRACKS)
        age = time - (tank.hurt_at if tank.alive else tank.died_at)
        span = _FLASH_TICKS if tank.alive else _BLAST_TICKS
        if age < span:
            radius = self._sprite_scale * (22 + 2 * age if tank.alive else 34 + 2 * age)
            thickness = max(round(self._sprite_scale * (span - age) * 0.7), 1)
            pygame.draw.aacircle(self.surface, _FLAME, centre, radius, thickness)

    def _bullet(self, bullet: Bullet) -> None:
        head, size = self._at(bullet.x, bullet.y), self._sprite_scale * (2 + bullet.power)
        if bullet.fate != constants.FLYING:
            pygame.draw.aacircle(self.surface, _FLAME, head, 2.5 * size)
            return
        colour = _TEAMS[bullet.owner]
        pygame.draw.aaline(self.surface, colour, self._at(bullet.last_x, bullet.last_y), head)
        pygame.draw.aacircle(self.surface, colour, head, size)
        pygame.draw.aacircle(self.surface, _WHITE, head, size / 2)

    def _label(self, tank: Tank, name: str) -> None:
        (x, y), colour = self._at(tank.x, tank.y), _TEAMS[tank.seat]
        text = font(20).render(f"{name} {tank.energy:.0f}", True, colour)
        gap = 28 * self._sprite_scale
        box = pygame.Rect(0, 0, max(text.width, 44), text.height + 6)
        box.midbottom = round(x), round(y - gap if y - gap > box.height else y + gap + box.height)
        box.clamp_ip(self.surface.get_rect())
        self.surface.blit(text, text.get_rect(midtop=box.midtop))
        bar = pygame.Rect(box.centerx - 22, box.bottom - 4, 44, 4)
        self.surface.fill(_TRACKS, bar)
        bar.width = round(bar.width * min(tank.energy / constants.START_ENERGY, 1))
        self.surface.fill(colour, bar)
