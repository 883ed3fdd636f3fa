"""The ten hard worlds. Each is built around one reason that heading for the target fails."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from gym_gridwar.mission.constants import Heading
from gym_gridwar.mission.maps.landscape import PortableRandom
from gym_gridwar.mission.world import Cell, Enemy, Scenario, World

_FRINGES = {"^": ":", "T": "*", "~": "o"}


class _Sketch:
    def __init__(self, size: int, ground: str = ".") -> None:
        self.cells = np.full((size, size), ground)

    def box(self, symbol: str, corner: Cell, opposite: Cell, margin: int = 0) -> None:
        (top, bottom), (left, right) = map(sorted, zip(corner, opposite, strict=True))
        self.cells[top : bottom + 1 + margin, left : right + 1 + margin] = symbol

    def line(self, symbol: str, *corners: Cell, width: int = 1) -> None:
        for corner, following in itertools.pairwise(corners):
            self.box(symbol, corner, following, width - 1)

    def add_fringes(self) -> None:
        """Put gravel, bushes or puddles on some of the flat cells beside each obstacle."""
        samples = PortableRandom("hard").random_array(self.cells.size).reshape(self.cells.shape)
        for obstacle, fringe in _FRINGES.items():
            near = np.pad(self.cells == obstacle, 1)
            beside = near[:-2, 1:-1] | near[2:, 1:-1] | near[1:-1, :-2] | near[1:-1, 2:]
            self.cells[beside & (self.cells == ".") & (samples < 0.2)] = fringe

    def world(
        self, start: Cell, heading: Heading, target: Cell, *enemies: Enemy, **budgets: Any
    ) -> World:
        rows = tuple("".join(row) for row in self.cells)
        return World("hard", Scenario(rows, enemies, **budgets), start, heading, target)


def _patrol(row: int, col: int, leg: int) -> Enemy:
    return Enemy((row, col), leg, (1, 1), 10)


def _horseshoe() -> World:
    sketch = _Sketch(50)
    sketch.line("^", (14, 5), (14, 43), width=2)
    sketch.line("^", (34, 5), (34, 43), width=2)
    sketch.line("^", (14, 24), (33, 24), width=3)
    sketch.box("T", (3, 18), (7, 30))
    sketch.box("T", (42, 10), (46, 36))
    sketch.add_fringes()
    patrols = _patrol(12, 20, 3), _patrol(39, 26, 3), _patrol(27, 1, 3), _patrol(27, 45, 4)
    return sketch.world((25, 21), Heading.EAST, (25, 29), *patrols)


def _spiral() -> World:
    sketch = _Sketch(30)
    sketch.line(
        "~", (0, 4), (25, 4), (25, 25), (4, 25), (4, 9), (20, 9), (20, 20), (9, 20), (9, 14)
    )
    sketch.line("~", (9, 14), (15, 14))
    sketch.add_fringes()
    patrols = _patrol(29, 14, 3), _patrol(3, 12, 2)
    return sketch.world((12, 1), Heading.NORTH, (12, 17), *patrols, fuel=720)


def _switchbacks() -> World:
    sketch = _Sketch(50)
    sketch.line("^", (11, 0), (11, 41), (5, 41), width=2)
    sketch.line("^", (24, 48), (24, 7), (18, 7), width=2)
    sketch.line("^", (37, 0), (37, 41), (31, 41), width=2)
    sketch.add_fringes()
    patrols = _patrol(16, 44, 3), _patrol(29, 2, 3)
    return sketch.world((6, 26), Heading.SOUTH, (43, 26), *patrols)


def _dead_ends() -> World:
    sketch = _Sketch(50)
    sketch.box("T", (8, 0), (42, 49))
    for col in (3, 11, 19, 27, 35):
        sketch.line(".", (8, col), (37, col), width=4)
    sketch.line(".", (8, 46), (18, 46), (18, 42), (30, 42), (30, 46), (42, 46), width=3)
    sketch.add_fringes()
    return sketch.world((30, 12), Heading.SOUTH, (46, 12), _patrol(6, 30, 4), _patrol(48, 30, 3))


def _far_ford() -> World:
    sketch = _Sketch(50)
    sketch.line("~", (0, 24), (18, 24), (18, 21), (34, 21), (34, 25), (48, 25), width=2)
    sketch.box("o", (46, 25), (47, 26))
    sketch.line("^", (38, 23), (38, 6), (30, 6), width=2)
    sketch.box("T", (12, 30), (17, 42))
    sketch.add_fringes()
    return sketch.world((4, 21), Heading.EAST, (4, 29), _patrol(48, 29, 3), _patrol(28, 10, 4))


def _gauntlet() -> World:
    sketch = _Sketch(30, "^")
    sketch.line(".", (26, 3), (3, 3), (3, 26), (26, 26), (26, 9), (10, 9))
    sketch.line(".", (26, 3), (26, 6), (10, 6))
    patrols = (
        Enemy((16, 0), 3, (0, 0), 0),
        Enemy((6, 12), 3, (0, 0), 0),
        Enemy((18, 22), 4, (0, 0), 0),
    )
    for patrol in patrols:
        row, col = patrol.position
        sketch.box(".", (row, col), (row - patrol.leg, col + patrol.leg))
    return sketch.world((14, 6), Heading.NORTH, (10, 9), *patrols, fuel=560)


def _dry_tank() -> World:
    sketch = _Sketch(50, "n")
    sketch.line(".", (44, 6), (44, 1), (28, 1), (28, 8), (10, 8), (10, 1), (1, 1), (1, 22))
    sketch.line(".", (1, 22), (6, 22), (6, 44))
    sketch.line(".", (44, 6), (44, 20), (48, 20))
    return sketch.world((44, 6), Heading.EAST, (6, 44), fuel=450)


def _crossfire() -> World:
    sketch = _Sketch(50)
    for corner in ((4, 4), (40, 38), (3, 30)):
        sketch.box("T", corner, corner, 3)
    sketch.add_fringes()
    guns = [Enemy((17, col), 0, (2, 4), 50) for col in (4, 13, 22, 31, 40)]
    guns += [Enemy((32, col), 0, (2, 4), 50) for col in (9, 18, 27, 36, 45)]
    return sketch.world((8, 14), Heading.SOUTH, (42, 26), *guns)


def _maze() -> World:
    sketch, rng = _Sketch(30, "T"), PortableRandom("maze")
    rooms = {(row, col) for row in range(1, 29, 3) for col in range(1, 29, 3)}
    path = longest = [(13, 13)]
    rooms.remove(path[0])
    while path:
        row, col = path[-1]
        doors = sorted(rooms & {(row - 3, col), (row + 3, col), (row, col - 3), (row, col + 3)})
        path = [*path, rng.choice(doors)] if doors else path[:-1]
        if doors:
            rooms.remove(path[-1])
            sketch.line(".", path[-2], path[-1], width=2)
            longest = max(longest, path[:42], key=len)
    return sketch.world(longest[0], Heading.NORTH, longest[-1])


def _causeways() -> World:
    sketch = _Sketch(50, "~")
    islands = (40, 20), (40, 3), (22, 3), (4, 3), (4, 22), (4, 41), (22, 41), (40, 41)
    sketch.line("o", *((row + 2, col + 2) for row, col in islands))
    sketch.line("o", (42, 22), (42, 36))
    sketch.line("o", (42, 22), (24, 22), (24, 36))
    for island in (*islands, (22, 20), (40, 31), (22, 31)):
        sketch.box(".", island, island, 5)
    patrols = _patrol(26, 4, 3), _patrol(8, 23, 3), _patrol(26, 42, 3)
    return sketch.world((42, 22), Heading.EAST, (42, 43), *patrols, timeout=250, fuel=800)


DESIGNS: dict[Callable[[], World], str] = {
    _horseshoe: "Start and target lie back to back, each deep in a valley that opens away.",
    _spiral: "A river winds round the target, and every lap leads past it.",
    _switchbacks: "Three ranges across the way, with their passes at opposite ends.",
    _dead_ends: "Six lanes run through a forest toward the target. Only the farthest arrives.",
    _far_ford: "The target is just across the river, and the only ford is behind a headland.",
    _gauntlet: "A canyon with three chambers, each swept by a patrol of its own rhythm.",
    _dry_tank: "Nothing bars the way, but the fuel covers only the road that winds round.",
    _crossfire: "Open ground, walled by the fire of standing guns that the sensors never show.",
    _maze: "One way through a hedge of trees, and a turning at almost every corner.",
    _causeways: "Patrolled islands in a lake, against a clock that allows no wrong turning.",
}
