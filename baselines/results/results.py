"""The episodes of an evaluation, with their table and their plot."""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np

from baselines.figures import colours_of, escape_math, new_figure, save
from baselines.results import files
from baselines.results.bootstrap import MIN_RUNS
from baselines.results.csv_file import csv_text
from baselines.results.episode import VERSUS, Episode, columns_of, time_ratio
from baselines.results.joining import episode_grid
from baselines.results.run_comparison import RunComparison, run_comparison_of
from baselines.results.summary import (
    Comparison,
    Summary,
    comparison_of,
    summarise_episodes,
    too_hard_note,
)
from baselines.stats import Estimate, interval_of, scaled
from gym_gridwar import mission
from gym_gridwar.utils.checks import as_list, check_choice, printable, short_repr
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, write_text


class Results(Sequence[Episode]):
    """The `episodes` of one or several evaluations, as a sequence.

    A statistic counts a repeated episode once. It raises a ValueError if a policy's episodes
    contradict each other, or do not cover each of its worlds on each of its seeds.
    """

    def __init__(self, episodes: Iterable[Episode]) -> None:
        self._episodes = tuple(episodes)

    @property
    def policies(self) -> list[str]:
        return list(dict.fromkeys(episode.policy for episode in self))

    def summary(self, policy: str | None = None) -> Summary:
        """Return the statistics of `policy`, which may be omitted if there is only one policy."""
        if policy is None and len(self.policies) == 1:
            policy = self.policies[0]
        return summarise_episodes(self._episodes_of(policy))

    @overload
    def compare(self, policy: str, other: str) -> Comparison: ...
    @overload
    def compare(self, policy: list[str], other: str | list[str]) -> RunComparison: ...
    @overload
    def compare(self, policy: str, other: list[str]) -> RunComparison: ...
    def compare(self, policy: str | list[str], other: str | list[str]) -> Comparison:
        """Return `policy` minus `other`, which must have played the same worlds and seeds.

        Either side may be a list that names the training runs of an algorithm. The result is then a
        `RunComparison`, which has intervals only if each list has at least three runs.
        """
        lists = [as_list(side) for side in (policy, other)]
        if lists == [None, None]:
            return comparison_of(self._episodes_of(policy), self._episodes_of(other))
        sides = []
        for side, names in zip((policy, other), lists, strict=True):
            sides.append([*map(self._episodes_of, [side] if names is None else names)])
            if not (0 < len({episodes[0].policy for episodes in sides[-1]}) == len(sides[-1])):
                raise ValueError(f"compare: found {short_repr(side)}; name each run once")
        has_interval = all(len(names) >= MIN_RUNS for names in lists if names)
        return run_comparison_of(sides[0], sides[1], has_interval)

    def hypervolume(
        self, policies: str | Iterable[str] | None = None, *, max_episode_steps: int | None = None
    ) -> Estimate:
        """Return the share of the true hypervolume that `policies` (by default, all) reach.

        For each world and seed, the policies' vector returns are compared with the exact Pareto
        front, with (-1, -1, -1) as the reference point. A world whose front has no volume is left
        out, and one that is too hard raises `SearchLimitError`. If the env had a step limit, pass
        it as `max_episode_steps`.
        """
        from baselines.results.hypervolume import hypervolume_share  # This imports Numba.

        names = [policies] if isinstance(policies, str) else policies
        if not (episodes := [*map(self._episodes_of, self.policies if names is None else names)]):
            raise ValueError("hypervolume: there are no policies; give at least one")
        return hypervolume_share(episodes, max_episode_steps)

    def cross_play(self) -> dict[str, dict[str, Estimate]]:
        """Return each policy's success rate against each opponent of `evaluate(against=...)`."""
        table: dict[str, dict[str, Estimate]] = {}
        for name in self.policies:
            policy, _, opponent = name.rpartition(VERSUS)
            if not policy:
                raise ValueError(f"cross_play: {name!r} names no opponent; evaluate with against=")
            table.setdefault(policy, {})[opponent] = self.summary(name).success_rate
        return table

    def _episodes_of(self, policy: Any) -> list[Episode]:
        if policy not in self.policies:
            policy = check_choice("policy", policy, self.policies)
        return [episode for episode in self if episode.policy == policy]

    def plot(self, path: PathLike | None = None) -> Any:
        """Return a Matplotlib figure of how often and how fast each policy wins.

        With a `path`, it is also saved, as `.png`, `.svg` or `.pdf`. This needs the `plots` extra.
        """
        if not self:
            raise ValueError("plot: there are no episodes")
        figure = _results_figure(self, [*map(self.summary, self.policies)])
        if path is not None:
            save(figure, path)
        return figure

    def to_dataframe(self) -> Any:
        """Return a pandas row for each episode. This needs the `plots` extra."""
        require("plots", "pandas")
        import pandas

        table = pandas.DataFrame([*map(vars, self)], columns=columns_of(self))
        table["is_success"] = [episode.is_success for episode in self]
        table["time_ratio"] = [*map(time_ratio, self)]
        return table.astype(dict.fromkeys(("optimal_time", "regret", "time_ratio"), float))

    def to_csv(self) -> str:
        return csv_text(self, files.FORMAT)

    def save(self, path: PathLike) -> None:
        """Write a `.json` file, which `load` reads back, or a `.csv` file for other tools."""
        files.check_results_path(path)
        is_csv = Path(path).suffix.lower() == ".csv"
        write_text(path, self.to_csv() if is_csv else files.json_text(self))

    @classmethod
    def load(cls, path: PathLike) -> "Results":
        """Read the `.json` file that `save` wrote to `path`."""
        return cls(files.loaded_episodes(path))

    @overload
    def __getitem__(self, index: int) -> Episode: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Episode, ...]: ...
    def __getitem__(self, index: int | slice) -> Episode | tuple[Episode, ...]:
        return self._episodes[index]

    def __len__(self) -> int:
        return len(self._episodes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Results) and self._episodes == other._episodes

    def __repr__(self) -> str:
        try:
            summaries = [*map(self.summary, self.policies)]
        except ValueError as error:
            return f"<Results: {len(self)} episodes with no summary, since {error}>"
        parts = [f"{s.policy} solved {s.solved.text(1)} of {s.worlds}" for s in summaries]
        return f"<Results: {'; '.join(parts)}>"

    def _repr_html_(self) -> str:
        try:
            summaries = [*map(self.summary, self.policies)]
        except ValueError:
            return html.escape(repr(self))
        columns = "policy", "seeds", "worlds", "won", "success rate", "time / best", "regret"
        head, body = _html_row("th", columns), ""
        for summary in summaries:
            counts = summary.seeds, summary.worlds, summary.solved.text(1)
            means = summary.success_rate, summary.time_ratio, summary.regret
            cells = (mean.text(3) if mean else "" for mean in means)
            body += _html_row("td", [summary.policy, *counts, *cells])
        note = too_hard_note(summaries)
        caption = f"<caption>{html.escape(note)}</caption>" if note else ""
        table = f"{caption}<thead>{head}</thead><tbody>{body}</tbody>"
        # The class keeps a notebook from rendering names as mathematics.
        return f'<table class="tex2jax_ignore">{table}</table>'


