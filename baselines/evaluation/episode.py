"""How one mission went."""

from dataclasses import dataclass, field, fields
from typing import Any

from gym_gridwar._util.checks import real_number, shown

_LARGEST = 1e15


@dataclass(frozen=True)
class Episode:
    policy: str
    world: str
    seed: int
    outcome: str
    time: int  # Spent.
    fuel: int  # Left.
    resistance: int
    actions: tuple[int, ...] = field(repr=False)
    seconds: float = field(compare=False)  # Planning and playing, without compiling.
    size: int
    optimal_time: int | None  # None if the world has no success, or is too hard to solve exactly.
    regret: float | None  # The optimum's return less this episode's. None if that is unknown.
    # Of an evolutionary planner: (generation, time) for each faster success that it found.
    milestones: tuple[tuple[int, int], ...] = field(repr=False)

    @property
    def is_success(self) -> bool:
        return self.outcome == "success"


def episode_from(place: str, entry: object) -> Episode:
    """An episode from its JSON object."""
    if not isinstance(entry, dict):
        raise ValueError(f"{place}: found {shown(entry)}; expected an episode")
    values: dict[str, Any] = {}
    for spec in fields(Episode):
        value = entry.get(spec.name, ...)
        if spec.name == "actions":
            fits = _is_list_of(int, value) and set(value) <= {0, 1, 2}
            value = tuple(value) if fits else value
        elif spec.name == "milestones":
            fits = _is_list_of(list, value) and all(
                _is_list_of(int, p) and len(p) == 2 for p in value
            )
            value = tuple(map(tuple, value)) if fits else value
        else:
            if type(value) in (int, float) and spec.name != "seed":
                real_number(f"{place}, {spec.name}", value, -_LARGEST, _LARGEST)
            if type(value) is int and spec.name in ("seconds", "regret"):
                value = float(value)  # Other JSON writers drop the ".0".
            fits = isinstance(value, spec.type) and type(value) is not bool  # type: ignore[arg-type]
        if not fits:
            found = "it is missing" if value is ... else f"{shown(value)} is of the wrong kind"
            raise ValueError(f"{place}, {spec.name}: {found}")
        values[spec.name] = value
    return Episode(**values)


def _is_list_of(kind: type, value: object) -> bool:
    return isinstance(value, list) and all(type(item) is kind for item in value)


def time_ratio(episode: Episode) -> float | None:
    known = episode.is_success and episode.optimal_time
    return episode.time / known if known else None
