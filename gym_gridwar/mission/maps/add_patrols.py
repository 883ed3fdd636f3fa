"""Adds patrols to users' own maps."""

from contextlib import suppress
from dataclasses import replace

from boltons.iterutils import bucketize

from gym_gridwar.errors import SearchLimitError, WorldError
from gym_gridwar.mission.maps import generate
from gym_gridwar.mission.maps.catalog import WorldSpec, load_worlds
from gym_gridwar.mission.maps.landscape import PortableRandom
from gym_gridwar.mission.maps.routes import routes_to
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.world import MAX_ENEMIES, Cell, Enemy, World
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.utils.checks import check_int

_ROUNDS = 20


def add_patrols(world: WorldSpec, count: int | None = None, *, seed: int = 0) -> WorldSet:
    """Return the same worlds with patrols across their routes, placed as the generator does.

    Every solvable world stays solvable. Where the ground is narrow, a patrol's square is smaller.

    Args:
        world: Anything that `load_worlds` takes.
        count: Patrols per map. The default is a quarter of the map's side, or as many as fit.
        seed: The seed that determines where the patrols go.
    """
    worlds, seed = load_worlds(world), check_int("seed", seed, 0, generate.MAX_SEED, WorldError)
    if count is not None:
        count = check_int("count", count, 0, MAX_ENEMIES, WorldError)
    patrolled = {}
    for scenario, cases in bucketize(list(worlds), lambda case: case.scenario).items():
        default_count = max(round(cases[0].size / generate.SIDE_PER_ENEMY), 1)
        added = _PatrolPlacer(cases, seed).fill(default_count if count is None else count)
        if len(added) < (1 if count is None else count):
            raise WorldError(
                f"{cases[0].name}: only {len(added)} patrols could be put across the solvable "
                "journeys of its map without making one unsolvable"
            )
        patrolled[scenario] = replace(scenario, enemies=(*scenario.enemies, *added))
    return WorldSet(replace(case, scenario=patrolled[case.scenario]) for case in worlds)


class _PatrolPlacer:
    """Adds patrols to worlds that share a scenario, and removes any that make one unsolvable."""

    def __init__(self, worlds: list[World], seed: int) -> None:
        self._scenario, self._rng = worlds[0].scenario, PortableRandom(f"patrols/{seed}")
        self._terrain, self._starts = self._scenario.terrain, {case.start for case in worlds}
        self._added: list[Enemy] = []
        self._worlds = worlds
        self._rebuild()
        self._worlds = [case for index, case in enumerate(worlds) if self._is_solvable(index)]

    def fill(self, count: int) -> list[Enemy]:
        for _ in range(_ROUNDS if self._worlds else 0):
            if (accepted := len(self._added)) == count:
                break
            taken = {cell for enemy in self._added for cell in enemy.corners}
            self._added += filter(None, [self._sample(taken) for _ in range(count - accepted)])
            self._rebuild()
            for index in range(len(self._worlds) if len(self._added) > accepted else 0):
                # Removing an enemy never makes a world harder, so no earlier world is rechecked.
                while len(self._added) > accepted and not self._is_solvable(index):
                    self._added.remove(self._nearest(self._worlds[index], self._added[accepted:]))
                    self._rebuild()
        return self._added

    def _sample(self, taken: set[Cell]) -> Enemy | None:
        world = self._rng.choice(self._worlds)
        route = self._route(world)
        for legs in (generate.default_legs(world.size), (1, 1), (0, 0)):
            enemy = generate.place_patrol(self._scenario.map, route, [], legs, taken, self._rng)
            if enemy:
                return None if enemy.position in self._starts else enemy
        return None

    def _route(self, world: World) -> list[Cell]:
        return routes_to(self._terrain, world.target).route(world.start)

    def _nearest(self, world: World, enemies: list[Enemy]) -> Enemy:
        route = self._route(world)
        return min(
            enemies,
            key=lambda enemy: min(
                abs(row - route_row) + abs(col - route_col)
                for row, col in enemy.corners
                for route_row, route_col in route
            ),
        )

    def _rebuild(self) -> None:
        scenario = replace(self._scenario, enemies=(*self._scenario.enemies, *self._added))
        self._patrolled = [replace(case, scenario=scenario) for case in self._worlds]
        self._tables = build_tables(self._patrolled)

    def _is_solvable(self, index: int) -> bool:
        time_to_go = routes_to(self._terrain, self._patrolled[index].target).time_to_go
        with suppress(SearchLimitError):
            return generate.is_solvable(self._patrolled[index], self._tables, index, time_to_go)
        return False
