"""The options of the studies. The command line reads them, so no Numba is imported."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gym_gridwar.utils.checks import check_bool
from gym_gridwar.utils.files import expand_path
from gym_gridwar.utils.options import Options, integer, option

_GENERATIONS = integer(1, 1_000_000)


def _path(name: str, value: Any) -> Path:
    return expand_path(value)


@dataclass(frozen=True)
class MissionStudy(Options):
    """Play RBP, EP, EP+ and (EP+)-A* on the 60 worlds and the 10 hard worlds."""


@dataclass(frozen=True)
class TanksStudy(Options):
    """Make Hong and Cho's Tables 4 and 5, and compare the GA with MAP-Elites and random search."""

    opponents: list[str] | None = option(None, "Run these rows of Table 4. The default is all.")
    generations: int = option(150, "The number of generations for Table 4.", _GENERATIONS)
    fresh_rounds: int = option(500, "The number of rounds for each win rate.", integer(1))
    robot: Path | None = option(None, "Also test the veteran row's tanks against this jar.", _path)


@dataclass(frozen=True)
class OnlineStudy(Options):
    """Play each vehicle against each enemy and level, and measure the online EA."""

    world: Any = option("paper", "Name a world, a scenario, a set of worlds or a path.")


@dataclass(frozen=True)
class PlannersStudy(Options):
    """Compare EP, EP+ and (EP+)-A* by their numbers of evaluations, on easy and tight worlds."""

    worlds: list[str] | None = option(None, "Run the set paper or tight. The default is both.")
    generations: int = option(500, "The largest number of generations.", _GENERATIONS)


@dataclass(frozen=True)
class SparringStudy(Options):
    """Compare the GA, MAP-Elites and GP with random search, against unseen opponents."""

    population: int = option(50, "The number of tanks in a generation.")
    generations: int = option(30, "The number of generations in a search.")
    members: int = option(200, "The number of test opponents. The fitness takes 5 battles each.")


# Each study is a module here, with the functions `run_study` and `print_report`. Its `FILES`,
# if it has any, are what it writes besides its journals and its report.
STUDIES: dict[str, type[Options]] = {
    "mission": MissionStudy,
    "tanks": TanksStudy,
    "online": OnlineStudy,
    "planners": PlannersStudy,
    "sparring": SparringStudy,
}
PLOT_MODULES = {"mission": ("matplotlib", "pygame"), "planners": ("matplotlib",)}


@dataclass(frozen=True)
class LeaderboardOptions(Options):
    """What the leaderboard measures."""

    seeds: int = option(10, "The number of seeds for the mission's policies.", integer(1))
    battles: int = option(10, "The number of battles for each pair of tanks.", integer(1))
    rounds: int = option(10, "The number of rounds in each battle.", integer(1))
    held_out: bool = option(False, "Add the reference agents on the test split.", check_bool)
    ladder: Path | None = option(None, "Add each tank's APS against this folder of jars.", _path)
    journals: Path | None = option(None, "Keep the ladders' journals here, to resume them.", _path)
    plot: Path | None = option(None, "Plot sparring against the ladder in this file.", _path)
