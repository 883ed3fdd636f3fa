"""The pace of real Robocode, plain and with a relayed tank."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

_BATTLE_ROUNDS = 50


class Pace(NamedTuple):
    """For each CPU-second, Java's and Python's together."""

    rounds: float
    ticks: float  # With those that it plays after each decision.


def time_walls_against_fire(rounds: int) -> tuple[Pace, Pace]:
    """With Robocode's Walls, and with ours relayed. They take turns, after as much to warm up."""
    from gym_gridwar.tanks.match import Match
    from gym_gridwar.tanks.opponents.walls import ROBOT
    from gym_gridwar.tanks.physics.field import Field
    from gym_gridwar.tanks.physics.rounds import AFTERMATH_TICKS
    from gym_gridwar.tanks.robocode.roster import RobocodeRoster

    length = min(rounds, _BATTLE_ROUNDS)
    battles, ticks, seconds = rounds // length, [0, 0], [0.0, 0.0]
    with ExitStack() as stack:
        stack.enter_context(_on_one_core())
        rosters = [
            stack.enter_context(closing(RobocodeRoster(pair, Field(2), length, watched=False)))
            for pair in (["walls", "fire"], [ROBOT, "fire"])
        ]
        matches = [Match(roster, Field(2), length, 0) for roster in rosters]
        for counts in [False] * battles + [True] * battles:
            for side, match in enumerate(matches):
                began = time.process_time() + match.roster.engine_seconds
                played = sum(match.play_round().ticks + AFTERMATH_TICKS for _ in range(length))
                ticks[side] += counts * played
                seconds[side] += counts * (
                    time.process_time() + match.roster.engine_seconds - began
                )
    plain, relayed = (
        Pace(battles * length / spent, count / spent)
        for count, spent in zip(ticks, seconds, strict=True)
    )
    return plain, relayed


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Robocode is at its fastest on one core, under batch scheduling. Java inherits both."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores, policy, priority = (
        os.sched_getaffinity(0),
        os.sched_getscheduler(0),
        os.sched_getparam(0),
    )
    os.sched_setaffinity(0, {min(cores)})
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        yield
    finally:
        os.sched_setscheduler(0, policy, priority)
        os.sched_setaffinity(0, cores)
