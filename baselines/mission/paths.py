"""The planners' individuals. A path is an array of genes, each the vehicle's state at one step."""

from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import Outcome, rules
from gym_gridwar.mission.tables.records import Tables, WorldRecord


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
def is_better(world: WorldRecord, one: rules.Vehicle, other: rules.Vehicle) -> bool:
    """Compare two paths by their last genes, as the paper's `better_chromo` does."""
    return _sort_key(world, one) < _sort_key(world, other)


@inline
def _sort_key(world: WorldRecord, end: rules.Vehicle) -> tuple[bool, int, int, int, int]:
    # Success comes first, since a vehicle can also die on the target.
    distance_squared = (end.row - world.target_row) ** 2 + (end.col - world.target_col) ** 2
    return end.outcome != Outcome.SUCCESS, distance_squared, end.time, -end.fuel, -end.resistance
