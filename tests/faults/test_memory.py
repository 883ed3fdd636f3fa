import sys

import pytest
from support.processes import output_of, start

RUN = """
import itertools, re, sys, gymnasium, gym_gridwar
from pathlib import Path

def kilobytes():
    return re.search(r"VmRSS:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]

name, count, steps = sys.argv[1], *map(int, sys.argv[2:])
options = {"autoreset_mode": "same_step", "num_threads": 2}
env = gymnasium.make_vec(name, count, **options) if count > 1 else gymnasium.make(name)
env.reset(seed=0)
env.action_space.seed(0)
actions = itertools.cycle([env.action_space.sample() for _ in range(100)])
for share in (0.1, 0.9):
    for action in itertools.islice(actions, int(share * steps / count) + 1):
        _, _, terminated, truncated, _ = env.step(action)
        if count == 1 and (terminated or truncated):
            env.reset()
    print(kilobytes())
"""


@pytest.mark.parametrize("game", ["Mission-v0", pytest.param("Duel-v1", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("count", "steps"), [(4096, 100_000_000), (1, 3_000_000)])
def test_memory_does_not_grow(game, count, steps, tmp_path):
    command = [sys.executable, "-c", RUN, f"GridWar/{game}", count, steps]
    early, late = map(int, output_of(start(command, tmp_path)).split())
    print(f"{game}, {count} envs: {early} kB, then {late} kB")
    assert late - early < 2000  # This much can be slack in the allocator.
