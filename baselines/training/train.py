"""`baselines.train`: plan the runs, carry them out, and write their files."""

import sys
from collections.abc import Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, overload

from baselines import figures
from baselines.learned.policy import NetworkPolicy
from baselines.runs.folders import run_name
from baselines.runs.jobs import run_jobs
from baselines.training.recipes import Plan, plan_of
from baselines.training.settings import TrainingSettings
from gym_gridwar.utils.checks import check_int, printable
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, check_writable, expand_path
from gym_gridwar.utils.options import takes_options


@overload
def train(game: str, *, seeds: None = None, **options: Any) -> NetworkPolicy: ...
@overload
def train(game: str, *, seeds: int, **options: Any) -> list[NetworkPolicy]: ...
@takes_options(TrainingSettings)
def train(
    game: str,
    *,
    env: Mapping[str, Any] | None = None,
    seed: int = 0,
    seeds: int | None = None,
    out: PathLike | None = None,
    plot: PathLike | None = None,
    device: str = "cpu",
    checkpoint: PathLike | None = None,
    tensorboard: PathLike | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **settings: Any,
) -> NetworkPolicy | list[NetworkPolicy]:
    """Train a policy with PPO, and return it. See docs/training.md.

    The defaults shown for PPO's settings are the mission's. Other games and agents change some.

    Args:
        game: "mission", "escape", "enemies", "duel" or "melee"; or the name of a reference agent,
            to train with that agent's env and settings.
        env: The options of the game's env.
        seed: The random seed. On one kind of machine, the same seed gives the same weights.
        seeds: Make this many runs, with consecutive seeds, and return a list of policies. Each
            logs to its own subfolder. If there are several, their file names end in the seed.
        out: The `.npz` weight file to write. Unless `checkpoint` is given, a checkpoint is kept
            beside that file until it is written.
        plot: An image file for the learning curves.
        device: The PyTorch device for the network. The envs always run on the CPU.
        checkpoint: A file that is written every 30 s. If it exists, the run resumes from it.
        tensorboard: A folder for TensorBoard's logs.
        executor: A `concurrent.futures.Executor` that carries out the runs.
        progress: Report progress on standard error.
    """
    plan = plan_of(game, {} if env is None else env, seed, settings)
    count = 1 if seeds is None else check_int("seeds", seeds, 1, 1000)
    if plot is not None:
        figures.check_plot_path(plot)

    weight_files, jobs = [], []
    for run_seed in range(plan.seed, plan.seed + count):
        run_plan = plan_of(game, plan.env, run_seed, settings)
        weight_file = None if out is None else path_for_seed(out, run_seed, count)
        checkpoint_file = None if checkpoint is None else path_for_seed(checkpoint, run_seed, count)
        if weight_file:
            checkpoint_file = checkpoint_file or _default_checkpoint(weight_file, run_plan)
            _check_weight_file(weight_file, checkpoint_file)
        if progress and checkpoint_file and checkpoint_file.exists():
            print(f"Resuming from {printable(str(checkpoint_file))}", file=sys.stderr)
        log_dir = expand_path(tensorboard) if tensorboard else None
        if log_dir and seeds is not None:
            log_dir /= f"{plan.name}-{run_seed}"
        weight_files.append(weight_file)
        jobs.append((run_seed, checkpoint_file, log_dir))

    require("train", "torch")
    from baselines.training.run import Run

    # Without an executor the progress bar counts updates, and with one it counts runs.
    counts_updates = progress and executor is None
    counts_runs = progress and executor is not None

    def train_seed(job: tuple[int, Path | None, Path | None]) -> NetworkPolicy:
        run_seed, checkpoint_file, log_dir = job
        run = Run(plan._replace(seed=run_seed), device)
        network = run.train(checkpoint_file, log_dir, counts_updates)
        return NetworkPolicy(network, f"{plan.name}-{run_seed}")

    agents = run_jobs(train_seed, jobs, executor, progress=counts_runs, unit="seeds")

    for agent, weight_file, (_, checkpoint_file, _) in zip(agents, weight_files, jobs, strict=True):
        if weight_file:
            agent.save(weight_file)
        if checkpoint_file and checkpoint is None:
            checkpoint_file.unlink(missing_ok=True)
    if plot is not None:
        _plot_curves([agent.training["curve"] for agent in agents], plan.name, plot)
    return agents[0] if seeds is None else agents


def path_for_seed(path: PathLike, seed: int, runs: int) -> Path:
    """Return `path`, with the seed added to its name if there are several runs."""
    path = expand_path(path)
    return path.with_stem(f"{path.stem}-{seed}") if runs > 1 else path


def _default_checkpoint(weight_file: Path, plan: Plan) -> Path:
    return weight_file.parent / f"{run_name(weight_file.stem, plan.identity())}.checkpoint"


def _check_weight_file(weight_file: Path, checkpoint_file: Path) -> None:
    if weight_file.suffix.lower() != ".npz":
        raise ValueError(f"{weight_file}: end the name in .npz")
    check_writable(weight_file)
    if checkpoint_file.resolve() == weight_file.resolve():
        raise ValueError(f"checkpoint: {checkpoint_file} is the weight file; name another")


def _plot_curves(curves: list[list[dict[str, float]]], title: str, path: PathLike) -> None:
    figure = figures.new_figure(4.2, 2.8)
    axes = figure.add_subplot()
    ratings = axes.twinx() if "rating" in curves[0][0] else None
    for curve in curves:
        millions = [point["steps"] / 1e6 for point in curve]
        rates = [point["success"] for point in curve]
        axes.plot(millions, rates, color=figures.colour_of("trained"), marker=".")
        if ratings:
            ratings.plot(millions, [point["rating"] for point in curve], ":", color="grey")
            ratings.set(ylabel="rating (dotted)")
            ratings.grid(False)
    axes.set(xlabel="million steps", ylabel="validation success", ylim=(0, 1), xlim=(0, None))
    axes.set_title(title, fontsize=10)
    figures.save(figure, path)
