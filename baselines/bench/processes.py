"""Measurements that need a new process: the planners' time and memory, and an env's start-up."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import baselines
from baselines.bench.envs import CARTPOLE, DUEL, MISSION, RANDOM_MISSION, single
from baselines.bench.timing import rate
from baselines.runs.executors import process_pool
from baselines.runs.progress import progress_bar
from baselines.tables import print_table

IDS = MISSION, RANDOM_MISSION, DUEL
_FIRST_STEP = """
import sys, gymnasium
env = gymnasium.make("gym_gridwar:" + sys.argv[1])
env.reset(seed=0)
env.step(env.action_space.sample())
"""


def planners(report: dict[str, Any], seconds: float) -> None:
    with progress_bar("runs of the planners", 1), process_pool(1) as pool:
        report["planners"] = result = pool.submit(_plan_the_benchmark).result()
    times = {**result["seconds"], "together": sum(result["seconds"].values())}
    rows = [[name, f"{elapsed:.2f}"] for name, elapsed in times.items()]
    print_table("The 60 worlds, at the paper's settings", ["planner", "seconds"], rows)
    print(f"That is as long as {result['cartpole_steps']:,.0f} steps of CartPole-v1.")
    if result["peak_megabytes"]:
        print(f"Peak memory of the process: {result['peak_megabytes']:.0f} MB.")


def _plan_the_benchmark() -> dict[str, Any]:
    results = baselines.evaluate(names := ["ep", "ep+", "ep+astar"])
    seconds = {name: sum(e.seconds for e in results if e.policy == name) for name in names}
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return {
        "seconds": seconds,
        "peak_megabytes": int(peak[1]) * 1024 / 1e6 if peak else None,
        "cartpole_steps": rate(single(CARTPOLE), 0.5) * sum(seconds.values()),
    }


def starting(report: dict[str, Any], seconds: float) -> None:
    """Time each env from the launch of Python to its first step, with a cold and a warm cache."""
    report["starting"], rows = {}, []
    with progress_bar("runs from an empty cache", 1):
        for env_id in IDS:
            with tempfile.TemporaryDirectory() as cache:
                cold, *later = (_seconds_to_first_step(env_id, cache) for _ in range(4))
            warm = statistics.median(later)
            report["starting"][env_id] = {"cold": cold, "warm": warm}
            rows.append([env_id, f"{cold:.1f}", f"{warm:.1f}"])
    print_table("Seconds to the first step", ["env", "first run", "later runs"], rows)


def _seconds_to_first_step(env_id: str, cache: str) -> float:
    start, environment = time.perf_counter(), {**os.environ, "NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-c", _FIRST_STEP, env_id], env=environment, check=True)
    return time.perf_counter() - start
