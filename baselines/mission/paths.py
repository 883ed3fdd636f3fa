"""The evolutionary planners' individuals, and their completion by RBP's rules or by A*.

A path is an array of genes, each of which is the vehicle's state at one step.
"""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from baselines.mission.rbp import rule_for
from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Flag, Int32, record_dtype
from gym_gridwar.mission import Outcome, World, rules
from gym_gridwar.mission.constants import HEADINGS
from gym_gridwar.mission.solver.bounds import untimed_bounds
from gym_gridwar.mission.solver.search import Workspace, best_first, new_workspace, trace_back
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.records import Tables, WorldRecord

_STATIC, _NO_ENEMIES = 0, 1
_MAX_STORED_ACTIONS = 2**26


@inline
def is_open(path: Array, length: int) -> bool:
    """Return whether the mission is still running after `length` genes, with room for another."""
    return bool(path[length - 1].outcome == Outcome.RUNNING) and length < len(path)


@inline
def extend(tables: Tables, path: Array, length: int, action: int) -> int:
    """Add the gene that `action` leads to in the real game, and return the new length."""
    path[length] = path[length - 1]
    rules.step(tables, tables.worlds[0], path[length], as_int64(action))
    return length + 1


@inline
def follow(tables: Tables, path: Array, length: int, actions: Array) -> int:
    """Extend `path` by `actions`, for as long as the mission lasts."""
    for action in actions:
        if not is_open(path, length):
            break
        length = extend(tables, path, length, action)
    return length


@inline
def sort_key(world: WorldRecord, end: rules.Vehicle) -> tuple[bool, int, int, int, int]:
    """Rank a path by its last gene. Success comes first, since a vehicle can die on the target."""
    distance_squared = (end.row - world.target_row) ** 2 + (end.col - world.target_col) ** 2
    return end.outcome != Outcome.SUCCESS, distance_squared, end.time, -end.fuel, -end.resistance


@noinline
def complete_by_rules(tables: Tables, table: Array, path: Array, length: int) -> int:
    while is_open(path, length):
        action = table[rule_for(tables, tables.worlds[0], path[length - 1])]
        length = extend(tables, path, length, action)
    return length


class _Route(Protocol):
    """A*'s route from a position and heading on full resources, and the resources that it uses."""

    known: Flag
    first: Int32  # The route's offset in `RouteBook.actions`.
    steps: Int32
    fuel: Int32
    damage: Int32


_ROUTE = record_dtype(_Route)


class RouteBook(NamedTuple):
    tables: Tables  # The static game, and the same game with no enemies.
    bounds: Array  # The heuristic for each of the two games.
    routes: Array
    actions: Array
    stored: Array  # Holds one number: how many of `actions` are in use.
    workspace: Workspace


def route_book(world: World) -> RouteBook:
    scenario = world.scenario
    games = [world.static(), replace(world, scenario=replace(scenario, enemies=()))]
    routes = np.zeros((*scenario.shape, HEADINGS), _ROUTE)
    # With bounds this tight, a search makes a few labels for each action of its answer.
    max_labels = 2 ** max(12, (16 * min(scenario.max_steps, routes.size, 2**14)).bit_length())
    return RouteBook(
        build_tables(games),
        np.stack([untimed_bounds(game) for game in games]),
        routes,
        np.empty(_MAX_STORED_ACTIONS, np.uint8),
        np.zeros(1, np.int64),
        new_workspace(max_labels, 1),
    )


@noinline
def complete_by_astar(tables: Tables, book: RouteBook, path: Array, length: int) -> int:
    """Play A*'s static route in the real game, until it arrives or the mission ends."""
    if not is_open(path, length):
        return length
    vehicle: rules.Vehicle = path[length - 1]
    route = _route_from(book, vehicle)
    first, steps = as_int64(route.first), as_int64(route.steps)
    steps_left = tables.worlds[0].max_steps - vehicle.steps
    if route.fuel > vehicle.fuel or route.damage >= vehicle.resistance or steps > steps_left:
        # The stored route needs more than is left, so search again within the remaining resources.
        # If no route fits them, the stored route still leads towards the target.
        book.workspace.labels[0].vehicle = vehicle
        affordable_steps = _search(book, _STATIC)
        if affordable_steps:
            first, steps = book.stored[0], affordable_steps
    return follow(tables, path, length, book.actions[first : first + steps])


@inline
def _route_from(book: RouteBook, vehicle: rules.Vehicle) -> _Route:
    route: _Route = book.routes[vehicle.row, vehicle.col, vehicle.heading]
    if route.known:
        return route
    if book.stored[0] + 2 * len(book.workspace.labels) > len(book.actions):
        book.stored[0] = 0  # The store is full, which takes a huge map, so forget every route.
        for other in book.routes.flat:
            other.known = False
    world: WorldRecord = book.tables.worlds[0]
    route.known, route.first = True, book.stored[0]
    # Static enemies may block every route where moving ones would not, so then ignore the enemies.
    for game in (_STATIC, _NO_ENEMIES):
        rules.place(
            world, book.workspace.labels[0].vehicle, vehicle.row, vehicle.col, vehicle.heading
        )
        route.steps, route.fuel, route.damage = _search(book, game), 0, 0
        if route.steps:
            end: rules.Vehicle = book.workspace.labels[book.workspace.goals[0]].vehicle
            route.fuel, route.damage = world.fuel - end.fuel, world.resistance - end.resistance
            break
    book.stored[0] += route.steps
    return route


@noinline
def _search(book: RouteBook, game: int) -> int:
    """Search from the first label, write the route after the stored ones, and return its length."""
    if best_first(book.tables, game, 1, book.bounds[game], book.workspace) < 1:
        return 0
    return trace_back(
        book.workspace.labels, book.workspace.goals[0], book.actions[book.stored[0] :]
    )
