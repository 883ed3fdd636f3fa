"""Shows a run of pictures: in a file, in the terminal or in a window."""

import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.text import Text

from gym_gridwar.display.video import write_video


def show(pictures: Iterable[Any], out: Path | None, terminal: bool, fps: float) -> None:
    if out:
        write_video(out, pictures, fps)
    elif terminal:
        _show_in_terminal(pictures, fps)
    else:
        _show_in_window(pictures, fps)


def _show_in_terminal(pictures: Iterable[str], fps: float) -> None:
    with Live(console=Console(), auto_refresh=False) as live:
        for picture in pictures:
            live.update(Text.from_ansi(picture, no_wrap=True, overflow="crop"), refresh=True)
            if sys.stdout.isatty():
                time.sleep(1 / fps)


def _show_in_window(pictures: Iterable[Any], fps: float) -> None:
    from gym_gridwar.display.window import Window, has_display

    if not has_display():
        raise ValueError("there is no display; add --out FILE.gif or --terminal")
    window = Window()
    try:
        for picture in pictures:
            window.show(picture, fps)
            if window.dismissed:
                return
        for _ in range(20):  # Two seconds to take the ending in.
            window.show(picture, 10)
    finally:
        window.close()
