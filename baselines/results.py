"""The episodes of an evaluation, their summaries, and the files that hold them."""

import csv
import io
import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, overload

from baselines.stats import Estimate, estimate
from gym_gridwar.checks import one_of, shown
from gym_gridwar.files import PathLike, check_writable, read_json, write_text

FORMAT = 1
_MAX_FILE_BYTES = 1 << 30
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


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


@dataclass(frozen=True)
class Summary:
    """One policy's figures. Each estimate is a mean over seeds of a figure over the worlds."""

    policy: str
    seeds: int
    worlds: int
    solved: Estimate
    worlds_by_size: dict[int, int]
    solved_by_size: dict[int, Estimate]
    outcomes: dict[str, int]  # Episodes, over all seeds.
    time_ratio: Estimate | None  # Time over optimal time, in the worlds that were solved.
    at_optimal_time: Estimate
    regret: Estimate | None
    seconds: float  # For one episode.


class Results(Sequence[Episode]):
    def __init__(self, episodes: Iterable[Episode]) -> None:
        self._episodes = tuple(episodes)

    @property
    def policies(self) -> list[str]:
        return list(dict.fromkeys(episode.policy for episode in self))

    def summary(self, policy: str | None = None) -> Summary:
        """The figures of `policy`, which may be left out if there is only one."""
        if policy is None and len(self.policies) == 1:
            policy = self.policies[0]
        if policy not in self.policies:
            policy = one_of("policy", policy, self.policies)
        return _summary([episode for episode in self if episode.policy == policy])

    def to_csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([*(spec.name for spec in fields(Episode)), "format"])
        for episode in self:
            letters = "".join("FLR"[action] for action in episode.actions)
            pairs = " ".join(f"{generation}@{time}" for generation, time in episode.milestones)
            cells = {**vars(episode), "actions": letters, "milestones": pairs}
            writer.writerow([*map(_inert, cells.values()), FORMAT])
        return text.getvalue()

    def save(self, path: PathLike) -> None:
        """Write a `.json` file, which `load` reads back, or a `.csv` file for other tools."""
        check_results_path(path)
        if Path(path).suffix.lower() == ".csv":
            write_text(path, self.to_csv())
            return
        lines = ",\n".join(json.dumps(vars(episode)) for episode in self)
        write_text(path, f'{{"format": {FORMAT}, "episodes": [\n{lines}\n]}}\n')

    @classmethod
    def load(cls, path: PathLike) -> "Results":
        entries = read_json(path, FORMAT, _MAX_FILE_BYTES).get("episodes")
        if not isinstance(entries, list):
            raise ValueError(f"{path}, episodes: found {shown(entries)}; expected a list")
        return cls(
            episode_from(f"{path}, episodes[{index}]", entry) for index, entry in enumerate(entries)
        )

    @overload
    def __getitem__(self, index: int) -> Episode: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Episode, ...]: ...
    def __getitem__(self, index: int | slice) -> Episode | tuple[Episode, ...]:
        return self._episodes[index]

    def __len__(self) -> int:
        return len(self._episodes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Results) and self._episodes == other._episodes

    def __repr__(self) -> str:
        summaries = [self.summary(policy) for policy in self.policies]
        parts = [
            f"{each.policy} solved {each.solved.text(1)} of {each.worlds}" for each in summaries
        ]
        return f"<Results: {'; '.join(parts)}>"


def check_results_path(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".json", ".csv"):
        raise ValueError(f"{path}: cannot tell the kind of file; end the name in .json or .csv")
    check_writable(path)


def _inert(cell: object) -> object:
    """Keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _summary(episodes: list[Episode]) -> Summary:
    by_seed = defaultdict(list)
    for episode in episodes:
        by_seed[episode.seed].append(episode)
    runs = list(by_seed.values())

    def count(holds: Callable[[Episode], bool], size: int | None = None) -> Estimate:
        return estimate(sum(holds(e) for e in run if size in (None, e.size)) for run in runs)

    def mean(figure: Callable[[Episode], float | None]) -> Estimate | None:
        known = [[value for value in map(figure, run) if value is not None] for run in runs]
        return estimate(map(statistics.fmean, filter(None, known))) if any(known) else None

    sizes = dict(sorted(Counter(episode.size for episode in runs[0]).items()))
    return Summary(
        policy=episodes[0].policy,
        seeds=len(runs),
        worlds=len(runs[0]),
        solved=count(lambda e: e.is_success),
        worlds_by_size=sizes,
        solved_by_size={size: count(lambda e: e.is_success, size) for size in sizes},
        outcomes=dict(Counter(episode.outcome for episode in episodes).most_common()),
        time_ratio=mean(time_ratio),
        at_optimal_time=count(lambda e: time_ratio(e) == 1),
        regret=mean(lambda e: e.regret),
        seconds=statistics.fmean(episode.seconds for episode in episodes),
    )


def time_ratio(episode: Episode) -> float | None:
    known = episode.is_success and episode.optimal_time
    return episode.time / known if known else None
