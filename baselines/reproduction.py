"""Runs a paper's experiments again."""

import json
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import gymnasium as gym

from baselines.evaluation import evaluate
from baselines.mission.comparison import POLICIES, compare_with_paper
from gym_gridwar.checks import one_of
from gym_gridwar.extras import require
from gym_gridwar.files import PathLike, write_text


def reproduce(
    paper: str = "mission",
    out: PathLike = "reproduction",
    *,
    seed: int = 0,
    seeds: int = 10,
    executor: Executor | None = None,
    plots: bool = True,
    progress: bool = False,
) -> dict[str, Any]:
    """Write the episodes, the report and the plots into the folder `out`, and return the report.

    Run again on the same folder, it resumes.
    """
    one_of("paper", paper, ["mission"])
    if plots:
        require("plots", "matplotlib", "pygame")
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    env = gym.make("GridWar/Mission-v0", world=["paper", "hard"])
    results = evaluate(
        list(POLICIES),
        env,
        seed=seed,
        seeds=seeds,
        executor=executor,
        journal=folder / "mission.journal",
        progress=progress,
    )
    results.save(folder / "mission-episodes.json")
    report = compare_with_paper(results)
    write_text(folder / "mission-report.json", json.dumps(report, indent=1) + "\n")
    if plots:
        from baselines.mission.paper_plots import draw_all

        draw_all(results, folder)
    return report
