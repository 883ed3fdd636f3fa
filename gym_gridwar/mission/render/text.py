"""The `ansi` picture of a mission. It needs no extra."""

import itertools
import math

from gym_gridwar.mission.constants import SYMBOLS
from gym_gridwar.mission.render.scene import Scene
from gym_gridwar.mission.world import Cell
from gym_gridwar.utils.checks import printable

LEGEND = (
    ". flat  : gravel  o puddle  * bush  n hill  ~ river  ^ mountain  T tree\n"
    "▲ vehicle  + trail  X target  E enemy  red: under fire  yellow: sensed"
)
REPLAY_LEGEND = "+ its trail  • the optimal route  ! where it was lost"

# Colours of the 256-colour palette.
_TERRAIN_COLOURS = dict(zip(SYMBOLS, (244, 180, 117, 107, 137, 33, 252, 28), strict=True))
_VEHICLE, _TARGET, _ENEMY, _TRAIL = 51, 220, 203, 45
_BEST, _LOST = 83, 201
_FIRE_BACKGROUND, _SENSED_BACKGROUND = 52, 58
_ARROWS = "▲▶▼◀"
_BAR_WIDTH = 20
_MAX_TERMINAL_SIDE = 50  # The paper's largest maps are drawn at full size.


def terminal_text(scene: Scene) -> str:
    """Draw `scene`, scaled down if the map is too large for a terminal."""
    return scene_text(scene, math.ceil(scene.world.size / _MAX_TERMINAL_SIDE))


def scene_text(scene: Scene, span: int = 1) -> str:
    """Draw `scene`. Each character stands for `span` x `span` cells, and shows the middle one."""
    scenario = scene.world.scenario
    layers = [
        (scene.best_route, "•", _BEST),
        (scene.trail, "+", _TRAIL),
        (scene.enemies if span > 1 else (), "E", _ENEMY),
        ([scene.lost_on] if scene.lost_on else (), "!", _LOST),
        ([scene.world.target], "X", _TARGET),
        (scene.enemies if span == 1 else (), "E", _ENEMY),
        ([scene.position], _ARROWS[scene.heading], _VEHICLE),
    ]
    marks = {(r // span, c // span): mark for cells, *mark in layers for r, c in cells}
    backgrounds = dict.fromkeys(_cells_under_fire(scene, span), _FIRE_BACKGROUND)
    backgrounds |= dict.fromkeys(scene.sensed if span == 1 else (), _SENSED_BACKGROUND)

    lines = [title(scene) + (f" (a character is {span} x {span} cells)" if span > 1 else "")]
    rows, cols = (
        [min(index + span // 2, side - 1) for index in range(0, side, span)]
        for side in scenario.shape
    )
    for row, map_row in enumerate(rows):
        line = []
        for col, symbol in enumerate(scenario.map[map_row][index] for index in cols):
            glyph, colour = marks.get((row, col), (symbol, _TERRAIN_COLOURS[symbol]))
            background = f";48;5;{backgrounds[row, col]}" if (row, col) in backgrounds else ""
            line.append(f"\x1b[0;38;5;{colour}{background}m{glyph} ")
        lines.append("".join(line) + "\x1b[0m")
    for name, (left, full) in scene.resources.items():
        filled = -(-_BAR_WIDTH * left // full)
        lines.append(f"{name:<10} {'█' * filled}{'░' * (_BAR_WIDTH - filled)} {left}/{full}")
    return "\n".join(lines) + "\n"


def title(scene: Scene) -> str:
    text = f"{printable(scene.world.name)}: {scene.outcome.label}"
    return f"{text}, {scene.note}" if scene.note else text


def _cells_under_fire(scene: Scene, span: int) -> set[Cell]:
    def covered(centre: int, reach: int, side: int) -> range:
        return range(max(centre - reach, 0) // span, min(centre + reach, side - 1) // span + 1)

    scenario = scene.world.scenario
    return {
        (row, col)
        for enemy, cell in zip(scenario.enemies, scene.enemies, strict=True)
        for row, col in itertools.product(*map(covered, cell, enemy.reach, scenario.shape))
    }
