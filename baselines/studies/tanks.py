"""Hong and Cho's Tables 4 and 5, and their GA beside MAP-Elites and random search."""

import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import baselines
from baselines.evaluation.matchups import Matchups
from baselines.evaluation.profiles import STYLES
from baselines.evolution.evaluator import WINNING_RATE, play_individual
from baselines.evolution.gallery import GALLERY
from baselines.evolution.genomes.genome import Genome
from baselines.runs.journal import Journal
from baselines.stats import estimate, estimate_to_json, rate
from baselines.studies.options import TanksStudy
from baselines.studies.reproduction import Run
from baselines.tables import PROFILE_COLUMNS, estimate_text, print_table, profile_cells
from gym_gridwar.utils.checks import check_choice, printable
from gym_gridwar.utils.schema import BoundedFloat

# The number of behaviours discovered, and the most frequent codes for the main loop and for a scan.
TABLE_4 = {
    "corners": (23, "000310", "001003"),
    "fire": (13, "000200", "012413"),
    "walls": (7, "400302", "412223"),
    "veteran": (4, "000313", "011112"),  # The paper's row for BigBear.
    "champion": None,
}
TABLE_5 = {
    "Rambo": "012312",
    "Master shot": "412422",
    "Bumping king": "401022",
    "Runaway": "210003",
    "Upset driver": "012112",
}
METHODS = ("ga", "map-elites", "random")
_TABLE_3_GENERATIONS = 100
_RELIABLE_WIN_RATE = 0.9
_ROBOT_ROUNDS = 60


class _Job(NamedTuple):
    opponent: str
    method: str
    seed: int


@dataclass
class _Snapshot:
    """What a search has found after some number of generations."""

    best: Genome
    win_rate: BoundedFloat
    fitness: BoundedFloat
    discoveries: list[Genome]
    styles: list[str]


@dataclass
class _Result:
    run: _Job
    at_100: _Snapshot
    at_end: _Snapshot
    job = property(attrgetter("run"))


@dataclass
class _RobotResult:
    genome: Genome
    win_rate: BoundedFloat
    job = property(attrgetter("genome"))


def run_study(run: Run, options: TanksStudy) -> dict[str, Any]:
    """Run the GA to `generations` for Table 4. Compare the methods at Table 3's 100, or fewer."""
    opponents = TABLE_4 if options.opponents is None else options.opponents
    names = list(dict.fromkeys(check_choice("opponent", name, TABLE_4) for name in opponents))
    settings = {"generations": options.generations, "fresh_rounds": options.fresh_rounds}
    if options.robot:
        if "veteran" not in names:
            raise ValueError("robot: the discoveries against veteran fight it; add that opponent")
        with closing(Matchups([options.robot], engine="robocode")) as matchups:
            matchups.rosters[0].open()  # A robot that cannot play fails now, before the evolution.
    jobs = [
        _Job(name, method, seed)
        for name in names
        for method in (METHODS if TABLE_4[name] else ["ga"])
        for seed in run.seeds
    ]
    results = run.map(
        partial(_evolve, options),
        jobs,
        journal=Journal(
            run.folder / "tanks.journal",
            settings,
            _Result,
            player_of=attrgetter("opponent", "method"),
        ),
        unit="runs",
        label=lambda job: f"{job.method} against {job.opponent}",
    )
    rounds, table_4, methods = options.fresh_rounds, {}, {}
    for name in names:
        by_method = {m: [r for r in results if r.job[:2] == (name, m)] for m in METHODS}
        final = [result.at_end for result in by_method["ga"]]
        table_4[name] = {"paper": TABLE_4[name], **_summary(final, rounds)}
        if TABLE_4[name]:
            methods[name] = {m: _summary([r.at_100 for r in by_method[m]], rounds) for m in METHODS}
    codes = _paper_codes(names, run.seeds[0], rounds)
    report = {**settings, "table_4": table_4, "methods": methods, "codes": codes}
    if options.robot:
        final = [result.at_end for result in results if result.job[:2] == ("veteran", "ga")]
        with closing(matchups):
            report["robot"] = _against_robot(run, matchups, final)
    return report


def _evolve(options: TanksStudy, job: _Job) -> _Result:
    stops = set()
    if TABLE_4[job.opponent]:
        stops.add(min(options.generations, _TABLE_3_GENERATIONS))
    if job.method == "ga":
        stops.add(options.generations)
    snapshots = []
    with tempfile.TemporaryDirectory() as folder:
        for stop in sorted(stops):  # The longer run resumes from the shorter run's checkpoint.
            evolved = baselines.evolve(
                job.opponent,
                method=job.method,
                settings=baselines.GeneticSettings(generations=stop),
                seed=job.seed,
                fresh_rounds=options.fresh_rounds,
                checkpoint=Path(folder, "checkpoint.json") if len(stops) > 1 else None,
            )
            genomes = [Genome(specimen.genome) for specimen in evolved.discoveries]
            scores = evolved.win_rate, evolved.profile.fitness
            snapshots.append(_Snapshot(Genome(evolved.best), *scores, genomes, [*evolved.styles]))
    return _Result(job, snapshots[0], snapshots[-1])


