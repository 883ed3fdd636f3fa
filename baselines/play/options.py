"""The options of playing and watching. The command line reads them, so no Numba is imported."""

from dataclasses import dataclass
from pathlib import Path

from gym_gridwar.utils.checks import check_bool
from gym_gridwar.utils.files import expand_path
from gym_gridwar.utils.options import Options, integer, number, option


@dataclass(frozen=True)
class PlayOptions(Options):
    """The pace of a game at the keyboard."""

    speed: float | None = option(
        None, "The number of steps a second. The default is 4, or 30 for tanks.", number(0.1, 1000)
    )
    fps: float = option(
        60, "The maximum frame rate. It does not change the speed.", number(1, 1000)
    )
    seed: int | None = option(None, "The random seed. By default each game differs.", integer(0))


@dataclass(frozen=True)
class DisplayOptions(Options):
    """Where an episode is shown. The default is a window."""

    out: Path | None = option(
        None,
        "Record a .gif or an .mp4, or the last frame as a .png, and open no window.",
        lambda _, path: expand_path(path),
    )
    terminal: bool = option(False, "Draw in the terminal, and open no window.", check_bool)
    fps: float | None = option(
        None, "The number of steps a second. The default is 8, or 30 for tanks.", number(0.5, 1000)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.out and self.terminal:
            raise ValueError("--out and --terminal are two places to draw; choose one")
        if self.out and self.out.suffix.lower() not in (".png", ".gif", ".mp4"):
            raise ValueError(f"{self.out}: end the name in .gif or .mp4, or in .png for one frame")


@dataclass(frozen=True)
class ReplayOptions(Options):
    """Which saved episode to replay."""

    policy: str | None = option(None, "Choose among the episodes of this policy.")
    world: str | None = option(None, "Choose among the episodes in this world.")
    seed: int | None = option(None, "Choose among the episodes with this seed.", integer(0))
    outcome: str | None = option(
        None, "Choose among the episodes with this outcome, such as death."
    )
    episode: int = option(0, "The index of the episode, among the episodes that match.")
    worlds: list[str] | None = option(None, "The worlds, if the file stores only their names.")
    static: bool = option(
        False, "The evaluation used --static. Needed if the file stores no worlds.", check_bool
    )
