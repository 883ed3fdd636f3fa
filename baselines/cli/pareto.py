"""`gridwar pareto`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import baselines
from baselines.cli import options
from baselines.cli.output import print_table
from gym_gridwar import mission
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import check_writable

_RESULT = ("time", "fuel", "resistance")


def pareto(
    policies: Annotated[
        list[str] | None, typer.Argument(metavar="[POLICY]...", help="Policies to place on it.")
    ] = None,
    world: options.OneWorld = "m30-4e",
    case: options.Case = None,
    static: options.Static = False,
    observation: options.Observation = "sensors",
    seed: Annotated[int, options.int_option("Seeds the policies.")] = 0,
    settings: options.Settings = None,
    out: Annotated[Path | None, options.path_option("Plot into a .png, .svg or .pdf.")] = None,
    as_json: options.Json = False,
) -> None:
    """Give a world's exact Pareto front over time, fuel and resistance."""
    if out:
        from baselines.figures import check_plot_path

        check_plot_path(out)
        check_writable(out)
    env = mission.MissionEnv(
        mission.load_world(world, case), static=static, observation=observation
    )
    name, chosen = env.worlds[0].name, options.make_policies(policies or [], settings)
    front = mission.pareto_front(env.worlds[0])
    episodes = list(baselines.evaluate(chosen, env, seed=seed)) if chosen else []
    placed = [
        {
            **{key: getattr(episode, key) for key in ("policy", "outcome", *_RESULT)},
            "beaten_by": sum(_beats(plan, episode) for plan in front),
        }
        for episode in episodes
    ]
    if out:
        from baselines.plots.pareto import draw_front

        draw_front(out, name, front, episodes)
    if as_json:
        print(json.dumps({"world": name, "front": [*map(vars, front)], "policies": placed}))
        return
    if front:
        rows = [(plan.time, plan.fuel, plan.resistance) for plan in front]
        print_table(f"The Pareto front of {printable(name)}", _RESULT, rows, 0)
    else:
        print(f"{printable(name)} is unsolvable, so its front is empty.")
    if placed:
        header = ["policy", "outcome", *_RESULT, "points that beat it"]
        print_table("Policies", header, [list(row.values()) for row in placed], 2)


def _beats(plan: "mission.Plan", episode: baselines.Episode) -> bool:
    lead = episode.time - plan.time, plan.fuel - episode.fuel, plan.resistance - episode.resistance
    return not episode.is_success or (min(lead) >= 0 and max(lead) > 0)
