"""Shows a world, a policy's mission, a round between tanks, or a saved episode."""

import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.text import Text

from baselines.evaluation.rollout import Rollout
from baselines.play.options import DisplayOptions, ReplayOptions
from baselines.results.episode import Episode, HuntEpisode
from baselines.results.files import saved_episodes
from baselines.results.replay import Replay
from gym_gridwar.display.video import write_picture, write_video
from gym_gridwar.errors import WorldError
from gym_gridwar.mission import MissionEnv, Outcome, load_world, load_worlds
from gym_gridwar.mission.render.scene import opening_scene, scene_of
from gym_gridwar.mission.render.text import LEGEND, REPLAY_LEGEND, terminal_text
from gym_gridwar.policies.registry import as_policy_list, named_policy
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.options import FieldOptions
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.render.scene import scene_text
from gym_gridwar.tanks.seats.roster import Roster
from gym_gridwar.utils.checks import check_choice, check_int, encodable, printable, short_repr
from gym_gridwar.utils.files import PathLike, expand_path
from gym_gridwar.utils.options import split_options, takes_options

_TICKS_PER_GIF_FRAME = 3  # Skipping ticks keeps the file small.
_TICKS_AFTER_THE_END = 20


def show_world(world: Any, case: str | None = None, *, out: PathLike | None = None) -> None:
    """Print each `world` or `case` at its start, or draw one of them in the `.png` file `out`."""
    if out is None:
        for member in load_worlds(world, case):
            picture = encodable(terminal_text(opening_scene(member)))
            Console().print(Text.from_ansi(picture), soft_wrap=True)
        print(encodable(LEGEND))
    elif (path := expand_path(out)).suffix.lower() == ".png":
        _show_mission([opening_scene(load_world(world, case))], DisplayOptions(path))
    else:
        raise ValueError(f"{out}: pictures are PNG; end the name in .png")


@takes_options(DisplayOptions)
def watch_mission(policy: object, env: Any, *, seed: int = 0, **options: Any) -> None:
    """Show one mission, and print its outcome.

    Args:
        policy: Anything that `make` takes.
        env: A single Mission env, wrapped or not.
        seed: The seed of the env and of the policy.
    """
    display, seed = DisplayOptions(**options), check_int("seed", seed, 0)
    if not isinstance(mission := getattr(env, "unwrapped", None), MissionEnv):
        raise ValueError(f"env: found {short_repr(env)}; use a single GridWar/Mission env")
    name, player = named_policy(policy)
    steps = Rollout(player, env, [seed], [env.reset(seed=seed)[1]["world"]])
    _show_mission((scene_of(mission.worlds, mission.slots[0]) for _ in steps), display)
    vehicle = mission.vehicle
    print(
        encodable(printable(f"{name} on {mission.world.name}: {Outcome(vehicle.outcome).label}")),
        f"(time {vehicle.time}, fuel left {vehicle.fuel}, resistance {vehicle.resistance})",
    )


@takes_options(DisplayOptions, FieldOptions)
def watch_battle(tanks: Sequence[Any], *, seed: int = 0, **options: Any) -> None:
    """Show one round between tanks, and print its outcome.

    Args:
        tanks: A list of two to ten of anything that `make` takes.
        seed: The seed of the start positions and of the tanks.
    """
    display, rules = split_options(options, DisplayOptions, FieldOptions)
    tanks = as_policy_list(tanks)
    field = Field(len(tanks), rules.field, rules.cooling, rules.inactivity)
    match = Match(Roster(tanks), field, 1, check_int("seed", seed, 0))
    draw: Any = scene_text
    if not display.terminal:
        from gym_gridwar.tanks.render.frame import scene_frame as draw  # This needs pygame.
    stride = _TICKS_PER_GIF_FRAME if display.out and display.out.suffix.lower() == ".gif" else 1

    def scenes() -> Iterator[Any]:
        match.next_round()
        while not match.is_decided:
            if match.tick_count % stride == 0:
                yield match.scene
            match.tick()
        for ticks in range(0, _TICKS_AFTER_THE_END + stride, stride):
            yield replace(match.scene, afterglow=ticks)

    _show(scenes(), draw, display, (display.fps or 30) / stride)
    print(encodable(match.scene.caption))


