"""`baselines.train`: plan the runs, carry them out, and write their files."""

from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import Any, overload

from boltons.iterutils import bucketize

from baselines import figures
from baselines.learned.network import Network
from baselines.learned.policy import NetworkPolicy
from baselines.runs.folders import run_name, unused_path
from baselines.runs.jobs import run_jobs
from baselines.training.recipes import plan_of
from baselines.training.settings import TrainingSettings
from gym_gridwar.utils.checks import check_int
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, check_writable, expand_path
from gym_gridwar.utils.options import takes_options


class TrainedAgent(NetworkPolicy):
    """A policy that `train` made, with the paths of the files that it wrote, if any."""

    weight_file: Path | None = None
    plot_file: Path | None = None


@overload
def train(game: str, *, seeds: None = None, **options: Any) -> TrainedAgent: ...
@overload
def train(game: str, *, seeds: int, **options: Any) -> list[TrainedAgent]: ...
@takes_options(TrainingSettings)
def train(
    game: str,
    *,
    env: Mapping[str, Any] | None = None,
    seed: int = 0,
    seeds: int | None = None,
    out: PathLike | None = None,
    plot: PathLike | bool | None = None,
    device: str = "cpu",
    checkpoint: PathLike | None = None,
    tensorboard: PathLike | None = None,
    executor: Executor | None = None,
    progress: bool = False,
    **settings: Any,
) -> TrainedAgent | list[TrainedAgent]:
    """Train a policy with PPO, and return it. See docs/guides/training.md.

    The defaults shown for PPO's settings are the mission's. Other games and agents change some.
    Only a file that an argument names is replaced. Every other file gets a name that is free, such
    as `duel-2.npz`, and the policy's `weight_file` and `plot_file` give the paths.

    Args:
        game: "mission", "escape", "enemies", "duel" or "melee"; or the name of a reference agent,
            to train with that agent's env and settings.
        env: The options of the game's env.
        seed: The random seed. On one kind of machine, the same seed gives the same weights.
        seeds: Make this many runs, with consecutive seeds, and return a list of policies. If there
            are several, their file names end in the seed.
        out: The `.npz` weight file to write, or a folder to write `GAME.npz` in. Unless
            `checkpoint` is given, a checkpoint is kept beside that file until it is written.
        plot: An image file for the learning curves, or True for a `.png` beside the weights.
        device: The PyTorch device for the network. The envs always run on the CPU.
        checkpoint: A file that is written every 30 s. If it exists, the run resumes from it.
        tensorboard: A folder for TensorBoard's logs, in which each run gets a subfolder.
        executor: A `concurrent.futures.Executor` that carries out the runs.
        progress: Report progress on standard error.
    """
    plan = plan_of(game, {} if env is None else env, seed, settings)
    count = 1 if seeds is None else check_int("seeds", seeds, 1, 1000)
    plans = [plan_of(game, plan.env, plan.seed + index, settings) for index in range(count)]
    weight_file, is_folder = None, out is not None and expand_path(out).is_dir()
    if out is not None:
        weight_file = expand_path(out) / f"{plan.name}.npz" if is_folder else expand_path(out)
        _check_weight_file(weight_file, checkpoint)
    plot_file = _plot_file(plot, weight_file)
    logs = expand_path(tensorboard) if tensorboard else None

    jobs: list[tuple[int, Path | None]] = []
    for run_plan in plans:
        checkpoint_file = None
        if checkpoint is not None:
            checkpoint_file = _path_for_seed(checkpoint, run_plan.seed, count)
        elif weight_file:
            stem = _path_for_seed(weight_file, run_plan.seed, count).stem
            checkpoint_file = (
                weight_file.parent / f"{run_name(stem, run_plan.identity())}.checkpoint"
            )
        jobs.append((run_plan.seed, checkpoint_file))

    require("train", "torch")
    from baselines.training.run import carry_out

    # Without an executor the progress bar counts updates, and with one it counts runs.
    counts_runs = progress and executor is not None

    def train_seed(job: tuple[int, Path | None]) -> tuple[Network, Path | None]:
        run_seed, checkpoint_file = job
        return carry_out(
            plan._replace(seed=run_seed),
            checkpoint_file,
            is_named=checkpoint is not None,
            device=device,
            logs=logs,
            verbose=progress,
            shows_bar=progress and not counts_runs,
        )

    results = run_jobs(train_seed, jobs, executor, progress=counts_runs, unit="seeds")

    agents = []
    for run_plan, (network, checkpoint_file) in zip(plans, results, strict=True):
        agents.append(agent := TrainedAgent(network, f"{plan.name}-{run_plan.seed}"))
        if weight_file:
            path = _path_for_seed(weight_file, run_plan.seed, count)
            with _reserved(path, is_named=count == 1 and not is_folder) as agent.weight_file:
                agent.save(agent.weight_file)
        if checkpoint_file and checkpoint is None:
            checkpoint_file.unlink(missing_ok=True)
    if plot_file:
        if plot is True and count == 1:  # The picture is named after the weights that it shows.
            plot_file = _picture_beside(agents[0].weight_file or plot_file)
        with _reserved(plot_file, is_named=plot is not True) as plot_file:
            _plot_curves([agent.training["curve"] for agent in agents], plan.name, plot_file)
        for agent in agents:
            agent.plot_file = plot_file
    return agents[0] if seeds is None else agents


