"""The `ansi` picture of a mission. It needs no extra."""

import itertools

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
_INK = dict(zip(SYMBOLS, (244, 180, 117, 107, 137, 33, 252, 28), strict=True))
_VEHICLE_INK, _TARGET_INK, _ENEMY_INK, _TRAIL_INK = 51, 220, 203, 45
_BEST_INK, _LOST_INK = 83, 201
_FIRE_PAPER, _SENSED_PAPER = 52, 58
_ARROWS = "▲▶▼◀"
_BAR_WIDTH = 20
_MOST_CELLS = 50  # Of a side. The paper's largest maps are drawn whole.


def terminal_text(scene: Scene) -> str:
    """Small enough for a terminal, whatever the map."""
    return scene_text(scene, -(-scene.world.size // _MOST_CELLS))


def scene_text(scene: Scene, span: int = 1) -> str:
    """A character stands for `span` x `span` cells, and shows the middle one."""
    scenario = scene.world.scenario
    layers = [
        (scene.best_route, "•", _BEST_INK),
        (scene.trail, "+", _TRAIL_INK),
        (scene.enemies if span > 1 else (), "E", _ENEMY_INK),
        ([scene.lost_on] if scene.lost_on else (), "!", _LOST_INK),
        ([scene.world.target], "X", _TARGET_INK),
        (scene.enemies if span == 1 else (), "E", _ENEMY_INK),
        ([scene.position], _ARROWS[scene.heading], _VEHICLE_INK),
    ]
    marks = {(r // span, c // span): mark for cells, *mark in layers for r, c in cells}
    paper = dict.fromkeys(_cells_under_fire(scene, span), _FIRE_PAPER)
    paper |= dict.fromkeys(scene.sensed if span == 1 else (), _SENSED_PAPER)

    lines = [title(scene) + f" (a character is {span} x {span} cells)" * (span > 1)]
    rows, cols = (
        [min(at + span // 2, side - 1) for at in range(0, side, span)] for side in scenario.shape
    )
    for row, true_row in enumerate(rows):
        line = []
        for col, symbol in enumerate(scenario.map[true_row][at] for at in cols):
            glyph, ink = marks.get((row, col), (symbol, _INK[symbol]))
            behind = f";48;5;{paper[row, col]}" if (row, col) in paper else ""
            line.append(f"\x1b[0;38;5;{ink}{behind}m{glyph} ")
        lines.append("".join(line) + "\x1b[0m")
    for name, (left, full) in scene.resources.items():
        filled = -(-_BAR_WIDTH * left // full)
        lines.append(f"{name:<10} {'█' * filled}{'░' * (_BAR_WIDTH - filled)} {left}/{full}")
    return "\n".join(lines) + "\n"


def title(scene: Scene) -> str:
    return f"{printable(scene.world.name)}: {scene.outcome.label}" + f", {scene.note}" * bool(
        scene.note
    )


def _cells_under_fire(scene: Scene, span: int) -> set[Cell]:
    def covered(at: int, reach: int, side: int) -> range:
        return range(max(at - reach, 0) // span, min(at + reach, side - 1) // span + 1)

    scenario = scene.world.scenario
    return {
        (row, col)
        for enemy, cell in zip(scenario.enemies, scene.enemies, strict=True)
        for row, col in itertools.product(*map(covered, cell, enemy.reach, scenario.shape))
    }
