"""The benchmark's page of Markdown: the machine, and the method behind each table."""

import os
import platform
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from baselines.bench.timing import ROUNDS
from baselines.tables import markdown_page, markdown_table
from gym_gridwar import __version__

HEADINGS_AND_METHODS = {
    "envs": (
        "Environments",
        "Each env takes random actions that were sampled beforehand. The time includes "
        "observations, infos and resets. A single env is made by `gym.make`, and a vector env by "
        "`gym.make_vec`. The duels are against `walls`, unless the row names `sparring`.",
    ),
    "training": (
        "Training configurations",
        "Trainers usually run small batches with costlier options, so expect these rates in "
        "training. The actions are random. `same-step` is the autoreset mode, `view` and `map` are "
        "observations, and `trained` and `champion` are opponents.",
    ),
    "learning": (
        "Learning",
        "[The built-in PPO](../guides/training.md) collects rollouts and learns from them. One "
        "peer is the PPO of Stable-Baselines3 (SB3), with networks of the same size. SB3 runs two "
        "epochs on each mission rollout and four on each duel rollout, where our PPO runs one. Our "
        "PPO also uses bfloat16 if the processor supports it, which widens its lead. The other "
        "peer computes only the matrix products of our PPO, and so gives an upper bound. The rows "
        "with two workers use two cores. The rows of `ppo-duel` and `ppo-waves` time the start of "
        "each agent's recipe, with its own opponents. Each time to a validation score is the "
        "median of three seeds. It includes the validation episodes, but not the start of the "
        "processes.",
    ),
    "evaluation": (
        "Evaluating a model",
        "`evaluate` plays the 60 worlds of `Mission-v0` with 4 seeds, and `score` plays 100 "
        "episodes of `Duel-v1`. Each network has two layers of 64 units. A recurrent network first "
        "has SB3's default LSTM, or a GRU with as many weights. A user's network is a PyTorch "
        "module in a `BatchPolicy`. All choose one constant action, and so play the same episodes.",
    ),
    "studies": (
        "Research tools",
        "These rows show the cost of [the oracle](../environments/mission.md#the-oracle-and-regret)"
        ', `regret=True`, `world_weights` and `observation="grid"` in `MissionRandom-v0`. The '
        "optima for the regret are computed before the timing starts. The last rows compare "
        '`gather`, `reward="vector"` and `cost=True` with a plain step of `Mission-v0`.',
    ),
    "scaling": (
        "Scaling",
        "These rows vary the number of envs, the size of the map and the number of enemies. A row "
        "that names a map runs 4,096 missions on open ground, with the enemies, starts and "
        "targets scattered over the whole map.",
    ),
    "multi-agent": (
        "Multi-agent environments",
        "An agent-step is one step of one active agent, with a random action. The parallel rows "
        "and the peers use PettingZoo's parallel API with default options. The rows with 1,024 "
        "envs use `make_batch`.",
    ),
    "battles": (
        "Beside real Robocode",
        "The same two robots fight in our engine and in [Robocode](../guides/robocode.md), which "
        "runs headless on one core after a warm-up. Robocode's ticks include the 150 that it plays "
        "after a round is decided, and our engine's ticks do not. The vector env also computes "
        "observations. A relayed tank is controlled from Python while it fights in Robocode.",
    ),
    "contests": (
        "A network in battles",
        "Each row times whole calls, in which a tank plays 35 rounds against `walls`. `ppo-waves` "
        "is a weight file, and `champion` is a compiled robot that surfs waves.",
    ),
    "evolution": (
        "The tanks' genetic algorithm",
        "Each row is one run of [the genetic algorithm](../guides/evolution.md) (GA) with the "
        "paper's settings. The time includes the extra rounds that confirm the run's results.",
    ),
    "hooks": (
        "Programs and hooks",
        "Each evolved program and each [hook](../guides/evolution.md#hooks) is timed beside the "
        "built-in code that it replaces. Tanks fight `walls`. The name of a row, or of its peer, "
        "ends with the unit that is counted.",
    ),
    "planners": (
        "Planners",
        "Each [evolutionary planner](baselines.md#mission-baselines) plans the 60 benchmark worlds "
        "once, in a new process, with the paper's population size and number of generations.",
    ),
    "starting": (
        "Start-up time",
        "These are the seconds from the launch of Python to the env's first step. The first run "
        "compiles the env, and generates any worlds, into an empty `NUMBA_CACHE_DIR`. The later "
        "runs load that cache, and their figure is the median of three. Importing `gym_gridwar` "
        "compiles nothing.",
    ),
}


class Table(NamedTuple):
    """What one part of the benchmark has measured, in the order of `print_table`'s arguments."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    notes: Sequence[str] = ()


def speed_page(tables: Mapping[str, Table], command: str) -> str:
    blocks = [
        "# Speed",
        f"This page shows how fast gym_gridwar {__version__} runs, beside comparable "
        f"software. One run of `{command} --out FILE` wrote the whole page, on {_machine()}.",
        "A machine's speed can drift during a run, so trust the ratios more than the rates. A "
        "ratio is the rate of a row divided by the rate of its peer, so a ratio above 1 means that "
        f"the row is faster. In a table with a Peer column, the rows take turns over {ROUNDS} "
        "repetitions. Each figure there is the median, with the range in brackets. Every row uses "
        "one thread unless it says otherwise, and only the start-up times include compilation.",
    ]
    for name, (header, rows, text_columns, notes) in tables.items():
        heading, method = HEADINGS_AND_METHODS[name]
        blocks += [f"## {heading}", method, markdown_table(header, rows, text_columns), *notes]
    return markdown_page(blocks)


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"a machine with {os.cpu_count()} logical cores of "
        f"{model[1] if model else platform.processor() or platform.machine()}, "
        f"under {platform.system()} with Python "
        f"{platform.python_version()}, Numba {version('numba')} and "
        f"Gymnasium {version('gymnasium')}"
    )
