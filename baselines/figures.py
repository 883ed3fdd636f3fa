"""What every plot shares. Figures are made without pyplot, so no window or global state is used."""

import io
import itertools
from pathlib import Path

from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, atomic_write

require("plots", "matplotlib")
from matplotlib.figure import Figure  # noqa: E402

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = {
    "random": "#999999",
    "rbp": "#E69F00",
    "astar": "#56B4E9",
    "ep": "#009E73",
    "ep+": "#CC79A7",
    "ep+astar": "#0072B2",
    "optimal": "#000000",
}
_MORE_COLOURS = "#882255", "#44AA99", "#999933"  # Paul Tol's.
_SUFFIXES = (".png", ".svg", ".pdf")


def colour_of(policy: str) -> str:
    return _COLOURS.get(policy, "#D55E00")


def colours_of(policies: list[str]) -> list[str]:
    """A baseline keeps its own, and the others take those that are left."""
    left = [colour for name, colour in _COLOURS.items() if name not in (*policies, "optimal")]
    spare = itertools.cycle([colour_of(""), *left[::-1], *_MORE_COLOURS])
    return [_COLOURS.get(policy) or next(spare) for policy in policies]


def escape_math(text: str) -> str:
    """Keeps Matplotlib from reading a name as mathematics."""
    return text.replace("$", r"\$")


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows Matplotlib's own figures only once pyplot is in use."""
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def new_figure(width: float, height: float) -> Figure:
    return _Figure((width, height), dpi=90, layout="constrained")


def check_plot_path(path: PathLike) -> None:
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise ValueError(f"{path}: cannot tell the kind of plot; use {', '.join(_SUFFIXES)}")


def save(figure: Figure, path: PathLike) -> None:
    check_plot_path(path)
    with atomic_write(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower())
