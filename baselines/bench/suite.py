"""The benchmark's parts. Each part adds its measurements to the report, and prints its table."""

import io
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import baselines
from baselines.bench import envs, timing
from baselines.bench.algorithms import HOOK_CASES, LEARNING_CASES
from baselines.bench.envs import CARTPOLE, DUEL, MISSION, RANDOM_MISSION, single, vector
from baselines.bench.timing import rate
from baselines.runs.executors import process_pool
from baselines.runs.progress import progress_bar
from baselines.tables import print_table
from gym_gridwar.tanks.robocode.installation import (
    INSTALL_HINT,
    NotInstalledError,
    find_installation,
)
from gym_gridwar.utils.checks import check_choice, check_float

Report = dict[str, Any]
_ROUNDS_PER_BATTLE = 50
_STARTING_IDS = MISSION, RANDOM_MISSION, DUEL
_FIRST_STEP = """
import sys, gymnasium
env = gymnasium.make("gym_gridwar:" + sys.argv[1])
env.reset(seed=0)
env.step(env.action_space.sample())
"""


def benchmark(
    parts: Iterable[str] | None = None, *, seconds: float = 2.0, verbose: bool = False
) -> Report:
    """Time our envs and planners beside the installed peers, and return the measurements.

    Args:
        parts: A list of the parts that `gridwar bench --help` names. The default is all of them.
        seconds: The time to spend on each row. With 0, each row is only tried.
        verbose: Print each part's table as soon as it is measured.
    """
    seconds = check_float("seconds", seconds, 0, 3600)
    names = [parts] if isinstance(parts, str) else parts or PARTS
    selected = {check_choice("part", name, PARTS) for name in names}
    report: Report = {}
    with redirect_stdout(sys.stdout if verbose else io.StringIO()):
        for name, part in PARTS.items():
            if name in selected:
                part(report, seconds)
    return report


def _rates(
    key: str,
    cases: Sequence[timing.Case],
    report: Report,
    seconds: float,
    unit: str = "steps/s",
    title: str = "Random actions, resets included",
) -> None:
    report[key] = timing.measure(cases, seconds)
    missing = timing.missing_peers(cases)
    report.setdefault("missing_peers", []).extend(missing)
    lines = []
    for row in report[key]:
        ratios = [(peer, f"{r:,.{4 if r < 0.1 else 2}f}x") for peer, r in row["ratios"].items()]
        (peer, ratio), *others = ratios or [("", "")]
        lines.append([row["name"], peer, f"{row['steps_per_second']:,.0f}", ratio])
        lines += [["", peer, "", ratio] for peer, ratio in others]
    print_table(title, ["env", "peer", unit, "ratio"], lines, 2)
    if missing:
        print(f"More peers: pip install {' '.join(dict.fromkeys(missing))}\n")


def _envs(report: Report, seconds: float) -> None:
    _rates("envs", envs.CASES, report, seconds)
    report["state_bytes"] = {}
    for env_id in (MISSION, DUEL):
        env: Any = gym.make(env_id)
        env.reset(seed=0)
        report["state_bytes"][env_id] = len(env.get_state()["slots"])
    sizes = ", ".join(f"{size:,} in {name}" for name, size in report["state_bytes"].items())
    print(f"Bytes of state an env: {sizes}\n")


def _multi_agent(report: Report, seconds: float) -> None:
    from baselines.studies.online import DECISION_TIMES, decision_times

    _rates("multi_agent", envs.MULTI_AGENT_CASES, report, seconds, unit="agent-steps/s")
    report["microseconds_per_decision"] = times = decision_times()
    print(f"The online EA: {DECISION_TIMES.format(**times)}.\n")


def _battles(report: Report, seconds: float) -> None:
    """Measure Walls against Fire, and the vector Duel, for each CPU-second."""

    def measure() -> tuple[float, float, float]:
        results = baselines.battle(["walls", "fire"], battles=1 + int(20 * seconds), rounds=35)
        rounds = results.rounds / max(results.cpu_seconds, 1e-9)
        return rounds, rounds * results.mean_ticks.mean, rate(duel, seconds / 6, time.process_time)

    robocode = relayed = None
    with progress_bar("runs of the battles", 1):
        duel = vector(DUEL, 1024)
        # Our engine runs before and after Robocode, so a drift in the machine's speed affects both.
        samples = [measure() for _ in range(3)]
        with suppress(NotInstalledError):
            find_installation()
            # Fewer rounds would time a cold JVM, which would flatter our engine.
            robocode, relayed = _time_robocode(max(int(150 * seconds), 200) if seconds else 2)
        samples += [measure() for _ in range(3)]
    rounds, ticks, steps = np.median(samples, axis=0).tolist()
    speeds = {"rounds": rounds, "ticks": ticks, "duel_steps": steps}
    report["battles"] = speeds | {"robocode": robocode, "relayed": relayed}
    rows = []
    for name, ours, unit in (
        ("Walls against Fire, rounds", rounds, "rounds"),
        ("Walls against Fire, ticks", ticks, "ticks"),
        ("Duel-v1 vector, 1,024 envs, ticks", steps, "ticks"),
    ):
        peer = (
            [f"{robocode[unit]:,.0f}", f"{ours / robocode[unit]:.0f}x"] if robocode else ["-"] * 2
        )
        rows.append([name, f"{ours:,.0f}", *peer])
    if robocode and relayed:
        name, ours, real = "Our Walls relayed into Robocode", relayed["ticks"], robocode["ticks"]
        rows.append([f"{name}, ticks", f"{ours:,.0f}", f"{real:,.0f}", f"{ours / real:.2f}x"])
    print_table("For each CPU-second", ["", "ours", "real Robocode", "ratio"], rows)
    if not robocode:
        print(f"To compare: {INSTALL_HINT}\n")


