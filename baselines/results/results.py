"""The episodes of an evaluation."""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, overload

from baselines.results import files
from baselines.results.comparison import Comparison, comparison_of
from baselines.results.episode import Episode, time_ratio
from baselines.results.summary import Summary, summarise_episodes
from gym_gridwar import mission
from gym_gridwar.utils.checks import check_choice
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, read_text, write_text


class Results(Sequence[Episode]):
    """The `episodes` of an evaluation, as a sequence."""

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

    def compare(self, policy: str, other: str) -> Comparison:
        """Return `policy` minus `other`, which must have played the same worlds and seeds."""
        return comparison_of(self._episodes_of(policy), self._episodes_of(other))

    def _episodes_of(self, policy: str | None) -> list[Episode]:
        if policy not in self.policies:
            policy = check_choice("policy", policy, self.policies)
        return [episode for episode in self if episode.policy == policy]

    def plot(self, path: PathLike | None = None) -> Any:
        """Return a Matplotlib figure of how often and how fast each policy wins.

        With a `path`, it is also saved, as `.png`, `.svg` or `.pdf`. This needs the `plots` extra.
        """
        from baselines.figures import save
        from baselines.results.plot import results_figure

        if not self:
            raise ValueError("plot: there are no episodes")
        figure = results_figure(self, [*map(self.summary, self.policies)])
        if path is not None:
            save(figure, path)
        return figure

    def to_dataframe(self) -> Any:
        """Return a pandas row for each episode. This needs the `plots` extra."""
        require("plots", "pandas")
        import pandas

        table = pandas.DataFrame([*map(vars, self)], columns=files.columns_of(self))
        table["is_success"] = [episode.is_success for episode in self]
        table["time_ratio"] = [*map(time_ratio, self)]
        return table.astype(dict.fromkeys(("optimal_time", "regret", "time_ratio"), float))

    def to_csv(self) -> str:
        return files.csv_text(self)

    def save(self, path: PathLike) -> None:
        """Write a `.json` file, which `load` reads back, or a `.csv` file for other tools."""
        files.check_results_path(path)
        is_csv = Path(path).suffix.lower() == ".csv"
        write_text(path, self.to_csv() if is_csv else files.json_text(self))

    @classmethod
    def load(cls, path: PathLike) -> "Results":
        """Read the `.json` file that `save` wrote to `path`."""
        if files.is_csv(text := read_text(path, files.MAX_FILE_BYTES)):
            hint = "it is for other tools and lacks the worlds; save the results as .json"
            raise ValueError(f"{path}: this is a CSV file: {hint}")
        return cls(files.episodes_in(path, text))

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
        parts = [
            f"{summary.policy} solved {summary.solved.text(1)} of {summary.worlds}"
            for summary in map(self.summary, self.policies)
        ]
        return f"<Results: {'; '.join(parts)}>"

    def _repr_html_(self) -> str:
        head = _html_row("th", ["policy", "seeds", "worlds", "won", "time / best", "regret"])
        body = ""
        for summary in map(self.summary, self.policies):
            counts = summary.seeds, summary.worlds, summary.solved.text(1)
            means = (mean.text(3) if mean else "" for mean in (summary.time_ratio, summary.regret))
            body += _html_row("td", [summary.policy, *counts, *means])
        # The class keeps a notebook from rendering names as mathematics.
        return f'<table class="tex2jax_ignore"><thead>{head}</thead><tbody>{body}</tbody></table>'


def _html_row(tag: str, cells: Iterable[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"


def in_world_set(results: Results, world_set: str) -> Results:
    names = {world.name for world in mission.load_worlds(world_set)}
    return Results(episode for episode in results if episode.world in names)
