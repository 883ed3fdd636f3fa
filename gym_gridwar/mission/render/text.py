"""The `ansi` picture of a mission. It needs no extra."""

from gym_gridwar._util.checks import printable
from gym_gridwar.mission.constants import SYMBOLS
from gym_gridwar.mission.render.scene import Scene
from gym_gridwar.mission.world import Cell

LEGEND = (
    ". flat  : gravel  o puddle  * bush  n hill  ~ river  ^ mountain  T tree\n"
    "▲ vehicle  + trail  X target  E enemy  red: under fire  yellow: sensed"
)

# Colours of the 256-colour palette.
_INK = dict(zip(SYMBOLS, (244, 180, 117, 107, 137, 33, 252, 28), strict=True))
_VEHICLE_INK, _TARGET_INK, _ENEMY_INK, _TRAIL_INK = 51, 220, 203, 45
_FIRE_PAPER, _SENSED_PAPER = 52, 58
_ARROWS = "▲▶▼◀"
_BAR_WIDTH = 20


def scene_text(scene: Scene) -> str:
    marks = dict.fromkeys(scene.trail, ("+", _TRAIL_INK))
    marks[scene.world.target] = "X", _TARGET_INK
    marks |= dict.fromkeys(scene.enemies, ("E", _ENEMY_INK))
    marks[scene.position] = _ARROWS[scene.heading], _VEHICLE_INK
    paper = dict.fromkeys(_cells_under_fire(scene), _FIRE_PAPER)
    paper |= dict.fromkeys(scene.sensed, _SENSED_PAPER)

    lines = [title(scene)]
    for row, symbols in enumerate(scene.world.scenario.map):
        line = []
        for col, symbol in enumerate(symbols):
            glyph, ink = marks.get((row, col), (symbol, _INK[symbol]))
            behind = f";48;5;{paper[row, col]}" if (row, col) in paper else ""
            line.append(f"\x1b[0;38;5;{ink}{behind}m{glyph} ")
        lines.append("".join(line) + "\x1b[0m")
    for name, (left, full) in scene.resources.items():
        filled = -(-_BAR_WIDTH * left // full)
        lines.append(f"{name:<10} {'█' * filled}{'░' * (_BAR_WIDTH - filled)} {left}/{full}")
    return "\n".join(lines) + "\n"


def title(scene: Scene) -> str:
    return f"{printable(scene.world.name)}: {scene.outcome.label}"


def _cells_under_fire(scene: Scene) -> set[Cell]:
    rows, cols = scene.world.scenario.shape
    return {
        (row, col)
        for enemy, (at_row, at_col) in zip(scene.world.scenario.enemies, scene.enemies, strict=True)
        for row in range(max(at_row - enemy.reach[0], 0), min(at_row + enemy.reach[0] + 1, rows))
        for col in range(max(at_col - enemy.reach[1], 0), min(at_col + enemy.reach[1] + 1, cols))
    }
