"""The time from launching Python to an env's first step."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from baselines.bench.envs import DUEL, MISSION, RANDOM_MISSION

IDS = MISSION, RANDOM_MISSION, DUEL

_FIRST_STEP = """
import sys, gymnasium
env = gymnasium.make("gym_gridwar:" + sys.argv[1])
env.reset(seed=0)
env.step(env.action_space.sample())
"""


class Start(NamedTuple):
    cold: float  # Seconds, with an empty cache.
    warm: float


def measure_start(env_id: str) -> Start:
    with tempfile.TemporaryDirectory() as cache:
        cold, *warm = (_seconds_to_first_step(env_id, cache) for _ in range(4))
    return Start(cold, statistics.median(warm))


def _seconds_to_first_step(env_id: str, cache: str) -> float:
    began, environment = time.perf_counter(), {**os.environ, "NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-c", _FIRST_STEP, env_id], env=environment, check=True)
    return time.perf_counter() - began
