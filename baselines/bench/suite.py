"""The benchmark's parts. Each part adds its measurements to the report, and returns its table."""

import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import baselines
from baselines.bench import envs, timing
from baselines.bench.algorithms import HOOK_CASES, LEARNING_CASES, SCORE_TARGETS, seconds_to_score
from baselines.bench.contests import CONTEST_CASES
from baselines.bench.envs import CARTPOLE, DUEL, MISSION, RANDOM_MISSION, single, vector
from baselines.bench.evaluation import EVALUATION_CASES
from baselines.bench.page import HEADINGS_AND_METHODS, Table, speed_page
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
from gym_gridwar.utils.files import PathLike, check_writable, write_text

Report = dict[str, Any]
_ROUNDS_PER_BATTLE = 50
_STARTING_IDS = MISSION, RANDOM_MISSION, f"{RANDOM_MISSION}, maps=8000", DUEL
_FIRST_STEP = """
import sys, gymnasium
env_id, _, maps = sys.argv[1].partition(", maps=")
env = gymnasium.make("gym_gridwar:" + env_id, **{"maps": int(maps)} if maps else {})
env.reset(seed=0)
env.step(env.action_space.sample())
"""


def benchmark(
    parts: Iterable[str] | None = None,
    *,
    seconds: float = 2.0,
    verbose: bool = False,
    out: PathLike | None = None,
) -> Report:
    """Time our envs and planners beside the installed peers, and return the measurements.

    Args:
        parts: A list of the parts that `gridwar bench --help` names. The default is all of them.
        seconds: The time to spend on each row. With 0, each row is only tried.
        verbose: Print each part's table as soon as it is measured.
        out: Write the tables to this file, as a page of Markdown with the machine and the methods.
    """
    seconds = check_float("seconds", seconds, 0, 3600)
    names = [parts] if isinstance(parts, str) else parts or PARTS
    selected = {check_choice("part", name, PARTS) for name in names}
    if out is not None:
        check_writable(out)
    report: Report = {}
    tables = {}
    for name in filter(selected.__contains__, PARTS):
        tables[name] = PARTS[name](report, seconds)
        if verbose:
            print_table(HEADINGS_AND_METHODS[name][0], *tables[name])
    if out is not None:
        listed = tables if len(tables) < len(PARTS) else []
        command = " ".join(["gridwar bench", *listed, f"--seconds {seconds:g}"])
        write_text(out, speed_page(tables, command))
    return report


def _rounded(number: float) -> str:
    """Return three significant digits, which is more than a timing can be trusted for."""
    return f"{float(f'{number:.3g}'):,.12g}"


def _rates(
    key: str, cases: Sequence[timing.Case], report: Report, seconds: float, unit: str = "Steps/s"
) -> Table:
    report[key] = timing.measure(cases, seconds)
    missing = timing.missing_peers(cases)
    report.setdefault("missing_peers", []).extend(missing)
    lines = []
    for row in report[key]:
        ratios = [
            (peer, "{} ({} to {})".format(*map(_rounded, [ratio, *row["ranges"][peer]])))
            for peer, ratio in row["ratios"].items()
        ]
        (peer, ratio), *others = ratios or [("", "")]
        lines.append([row["name"], peer, _rounded(row["steps_per_second"]), ratio])
        lines += [["", peer, "", ratio] for peer, ratio in others]
    notes = [f"More peers: pip install {' '.join(dict.fromkeys(missing))}"] if missing else []
    return Table(["Case", "Peer", unit, "Ratio"], lines, 2, notes)


def _envs(report: Report, seconds: float) -> Table:
    table = _rates("envs", envs.CASES, report, seconds)
    report["state_bytes"] = {}
    for env_id in (MISSION, DUEL):
        env: Any = gym.make(env_id)
        env.reset(seed=0)
        report["state_bytes"][env_id] = len(env.get_state()["slots"])
    sizes = " and ".join(f"{n:,} bytes in {name}" for name, n in report["state_bytes"].items())
    return table._replace(notes=[f"The state of one env takes {sizes}.", *table.notes])


def _learning(report: Report, seconds: float) -> Table:
    """Add the time to a fixed validation score, which shows whether the steps teach as much."""
    table = _rates("learning", LEARNING_CASES, report, seconds)
    if not report["learning"]:  # PyTorch is not installed.
        return table
    report["seconds_to_score"], notes = {}, []
    for game, (steps, target) in SCORE_TARGETS.items():
        with progress_bar(f"runs of {game}", 1):
            baselines.train(game, steps=1)  # This compiles the validation.
            if not seconds:
                continue
            times = {n: [seconds_to_score(game, n, seed) for seed in range(3)] for n in (1, 2)}
        medians = [m if m < math.inf else None for m in map(statistics.median, times.values())]
        report["seconds_to_score"][game] = medians
        one, two = ("never" if median is None else f"{median:.1f} s" for median in medians)
        notes.append(
            f"Time to a validation success of {target:.0%} in `gridwar train {game} --steps "
            f"{steps}`: {one} with one worker, and {two} with two."
        )
    return table._replace(notes=[*notes, *table.notes])


