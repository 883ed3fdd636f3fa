"""The seeded generator: a landscape, journeys across it, and patrols on their routes."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import SearchLimitError, WorldError
from gym_gridwar.mission.constants import PASSABLE_TERRAINS, SYMBOLS, Heading
from gym_gridwar.mission.maps.landscape import KINDS, Landscape, PortableRandom
from gym_gridwar.mission.maps.routes import routes_to
from gym_gridwar.mission.maps.world_file import case_name, world_name
from gym_gridwar.mission.solver.bounds import UNREACHABLE, cell_bounds
from gym_gridwar.mission.solver.search import best_plans, patrol_cycle, search
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.mission.world import Cell, Enemy, Scenario, World, blocked_patrol_cell
from gym_gridwar.utils.checks import check_int
from gym_gridwar.utils.options import Options, number, option

MIN_SIZE, MAX_SIZE = 10, 500
MAX_SEED = 2**64 - 1
CASES = 12

_TARGETS = 6  # Each target serves two cases.
_SHORTEST_JOURNEY = 0.6  # The least straight-line distance, as a share of the map's side.
_BUDGET_SHARE = 0.75  # A route may use this share of the budgets. Turns and dodges need the rest.
_TARGET_TRIES = 30
_MAP_TRIES = 300
_SYMBOL_OF_TERRAIN = bytes.maketrans(bytes(range(len(SYMBOLS))), SYMBOLS.encode())
_HEADINGS = tuple(Heading)

SIDE_PER_ENEMY = 4  # By default, a map has one enemy for this many cells of its side.
_DAMAGE_RANGE = (5, 12)
_PATROL_TRIES = 30
_LABELS_PER_CELL_OF_SIDE, _MIN_CAPACITY = 128, 2**13


class _Journey(NamedTuple):
    route: list[Cell]  # The fastest route if there were no enemies and turns were free.
    heading: Heading
    time_to_go: Array


@dataclass(frozen=True)
class Difficulty(Options):
    """Multipliers that set how hard generated worlds are. Every world stays solvable."""

    enemies: float = option(
        1.0,
        "Scales the number of enemies, from 0 to 4. A crowded map gets as many as fit.",
        number(0, 4),
    )
    damage: float = option(1.0, "Scales the enemies' damage, from 0 to 10.", number(0, 10))
    woods: float = option(1.0, "Scales the area under trees, from 0 to 3.", number(0, 3))
    budget: float = option(
        1.0, "Scales the limits on time, fuel and steps, from 0.7 to 10.", number(0.7, 10)
    )

    def worlds(self, size: int, seed: int) -> list[World]:
        """Do what `generate_worlds(size, seed)` does. The names list the changed multipliers."""
        size = check_int("size", size, MIN_SIZE, MAX_SIZE, WorldError)
        seed = check_int("seed", seed, 0, MAX_SEED, WorldError)
        suffixes = [f"-{name}{factor:g}" for name, factor in vars(self).items() if factor != 1]
        rng, stem = PortableRandom(f"{size}/{seed}"), f"g{size}-{seed}{''.join(suffixes)}"
        for _ in range(_MAP_TRIES):
            # Nearly every map is accepted. The few others are replaced by the next from `rng`.
            if worlds := _try_map(size, kind_of(seed), stem, self, rng):
                return worlds
        raise WorldError(f"difficulty: none of {_MAP_TRIES} maps for {stem} is solvable; ease it")


def generate_worlds(size: int, seed: int) -> list[World]:
    """Return twelve distinct, solvable worlds on a new square map whose side is `size`.

    The `seed` determines the worlds, which are named `g<size>-<seed>a` and so on. See `Difficulty`.
    """
    return Difficulty().worlds(size, seed)


def kind_of(seed: int) -> str:
    return KINDS[seed % len(KINDS)]


def _try_map(
    size: int, kind: str, stem: str, difficulty: Difficulty, rng: PortableRandom
) -> list[World]:
    land = Landscape(size, kind, difficulty.woods, rng)
    # On maps larger than the paper's, the budgets grow with the side.
    budgets = {"timeout": 6 * size, "fuel": 16 * size, "max_steps": 5 * size} if size > 50 else {}
    symbols = land.terrain.tobytes().translate(_SYMBOL_OF_TERRAIN).decode()
    rows = tuple(symbols[start : start + size] for start in range(0, len(symbols), size))
    empty = Scenario(rows, (), **budgets)  # type: ignore[arg-type]
    max_time = _BUDGET_SHARE * min(empty.timeout, empty.fuel / empty.costs.flat.fuel)
    journeys = _sample_journeys(land, max_time, rng)
    if not journeys:
        return []
    taken = {journey.route[end] for journey in journeys for end in (0, -1)}
    enemies, legs = [], default_legs(size)
    for index in range(round(difficulty.enemies * size / SIDE_PER_ENEMY)):
        route = journeys[index % CASES].route
        if enemy := place_patrol(rows, route, land.crossings, legs, taken, rng):
            enemies.append(replace(enemy, damage=round(difficulty.damage * enemy.damage)))
    budgets = {
        name: round(difficulty.budget * getattr(empty, name))
        for name in ("timeout", "fuel", "max_steps")
    }
    scenario = Scenario(rows, tuple(enemies), **budgets)  # type: ignore[arg-type]
    worlds = []
    for index, (route, heading, _) in enumerate(journeys):
        name = world_name(stem, case_name(index))
        worlds.append(World(name, scenario, route[0], heading, route[-1]))
    tables = build_tables(worlds)
    for index, journey in enumerate(journeys):
        if not is_solvable(worlds[index], tables, index, journey.time_to_go):
            return []
    return worlds


def _sample_journeys(land: Landscape, max_time: float, rng: PortableRandom) -> list[_Journey]:
    """Return `CASES` journeys, or none if that fails. The first `_TARGETS` share no endpoint."""
    size = len(land.terrain)
    line, margin = np.arange(size), max(size // 6, 2)
    outer = np.minimum(line, size - 1 - line) < margin
    rim = np.flatnonzero((land.terrain < PASSABLE_TERRAINS) & (outer[:, None] | outer))
    rim_rows, rim_cols = np.divmod(rim, size)
    free = np.ones(len(rim), np.bool_)
    groups: list[list[_Journey]] = []
    for _ in range(_TARGET_TRIES if len(rim) else 0):
        target = rng.randint(0, len(rim) - 1)
        if not free[target]:
            continue
        routes = routes_to(land.terrain, divmod(int(rim[target]), size))
        time_to_go = routes.time_to_go
        distance_squared = (rim_rows - rim_rows[target]) ** 2 + (rim_cols - rim_cols[target]) ** 2
        far = distance_squared >= round(_SHORTEST_JOURNEY * size) ** 2
        starts = np.flatnonzero(free & far & (time_to_go.take(rim) <= max_time)).tolist()
        if len(starts) < CASES // _TARGETS:
            continue
        free[target] = False
        groups.append([])
        for _ in range(CASES // _TARGETS):
            start = starts.pop(rng.randint(0, len(starts) - 1))
            free[start] = False
            heading = rng.choice(_HEADINGS)
            route = routes.route(divmod(int(rim[start]), size))
            groups[-1].append(_Journey(route, heading, time_to_go))
        if len(groups) == _TARGETS:
            return [journey for column in zip(*groups, strict=True) for journey in column]
    return []


def default_legs(side: int) -> tuple[int, int]:
    return 2, 3 if side < 30 else 4


def place_patrol(
    rows: tuple[str, ...],
    route: list[Cell],
    crossings: list[Cell],
    leg_range: tuple[int, int],
    taken: set[Cell],
    rng: PortableRandom,
) -> Enemy | None:
    """Return a patrol across `route`, often near a crossing, and add its square to `taken`."""
    for _ in range(_PATROL_TRIES):
        leg = rng.randint(*leg_range)
        square = _square_through(_sample_route_cell(route, crossings, rng), leg, rng)
        position = max(row for row, _ in square), min(col for _, col in square)
        on_map = position[0] < len(rows) and position[1] >= 0
        if on_map and taken.isdisjoint(square) and not blocked_patrol_cell(rows, position, leg):
            taken.update(square)
            reach = rng.randint(1, 2), rng.randint(1, 2)
            return Enemy(position, leg, reach, rng.randint(*_DAMAGE_RANGE))
    return None


def is_solvable(world: World, tables: Tables, index: int, time_to_go: Array) -> bool:
    # Any success will do, and a search with an inflated heuristic finds one far sooner.
    inflated_bounds = cell_bounds(np.minimum(time_to_go * 3 // 2, UNREACHABLE))
    capacity = max(_MIN_CAPACITY, 1 << (_LABELS_PER_CELL_OF_SIDE * world.size).bit_length())
    with suppress(SearchLimitError):
        if search(tables, index, patrol_cycle(world.scenario), inflated_bounds, capacity):
            return True
    return bool(best_plans(world, 1))


def _sample_route_cell(route: list[Cell], crossings: list[Cell], rng: PortableRandom) -> Cell:
    index = int(len(route) * rng.uniform(0.2, 0.85))
    if rng.random() < 0.5:
        cells = set(route)
        crossing_cells = [
            (row + down, col + across)
            for row, col in crossings
            for down, across in ((0, 0), (1, 0), (0, 1), (-1, 0), (0, -1))
            if (row + down, col + across) in cells
        ]
        if crossing_cells:
            index = route.index(rng.choice(crossing_cells)) + rng.randint(-4, 4)
    return route[min(max(index, 0), len(route) - 1)]


def _square_through(cell: Cell, leg: int, rng: PortableRandom) -> list[Cell]:
    """Return the cells on the edge of a random square that passes through `cell`."""
    edge = [(step, side) for step in range(leg + 1) for side in (0, leg)]
    edge += [(side, step) for step in range(1, leg) for side in (0, leg)]
    down, across = rng.choice(edge)
    return [(cell[0] - down + row, cell[1] - across + col) for row, col in edge]