def _html_row(tag: str, cells: Iterable[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"


def in_world_set(results: Results, world_set: str) -> Results:
    names = {world.name for world in mission.load_worlds(world_set)}
    return Results(episode for episode in results if episode.world in names)


def _results_figure(episodes: Sequence[Episode], summaries: Sequence[Summary]) -> Any:
    has_optima = any(map(time_ratio, episodes)) and all(s.at_optimal_time for s in summaries)
    columns = 2 if has_optima else 1
    figure = new_figure(4.6 * columns, max(3.2, 1.2 + 0.3 * len(summaries)))
    panels = figure.subplots(1, columns, squeeze=False)[0]
    if not has_optima and (note := too_hard_note(summaries)):
        figure.suptitle(escape_math(printable(note)), fontsize="small", wrap=True)
    colours = colours_of([summary.policy for summary in summaries])
    names = [escape_math(printable(summary.policy)) for summary in summaries]
    for row, summary in enumerate(summaries):
        percent = scaled(summary.success_rate, 100)
        panels[0].plot(
            interval_of(percent), [row, row], color=colours[row], linewidth=2, clip_on=False
        )
        panels[0].plot(percent.mean, row, "o", color=colours[row], clip_on=False)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].set(
        xlim=(0, 100), ylim=(len(names) - 0.5, -0.5), xlabel="% of worlds won, with 95% interval"
    )
    panels[0].grid(axis="x", alpha=0.3)
    if has_optima:
        lines = _draw_profiles(panels[1], episodes, summaries, colours)
        figure.legend(lines, names, loc="outside right center", frameon=False)
    return figure


def _draw_profiles(
    axes: Any, episodes: Sequence[Episode], summaries: Sequence[Summary], colours: list[str]
) -> list[Any]:
    max_ratio, lines = 1.05 * max(filter(None, map(time_ratio, episodes))), []
    for summary, colour in zip(summaries, colours, strict=True):
        played = episode_grid(e for e in episodes if e.policy == summary.policy).values()
        ratios = np.sort([*filter(None, map(time_ratio, played))])
        edges = [1, *ratios, max_ratio]
        shares = 100 * np.searchsorted(ratios, edges, "right") / len(played)
        lines += axes.step(edges, shares, where="post", color=colour, clip_on=False)
    axes.set(
        xlim=(1, max_ratio), ylim=(-3, 103), xlabel="time / optimal time", ylabel="% won by then"
    )
    axes.grid(alpha=0.3)
    return lines
