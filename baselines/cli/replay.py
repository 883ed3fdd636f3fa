"""`gridwar replay`."""

import sys
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from baselines.cli import options
from baselines.cli.showing import show
from baselines.results.episode import Episode, HuntEpisode
from baselines.results.saved import saved_episodes
from gym_gridwar import mission
from gym_gridwar.display.video import write_picture
from gym_gridwar.errors import WorldError
from gym_gridwar.utils.checks import check_choice, check_float, check_int, printable

if TYPE_CHECKING:
    from baselines.results.replay import Replay


def replay(
    file: Annotated[str, typer.Argument(help="Results as .json or .csv, or their journal.")],
    policy: Annotated[str | None, typer.Option(help="Only this policy's episodes.")] = None,
    world: Annotated[str | None, typer.Option(help="Only those in this world.")] = None,
    seed: Annotated[int | None, options.int_option("Only those on this seed.")] = None,
    outcome: Annotated[str | None, typer.Option(help="Only this ending, such as death.")] = None,
    episode: Annotated[int, options.int_option("Which of those, from 0.")] = 0,
    worlds: Annotated[
        list[str] | None, typer.Option(help="Where the worlds are, if the file has only names.")
    ] = None,
    static: Annotated[
        bool, typer.Option("--static", help="For such a file: the enemies stood still.")
    ] = False,
    out: Annotated[
        Path | None,
        options.path_option("Record a .gif or .mp4, or the end as a .png; open no window."),
    ] = None,
    terminal: Annotated[bool, typer.Option("--terminal", help="Draw in the terminal.")] = False,
    fps: Annotated[float, typer.Option(help="Actions a second.")] = 8,
) -> None:
    """Play a saved episode again, beside the optimal route, and say where it was lost."""
    from gym_gridwar.mission.render.text import REPLAY_LEGEND, terminal_text

    check_float("--fps", fps, 0.5, 1000)
    if out and terminal:
        raise ValueError("--out and --terminal are two places to draw; choose one")
    if out and out.suffix.lower() not in (".gif", ".mp4", ".png"):
        raise ValueError(f"{out}: end the name in .gif, .mp4 or .png")
    chosen = _matching(file, {"policy": policy, "world": world, "seed": seed, "outcome": outcome})
    played = _replay_of(chosen[check_int("--episode", episode, 0, len(chosen) - 1)], worlds, static)
    if len(chosen) > 1:
        print(
            f"Episode {episode} of 0 to {len(chosen) - 1}; --episode picks another.",
            file=sys.stderr,
        )
    draw: Any = terminal_text
    if not terminal:
        from gym_gridwar.mission.render.frame import scene_frame as draw
    try:
        if out and out.suffix.lower() == ".png":
            write_picture(out, draw(deque(played.scenes(), 1)[0]))
        else:
            show(map(draw, played.scenes()), out, terminal, fps)
    finally:
        print(*[REPLAY_LEGEND] * terminal, *map(printable, played.report()), sep="\n")


def _matching(file: str, wanted: dict[str, Any]) -> list[Episode]:
    if not (episodes := saved_episodes(file)):
        raise ValueError(f"{file}: it holds no episode")
    for key, value in wanted.items():
        if value is not None:
            known = dict.fromkeys(str(getattr(each, key)) for each in episodes)
            own = str(value) if str(value) in known else check_choice(f"--{key}", str(value), known)
            episodes = [each for each in episodes if str(getattr(each, key)) == own]
    return episodes


def _replay_of(episode: Episode, places: list[str] | None, static: bool) -> "Replay":
    from baselines.results.replay import Replay

    if episode.source_world is not None:
        if places or static:
            raise ValueError("the file holds its worlds; leave out --worlds and --static")
        return Replay(episode, episode.source_world)
    try:
        known = mission.load_worlds(places or episode.world)
        world = known[known.find(episode.world)]
    except WorldError as error:
        raise WorldError(f"{error}. The file has only the name; say where with --worlds") from None
    if static:
        return Replay(episode, world.static())
    if isinstance(episode, HuntEpisode):
        return Replay(episode, world)
    with suppress(ValueError):
        played = Replay(episode, world)
        print("The file has only names. If the enemies stood still, add --static.", file=sys.stderr)
        return played
    return Replay(episode, world.static())