@takes_options(ReplayOptions, DisplayOptions)
def replay(file: PathLike, **options: Any) -> None:
    """Show a saved episode beside the optimal route, and print the step at which it was lost.

    Args:
        file: Results in a `.json` or `.csv` file, or their journal.
    """
    choice, display = split_options(options, ReplayOptions, DisplayOptions)
    episodes = _matching_episodes(file, choice)
    index = check_int("--episode", choice.episode, 0, last := len(episodes) - 1)
    replayed = _replay_in_its_world(episodes[index], choice)
    if last:
        print(f"Episode {index} of 0 to {last}; --episode picks another.", file=sys.stderr)
    try:
        _show_mission(replayed.scenes(), display)
    finally:
        if display.terminal:
            print(encodable(REPLAY_LEGEND))
        print(encodable("\n".join(map(printable, replayed.report()))))


def _matching_episodes(file: PathLike, choice: ReplayOptions) -> list[Episode]:
    if not (episodes := saved_episodes(file)):
        raise ValueError(f"{file}: it holds no episode")
    for key in ("policy", "world", "seed", "outcome"):
        if (value := getattr(choice, key)) is not None:
            known = dict.fromkeys(str(getattr(episode, key)) for episode in episodes)
            if (text := str(value)) not in known:
                text = check_choice(f"--{key}", text, known)
            episodes = [episode for episode in episodes if str(getattr(episode, key)) == text]
    return episodes


def _replay_in_its_world(episode: Episode, choice: ReplayOptions) -> Replay:
    if episode.source_world is not None:
        if choice.worlds or choice.static:
            raise ValueError("the file holds its worlds; leave out --worlds and --static")
        return Replay(episode, episode.source_world)
    try:
        worlds = load_worlds(choice.worlds or episode.world)
        world = worlds[worlds.find(episode.world)]
    except WorldError as error:
        raise WorldError(f"{error}. The file has only the name; say where with --worlds") from None
    if choice.static:
        return Replay(episode, world.static())
    if isinstance(episode, HuntEpisode):
        return Replay(episode, world)
    with suppress(ValueError):  # The episode does not play out as saved with moving enemies.
        replayed = Replay(episode, world)
        print("The file has only names. If the enemies stood still, add --static.", file=sys.stderr)
        return replayed
    return Replay(episode, world.static())


def _show_mission(scenes: Iterable[Any], display: DisplayOptions) -> None:
    draw: Any = terminal_text
    if not display.terminal:
        from gym_gridwar.mission.render.frame import scene_frame as draw  # This needs pygame.
    _show(scenes, draw, display, display.fps or 8)


def _show(scenes: Iterable[Any], draw: Any, display: DisplayOptions, fps: float) -> None:
    if display.terminal:
        with Live(console=Console(), auto_refresh=False) as live:
            for text in map(encodable, map(draw, scenes)):
                live.update(Text.from_ansi(text, no_wrap=True, overflow="crop"), refresh=True)
                if sys.stdout.isatty():
                    time.sleep(1 / fps)
    elif display.out is None:
        _show_in_window(map(draw, scenes), fps)
    elif display.out.suffix.lower() == ".png":
        write_picture(display.out, draw(deque(scenes, maxlen=1)[0]))
    else:
        write_video(display.out, map(draw, scenes), fps)


def _show_in_window(frames: Iterable[Any], fps: float) -> None:
    from gym_gridwar.display.window import Window, has_display

    if not has_display():
        raise ValueError("there is no display; add --out FILE.gif or --terminal")
    with closing(Window()) as window:
        for frame in frames:
            window.show(frame, fps)
            if window.dismissed:
                return
        for _ in range(20):  # Hold the last frame for two seconds.
            window.show(frame, 10)
