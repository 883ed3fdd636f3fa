"""`gridwar evaluate`."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import pettingzoo
import typer

import baselines
from baselines.cli import flags
from baselines.cli.flags import path_option, with_flags
from baselines.cli.output import stdout_to_stderr
from baselines.figures import check_plot_path
from baselines.results.episode import columns_of
from baselines.results.files import check_results_path
from baselines.results.results import Results
from baselines.results.summary import Comparison, Summary, too_hard_note
from baselines.runs.executors import executor_for
from baselines.stats import Estimate, scaled
from baselines.tables import print_table
from gym_gridwar.mission import Outcome
from gym_gridwar.mission.options import MissionOptions
from gym_gridwar.utils.checks import check_choice
from gym_gridwar.utils.files import expand_path

_JSON_KEYS = (
    *("policy", "world", "seed", "outcome"),
    *("time", "fuel", "resistance", "actions", "seconds"),
)
_WORLD_HELP = f"{flags.WORLD_HELP} The flag may repeat. The default is paper."
_POLICY_HELP = (
    f"A policy is one of {', '.join(baselines.names())}, or a file, or module:attribute. The "
    "default is every baseline that can play with the observation."
)


@with_flags(MissionOptions, "env_options", "case", "static", "observation", "view_radius")
def evaluate(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[POLICY]...", help=_POLICY_HELP)
    ] = None,
    *,
    world: Annotated[list[str] | None, typer.Option(help=_WORLD_HELP)] = None,
    env_options: dict[str, Any],
    seed: flags.Seed = 0,
    seeds: flags.Seeds = 1,
    settings: flags.Settings = None,
    out: Annotated[Path | None, path_option("Save the episodes in a .json or .csv file.")] = None,
    jobs: flags.Jobs = 1,
    scheduler: flags.Scheduler = None,
    journal: Annotated[
        Path | None, path_option("Save each episode here as it ends, and resume from this file.")
    ] = None,
    as_json: flags.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV in place of tables.")] = False,
    game: Annotated[
        str, typer.Option(help="The game is mission, escape (from live enemies) or enemies.")
    ] = "mission",
    against: Annotated[
        list[str] | None,
        typer.Option(
            help="The other side in a hunt: by default online-ea for escape, replan for enemies. "
            "Repeat the flag for a cross-play table."
        ),
    ] = None,
    compare: Annotated[
        str | None, typer.Option(metavar="POLICY", help="Compare the other policies with this one.")
    ] = None,
    plot: Annotated[Path | None, path_option("Plot the results in a .png, .svg or .pdf.")] = None,
) -> None:
    """Play policies on every world, and compare them with the optimum or with each other."""
    game = check_choice("game", game, ("mission", "escape", "enemies"))
    if plot:
        check_plot_path(plot)
    if as_json and as_csv:
        raise ValueError("--json and --csv both take standard output; choose one")
    if out:
        check_results_path(out)
    values = [setting.partition("=")[2] for setting in settings or ()]
    inputs = [*(names or ()), *(world or ()), *(against or ()), *values]
    _check_outputs({"--out": out, "--plot": plot}, journal, inputs)
    with stdout_to_stderr():
        policies = flags.make_policies(names or _default_names(game, env_options), settings)
        opponents = flags.make_policies(against or [], None)
    is_cross_play = len(opponents) > 1
    if compare is not None:
        if is_cross_play:
            raise ValueError("--compare needs one opponent; give --against only once")
        if as_json or as_csv:
            raise ValueError("--compare prints a table; leave out --json and --csv")
        compare = check_choice("policy for --compare", compare, policies)
    env = _make_env(game, [*opponents.values()], world=world or "paper", **env_options)
    with stdout_to_stderr(), executor_for(jobs, scheduler) as executor:
        results = baselines.evaluate(
            policies,
            env,
            against=opponents if is_cross_play else None,
            seed=seed,
            seeds=seeds,
            executor=executor,
            journal=journal,
            progress=True,
        )
    try:
        if as_json:
            hunt_keys = columns_of(results)[len(fields(baselines.Episode)) :]
            keys = [*_JSON_KEYS, *hunt_keys]
            print(json.dumps([{key: getattr(episode, key) for key in keys} for episode in results]))
        elif as_csv:
            typer.echo(results.to_csv().encode(), nl=False)  # UTF-8, whatever the locale.
        elif is_cross_play:
            _print_cross_play(results, game)
        else:
            _print_tables(results, game, {name for name in policies if policies[name].privileged})
            if compare is not None:
                _print_comparison(results, compare)
    finally:  # The files are written even if standard output is a closed pipe.
        if out:
            results.save(out)
        if plot:
            results.plot(plot)


def _check_outputs(
    outputs: dict[str, Path | None], journal: Path | None, inputs: list[str]
) -> None:
    """Raise a ValueError if an output would replace the journal or a file that the run reads."""
    kept = {expand_path(name).resolve(): f"the input {name}" for name in inputs if name}
    if journal:
        kept[journal.resolve()] = "the --journal"
    for flag, path in outputs.items():
        if path and (replaced := kept.get(path.resolve())):
            raise ValueError(f"{flag} would replace {replaced}; give each a file of its own")


def _default_names(game: str, env_options: dict[str, Any]) -> list[str]:
    """Return the baselines of `game`, except those that need an env with other options."""
    offered = vars(MissionOptions(**env_options))
    needs = {name: baselines.make(name).env_options.items() for name in baselines.names(game)}
    return [name for name in needs if all(offered.get(k, v) == v for k, v in needs[name])]


def _make_env(game: str, against: list[Any], static: bool = False, **kwargs: Any) -> Any:
    if game == "mission":
        if against:
            raise ValueError("--against is for a hunt; add --game escape or --game enemies")
        return gym.make("GridWar/Mission-v0", static=static, **kwargs)
    if static:
        raise ValueError("--static is for the mission; in a hunt the enemies choose their moves")
    opponent = against[0] if against else "online-ea" if game == "escape" else "replan"
    if game == "escape":
        return gym.make("GridWar/Escape-v0", enemy=opponent, **kwargs)
    return pettingzoo.make("parallel", "GridWar/Enemies-v0", vehicle=opponent, **kwargs)


def _print_tables(results: Results, game: str, privileged: set[str]) -> None:
    summaries = [results.summary(policy) for policy in results.policies]
    first = summaries[0]
    digits = 0 if first.seeds == 1 else 1
    sizes = [f"size {size}\nof {count}" for size, count in first.worlds_by_size.items()]
    header, rows = ["policy", *sizes, f"all\nof {first.worlds}", "success\nrate, %"], []
    if has_optimum := game == "mission":
        header += ["at best\ntime", "time /\nbest", "regret"]
    for summary in summaries:
        name = f"{summary.policy}*" if summary.policy in privileged else summary.policy
        by_size = [f"{solved.mean:.{digits}f}" for solved in summary.solved_by_size.values()]
        rows.append([name, *by_size, summary.solved.text(digits), _percent(summary)])
        if has_optimum:
            at_best = f"{count.mean:.{digits}f}" if (count := summary.at_optimal_time) else "-"
            rows[-1] += [at_best, _text(summary.time_ratio), _text(summary.regret)]
    title = "Worlds in which the vehicle was stopped" if game == "enemies" else "Worlds solved"
    notes = _interval_note(first), too_hard_note(summaries)
    print_table(title, header, rows, notes=notes)
    labels = [o.label for o in Outcome if any(o.label in s.outcomes for s in summaries)]
    counts = [
        [s.policy, *(s.outcomes.get(label, 0) for label in labels), f"{1000 * s.seconds:.1f}"]
        for s in summaries
    ]
    print_table("Outcomes (episodes)", ["policy", *labels, "ms each"], counts)
    if privileged:
        print("* Privileged: plans on the whole world, not from the sensors.")


def _print_cross_play(results: Results, game: str) -> None:
    table = results.cross_play()
    print_table(
        f"Episodes in which the vehicle {'was stopped' if game == 'enemies' else 'arrived'}, %",
        ["policy", *(f"against\n{opponent}" for opponent in next(iter(table.values())))],
        [[name, *(scaled(rate, 100).text(1) for rate in table[name].values())] for name in table],
        notes=["The 95% intervals cover other worlds, and with --seeds other seeds too."],
    )


def _print_comparison(results: Results, other: str) -> None:
    gaps = [results.compare(policy, other) for policy in results.policies if policy != other]
    print_table(
        f"The difference from {other}, world by world",
        ["policy", "solved", "success rate, %", "regret", "better in", "worse in"],
        [
            [
                *(gap.policy, gap.solved.text(1), _percent(gap), _text(gap.regret)),
                *(len(gap.better), len(gap.worse)),
            ]
            for gap in gaps
        ],
    )


def _interval_note(summary: Summary) -> str:
    if summary.seeds > 1:
        others = "; the other intervals also cover other worlds" if summary.worlds > 1 else ""
        return f"Counts are means of {summary.seeds} seeds, with 95% intervals over seeds{others}."
    if summary.worlds > 1:
        return "The 95% intervals cover other worlds, on this seed. --seeds covers other seeds too."
    return ""


def _percent(figures: Summary | Comparison) -> str:
    return scaled(figures.success_rate, 100).text(0 if figures.worlds <= 100 else 1)


def _text(estimate: Estimate | None) -> str:
    return "-" if estimate is None else estimate.text(3)
