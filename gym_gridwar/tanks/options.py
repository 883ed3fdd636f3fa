"""The tank game's options. This module imports no Numba, so the command line can read it."""

from dataclasses import dataclass
from typing import Any

from gym_gridwar.tanks.constants import MAX_TANKS
from gym_gridwar.utils.checks import as_list, check_bool, check_int, short_repr
from gym_gridwar.utils.options import Options, choice, integer, number, option

ACTION_KINDS = ("continuous", "discrete", "multidiscrete", "relative")
OBSERVATIONS = ("sensors", "contacts", "state", "waves", "forecasts")
# Saved states store the index of their reward.
REWARDS = ("damage", "energy", "score", "win", "victory", "margin", "share")
ENGINES = ("gridwar", "robocode")
MAX_SIDE = 20_000
MAX_TICKS = 10**9


def _check_field(name: str, size: Any) -> tuple[int, ...]:
    if len(as_list(size) or ()) != 2:
        raise ValueError(f"{name}: found {short_repr(size)}; use (width, height)")
    return tuple(check_int(name, side, 1, MAX_SIDE) for side in size)


@dataclass(frozen=True)
class FieldOptions(Options):
    """The rules that Robocode lets a battle choose."""

    field: tuple[int, int] = option(
        (800, 600), f"The width and height of the field, up to {MAX_SIDE:,} each.", _check_field
    )
    cooling: float = option(
        0.1, "The heat that a gun loses each tick, from 0.001 to 10.", number(0.001, 10)
    )
    inactivity: int = option(
        450,
        "The number of ticks without damage after which all tanks begin to lose energy.",
        integer(0, 1_000_000),
    )


@dataclass(frozen=True)
class SeatOptions(Options):
    """How one tank observes and acts. A policy may bring its own to its seat."""

    observation: str = option(
        "sensors",
        'What the tank observes. "sensors" has 48 values, "contacts" adds the last scan of each '
        "opponent, \"waves\" adds both sides' shots and the battle's hit statistics, "
        '"forecasts" adds the estimated outcome of each move, aim and power, and "state" '
        "adds everything on the field.",
        choice(OBSERVATIONS),
    )
    actions: str = option(
        "continuous",
        'The action space: "continuous", "discrete", "multidiscrete", or "relative" to move and '
        "aim relative to the opponent.",
        choice(ACTION_KINDS),
    )
    lock_radar: bool = option(
        False,
        "Let the radar search for an opponent and then follow it. The action's radar value is "
        "then ignored.",
        check_bool,
    )
    frame_skip: int = option(
        1, "The number of ticks for which each action is repeated.", integer(1, MAX_TICKS)
    )


@dataclass(frozen=True)
class TankOptions(FieldOptions, SeatOptions):
    """The options of every tank env."""

    reward: str = option(
        "victory",
        'The reward function: "victory", "share", "margin", "win", "score", "energy" or "damage".',
        choice(REWARDS),
    )
    max_ticks: int = option(
        5000,
        "The number of ticks after which a round is truncated. Robocode itself has no time limit.",
        integer(1, MAX_TICKS),
    )


@dataclass(frozen=True)
class DuelOptions(TankOptions):
    """The options of the Duel and Melee envs, in which the opponents are part of the env."""

    rounds: int = option(
        1,
        "The number of episodes in a battle. Opponents keep their memory over a battle, and "
        '"waves" and "forecasts" keep their statistics. A reset with a seed begins a new battle.',
        integer(1, MAX_TICKS),
    )
    opponent_weights: Any = option(
        None,
        "One weight for each name in the env's `opponents`. Where a seat has a list of opponents, "
        "each battle samples one in proportion to the weights, which may be assigned at any time.",
    )
    engine: str = option(
        "gridwar",
        'The engine that plays: "gridwar", or "robocode" for the real game, where a tank may be '
        "a robot's jar.",
        choice(ENGINES),
    )
    teacher: Any = option(
        None,
        'A compiled tank, such as "champion". Each info then has "teacher_action", which is what '
        "that tank would do next in the agent's place.",
    )


@dataclass(frozen=True)
class BattleOptions(TankOptions):
    """The options of the Battle env, in which every tank is an agent."""

    tanks: int = option(2, f"The number of tanks, from 2 to {MAX_TANKS}.", integer(2, MAX_TANKS))
