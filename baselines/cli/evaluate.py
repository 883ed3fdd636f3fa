"""`gridwar evaluate`."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import pettingzoo
import typer

import baselines
from baselines.cli import options
from baselines.cli.output import print_table, stdout_to_stderr
from baselines.results.episode import Episode
from baselines.results.files import check_results_path, columns_of
from baselines.results.results import Results
from baselines.runs.executors import executor_for
from baselines.stats import Estimate
from gym_gridwar.mission import Outcome
from gym_gridwar.utils.checks import check_choice
from gym_gridwar.utils.files import check_writable

_JSON_KEYS = (
    *("policy", "world", "seed", "outcome"),
    *("time", "fuel", "resistance", "actions", "seconds"),
)


def evaluate(
    policies: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[POLICY]...",
            help=f"{', '.join(baselines.names())}, or module:attribute. Default: every baseline.",
        ),
    ] = None,
    world: Annotated[
        list[str] | None, typer.Option(help=f"{options.WORLD_HELP} May repeat. Default: paper.")
    ] = None,
    case: options.Case = None,
    static: options.Static = False,
    observation: options.Observation = "sensors",
    seed: options.Seed = 0,
    seeds: Annotated[int, options.int_option("How many seeds.")] = 1,
    settings: options.Settings = None,
    out: Annotated[Path | None, options.path_option("Save the episodes as .json or .csv.")] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    journal: Annotated[
        Path | None, options.path_option("Save each episode here as it ends, and resume from it.")
    ] = None,
    as_json: options.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print only CSV.")] = False,
    game: Annotated[
        str, typer.Option(help="mission; escape, from live enemies; or enemies, to drive those.")
    ] = "mission",
    against: Annotated[
        str | None, typer.Option(help="The other side of a hunt. Default: online-ea or replan.")
    ] = None,
    compare: Annotated[
        str | None, typer.Option(metavar="POLICY", help="Compare the others with this one.")
    ] = None,
    plot: Annotated[Path | None, options.path_option("Plot into a .png, .svg or .pdf.")] = None,
) -> None:
    """Play policies on every world, and compare them with the optimum or with each other."""
    game = check_choice("game", game, ("mission", "escape", "enemies"))
    if plot:
        from baselines.figures import check_plot_path

        check_plot_path(plot)
        check_writable(plot)
    if as_json and as_csv:
        raise ValueError("--json and --csv both take standard output; choose one")
    if out:
        check_results_path(out)
        if journal and out.resolve() == journal.resolve():
            raise ValueError("--out would replace the --journal; give each a file of its own")
    with stdout_to_stderr():
        chosen = options.make_policies(policies or baselines.names(game), settings)
    if compare is not None:
        if as_json or as_csv:
            raise ValueError("--compare prints a table; leave out --json and --csv")
        compare = check_choice("policy for --compare", compare, chosen)
    env = _env(game, against, static, world=world or "paper", case=case, observation=observation)
    with stdout_to_stderr(), executor_for(jobs, scheduler) as executor:
        results = baselines.evaluate(
            chosen, env, seed=seed, seeds=seeds, executor=executor, journal=journal, progress=True
        )
    try:
        if as_json:
            keys = [*_JSON_KEYS, *columns_of(results)[len(fields(Episode)) :]]  # With a hunt's own.
            brief = [{key: getattr(episode, key) for key in keys} for episode in results]
            print(json.dumps(brief))
        elif as_csv:
            print(results.to_csv(), end="")
        else:
            privileged = {name for name, policy in chosen.items() if policy.privileged}
            _print_tables(results, game, privileged)
            if compare is not None:
                _print_comparison(results, compare)
    finally:  # A closed pipe must not cost the files.
        if out:
            results.save(out)
        if plot:
            results.plot(plot)


def _env(game: str, against: str | None, static: bool, **own: Any) -> Any:
    if game == "mission":
        if against is not None:
            raise ValueError("--against is for a hunt; add --game escape or --game enemies")
        return gym.make("GridWar/Mission-v0", static=static, **own)
    if static:
        raise ValueError("--static is for the mission; in a hunt the enemies choose their moves")
    options.allow_local_modules([against or ""])
    if game == "escape":
        return gym.make("GridWar/Escape-v0", enemy=against or "online-ea", **own)
    return pettingzoo.make("parallel", "GridWar/Enemies-v0", vehicle=against or "replan", **own)


def _print_tables(results: Results, game: str, privileged: set[str]) -> None:
    summaries = [results.summary(policy) for policy in results.policies]
    first = summaries[0]
    digits = 0 if first.seeds == 1 else 1
    sizes = [f"size {size}\nof {count}" for size, count in first.worlds_by_size.items()]
    header = [
        "policy",
        *sizes,
        f"all\nof {first.worlds}",
        "at best\ntime",
        "time /\nbest",
        "regret",
    ]
    rows = [
        [
            summary.policy + "*" * (summary.policy in privileged),
            *(f"{solved.mean:.{digits}f}" for solved in summary.solved_by_size.values()),
            summary.solved.text(digits),
            f"{summary.at_optimal_time.mean:.{digits}f}",
            _text(summary.time_ratio),
            _text(summary.regret),
        ]
        for summary in summaries
    ]
    shown = slice(None if game == "mission" else -3)  # A hunt has no optimum.
    title = "Worlds in which the vehicle was stopped" if game == "enemies" else "Worlds solved"
    seeds = f"mean of {first.seeds} seeds, " * digits
    print_table(f"{title} ({seeds}95% interval)", header[shown], [row[shown] for row in rows])
    seen = [each.label for each in Outcome if any(each.label in s.outcomes for s in summaries)]
    print_table(
        "Outcomes (episodes)",
        ["policy", *seen, "ms each"],
        [
            [s.policy, *(s.outcomes.get(label, 0) for label in seen), f"{1000 * s.seconds:.1f}"]
            for s in summaries
        ],
    )
    if privileged:
        print("* Privileged: plans on the whole world, not from the sensors.")


def _print_comparison(results: Results, other: str) -> None:
    each = [results.compare(policy, other) for policy in results.policies if policy != other]
    print_table(
        f"Less {other}, world by world (95% interval)",
        ["policy", "solved", "regret", "better in", "worse in"],
        [[c.policy, c.solved.text(1), _text(c.regret), len(c.better), len(c.worse)] for c in each],
    )


def _text(figure: Estimate | None) -> str:
    return "-" if figure is None else figure.text(3)
