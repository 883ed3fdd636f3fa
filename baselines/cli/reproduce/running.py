"""What the reproductions' commands share."""

import json
from pathlib import Path
from typing import Any

import baselines
from baselines.runs.executors import executor_for


def report_of(
    paper: str, out: Path, jobs: int, scheduler: str | None, as_json: bool, **own: Any
) -> Any:
    with executor_for(jobs, scheduler) as executor:
        report = baselines.reproduce(paper, out, executor=executor, progress=True, **own)
    if as_json:
        print(json.dumps(report))
    return report
