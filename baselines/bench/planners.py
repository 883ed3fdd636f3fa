"""The mission's planners."""

import re
from dataclasses import dataclass
from pathlib import Path

import baselines
from baselines.bench.envs import CARTPOLE, single
from baselines.bench.timing import rate
from baselines.runs.executors import process_pool


@dataclass(frozen=True)
class Planning:
    seconds: dict[str, float]  # By planner, for the 60 worlds at the paper's settings.
    peak_megabytes: float | None  # Of the whole process. None where the system does not tell.
    cartpole_steps: float  # As many as `gym.make("CartPole-v1")` takes in the same time.


def measure_planners() -> Planning:
    # A new process, so that the memory is the planners' alone.
    with process_pool(1) as pool:
        return pool.submit(_plan_the_benchmark).result()


def _plan_the_benchmark() -> Planning:
    results = baselines.evaluate(["ep", "ep+", "ep+astar"])
    seconds = {
        name: sum(e.seconds for e in results if e.policy == name) for name in results.policies
    }
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    peer = rate(single(CARTPOLE), 0.5) * sum(seconds.values())
    return Planning(seconds, int(peak[1]) * 1024 / 1e6 if peak else None, peer)
