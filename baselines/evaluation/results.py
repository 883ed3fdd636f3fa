"""The episodes of an evaluation, and the files that hold them."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import overload

from baselines.evaluation.episode import Episode
from baselines.evaluation.summary import Summary, summary_of
from gym_gridwar import mission
from gym_gridwar._util.checks import one_of, printable
from gym_gridwar._util.files import (
    PathLike,
    check_writable,
    parse_json,
    read_text,
    write_text,
)
from gym_gridwar._util.schema import conformed

FORMAT = 1
_MAX_FILE_BYTES = 1 << 30
_FORMULA_STARTS = ("=", "+", "-", "@")


class Results(Sequence[Episode]):
    """The `episodes` of an evaluation, as a sequence."""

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
        return summary_of([episode for episode in self if episode.policy == policy])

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
        """Read the `.json` file that `save` wrote to `path`."""
        text = read_text(path, _MAX_FILE_BYTES)
        if re.match(r'"?policy"?[,;\t]', text):
            hint = "that is for other tools, and is never read back; save the results as .json"
            raise ValueError(f"{path}: this is a CSV file: {hint}")
        entries = parse_json(str(path), text, FORMAT).get("episodes")
        return cls(conformed(f"{path}, episodes", list[Episode], entries))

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
    """Keeps a spreadsheet from running a name as a formula, and a terminal from obeying it."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(_FORMULA_STARTS) + printable(cell)


def only(results: Results, world_set: str) -> Results:
    names = {world.name for world in mission.load_worlds(world_set)}
    return Results(episode for episode in results if episode.world in names)