def _multi_agent(report: Report, seconds: float) -> Table:
    from baselines.studies.online import DECISION_TIMES, decision_times

    table = _rates("multi_agent", envs.MULTI_AGENT_CASES, report, seconds, "Agent-steps/s")
    report["microseconds_per_decision"] = times = decision_times()
    note = f"The enemy policy online-ea takes {DECISION_TIMES.format(**times)}."
    return table._replace(notes=[note, *table.notes])


def _battles(report: Report, seconds: float) -> Table:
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
    cases = [
        ("Walls against Fire, rounds", rounds, "rounds"),
        ("Walls against Fire, ticks", ticks, "ticks"),
        ("Duel-v1 vector, 1,024 envs, ticks", steps, "ticks"),
        *(
            [("Our Walls relayed into Robocode, ticks", relayed["ticks"], "ticks")]
            if relayed
            else []
        ),
    ]
    rows = []
    for name, ours, unit in cases:
        peer = map(_rounded, [robocode[unit], ours / robocode[unit]]) if robocode else ["-"] * 2
        rows.append([name, _rounded(ours), *peer])
    notes = [] if robocode else [f"To compare: {INSTALL_HINT}"]
    return Table(["Per CPU-second", "Ours", "Robocode", "Ratio"], rows, 1, notes)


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


def _evolution(report: Report, seconds: float) -> Table:
    """Time one run of the GA at the paper's size, with its confirmation, against each opponent."""
    settings = baselines.GeneticSettings() if seconds else baselines.GeneticSettings(2, 1)
    with progress_bar("runs of the GA", 1):
        opponents = "corners", "fire", "walls"
        times = {name: baselines.evolve(name, settings=settings).seconds for name in opponents}
    rounds = settings.population * settings.generations * settings.battles
    report["evolution"] = {"seconds": times, "rounds": rounds}
    note = f"The search itself plays {rounds:,} rounds."
    if robocode := report.get("battles", {}).get("robocode"):
        real = rounds / robocode["rounds"]
        note += f" At its rate for Walls against Fire, Robocode would need {real:.0f} s for them."
    return Table(["Opponent", "Seconds"], [[n, f"{t:.1f}"] for n, t in times.items()], 1, [note])


def _planners(report: Report, seconds: float) -> Table:
    """Time the planners in a new process, so that its peak memory is theirs."""
    with progress_bar("runs of the planners", 1), process_pool(1) as pool:
        report["planners"] = result = pool.submit(_plan_the_benchmark).result()
    times = {**result["seconds"], "total": sum(result["seconds"].values())}
    rows = [[name, f"{elapsed:.2f}"] for name, elapsed in times.items()]
    note = f"The total is as long as {_rounded(result['cartpole_steps'])} steps of CartPole-v1."
    if result["peak_megabytes"]:
        note += f" The peak memory of the process is {result['peak_megabytes']:.0f} MB."
    return Table(["Planner", "Seconds"], rows, 1, [note])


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


def _starting(report: Report, seconds: float) -> Table:
    """Time each env from the launch of Python to its first step, with a cold and a warm cache."""
    report["starting"], rows = {}, []
    with progress_bar("runs from an empty cache", 1):
        for env_id in _STARTING_IDS:
            with tempfile.TemporaryDirectory() as cache:
                cold, *later = (_seconds_to_first_step(env_id, cache) for _ in range(4))
            warm = statistics.median(later)
            report["starting"][env_id] = {"cold": cold, "warm": warm}
            rows.append([env_id, f"{cold:.1f}", f"{warm:.1f}"])
    return Table(["Env", "First run, s", "Later runs, s"], rows)


def _seconds_to_first_step(env_id: str, cache: str) -> float:
    start, environment = time.perf_counter(), {**os.environ, "NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-c", _FIRST_STEP, env_id], env=environment, check=True)
    return time.perf_counter() - start


PARTS: dict[str, Callable[[Report, float], Table]] = {
    "envs": _envs,
    "training": partial(_rates, "training", envs.TRAINING_CASES),
    "learning": _learning,
    "evaluation": partial(_rates, "evaluation", EVALUATION_CASES),
    "studies": partial(_rates, "studies", envs.STUDY_CASES),
    "scaling": partial(_rates, "scaling", envs.SCALING_CASES),
    "multi-agent": _multi_agent,
    "battles": _battles,
    "contests": partial(_rates, "contests", CONTEST_CASES, unit="Ticks/s"),
    "evolution": _evolution,
    "hooks": partial(_rates, "hooks", HOOK_CASES, unit="Per second"),
    "planners": _planners,
    "starting": _starting,
}
