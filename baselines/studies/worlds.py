"""Writes mission worlds, checks them, and finds their exact Pareto fronts."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import baselines
from baselines.figures import check_plot_path, colour_of, escape_math, new_figure, save
from baselines.results.episode import Episode
from gym_gridwar.mission import Difficulty, MissionEnv, Plan, load_world, pareto_front, solve
from gym_gridwar.mission.maps import benchmark
from gym_gridwar.mission.maps.generate import CASES
from gym_gridwar.mission.optimum import cause_of_failure
from gym_gridwar.utils.checks import check_int, printable, to_dataclass
from gym_gridwar.utils.files import PathLike, expand_path, write_text


def write_worlds(
    out: PathLike,
    size: int | None = None,
    *,
    seed: int | None = None,
    cases: int | None = None,
    difficulty: Any = None,
    force: bool = False,
) -> list[Path]:
    """Write the bundled worlds again, or one new scenario, and return the paths of the files.

    Args:
        out: The folder to write to. For a new scenario, it may be a `.toml` file.
        size: The side length of a new scenario.
        seed: The scenario's seed. The default is 0.
        cases: The scenario's number of cases, up to 12. The default is 5.
        difficulty: The scenario's `Difficulty`, or a dict of its factors.
        force: Replace files that exist with other content.
    """
    out = expand_path(out)
    is_file = out.suffix.lower() == ".toml"
    if size is None:
        if seed is not None or cases is not None or difficulty or is_file:
            raise ValueError("--seed, --cases, --difficulty and a .toml file need --size")
        texts = {out / name: text for name, text in benchmark.files().items()}
    else:
        count = benchmark.CASES if cases is None else check_int("--cases", cases, 1, CASES)
        path = out if is_file else out / f"g{size}-{seed or 0}.toml"
        factors = to_dataclass("--difficulty", Difficulty, difficulty or {})
        texts = {path: benchmark.generated_text(size, seed or 0, count, factors)}
    for path, text in texts.items():
        if not force and path.exists() and path.read_bytes() != text.encode():
            raise ValueError(f"{path}: it exists with other content; add --force to replace it")
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, text)
    return list(texts)


def check_world(world: Any) -> tuple[bool, str]:
    """Return whether one `world` is solvable, and a text with its optimum or the cause."""
    world = load_world(world)
    if not (plan := solve(world)):
        return False, f"unsolvable for its {cause_of_failure(world)}"
    return True, f"solvable: time {plan.time}, fuel left {plan.fuel}, resistance {plan.resistance}"


def pareto(
    world: Any = "m30-4e",
    policies: object = None,
    *,
    case: str | None = None,
    seed: int = 0,
    plot: PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Return a world's Pareto front, and for each policy the number of points that dominate it.

    Args:
        world: One world: its name, its file, or a `World`.
        policies: Anything that `evaluate` takes. Each policy plays one episode.
        case: The case to play, if `world` is a scenario.
        seed: The seed of the policies.
        plot: A `.png`, `.svg` or `.pdf` file in which to plot the front and the policies.
        **options: The options of `MissionEnv`, such as `static` and `observation`.
    """
    if plot:
        check_plot_path(plot)
    env = MissionEnv(load_world(world, case), **options)
    name, front = env.worlds[0].name, pareto_front(env.worlds[0])
    episodes = baselines.evaluate(policies, env, seed=seed) if policies is not None else ()
    if plot:
        save(_plot_front(name, front, episodes), plot)
    rows = []
    for episode in episodes:
        row = {k: getattr(episode, k) for k in ("policy", "outcome", "time", "fuel", "resistance")}
        rows.append(row | {"beaten_by": sum(_dominates(plan, episode) for plan in front)})
    return {"world": name, "front": [*map(vars, front)], "policies": rows}


def _dominates(plan: Plan, episode: Episode) -> bool:
    lead = episode.time - plan.time, plan.fuel - episode.fuel, plan.resistance - episode.resistance
    return not episode.is_success or (min(lead) >= 0 and max(lead) > 0)


def _plot_front(world: str, front: Sequence[Plan], episodes: Sequence[Episode]) -> Any:
    """Plot two projections of the front: fuel against time, and resistance against time."""
    figure = new_figure(10, 4.4)
    title = f"{world}: the exact Pareto front. Up and left is better"
    successes = [episode for episode in episodes if episode.is_success]
    failures = ", ".join(f"{e.policy} ({e.outcome})" for e in episodes if not e.is_success)
    lines = [title, f"Failed, so not shown: {failures}"] if failures else [title]
    figure.suptitle(escape_math("\n".join(map(printable, lines))), wrap=True)
    projections = ("fuel", "resistance"), ("resistance", "fuel")
    for axes, (y_name, colour_name) in zip(figure.subplots(1, 2), projections, strict=True):
        x, y, shades = ([getattr(plan, k) for plan in front] for k in ("time", y_name, colour_name))
        if front:
            dots = axes.scatter(x, y, c=shades, s=45, label="front")
            best = [*itertools.accumulate(y, max)]
            axes.step(x, best, "0.7", where="post", zorder=0, label="best within that time")
            figure.colorbar(dots, label=f"{colour_name} left")
        for episode, marker in zip(successes, itertools.cycle("^sDvP*")):
            name, colour = escape_math(printable(episode.policy)), colour_of(episode.policy)
            style = {"fillstyle": "none", "markersize": 12, "markeredgewidth": 2}
            point = episode.time, getattr(episode, y_name)
            axes.plot(*point, marker, color=colour, label=name, **style)
        axes.set(xlabel="time", ylabel=f"{y_name} left")
    if front:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure
