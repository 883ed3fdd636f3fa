"""Runs a paper's experiments again."""

import inspect
from concurrent.futures import Executor
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from gym_gridwar._util.checks import one_of
from gym_gridwar._util.files import PathLike

_EXPERIMENTS = {
    "mission": "baselines.experiments.mission:reproduce_mission",
    "tanks": "baselines.experiments.tanks:reproduce_tanks",
    "online": "baselines.experiments.online:reproduce_online",
}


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
    """Write the report into the folder `out`, and return it. On the same folder, it resumes.

    "mission" also takes `plots`, "online" `world`, and "tanks"
    `opponents`, `generations` and `fresh_rounds`.
    """
    run = resolve_name(_EXPERIMENTS[one_of("paper", paper, _EXPERIMENTS)])
    parameters = inspect.signature(run).parameters.values()
    known = [each.name for each in parameters if each.default is not each.empty]
    for name in options:
        one_of(f"option of {paper}:", name, known)
    folder = Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    return dict(
        run(folder, seed=seed, seeds=seeds, executor=executor, progress=progress, **options)
    )
