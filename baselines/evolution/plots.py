"""Pictures of a search: its fitness and diversity, and its archive."""

import itertools
import math

import numpy as np

from baselines import figures as plotting
from baselines.evaluation.profiles import EDGES, STYLES
from baselines.evolution.evolution import EvolvedTanks
from baselines.evolution.population import Cell, cell_of
from gym_gridwar.utils.files import PathLike

_BLUE, _ORANGE = "#0072B2", "#E69F00"
_MARKS = dict(zip(STYLES, "BAMRU", strict=True))
_SHOTS, _ACCURACIES, _RAM_SHARES, _DISTANCES, _IRREGULARITIES = (
    len(edges) + 1 for edges in EDGES.values()
)


def plot_history(run: EvolvedTanks, title: str, path: PathLike) -> None:
    figure = plotting.new_figure(9, 2.9)
    figure.suptitle(plotting.escape_math(title))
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
    plotting.save(figure, path)


def plot_archive(run: EvolvedTanks, title: str, path: PathLike) -> None:
    """A panel for each share of ramming, with the other four figures nested on its two axes."""
    fitness = np.full((_RAM_SHARES, _ACCURACIES * _IRREGULARITIES, _SHOTS * _DISTANCES), math.nan)
    for _, profile in run.archive + run.discoveries:
        fitness[_place(cell_of(profile))] = profile.fitness
    low, high = _span(fitness[~np.isnan(fitness)].tolist())
    figure = plotting.new_figure(9, 6.2)
    figure.suptitle(plotting.escape_math(title))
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
        panel, row, column = _place(cell_of(profile))
        mark = _MARKS[profile.style] if profile.style else "•"
        panels[panel].text(column, row, mark, ha="center", va="center")
    figure.colorbar(image, ax=panels, label="fitness", shrink=0.7)
    key = ", ".join(f"{mark} {style}" for style, mark in _MARKS.items())
    figure.supxlabel(f"Confirmed winners: {key}, • no named style. White: empty.", fontsize=10)
    plotting.save(figure, path)


def _span(fitness: list[float]) -> tuple[float, float]:
    """From 0 to 1, unless a user's fitness goes beyond."""
    return min(0.0, *fitness), max(1.0, *fitness)


def _place(cell: Cell) -> tuple[int, int, int]:
    shots, accuracy, ram_share, distance, irregularity = cell
    return ram_share, accuracy * _IRREGULARITIES + irregularity, shots * _DISTANCES + distance


def _bins(name: str) -> list[str]:
    edges = EDGES[name]
    between = [f"{low}-{high}" for low, high in itertools.pairwise(edges)]
    return [f"< {edges[0]}", *between, f"≥ {edges[-1]}"]
