"""The entries of a track side by side, as data, as a table and as a plot."""

import html
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from baselines import figures
from baselines.results.bootstrap import MIN_RUNS, probability_of_improvement
from baselines.stats import Estimate, interval_of
from baselines.tables import markdown_table
from baselines.tracks.entry import Curve, TrackEntry
from gym_gridwar.utils.checks import check_choice, printable
from gym_gridwar.utils.files import PathLike

_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "±": r"$\pm$", "[": "{[}", "*": "{*}"}
)


class TrackResults(Mapping[str, TrackEntry]):
    """A dict from each algorithm's name to its `TrackEntry`, with the user's own first.

    `Track.score` makes it from the user's `entries` and those of the references.

    Attributes:
        track: The `Track`.
        split: "test" or "validation".
        references: The names of the reference algorithms.
    """

    def __init__(
        self,
        track: Any,
        split: str,
        references: Sequence[TrackEntry],
        entries: Sequence[TrackEntry] = (),
    ) -> None:
        self.track, self.split = track, split
        self.references = [entry.name for entry in references]
        self._entries = {entry.name: entry for entry in (*entries, *references)}

    def __getitem__(self, name: str) -> TrackEntry:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        parts = "; ".join(f"{label_of(entry)} {entry.iqm.text(1)}" for entry in self.values())
        return f"<IQM on {self.title}: {parts}>"

    @property
    def title(self) -> str:
        """The track's name, version and budget, and the data that was played."""
        track = self.track
        return f"{track.name} v{track.version}, {track.budget:,} steps, {self.split} data"

    def probability_of_improvement(self, name: str, other: str) -> Estimate:
        """Return the probability that a run of `name` beats a run of `other` on a random map."""
        ours, theirs = (
            np.array(self[key if key in self else check_choice("algorithm", key, self)].map_scores)
            for key in (name, other)
        )
        return probability_of_improvement(ours, theirs, min(len(ours), len(theirs)) >= MIN_RUNS)

    def _improvements(self, name: str) -> dict[str, Estimate]:
        others = (other for other in self.references if other != name)
        return {other: self.probability_of_improvement(name, other) for other in others}

    def to_dict(self) -> dict[str, Any]:
        """Return everything as plain values. Most keys map each algorithm to its own figure."""
        track, entries = self.track, self.items()
        data = {"track": track.name, "version": track.version, "budget": track.budget}
        data |= {"split": self.split, "references": self.references}
        for key in (
            "scores",
            "privileged",
            "outside",
            "commands",
            "tuning",
            "curves",
            "map_scores",
        ):
            data[key] = {name: getattr(entry, key) for name, entry in entries}
        for key in ("iqm", "mean"):
            data[key] = {name: asdict(getattr(entry, key)) for name, entry in entries}
        data["probability_of_improvement"] = {
            name: {other: asdict(value) for other, value in self._improvements(name).items()}
            for name in self
        }
        return data

    def table(self, format: str = "latex") -> str:
        """Return a table for a paper, in the `format` "latex" (with booktabs) or "markdown"."""
        if check_choice("format", format, ("latex", "markdown")) == "markdown":
            header, *rows = table_rows(self, _escape_markdown)
            return markdown_table(header, rows, 1) + "\n"
        cells = table_rows(self, printable)
        header_line, *lines = (
            " & ".join(cell.translate(_LATEX_ESCAPES) for cell in row) + r" \\" for row in cells
        )
        columns = "l" + "r" * (len(cells[0]) - 1)
        top = [
            f"% Track {self.title}",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            header_line,
        ]
        return "\n".join([*top, r"\midrule", *lines, r"\bottomrule", r"\end{tabular}", ""])

    def plot(self, path: PathLike | None = None) -> Any:
        """Return a Matplotlib figure of the learning curves and the scores.

        With a `path`, it is also saved, as `.png`, `.svg` or `.pdf`. This needs the `plots` extra.
        """
        figure = figures.new_figure(9, max(3.2, 1.4 + 0.4 * len(self)))
        curves, scores = figure.subplots(1, 2)
        colours = figures.colours_of([*self])
        for row, (entry, colour) in enumerate(zip(self.values(), colours, strict=True)):
            _draw_curves(curves, [curve for curve in entry.curves if curve], colour)
            scores.plot(interval_of(entry.iqm), [row, row], color=colour, linewidth=2)
            scores.plot(entry.iqm.mean, row, "o", color=colour, clip_on=False)
            below = [row + 0.25] * len(entry.scores)
            scores.plot(entry.scores, below, "|", color=colour, clip_on=False)
        curves.set(xlim=(0, self.track.budget / 1e6), ylim=(0, None), xlabel="million steps")
        curves.set(ylabel="validation success (%)", title="The runs' mean and range")
        measure = "APS" if self.track.game == "duel" else "success (%)"
        labels = [figures.escape_math(printable(label_of(entry))) for entry in self.values()]
        scores.set_yticks(range(len(self)), labels)
        scores.set(ylim=(len(self) - 0.4, -0.5), xlabel=f"{self.split} {measure}")
        scores.set_title("IQM with 95% interval, above each run's mean")
        for axes in (curves, scores):
            axes.grid(alpha=0.3)
            axes.title.set_fontsize(10)
        figure.suptitle(f"Track {self.title}", fontsize=11)
        if path is not None:
            figures.save(figure, path)
        return figure


def label_of(entry: TrackEntry) -> str:
    marks = ["privileged"] * entry.privileged + ["outside the track"] * bool(entry.outside)
    return f"{entry.name} ({', '.join(marks)})" if marks else entry.name


def table_rows(results: TrackResults, escape: Callable[[str], str] = str) -> list[list[str]]:
    """Return the header and a row for each entry. `escape` is applied to the names."""
    rows = [["Algorithm", "Runs", "IQM", "Mean", *(f"P(> {name})" for name in results.references)]]
    for name, entry in results.items():
        probabilities = [
            "" if other == name else results.probability_of_improvement(name, other).text(2)
            for other in results.references
        ]
        cells = [str(len(entry.scores)), entry.iqm.text(1), entry.mean.text(1)]
        rows.append([escape(label_of(entry)), *cells, *probabilities])
    return rows


def _escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_[\]|~$]", r"\\\g<0>", html.escape(printable(text), quote=False))


def _draw_curves(axes: Any, curves: list[Curve], colour: str) -> None:
    """Runs may be validated at different steps, so each is interpolated at the steps of all."""
    if not curves:
        return
    steps = np.unique([step for curve in curves for step, _ in curve])
    values = [np.interp(steps, x, y, np.nan, np.nan) for x, y in map(np.transpose, curves)]
    axes.plot(steps / 1e6, np.nanmean(values, axis=0), ".-", color=colour)
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    axes.fill_between(steps / 1e6, low, high, color=colour, alpha=0.2, linewidth=0)