def _time_robocode(rounds: int) -> list[dict[str, float]]:
    """Return Robocode's rounds and ticks a CPU-second, with its own Walls and with ours relayed.

    The two take turns, after as many rounds to warm up. The time is Java's and Python's together,
    and the ticks include those that Robocode plays after a round is decided.
    """
    from gym_gridwar.tanks.match import Match
    from gym_gridwar.tanks.opponents.walls import ROBOT
    from gym_gridwar.tanks.physics.engine import AFTERMATH_TICKS
    from gym_gridwar.tanks.physics.field import Field
    from gym_gridwar.tanks.robocode.roster import RobocodeRoster

    length = min(rounds, _ROUNDS_PER_BATTLE)
    count, ticks, seconds = rounds // length, [0, 0], [0.0, 0.0]
    with _on_one_core(), ExitStack() as stack:
        rosters = [
            stack.enter_context(closing(RobocodeRoster(pair, Field(2), length, watched=False)))
            for pair in (["walls", "fire"], [ROBOT, "fire"])
        ]
        matches = [Match(roster, Field(2), length, 0) for roster in rosters]
        for battle in range(2 * count):
            for side, match in enumerate(matches):
                start = time.process_time() + match.roster.engine_seconds
                played = sum(match.play_round().ticks + AFTERMATH_TICKS for _ in range(length))
                if battle >= count:
                    ticks[side] += played
                    seconds[side] += time.process_time() + match.roster.engine_seconds - start
    return [{"rounds": count * length / seconds[i], "ticks": ticks[i] / seconds[i]} for i in (0, 1)]


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Robocode is at its fastest on one core, under batch scheduling. Java inherits both."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores, scheduling = os.sched_getaffinity(0), (os.sched_getscheduler(0), os.sched_getparam(0))
    os.sched_setaffinity(0, {min(cores)})
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        yield
    finally:
        os.sched_setscheduler(0, *scheduling)
        os.sched_setaffinity(0, cores)


def _evolution(report: Report, seconds: float) -> None:
    """Time one run of the GA at the paper's size, with its confirmation, against each opponent."""
    settings = baselines.GeneticSettings() if seconds else baselines.GeneticSettings(2, 1)
    with progress_bar("runs of the GA", 1):
        opponents = "corners", "fire", "walls"
        times = {name: baselines.evolve(name, settings=settings).seconds for name in opponents}
    rounds = settings.population * settings.generations * settings.battles
    report["evolution"] = {"seconds": times, "rounds": rounds}
    title = f"The tanks' GA: {rounds:,} rounds, then its confirmation"
    print_table(title, ["against", "seconds"], [[name, f"{t:.1f}"] for name, t in times.items()])
    if robocode := report.get("battles", {}).get("robocode"):
        real = rounds / robocode["rounds"]
        print(
            f"At its pace for Walls against Fire, Robocode needs {real:.0f} s for those rounds.\n"
        )


def _planners(report: Report, seconds: float) -> None:
    """Time the planners in a new process, so that its peak memory is theirs."""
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


def _starting(report: Report, seconds: float) -> None:
    """Time each env from the launch of Python to its first step, with a cold and a warm cache."""
    report["starting"], rows = {}, []
    with progress_bar("runs from an empty cache", 1):
        for env_id in _STARTING_IDS:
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


PARTS: dict[str, Callable[[Report, float], None]] = {
    "envs": _envs,
    "training": partial(_rates, "training", envs.TRAINING_CASES),
    "learning": partial(_rates, "learning", LEARNING_CASES, title="Training on one core"),
    "studies": partial(_rates, "studies", envs.STUDY_CASES),
    "scaling": partial(_rates, "scaling", envs.SCALING_CASES),
    "multi-agent": _multi_agent,
    "battles": _battles,
    "evolution": _evolution,
    "hooks": partial(_rates, "hooks", HOOK_CASES, unit="each second", title="Programs and hooks"),
    "planners": _planners,
    "starting": _starting,
}
