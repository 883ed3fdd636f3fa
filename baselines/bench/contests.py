"""The rows that time a network's battles, each beside the same call with a compiled robot."""

from collections.abc import Callable
from functools import partial

import numpy as np

import baselines
from baselines.bench.timing import Burst, Case

_OPPONENT, _ROUNDS = "walls", 35


def _contest(name: str, tank: str) -> Burst:
    contest = partial(getattr(baselines, name), [tank, _OPPONENT], battles=1, rounds=_ROUNDS)
    results = baselines.battle(*contest.args, **contest.keywords)  # Both calls play these rounds.
    return lambda: contest() and round(_ROUNDS * results.mean_ticks.mean)


def _profile(tank: str) -> Burst:
    from gym_gridwar.tanks.match import Match
    from gym_gridwar.tanks.physics.field import Field
    from gym_gridwar.tanks.seats.roster import Roster

    match, ticks = Match(Roster([tank, _OPPONENT]), Field(2), 1, 0), 0
    generator = np.random.default_rng(0)
    for _ in range(_ROUNDS):  # A profile has no count of ticks, so play its rounds once here.
        match.restart(generator)
        ticks += match.play_round().ticks
    return lambda: baselines.profile(tank, _OPPONENT, rounds=_ROUNDS) and ticks


_CALLS: dict[str, Callable[[str], Burst]] = {
    "battle": partial(_contest, "battle"),
    "round_robin": partial(_contest, "round_robin"),
    "profile": _profile,
}
CONTEST_CASES = [
    Case(f"{name}, {tank}", partial(prepare, tank), peers)
    for name, prepare in _CALLS.items()
    for tank, peers in (("ppo-waves", (f"{name}, champion",)), ("champion", ()))
]
