"""Runs one of the papers' experiments, or one of our comparisons, and writes its report."""

import inspect
import json
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from baselines.runs.jobs import run_jobs
from gym_gridwar.utils.checks import check_choice, check_int
from gym_gridwar.utils.files import PathLike, expand_path, write_text

_FORMAT = 1
# Each is a module here, with the functions `reproduce_<name>` and `print_report`.
_STUDIES = ("mission", "tanks", "online", "planners", "sparring")


class Run(NamedTuple):
    """The arguments that every study takes."""

    folder: Path
    seeds: list[int]
    executor: Executor | None
    progress: bool

    def map(self, work: Callable[[Any], Any], jobs: Sequence[Any], **options: Any) -> list[Any]:
        """Return `work(job)` for each job. The `options` are those of `run_jobs`."""
        return run_jobs(work, jobs, self.executor, progress=self.progress, **options)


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
        paper: "mission", "tanks" or "online", or our own comparisons "planners" and "sparring".
        out: The folder for the report and the journal. An interrupted run in it resumes.
        seed: The first seed.
        seeds: The number of seeds.
        executor: A `concurrent.futures.Executor` that runs the jobs. It changes no result.
        progress: Show a progress bar, if standard error is a terminal.
        **options: "mission" takes `plots` (True). "online" takes `world` ("paper"). "tanks" takes
            `opponents` (the rows of Table 4), `generations` (150), `fresh_rounds` (500) and
            `robot`, a jar that the discoveries against `veteran` then fight in real Robocode.
            "planners" takes `worlds` ("paper" and "tight"), the maximum `generations` (500) and
            `plots`. "sparring" takes `population` (50), `generations` (30) and `members` (200).
    """
    paper = check_choice("paper", paper, _STUDIES)
    first = check_int("seed", seed, 0)
    all_seeds = list(range(first, first + check_int("seeds", seeds, 1, 1_000_000)))
    study = resolve_name(f"baselines.studies.{paper}:reproduce_{paper}")
    _, *option_names = inspect.signature(study).parameters
    for name in options:
        check_choice(f"option of {paper}:", name, option_names)
    folder = expand_path(out)
    folder.mkdir(parents=True, exist_ok=True)
    report: dict[str, Any] = {"format": _FORMAT, "seeds": all_seeds}
    report |= study(Run(folder, all_seeds, executor, progress), **options)
    write_text(folder / f"{paper}-report.json", json.dumps(report, indent=1) + "\n")
    return report
