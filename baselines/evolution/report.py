"""The result of a search, and the run's folder with its report and plots."""

import itertools
import json
import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from baselines import figures
from baselines.evaluation.profiles import EDGES, STYLES, Profile
from baselines.evolution.gp.program import SUFFIX, Program
from baselines.evolution.population import Cell, Generation, Individual, Specimen, cell_of
from baselines.runs.folders import ForeignFileError, check_replaceable
from gym_gridwar.errors import MissingExtraError
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import PathLike, write_text

REPORT_FILE = "report.json"
PROGRAM_FILE = f"best{SUFFIX}"
_HISTORY_FILE, _ARCHIVE_FILE = "history.png", "archive.png"
_REPORT_FORMAT = 1
_BLUE, _ORANGE = "#0072B2", "#E69F00"
_MARKS = dict(zip(STYLES, "BAMRU", strict=True))
_SHOTS, _ACCURACIES, _RAM_SHARES, _DISTANCES, _IRREGULARITIES = (
    len(edges) + 1 for edges in EDGES.values()
)


@dataclass(frozen=True)
class EvolvedTanks:
    """The result of `evolve`.

    Attributes:
        best: The `Genome` that won the final race, or with the method "gp" the `Program`.
        profile: The profile of `best` in fresh rounds, which had no part in choosing it.
        win_rates: Its win rate in those rounds against each opponent.
        discoveries: The confirmed winners, at most one for each cell of the archive.
        archive: The fittest specimen of each cell, as the search measured it.
        history: The statistics of each generation.
        seconds: The run's time, including any before a resumption but not compiling here.
        folder: The folder with the run's report, if it has one.
    """

    best: Individual
    profile: Profile
    win_rates: dict[str, float]
    discoveries: list[Specimen]
    archive: list[Specimen]
    history: list[Generation]
    seconds: float
    folder: Path | None = None

    @property
    def win_rate(self) -> float:
        return self.profile.win_rate

    @property
    def styles(self) -> dict[str, Specimen]:
        """The fittest discovery of each style that was found."""
        fittest = {specimen.profile.style: specimen for specimen in reversed(self.discoveries)}
        return {style: fittest[style] for style in STYLES if style in fittest}


def check_folder(folder: Path, method: str) -> None:
    """Refuse a folder in which `save_report` would replace a file of the user's."""
    report = check_replaceable(folder / REPORT_FILE, "discoveries", _HISTORY_FILE, _ARCHIVE_FILE)
    # Users edit programs by hand, so the file must still be the one in the report.
    path, program = folder / PROGRAM_FILE, report.get("best", {}).get("genome", "")
    if method == "gp" and path.exists() and path.read_bytes() != program.encode():
        raise ForeignFileError(path)


def save_report(run: EvolvedTanks, settings: dict[str, Any], folder: Path) -> None:
    def entry(genome: str, profile: Profile) -> dict[str, Any]:
        return {"genome": genome, "style": profile.style, **profile._asdict()}

    report = {
        "format": _REPORT_FORMAT,
        "settings": settings,
        "best": entry(run.best, run.profile),
        "win_rates": run.win_rates,
        "discoveries": [entry(*specimen) for specimen in run.discoveries],
        "history": [generation._asdict() for generation in run.history],
    }
    write_text(folder / REPORT_FILE, json.dumps(report, indent=1) + "\n")
    if isinstance(run.best, Program):
        run.best.save(folder / PROGRAM_FILE)
    opponents = printable(", ".join(run.win_rates))[:80]
    title = f"{settings['method']} against {opponents}, seed {settings['seed']}"
    try:
        _plot_history(run, title, folder / _HISTORY_FILE)
        _plot_archive(run, title, folder / _ARCHIVE_FILE)
    except MissingExtraError as error:
        warnings.warn(f"no plots: {error}", stacklevel=3)


