"""The worlds of an env."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, overload

from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import WorldError
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.mission.tables.view_cache import build_view_cache
from gym_gridwar.mission.world import Scenario, World
from gym_gridwar.utils.checks import check_choice, check_int, to_scalar


class WorldSet(Sequence[World]):
    """An immutable sequence of worlds. Every env that plays it shares its compiled tables."""

    _is_pool = False  # Set for generated pools, whose optima are cached on disk.
    _optima: Any = None  # See `Optima`.

    def __init__(self, worlds: Iterable[World]) -> None:
        self._worlds = tuple(worlds)
        if not self._worlds:
            raise WorldError("world: the list is empty; give at least one world")

    def find(self, world: object) -> int:
        """Return the index of a world that is given as an index, a name or a `World`."""
        if isinstance(world, World):
            index = self._indices.get(world.name)
            if index is not None and self[index] == world:
                return index
            if world not in self._worlds:
                raise WorldError(f"world: {world.name!r} is not one of this env's worlds")
            return self._worlds.index(world)
        if not isinstance(world := to_scalar(world), str):
            return check_int("world", world, 0, len(self) - 1, WorldError)
        if world not in self._indices:
            world = check_choice("world", world, self._indices, WorldError)
        return self._indices[world]

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels)}

    @cached_property
    def labels(self) -> list[str]:
        """Each world's label in results: its name, or `name#2` and so on if the name repeats."""
        return unique_labels([world.name for world in self._worlds])

    @cached_property
    def tables(self) -> Tables:
        return build_tables(self._worlds)

    @cached_property
    def view_cache(self) -> Array:
        return build_view_cache(self.tables)

    @cached_property
    def static(self) -> "WorldSet":
        scenarios = {world.scenario for world in self._worlds}
        static = {scenario: scenario.static() for scenario in scenarios}
        worlds = WorldSet(
            World(world.name, static[world.scenario], world.start, world.heading, world.target)
            for world in self._worlds
        )
        worlds._is_pool = self._is_pool
        return worlds

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the worlds that ignores their names. Saved states and runs store it."""
        digest, scenario, text = hashlib.sha256(), None, ""
        for world in self._worlds:
            if world.scenario is not scenario:
                scenario = world.scenario
                text = hashlib.sha256(_scenario_text(scenario).encode()).hexdigest()
            digest.update(f"{text}{world.start}{int(world.heading)}{world.target}".encode())
        return digest.hexdigest()[:16]

    @overload
    def __getitem__(self, index: int) -> World: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[World, ...]: ...
    def __getitem__(self, index: int | slice) -> World | tuple[World, ...]:
        return self._worlds[index]

    def __len__(self) -> int:
        return len(self._worlds)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WorldSet) and self._worlds == other._worlds

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"<{len(self)} worlds, {self[0].name} to {self[-1].name}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "WorldSet":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return WorldSet, (self._worlds,)


def unique_labels(names: Sequence[str]) -> list[str]:
    """Return `names`, with `#2`, `#3` and so on added to the repeats of a name."""
    taken, counts, labels = set(names), Counter[str](), []
    for name in names:
        label = name
        counts[name] += 1
        if counts[name] > 1:
            while (label := f"{name}#{counts[name]}") in taken:
                counts[name] += 1
        labels.append(label)
    return labels


def _scenario_text(scenario: Scenario) -> str:
    enemies = [(enemy.position, enemy.leg, enemy.reach, enemy.damage) for enemy in scenario.enemies]
    costs = [(cost.time, cost.fuel) for cost in scenario.costs]
    budgets = scenario.timeout, scenario.fuel, scenario.resistance, scenario.max_steps
    return repr((scenario.map, enemies, costs, budgets))
