"""`gridwar evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import gymnasium as gym
import typer

import baselines
from baselines.cli import options
from baselines.cli.output import aside, print_table
from baselines.evaluation.results import Results, check_results_path
from baselines.evaluation.stats import Estimate
from baselines.runner.executors import executor_for
from gym_gridwar.mission import Outcome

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
    seeds: Annotated[int, options.whole("How many seeds. Two or more give intervals.")] = 1,
    settings: options.Settings = None,
    out: Annotated[Path | None, options.path("Save the episodes as .json or .csv.")] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    journal: Annotated[
        Path | None, options.path("Save each episode here as it ends, and resume from it.")
    ] = None,
    as_json: options.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print only CSV.")] = False,
) -> None:
    """Play policies on mission worlds, and compare them with the optimum."""
    if as_json and as_csv:
        raise ValueError("--json and --csv both take standard output; choose one")
    if out:
        check_results_path(out)
        if journal and out.resolve() == journal.resolve():
            raise ValueError("--out would replace the --journal; give each a file of its own")
    with aside():
        chosen = options.make_policies(policies or baselines.names(), settings)
    env = gym.make(
        "GridWar/Mission-v0",
        world=world or "paper",
        case=case,
        static=static,
        observation=observation,
    )
    with aside(), executor_for(jobs, scheduler) as executor:
        results = baselines.evaluate(
            chosen, env, seed=seed, seeds=seeds, executor=executor, journal=journal, progress=True
        )
    try:
        if as_json:
            brief = [{key: getattr(episode, key) for key in _JSON_KEYS} for episode in results]
            print(json.dumps(brief))
        elif as_csv:
            print(results.to_csv(), end="")
        else:
            _print_tables(results, {name for name, policy in chosen.items() if policy.privileged})
    finally:  # A closed pipe must not cost the file.
        if out:
            results.save(out)


def _print_tables(results: Results, privileged: set[str]) -> None:
    summaries = [results.summary(policy) for policy in results.policies]
    first = summaries[0]
    digits = 0 if first.seeds == 1 else 1
    sizes = [f"size {size}\nof {count}" for size, count in first.worlds_by_size.items()]
    print_table(
        "Worlds solved" + (f" (mean of {first.seeds} seeds, 95% interval)" if digits else ""),
        ["policy", *sizes, f"all\nof {first.worlds}", "at best\ntime", "time /\nbest", "regret"],
        [
            [
                summary.policy + "*" * (summary.policy in privileged),
                *(solved.text(digits) for solved in summary.solved_by_size.values()),
                summary.solved.text(digits),
                summary.at_optimal_time.text(digits),
                _text(summary.time_ratio),
                _text(summary.regret),
            ]
            for summary in summaries
        ],
    )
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
    if first.seeds == 1:
        print("One seed. Add --seeds 10 for intervals.")


def _text(figure: Estimate | None) -> str:
    return "-" if figure is None else figure.text(3)