def _plot_history(run: EvolvedTanks, title: str, path: PathLike) -> None:
    figure = figures.new_figure(9, 2.9)
    figure.suptitle(figures.escape_math(title))
    fitness, genes, cells = figure.subplots(1, 3)
    best, mean, diversity, filled = zip(*run.history, strict=True)
    generations, dot = range(1, len(best) + 1), "o" if len(best) == 1 else None
    fitness.plot(generations, best, color=_BLUE, marker=dot, label="best")
    fitness.plot(generations, mean, color=_ORANGE, marker=dot, label="mean")
    low, high = _span([*best, *mean])
    fitness.set(ylabel="fitness", ylim=(low, high + 0.03 * (high - low)))
    fitness.legend()
    genes.plot(generations, diversity, color=_BLUE, marker=dot)
    genes.set(ylabel="diversity: parts that differ", ylim=(0, 1))
    cells.plot(generations, filled, color=_BLUE, marker=dot)
    cells.set(ylabel="behaviours seen: cells filled", ylim=(0, None))
    for axes in (fitness, genes, cells):
        axes.set_xlabel("generation")
    figures.save(figure, path)


def _plot_archive(run: EvolvedTanks, title: str, path: PathLike) -> None:
    """Draw a panel for each ram share, with the other four statistics nested on its axes."""
    fitness = np.full((_RAM_SHARES, _ACCURACIES * _IRREGULARITIES, _SHOTS * _DISTANCES), math.nan)
    for _, profile in run.archive + run.discoveries:
        fitness[_position(cell_of(profile))] = profile.fitness
    low, high = _span(fitness[~np.isnan(fitness)].tolist())
    figure = figures.new_figure(9, 6.2)
    figure.suptitle(figures.escape_math(title))
    panels = figure.subplots(2, _RAM_SHARES // 2, sharex=True, sharey=True).ravel()
    for axes, values, share in zip(panels, fitness, _bins("ram_share"), strict=True):
        image = axes.imshow(values, cmap="cividis", vmin=low, vmax=high, origin="lower")
        axes.set_title(f"ram share {share}", fontsize=10)
        axes.set_xticks(np.arange(_SHOTS) * _DISTANCES + 1, _bins("shots"))
        axes.set_yticks(np.arange(_ACCURACIES) * _IRREGULARITIES + 1, _bins("accuracy"))
        axes.set(xlabel="shots; in a block, distance", ylabel="accuracy; in a block, irregularity")
        axes.label_outer()
        axes.tick_params(length=0)
        for block in range(1, _SHOTS):
            axes.axvline(block * _DISTANCES - 0.5, color="grey")
        for block in range(1, _ACCURACIES):
            axes.axhline(block * _IRREGULARITIES - 0.5, color="grey")
    for _, profile in run.discoveries:
        panel, row, column = _position(cell_of(profile))
        mark = _MARKS[profile.style] if profile.style else "•"
        panels[panel].text(column, row, mark, ha="center", va="center")
    figure.colorbar(image, ax=panels, label="fitness", shrink=0.7)
    key = ", ".join(f"{mark} {style}" for style, mark in _MARKS.items())
    figure.supxlabel(f"Confirmed winners: {key}, • no named style. White: empty.", fontsize=10)
    figures.save(figure, path)


def _span(fitness: list[float]) -> tuple[float, float]:
    """Return the range 0 to 1, widened if a user's fitness goes beyond it."""
    return min(0.0, *fitness), max(1.0, *fitness)


def _position(cell: Cell) -> tuple[int, int, int]:
    shots, accuracy, ram_share, distance, irregularity = cell
    return ram_share, accuracy * _IRREGULARITIES + irregularity, shots * _DISTANCES + distance


def _bins(name: str) -> list[str]:
    edges = EDGES[name]
    between = [f"{low}-{high}" for low, high in itertools.pairwise(edges)]
    return [f"< {edges[0]}", *between, f"≥ {edges[-1]}"]
