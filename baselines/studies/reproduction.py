"""Runs one of the papers' experiments, or one of our comparisons, and writes its report."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from baselines.runs.folders import check_replaceable, run_in_folder
from baselines.runs.jobs import run_jobs
from baselines.studies.options import PLOT_MODULES, STUDIES
from gym_gridwar.utils.checks import check_choice, check_int
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, write_text

_FORMAT = 1


class Run(NamedTuple):
    """The arguments that every study takes."""

    folder: Path
    seeds: list[int]
    executor: Executor | None
    progress: bool
    plots: bool

    def map(self, work: Callable[[Any], Any], jobs: Sequence[Any], **options: Any) -> list[Any]:
        """Return `work(job)` for each job. The `options` are those of `run_jobs`."""
        return run_jobs(work, jobs, self.executor, progress=self.progress, **options)


def reproduce(
    paper: str = "mission",
    out: PathLike | None = None,
    *,
    seed: int = 0,
    seeds: int = 10,
    executor: Executor | None = None,
    progress: bool = False,
    plots: bool = True,
    **options: Any,
) -> dict[str, Any]:
    """Run a paper's experiments, and return the report.

    Args:
        paper: "mission", "tanks" or "online", or our own comparisons "planners" and "sparring".
        out: The folder for the report and the journal. A run in it resumes. The default is the
            first of `reproduction`, `reproduction-2` and so on that holds neither a finished nor a
            stale run of this paper.
        seed: The first seed.
        seeds: The number of seeds.
        executor: A `concurrent.futures.Executor` that runs the jobs. It changes no result.
        progress: Show a progress bar, if standard error is a terminal.
        plots: Draw the study's plots, if it has any. They need the `plots` extra.
        **options: The study's own options, which `gridwar reproduce PAPER --help` describes. Its
            flags `--opponent` and, for "planners", `--world` are `opponents` and `worlds`.
    """
    return run_reproduction(paper, out, seed, seeds, executor, progress, plots, options)[0]


def run_reproduction(
    paper: str,
    out: PathLike | None,
    seed: int,
    seeds: int,
    executor: Executor | None,
    progress: bool,
    plots: bool,
    options: dict[str, Any],
) -> tuple[dict[str, Any], Path]:
    """Return the report of `reproduce`, and the folder that the run has used."""
    paper = check_choice("paper", paper, STUDIES)
    first = check_int("seed", seed, 0)
    all_seeds = list(range(first, first + check_int("seeds", seeds, 1, 1_000_000)))
    for name in options:
        check_choice(f"option of {paper}:", name, vars(STUDIES[paper]()))
    settings = STUDIES[paper](**options)
    if plots:
        require("plots", *PLOT_MODULES.get(paper, ()))
    study, report_file = import_module(f"baselines.studies.{paper}"), f"{paper}-report.json"

    def run(folder: Any) -> tuple[dict[str, Any], Path]:
        # An interrupted run may have written these other files before its report.
        others = () if (folder / f"{paper}.journal").exists() else getattr(study, "FILES", ())
        check_replaceable(folder / report_file, "seeds", *others)
        report: dict[str, Any] = {"format": _FORMAT, "seeds": all_seeds}
        report |= study.run_study(Run(folder, all_seeds, executor, progress, plots), settings)
        write_text(folder / report_file, json.dumps(report, indent=1) + "\n")
        return report, folder

    return run_in_folder(run, out, Path("reproduction"), report_file)
