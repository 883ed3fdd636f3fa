"""Runs a paper's experiments again."""

import inspect
import json
from concurrent.futures import Executor
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from gym_gridwar.utils.checks import check_choice, check_int
from gym_gridwar.utils.files import PathLike, expand_path, write_text

_FORMAT = 1


class Run(NamedTuple):
    folder: Path
    seeds: list[int]
    executor: Executor | None
    progress: bool


def reproduce(
    paper: str = "mission",
    out: PathLike = "reproduction",
    *,
    seed: int = 0,
    seeds: int = 10,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Run a paper's experiments, and return the report.

    Args:
        paper: "mission", "tanks" or "online"; or our own comparisons, "planners" and "sparring".
        out: The folder for the report and the journal. A run in it resumes.
        seed: The first seed.
        seeds: How many.
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
        progress: Show a bar, if standard error is a terminal.
        **options: "mission" takes `plots` (True). "online" takes `world` ("paper"). "tanks" takes
            `opponents` (the rows of Table 4), `generations` (150), `fresh_rounds` (500) and as
            `robot` a jar, which the discoveries against `veteran` then meet in real Robocode.
            "planners" takes `worlds` (both "paper" and "tight"), the most `generations` (500) and
            `plots`. "sparring" takes `population` (50), `generations` (30) and `members` (200).
    """
    paper = check_choice("paper", paper, ("mission", "tanks", "online", "planners", "sparring"))
    first = check_int("seed", seed, 0)
    all_seeds = list(range(first, first + check_int("seeds", seeds, 1, 1_000_000)))
    run = resolve_name(f"baselines.studies.{paper}:reproduce_{paper}")
    parameters = inspect.signature(run).parameters.values()
    known = [each.name for each in parameters if each.default is not each.empty]
    for name in options:
        check_choice(f"option of {paper}:", name, known)
    folder = expand_path(out)
    folder.mkdir(parents=True, exist_ok=True)
    report: dict[str, Any] = {"format": _FORMAT, "seeds": all_seeds}
    report |= run(Run(folder, all_seeds, executor, progress), **options)
    write_text(folder / f"{paper}-report.json", json.dumps(report, indent=1) + "\n")
    return report
