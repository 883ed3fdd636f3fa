"""`baselines.train`: plan the runs, carry them out, and write their files."""

import itertools
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Literal, NamedTuple, overload

from baselines import figures
from baselines.learned.network import Network
from baselines.learned.policy import NetworkPolicy
from baselines.runs.folders import run_name, unused_path
from baselines.runs.jobs import run_jobs
from baselines.training.curves import plot_curves
from baselines.training.plan import joint_identity, plans_of
from baselines.training.settings import TrainingSettings, torchrun_place
from gym_gridwar.utils.checks import check_int, short_repr
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, check_writable, expand_path
from gym_gridwar.utils.options import takes_options


class TrainedAgent(NetworkPolicy):
    """A policy that `train` made, with the paths of the files that it wrote, if any."""

    weight_file: Path | None = None
    plot_file: Path | None = None


class HuntAgents(NamedTuple):
    """The `vehicle` and the `enemies` that `train("hunt")` made, each as a `TrainedAgent`."""

    vehicle: TrainedAgent
    enemies: TrainedAgent


@overload
def train(game: Literal["hunt"], *, seeds: None = None, **options: Any) -> HuntAgents: ...
@overload
def train(game: str, *, seeds: None = None, **options: Any) -> TrainedAgent: ...
@overload
def train(game: str, *, seeds: int, **options: Any) -> list[Any]: ...
@takes_options(TrainingSettings)
def train(
    game: str,
    *,
    env: Mapping[str, Any] | None = None,
    network: Callable[[Any], Any] | str | None = None,
    init: object = None,
    wrap: Callable[[Any], Any] | str | None = None,
    callback: Callable[[dict[str, Any]], object] | None = None,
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
) -> TrainedAgent | HuntAgents | list[Any]:
    """Train a policy with PPO, and return it. See docs/guides/training.md.

    The defaults shown for PPO's settings are the mission's. Other games and agents change some.
    Only a file that an argument names is replaced. Every other file gets a name that is free, such
    as `duel-2.npz`, and the policy's `weight_file` and `plot_file` give the paths.

    Args:
        game: "mission", "escape", "enemies", "duel" or "melee"; or the name of a reference agent,
            to train with that agent's env and settings. "hunt" trains the vehicle and the enemies
            against each other, and returns them as the pair `(vehicle, enemies)`.
        env: The options of the game's env.
        network: A function or class, or its "module:attribute", that takes the observation space
            and returns a `torch.nn.Module` from observations to features.
        init: A weight file, a reference agent or a trained agent to start from. A hunt takes two.
        wrap: A function or class, or its "module:attribute", that takes a vector env and returns
            it in vector wrappers. It is called for the training envs and the validation envs.
        callback: A function that gets a dict of figures after each update. If it returns False,
            the run stops there and returns its policy.
        seed: The random seed. On one kind of machine, the same seed and number of workers give
            the same weights.
        seeds: Make this many runs, with consecutive seeds, and return a list of policies. If there
            are several, their file names end in the seed.
        out: The `.npz` weight file to write, or a folder to write `GAME.npz` in. Unless
            `checkpoint` is given, a checkpoint is kept beside that file until it is written.
        plot: An image file for the learning curves, or True for a `.png` beside the weights.
        device: The PyTorch device for the network. The envs always run on the CPU.
        checkpoint: A file that is written every 30 s. If it exists, the run resumes from it. A
            finished run goes on if it is given more `steps`.
        tensorboard: A folder for TensorBoard's logs, in which each run gets a subfolder.
        executor: A `concurrent.futures.Executor` that carries out the runs.
        progress: Report progress on standard error.
    """
    rank, processes = torchrun_place()
    is_shared = processes > 1 and settings.get("workers") != 1
    if is_shared:
        if executor or settings.get("workers") not in (None, processes):
            raise ValueError(
                f"workers: torchrun started {processes}; leave out workers and executor (--jobs)"
            )
        settings["workers"] = processes
        if rank:  # Only the first worker writes files.
            out = plot = checkpoint = None
    options = {} if env is None else env
    plans = plans_of(game, options, seed, settings, init, network=network, wrap=wrap)
    plan, count = plans[0], 1 if seeds is None else check_int("seeds", seeds, 1, 1000)
    run_seeds = range(plan.seed, check_int("seed", plan.seed + count - 1, 0, 2**32 - 1) + 1)
    if not (callback is None or callable(callback)):
        raise ValueError(f"callback: found {short_repr(callback)}; use a function")
    weight_file, is_folder = None, out is not None and expand_path(out).is_dir()
    if out is not None:
        weight_file = expand_path(out) / f"{plan.name}.npz" if is_folder else expand_path(out)
        _check_weight_file(weight_file, checkpoint)
    plot_file = _plot_file(plot, weight_file)
    logs = expand_path(tensorboard) if tensorboard else None

    jobs: list[tuple[int, Path | None]] = []
    for run_seed in run_seeds:
        checkpoint_file = None
        if checkpoint is not None:
            checkpoint_file = _path_for_seed(checkpoint, run_seed, count)
        elif weight_file:
            stem = _path_for_seed(weight_file, run_seed, count).stem
            identity = joint_identity([plan._replace(seed=run_seed) for plan in plans])
            checkpoint_file = weight_file.parent / f"{run_name(stem, identity)}.checkpoint"
        jobs.append((run_seed, checkpoint_file))

    require("train", "torch")
    from baselines.training.launch import torchrun_workers
    from baselines.training.run import carry_out, follow

    # Without an executor the progress bar counts updates, and with one it counts runs.
    counts_runs = progress and executor is not None

    def train_seed(job: tuple[int, Path | None]) -> tuple[list[Network], Path | None]:
        run_seed, checkpoint_file = job
        run_plans = [plan._replace(seed=run_seed) for plan in plans]
        if is_shared and rank:
            return follow(run_plans, device, torchrun_workers()), None
        return carry_out(
            run_plans,
            checkpoint_file,
            is_named=checkpoint is not None,
            device=device,
            logs=logs,
            callback=callback,
            verbose=progress,
            shows_bar=progress and not counts_runs,
        )

    results = run_jobs(train_seed, jobs, executor, progress=counts_runs, unit="seeds")

    teams: list[list[TrainedAgent]] = []  # The agents of each run.
    for run_seed, (networks, checkpoint_file) in zip(run_seeds, results, strict=True):
        teams.append([])
        for plan, trained in zip(plans, networks, strict=True):
            teams[-1].append(agent := TrainedAgent(trained, f"{plan.label}-{run_seed}"))
            if weight_file:
                path = _path_for_seed(weight_file, run_seed, count)
                path = path.with_stem(f"{path.stem}-{plan.side}") if plan.side else path
                is_named = count == 1 and not (is_folder or plan.side)
                with _reserved(path, is_named) as agent.weight_file:
                    agent.save(agent.weight_file)
        if checkpoint_file and checkpoint is None:
            checkpoint_file.unlink(missing_ok=True)
    if plot_file:
        if (
            plot is True and count == len(plans) == 1
        ):  # It is named after the weights that it shows.
            plot_file = _picture_beside(teams[0][0].weight_file or plot_file)
        sides = zip(plans, *teams, strict=True)
        curves = {plan.label: [a.training["curve"] for a in agents] for plan, *agents in sides}
        with _reserved(plot_file, is_named=plot is not True) as plot_file:
            plot_curves(curves, plot_file)
        for agent in itertools.chain(*teams):
            agent.plot_file = plot_file
    runs = [HuntAgents(*team) if plan.side else team[0] for team in teams]
    return runs[0] if seeds is None else runs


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
