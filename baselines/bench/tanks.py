"""The speed of battles beside real Robocode, and of the genetic algorithm."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import numpy as np

import baselines
from baselines.bench.envs import DUEL, vector
from baselines.bench.timing import rate
from baselines.runs.progress import progress_bar
from baselines.tables import print_table
from gym_gridwar.tanks.robocode.installation import (
    INSTALL_HINT,
    NotInstalledError,
    find_installation,
)

_ROUNDS_PER_BATTLE = 50


def battles(report: dict[str, Any], seconds: float) -> None:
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


def evolution(report: dict[str, Any], seconds: float) -> None:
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
