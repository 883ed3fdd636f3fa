"""What every plot shares. Figures are made without pyplot, so no window or global state is used.

Matplotlib is optional, and is imported only when a figure is made.
"""

import io
import itertools
from functools import partial
from pathlib import Path
from typing import Any

from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, atomic_write, check_writable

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
    """Return a colour for each policy. A baseline always has the same colour."""
    unused = [colour for name, colour in _COLOURS.items() if name not in (*policies, "optimal")]
    spare = itertools.cycle([colour_of(""), *unused[::-1], *_MORE_COLOURS])
    return [_COLOURS.get(policy) or next(spare) for policy in policies]


def escape_math(text: str) -> str:
    """Keep Matplotlib from reading a name as mathematics."""
    return text.replace("$", r"\$")


def new_figure(width: float, height: float) -> Any:
    require("plots", "matplotlib")
    from matplotlib.figure import Figure

    figure = Figure((width, height), dpi=90, layout="constrained")
    # Without this, a notebook shows a figure only once pyplot is in use.
    vars(figure)["_repr_png_"] = partial(_png_bytes, figure)
    return figure


def _png_bytes(figure: Any) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def check_plot_path(path: PathLike) -> None:
    """Fail now if no plot can be saved at `path`, rather than after a long run."""
    require("plots", "matplotlib")
    if Path(path).suffix.lower() not in _SUFFIXES:
        raise ValueError(f"{path}: cannot tell the kind of plot; use {', '.join(_SUFFIXES)}")
    check_writable(path)


def save(figure: Any, path: PathLike) -> None:
    check_plot_path(path)
    with atomic_write(path) as file:
        figure.savefig(file, format=Path(path).suffix[1:].lower())
