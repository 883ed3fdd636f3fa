"""The seeded generator: a landscape, journeys across it, and patrols on their routes."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from gym_gridwar._util.checks import whole_number
from gym_gridwar.compiled.heap import pop, push
from gym_gridwar.compiled.jit import kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import SearchLimitError, WorldError
from gym_gridwar.mission.constants import HEADINGS, SYMBOLS, Heading
from gym_gridwar.mission.maps.landscape import KINDS, Dice, Landscape
from gym_gridwar.mission.maps.world_file import case_name, world_name
from gym_gridwar.mission.rules import forward_step, is_passable
from gym_gridwar.mission.solver.bounds import UNREACHABLE, cell_bounds
from gym_gridwar.mission.solver.plans import best_plans
from gym_gridwar.mission.solver.search import patrol_cycle, search
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.mission.world import Cell, Costs, Enemy, Scenario, World, blocked_patrol_cell

MIN_SIZE, MAX_SIZE = 10, 500
MAX_SEED = 2**64 - 1
CASES = 12

_TARGETS = 6  # Each serves two cases.
_SHORTEST_JOURNEY = 0.6  # As the crow flies, in map sides.
_BUDGET_SHARE = 0.75  # Of the fuel and the time; the rest is for turning and dodging.
_CELLS_OF_SIDE_PER_ENEMY = 4
_DAMAGE = (5, 12)
_TRIES = 30
_QUICK_ROOM = 2**13
_TIME_COSTS = np.array([cost.time for cost in Costs()])
_SYMBOL_OF_TERRAIN = bytes.maketrans(bytes(range(len(SYMBOLS))), SYMBOLS.encode())
_HEADINGS = tuple(Heading)


@dataclass(frozen=True)
class _Journey:
    route: list[Cell]  # The fastest, if there were no enemies and turns were free.
    heading: Heading
    time_to_go: Array


def generate_worlds(size: int, seed: int) -> list[World]:
    """Twelve distinct, solvable worlds on a new square map, whose side is `size`.

    The `seed` fixes them. They are named `g<size>-<seed>a` and so on.
    """
    size = whole_number("size", size, MIN_SIZE, MAX_SIZE, WorldError)
    seed = whole_number("seed", seed, 0, MAX_SEED, WorldError)
    dice = Dice(f"{size}/{seed}")
    while True:
        # Nearly every map is accepted. The few others are drawn again from the same dice.
        if worlds := _try_map(size, kind_of(seed), f"g{size}-{seed}", dice):
            return worlds


def kind_of(seed: int) -> str:
    return KINDS[seed % len(KINDS)]


def _try_map(size: int, kind: str, stem: str, dice: Dice) -> list[World]:
    land = Landscape(size, kind, dice)
    symbols = land.terrain.tobytes().translate(_SYMBOL_OF_TERRAIN).decode()
    rows = tuple(symbols[at : at + size] for at in range(0, len(symbols), size))
    # Past the paper's largest map, its budgets grow with the side.
    budgets = {"timeout": 6 * size, "fuel": 16 * size, "max_steps": 5 * size} if size > 50 else {}
    empty = Scenario(rows, (), **budgets)  # type: ignore[arg-type]
    longest = _BUDGET_SHARE * min(empty.timeout, empty.fuel / empty.costs.flat.fuel)
    journeys = _journeys(land, longest, dice)
    if not journeys:
        return []
    enemies = _enemies(rows, land.crossings, journeys, dice)
    scenario = Scenario(rows, enemies, **budgets)  # type: ignore[arg-type]
    worlds = [
        World(
            world_name(stem, case_name(index)), scenario, way.route[0], way.heading, way.route[-1]
        )
        for index, way in enumerate(journeys)
    ]
    tables = build_tables(worlds)
    solvable = all(
        _is_solvable(worlds[index], tables, index, journey)
        for index, journey in enumerate(journeys)
    )
    return worlds if solvable else []


def _is_solvable(world: World, tables: Tables, index: int, journey: _Journey) -> bool:
    # Any success will do, and a search that overrates the way ahead finds one far sooner.
    hasty = cell_bounds(np.minimum(journey.time_to_go * 3 // 2, UNREACHABLE))
    with suppress(SearchLimitError):
        if search(tables, index, patrol_cycle(world.scenario), hasty, _QUICK_ROOM):
            return True
    return bool(best_plans(world, 1))


def _journeys(land: Landscape, longest: float, dice: Dice) -> list[_Journey]:
    """`CASES` journeys, the first `_TARGETS` of them with all ends distinct; or none."""
    size = len(land.terrain)
    line, margin = np.arange(size), max(size // 6, 2)
    outer = np.minimum(line, size - 1 - line) < margin
    rim = np.flatnonzero(land.passable & (outer[:, None] | outer))
    rim_rows, rim_cols = np.divmod(rim, size)
    heap = np.empty((size * size + 1, 2), np.int64)
    free = np.ones(len(rim), np.bool_)
    groups: list[list[_Journey]] = []
    for _ in range(_TRIES if len(rim) else 0):
        target = dice.whole(0, len(rim) - 1)
        if not free[target]:
            continue
        time_to_go, onward = np.full((size, size), UNREACHABLE), np.empty(size * size, np.int64)
        _spread(land.terrain, _TIME_COSTS, int(rim[target]), heap, time_to_go, onward)
        distance_squared = (rim_rows - rim_rows[target]) ** 2 + (rim_cols - rim_cols[target]) ** 2
        far = distance_squared >= round(_SHORTEST_JOURNEY * size) ** 2
        starts = np.flatnonzero(free & far & (time_to_go.take(rim) <= longest)).tolist()
        if len(starts) < CASES // _TARGETS:
            continue
        free[target] = False
        groups.append([])
        for _ in range(CASES // _TARGETS):
            start = starts.pop(dice.whole(0, len(starts) - 1))
            free[start] = False
            heading = _HEADINGS[dice.whole(0, HEADINGS - 1)]
            groups[-1].append(_Journey(_route(onward, int(rim[start]), size), heading, time_to_go))
        if len(groups) == _TARGETS:
            return [journey for turn in zip(*groups, strict=True) for journey in turn]
    return []


def _route(onward: Array, cell: int, size: int) -> list[Cell]:
    route, after = [], onward.data
    while cell >= 0:
        route.append(divmod(cell, size))
        cell = after[cell]
    return route


@kernel
def _spread(
    terrain: Array, costs: Array, target: int, heap: Array, time_to_go: Array, onward: Array
) -> None:
    """Dijkstra's algorithm over cells. `onward` gets each cell's next one, and -1 at the target."""
    side = len(terrain)
    time_to_go[target // side, target % side], onward[target] = 0, -1
    waiting = push(heap, 0, costs[terrain[target // side, target % side]], target)
    while waiting > 0:
        # A cell costs the same from every side, so the first offer that a cell gets is its best.
        offer, cell, waiting = pop(heap, waiting)
        for heading in range(HEADINGS):
            down, across = forward_step(heading)
            row, col = cell // side + down, cell % side + across
            inside = 0 <= row < side and 0 <= col < side
            if inside and is_passable(terrain[row, col]) and time_to_go[row, col] == UNREACHABLE:
                time_to_go[row, col], onward[row * side + col] = offer, cell
                waiting = push(heap, waiting, offer + costs[terrain[row, col]], row * side + col)


def _enemies(
    rows: tuple[str, ...], crossings: list[Cell], journeys: list[_Journey], dice: Dice
) -> tuple[Enemy, ...]:
    """Patrols that each cut a journey's route, often beside a ford or a pass."""
    size = len(rows)
    taken = {journey.route[end] for journey in journeys for end in (0, -1)}
    enemies = []
    for index in range(round(size / _CELLS_OF_SIDE_PER_ENEMY)):
        route = journeys[index % len(journeys)].route
        for _ in range(_TRIES):
            leg = dice.whole(2, 3 if size < 30 else 4)
            beat = _beat_through(_post_on(route, crossings, dice), leg, dice)
            position = max(row for row, _ in beat), min(col for _, col in beat)
            on_map = position[0] < size and position[1] >= 0
            if on_map and taken.isdisjoint(beat) and not blocked_patrol_cell(rows, position, leg):
                reach = dice.whole(1, 2), dice.whole(1, 2)
                enemies.append(Enemy(position, leg, reach, dice.whole(*_DAMAGE)))
                taken.update(beat)
                break
    return tuple(enemies)


def _post_on(route: list[Cell], crossings: list[Cell], dice: Dice) -> Cell:
    spot = int(len(route) * dice.between(0.2, 0.85))
    if dice.fraction() < 0.5:
        cells = set(route)
        gates = [
            (row + down, col + across)
            for row, col in crossings
            for down, across in ((0, 0), (1, 0), (0, 1), (-1, 0), (0, -1))
            if (row + down, col + across) in cells
        ]
        if gates:
            spot = route.index(gates[dice.whole(0, len(gates) - 1)]) + dice.whole(-4, 4)
    return route[min(max(spot, 0), len(route) - 1)]


def _beat_through(post: Cell, leg: int, dice: Dice) -> list[Cell]:
    """The cells on the edge of a square that has `post` among them."""
    edge = [(step, side) for step in range(leg + 1) for side in (0, leg)]
    edge += [(side, step) for step in range(1, leg) for side in (0, leg)]
    down, across = edge[dice.whole(0, len(edge) - 1)]
    return [(post[0] - down + row, post[1] - across + col) for row, col in edge]
