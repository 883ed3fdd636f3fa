"""`gridwar train`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from baselines.cli import options
from baselines.cli.output import can_plot, stdout_to_stderr
from baselines.runs.executors import executor_for
from baselines.runs.jobs import run_jobs
from baselines.training.settings import TrainingSettings
from gym_gridwar.utils.checks import check_int, printable
from gym_gridwar.utils.files import check_writable

_GAME_HELP = "mission, escape, enemies, duel or melee; or a reference agent, such as ppo-duel."


def _real(help: str) -> Any:
    return typer.Option(help=help)


def train(
    game: Annotated[str, typer.Argument(help=_GAME_HELP)],
    out: Annotated[Path | None, options.path_option("The weight file. Default: GAME.npz.")] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="An option of the game's env.")
    ] = None,
    steps: Annotated[int | None, options.int_option("Of the games, in all.")] = None,
    envs: Annotated[int | None, options.int_option("Games at once.")] = None,
    rollout: Annotated[
        int | None, options.int_option("Steps of each game between updates.")
    ] = None,
    minibatches: Annotated[int | None, options.int_option("In an update.")] = None,
    epochs: Annotated[int | None, options.int_option("Passes over each rollout.")] = None,
    learning_rate: Annotated[float | None, _real("At first. It falls to 0.")] = None,
    discount: Annotated[float | None, _real("For each step.")] = None,
    gae_lambda: Annotated[float | None, _real("Of the advantages.")] = None,
    clip: Annotated[float | None, _real("Of the change in an action's odds.")] = None,
    entropy: Annotated[float | None, _real("Its weight at first. It falls to 0.")] = None,
    value_weight: Annotated[float | None, _real("Of the value's error.")] = None,
    layers: Annotated[str | None, typer.Option(help="Their sizes, as in 128,128.")] = None,
    memory: Annotated[int | None, options.int_option("A GRU's size. 0 is feed-forward.")] = None,
    samples: Annotated[
        bool | None, typer.Option(help="Whether the finished agent draws its actions.")
    ] = None,
    self_play: Annotated[float | None, _real("The share of battles against its past.")] = None,
    pool: Annotated[int | None, options.int_option("How many past nets it meets.")] = None,
    precision: Annotated[str | None, typer.Option(help="auto, bfloat16 or float32.")] = None,
    seed: Annotated[int, options.int_option("Fixes the run, on one kind of machine.")] = 0,
    seeds: Annotated[int, options.int_option("Runs, each with its seed in its files' names.")] = 1,
    device: Annotated[str, typer.Option(help="For the net, as in cuda.")] = "cpu",
    checkpoint: Annotated[
        Path | None,
        options.path_option(
            "A run in it resumes. Default: beside the weights, until they are written."
        ),
    ] = None,
    tensorboard: Annotated[
        Path | None, options.path_option("A folder for TensorBoard's logs.")
    ] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Train an agent by PPO. A setting that is not given is as the game or the agent has it."""
    flags = dict(locals())
    from baselines.training.recipes import plan_of

    given = {key: flags[key] for key in vars(TrainingSettings()) if flags[key] is not None}
    if layers is not None:
        given["layers"] = [
            options.parse_assignment("", f"={size}")[1] for size in layers.split(",")
        ]
    own = dict(options.parse_assignment("--env", each) for each in env or [])
    options.allow_local_modules(env or [])
    numbers = range(seed, seed + check_int("--seeds", seeds, 1, 1000))
    plans = {number: plan_of(game, own, number, given) for number in numbers}
    path = out or Path(f"{plans[seed].name}.npz")
    if path.suffix.lower() != ".npz":
        raise ValueError(f"{path}: end the name in .npz")

    def of_seed(name: Path, number: int) -> Path:
        return name.with_stem(f"{name.stem}-{number}") if seeds > 1 else name

    work = {}
    with stdout_to_stderr():
        for number, plan in plans.items():
            check_writable(weights := of_seed(path, number))
            if checkpoint is None:
                stem = options.run_folder(weights.parent, weights.stem, plan.identity())
                resumed = Path(f"{stem}.checkpoint")
            else:
                resumed = of_seed(checkpoint, number)
            if resumed.resolve() == weights.resolve():
                raise ValueError("--checkpoint: it is the weight file; name another")
            logs = tensorboard and tensorboard / f"{plan.name}-{number}"
            work[number] = plan, device, resumed, logs
        with executor_for(jobs, scheduler) as executor:
            one = partial(_train_one, work, executor is None)
            agents = run_jobs(one, numbers, executor, progress=executor is not None, unit="seeds")
    for number, agent in zip(numbers, agents, strict=True):
        agent.save(weights := of_seed(path, number))
        if checkpoint is None:
            work[number][2].unlink(missing_ok=True)
        took, success = agent.training["seconds"], agent.training["curve"][-1]["success"]
        print(f"Trained in {took} s: {printable(str(weights))}\nHeld-out success: {success:.1%}")
    if can_plot("matplotlib"):
        from baselines.plots.learning_curves import plot_curves

        plot_curves([[agent.network for agent in agents]], path.with_suffix(".png"))
        print(f"Its learning curve: {printable(str(path.with_suffix('.png')))}")


def _train_one(work: dict[int, Any], progress: bool, seed: int) -> Any:
    from baselines.training.train import carry_out

    if (resumed := work[seed][2]).exists():
        print(f"Resuming from {printable(str(resumed))}", file=sys.stderr)
    return carry_out(*work[seed], progress)  # type: ignore[call-arg]
