"""`gridwar watch`, `gridwar replay` and `gridwar play`."""

from typing import Annotated, Any

import gymnasium as gym
import typer

import baselines
from baselines.cli import flags
from baselines.cli.flags import with_flags
from baselines.evolution.gallery import find_individual
from baselines.play.options import DisplayOptions, PlayOptions, ReplayOptions
from gym_gridwar.hunt.options import HuntOptions
from gym_gridwar.mission.options import MissionOptions
from gym_gridwar.tanks.opponents import OPPONENTS, is_sparring
from gym_gridwar.tanks.options import FieldOptions


@with_flags(MissionOptions, "mission", "case", "static", "observation", "view_radius")
@with_flags(FieldOptions, "rules", "field", "cooling")
@with_flags(DisplayOptions, "display")
def watch(
    players: Annotated[
        list[str],
        typer.Argument(metavar="PLAYER...", help="Name one mission policy, or two to ten tanks."),
    ],
    *,
    world: Annotated[
        str | None, typer.Option(help="The name or file of the world. The default is m30-4e.")
    ] = None,
    mission: dict[str, Any],
    settings: flags.Settings = None,
    rules: dict[str, Any],
    seed: flags.RandomSeed = 0,
    display: dict[str, Any],
) -> None:
    """Watch a policy play one mission, or tanks fight one round."""
    if len(players) > 1:
        if world or settings or mission.get("case") or mission.get("static"):
            raise ValueError("--world, --case, --static and --set are for one mission policy")
        flags.allow_local_modules(players)
        baselines.watch_battle(players, seed=seed, **rules, **display)
        return
    (name,) = players
    if name.lower() in OPPONENTS or find_individual(name) or is_sparring(name):
        raise ValueError(f"{name} is a tank; name its opponent too, as in: {name} walls")
    policy = flags.make_policies(players, settings)
    env = gym.make("GridWar/Mission-v0", world=world or "m30-4e", **mission)
    baselines.watch_mission(policy, env, seed=seed, **display)


@with_flags(ReplayOptions, "choice")
@with_flags(DisplayOptions, "display")
def replay(
    file: Annotated[str, typer.Argument(help="The results as .json or .csv, or their journal.")],
    choice: dict[str, Any],
    display: dict[str, Any],
) -> None:
    """Replay a saved episode beside the optimal route, and say at which step it was lost."""
    baselines.replay(file, **choice, **display)


@with_flags(HuntOptions, "hunt", "case", "level")
@with_flags(FieldOptions, "rules", "field", "cooling")
@with_flags(PlayOptions, "pace")
def play(
    opponents: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TANK]...", help=f"Your opponents. {flags.TANK_HELP}"),
    ] = None,
    *,
    world: Annotated[
        str | None, typer.Option(help=f"{flags.WORLD_HELP} The default is m30.")
    ] = None,
    hunt: dict[str, Any],
    enemy: Annotated[
        str | None,
        typer.Option(help="Use online-ea (the default), exhaustive, random or module:attribute."),
    ] = None,
    rules: dict[str, Any],
    pace: dict[str, Any],
) -> None:
    """Drive the vehicle past evolving enemies, or name opponents and fight them as a tank."""
    flags.allow_local_modules([*(opponents or []), enemy or ""])
    if not opponents:
        baselines.play_vehicle(world or "m30", enemy=enemy or "online-ea", **hunt, **pace)
    elif world or hunt or enemy:
        raise ValueError("--world, --case, --level and --enemy are for the vehicle; name no tank")
    else:
        baselines.play_tank(opponents, **rules, **pace)
