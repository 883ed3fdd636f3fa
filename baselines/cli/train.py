"""`gridwar train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import flags
from baselines.cli.flags import int_option, path_option, with_flags
from baselines.cli.output import can_plot, stdout_to_stderr
from baselines.runs.executors import executor_for
from baselines.training.settings import TrainingSettings
from gym_gridwar.utils.checks import printable

_GAME = "The game: mission, escape, enemies, hunt, duel or melee; or an agent, such as ppo-duel."
_OUT = "The weight file to write, or a folder. By default it is GAME.npz, or the next free name."
_ENV = "An option of the game's env. Repeat the flag for each option; by default none is changed."
_NETWORK = "A module:attribute that builds your own PyTorch network. By default there is none."
_INIT = "A weight file or reference agent to start from, by default none. A hunt takes two."
_WRAP = "A module:attribute that wraps the vector env. By default there is no wrapper."
_SEED = "The random seed. On one kind of machine, the same seed gives the same weights."
_SEEDS = "The number of runs, with consecutive seeds. With several, each file name has its seed."
_CHECKPOINT = "A checkpoint to keep and resume from. By default a temporary one is beside --out."
_TENSORBOARD = "A folder for TensorBoard's logs, with a subfolder for each run. By default none."


@with_flags(TrainingSettings, "settings")
def train(
    game: Annotated[str, typer.Argument(help=_GAME)],
    *,
    out: Annotated[Path | None, path_option(_OUT)] = None,
    env: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help=_ENV)] = None,
    network: Annotated[str | None, typer.Option(metavar="MODULE:NAME", help=_NETWORK)] = None,
    init: Annotated[list[str] | None, typer.Option(metavar="POLICY", help=_INIT)] = None,
    wrap: Annotated[str | None, typer.Option(metavar="MODULE:NAME", help=_WRAP)] = None,
    settings: dict[str, Any],
    seed: Annotated[int, int_option(_SEED)] = 0,
    seeds: Annotated[int, int_option(_SEEDS)] = 1,
    device: Annotated[
        str, typer.Option(help="The network's PyTorch device, such as cuda or mps.")
    ] = "cpu",
    checkpoint: Annotated[Path | None, path_option(_CHECKPOINT)] = None,
    tensorboard: Annotated[Path | None, path_option(_TENSORBOARD)] = None,
    jobs: flags.Jobs = 1,
    scheduler: flags.Scheduler = None,
) -> None:
    """Train an agent with PPO. The defaults shown are the mission's; other games change some."""
    env_options = dict(flags.parse_assignment("--env", text) for text in env or [])
    flags.allow_local_modules([*(env or ()), *(init or ()), network or "", wrap or ""])
    plot = can_plot("matplotlib")
    with stdout_to_stderr(), executor_for(jobs, scheduler) as executor:
        runs = baselines.train(
            game,
            env=env_options,
            network=network,
            init=init or None,
            wrap=wrap,
            seed=seed,
            seeds=seeds,
            out=out or Path(),
            plot=plot,
            device=device,
            checkpoint=checkpoint,
            tensorboard=tensorboard,
            executor=executor,
            progress=True,
            **settings,
        )
    agents = [agent for run in runs for agent in (run if isinstance(run, tuple) else [run])]
    if not agents[0].weight_file:  # Under torchrun, only the first worker reports.
        return
    for agent in agents:
        print(f"Trained in {agent.training['seconds']} s: {printable(str(agent.weight_file))}")
        if agent.network.choices:
            print(f"Actions: {'sampled' if agent.network.samples else 'greedy'}")
        last = agent.training["curve"][-1]
        print(f"{last['scored_on'].capitalize()} success: {last['success']:.1%}")
    if plot:
        print(f"Learning curve: {printable(str(agents[0].plot_file))}")