def _path_for_seed(path: PathLike, seed: int, runs: int) -> Path:
    """Return `path`, with the seed added to its name if there are several runs."""
    path = expand_path(path)
    return path.with_stem(f"{path.stem}-{seed}") if runs > 1 else path


def _picture_beside(weight_file: Path) -> Path:
    return weight_file.with_suffix(".png")


def _reserved(path: Path, is_named: bool) -> AbstractContextManager[Path]:
    """Give `path` if the user named it, or else a name that is free for it and for its picture."""
    return nullcontext(path) if is_named else unused_path(path, _picture_beside)


def _check_weight_file(weight_file: Path, checkpoint: PathLike | None) -> None:
    if weight_file.suffix.lower() != ".npz":
        raise ValueError(f"{weight_file}: end the name in .npz, or name a folder that exists")
    check_writable(weight_file)
    if checkpoint is not None and expand_path(checkpoint).resolve() == weight_file.resolve():
        raise ValueError(f"checkpoint: {checkpoint} is the weight file; name another")


def _plot_file(plot: PathLike | bool | None, weight_file: Path | None) -> Path | None:
    if plot is None or plot is False:
        return None
    if plot is True:
        if weight_file is None:
            raise ValueError("plot: True draws beside the weight file; give out, or name an image")
        require("plots", "matplotlib")
        return _picture_beside(weight_file)
    figures.check_plot_path(plot)
    return expand_path(plot)


def _plot_curves(curves: list[list[dict[str, Any]]], title: str, path: PathLike) -> None:
    """Plot the mean of the runs' curves. Several runs get a band from the lowest to the highest."""
    figure = figures.new_figure(4.2, 2.8)
    by_steps = bucketize([point for curve in curves for point in curve], itemgetter("steps"))
    millions = [steps / 1e6 for steps in sorted(by_steps)]

    def draw(axes: Any, key: str, colour: str, style: str) -> None:
        values = [[point[key] for point in by_steps[steps]] for steps in sorted(by_steps)]
        means, lows, highs = ([*map(reduce, values)] for reduce in (fmean, min, max))
        axes.plot(millions, means, style, color=colour, label=f"mean of {len(curves)} seeds")
        if len(curves) > 1:
            axes.fill_between(millions, lows, highs, color=colour, alpha=0.2, label="min to max")

    draw(axes := figure.add_subplot(), "success", figures.colour_of("trained"), ".-")
    if len(curves) > 1:
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    if "rating" in curves[0][0]:
        draw(ratings := axes.twinx(), "rating", "grey", ":")
        ratings.set(ylabel="rating (dotted)")
        ratings.grid(False)
    label = f"{curves[0][0]['scored_on']} success"
    axes.set(xlabel="million steps", ylabel=label, ylim=(0, 1), xlim=(0, None))
    axes.set_title(title, fontsize=10)
    figures.save(figure, path)