def _summary(by_seed: list[_Snapshot], rounds: int) -> dict[str, Any]:
    genomes = [genome for snapshot in by_seed for genome in snapshot.discoveries]
    counts, styles = [len(s.discoveries) for s in by_seed], [len(s.styles) for s in by_seed]
    win_rates, fitness = [s.win_rate for s in by_seed], [s.fitness for s in by_seed]
    return {
        "discovered": estimate_to_json(estimate(counts, least=0), counts),
        "named_styles": estimate_to_json(rate(styles, len(STYLES), len(STYLES)), styles),
        "win_rate": estimate_to_json(rate(win_rates, rounds), win_rates),
        "fitness": estimate_to_json(rate(fitness, rounds), fitness),
        "reliable_seeds": sum(win_rate >= _RELIABLE_WIN_RATE for win_rate in win_rates),
        "seeds_by_style": {style: sum(style in s.styles for s in by_seed) for style in STYLES},
        "most_frequent": [_commonest_code(genomes, index) for index in (0, 1)] if genomes else None,
        "best": [snapshot.best for snapshot in by_seed],
    }


def _commonest_code(genomes: list[Genome], behaviour: int) -> str:
    """The code's last gene is shown as `*`, since the choice of target has no effect in a duel."""
    return Counter(genome.codes[behaviour][:-1] for genome in genomes).most_common(1)[0][0] + "*"


def _paper_codes(opponents: list[str], seed: int, rounds: int) -> list[dict[str, Any]]:
    """Profile each of the paper's codes as a whole genome, and each row of Table 4 as a pair."""
    entries = []
    for name in opponents:
        if row := TABLE_4[name]:
            _, main, scan = row
            both = "-".join([main, scan, main, main, main])  # Hits use the main loop's code.
            entries += [("main loop", main, name), ("scan", scan, name), ("both", both, name)]
    entries += [(style, code, "walls") for style, code in TABLE_5.items() if "walls" in opponents]
    rows = []
    for role, genome, opponent in entries:
        profile = baselines.profile(genome, opponent, rounds=rounds, seed=seed)
        labels = {"paper": role, "genome": genome, "opponent": opponent, "style": profile.style}
        rows.append(labels | profile._asdict())
    return rows


def _against_robot(run: Run, matchups: Matchups, by_seed: list[_Snapshot]) -> dict[str, Any]:
    """Measure the tanks that evolved against `veteran` against a real robot, in BigBear's place."""
    best = [snapshot.best for snapshot in by_seed]
    discoveries = [genome for snapshot in by_seed for genome in snapshot.discoveries]
    identity = matchups.rosters[0].players[1].identity_for_resume()
    settings = {"robot": identity, "rounds": _ROBOT_ROUNDS}
    probe = partial(baselines.profile_batch, [*GALLERY.values()], "veteran")
    results = run.map(
        partial(_fight_robot, matchups),
        best + discoveries,
        journal=Journal(run.folder / "robot.journal", settings, _RobotResult, probe=probe),
        unit="genomes in Robocode",
    )
    win_rates = {result.genome: result.win_rate for result in results}
    best_win_rates = [win_rates[genome] for genome in best]
    return {
        "robot": matchups.opponents[0],
        "rounds": _ROBOT_ROUNDS,
        "discovered": len(discoveries),
        "still_win": sum(win_rates[genome] >= WINNING_RATE for genome in discoveries),
        "win_rate": estimate_to_json(rate(best_win_rates, _ROBOT_ROUNDS), best_win_rates),
        "by_genome": win_rates,
    }


def _fight_robot(matchups: Matchups, genome: Genome) -> _RobotResult:
    """Each round is a separate battle, as in the evolution. The genomes share one JVM."""
    (profile,) = play_individual(matchups, 0, _ROBOT_ROUNDS, genome)
    return _RobotResult(genome, profile.win_rate)


def print_report(report: dict[str, Any]) -> None:
    rows = []
    for name, row in report["table_4"].items():
        count, *codes = row["paper"] or ("-", "-")
        ours = estimate_text(row["discovered"], 1), estimate_text(row["win_rate"], 3)
        rows.append([name, " ".join(codes), " ".join(row["most_frequent"] or "-"), count, *ours])
    title = f"Table 4 ({report['generations']} generations, {len(report['seeds'])} seeds, ±95%)"
    header = ["against", "codes: paper", "ours", "found: paper", "ours", "best's win rate"]
    print_table(title, header, rows, 3)
    print("The codes are the most frequent for the main loop and for a scan.")
    print("The paper's figures in the row of veteran are against BigBear, which is lost.")
    print("The paper does not define a discovered behaviour, so the counts are not comparable.\n")
    if robot := report.get("robot"):
        print(
            f"In Robocode, {robot['still_win']} of the {robot['discovered']} discoveries against "
            f"veteran also beat {printable(robot['robot'])}, which is not BigBear.\n"
            f"The best of each seed wins {estimate_text(robot['win_rate'], 3)} of its rounds.\n"
        )

    rows = []
    for name, methods in report["methods"].items():
        for method, row in methods.items():
            win_rate, fitness = estimate_text(row["win_rate"], 3), estimate_text(row["fitness"], 3)
            counts = estimate_text(row["discovered"], 1), estimate_text(row["named_styles"], 1)
            rows.append([name, method, win_rate, row["reliable_seeds"], fitness, *counts])
    generations = min(report["generations"], _TABLE_3_GENERATIONS)
    header = ["against", "method", "best's win rate", "seeds at 90%", "fitness", "found", "styles"]
    print_table(f"Each method, for as many battles ({generations} generations)", header, rows, 2)

    rows = [
        [row["paper"], row["genome"], row["opponent"], row["style"] or "-", *profile_cells(row)]
        for row in report["codes"]
    ]
    header = ["in the paper", "genome", "against", "style here", *PROFILE_COLUMNS]
    print_table("The paper's codes here", header, rows, 4)
