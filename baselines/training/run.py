"""One training run: the loop of updates, with its checkpoints, logs and the user's callback."""

import math
import re
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from baselines.learned.network import Network
from baselines.runs.folders import unused_path
from baselines.runs.progress import progress_bar
from baselines.training.checkpoint import Checkpoint, read_checkpoint
from baselines.training.launch import started
from baselines.training.learner import Learner
from baselines.training.plan import Plan, joint_identity
from baselines.training.scoring import seed_global_generators
from baselines.training.workers import ALONE, WorkerLostError, Workers
from gym_gridwar.policies.registry import OPPONENT_SOURCES
from gym_gridwar.utils.checks import printable, to_scalar
from gym_gridwar.utils.extras import require

CHECKPOINT_SECONDS = 30.0
# PyTorch has an error class for this only on CUDA. Other devices raise a plain RuntimeError.
_OUT_OF_MEMORY = re.compile("out of memory|allocate memory|not enough memory|bad_alloc|buffer size")

Callback = Callable[[dict[str, Any]], object]


def carry_out(
    plans: list[Plan],
    checkpoint_file: Path | None,
    *,
    is_named: bool,
    device: str,
    logs: Path | None,
    callback: Callback | None,
    verbose: bool,
    shows_bar: bool,
) -> tuple[list[Network], Path | None]:
    """Train to the end as the first worker. Return the networks, and the checkpoint file used."""

    def report(message: str) -> None:
        if verbose:
            print(printable(message), file=sys.stderr)

    if is_named and checkpoint_file and checkpoint_file.is_file():
        plans = _with_stored_envs(plans, read_checkpoint(checkpoint_file)["settings"])
    plan, checkpoint, writer, restored = plans[0], None, None, [None]

    def restore(state: Any) -> None:
        run.set_state(state)
        restored[0] = state

    try:
        with one_thread(), ExitStack() as stack:
            work = partial(_follow_locally, plans, device, OPPONENT_SOURCES)
            workers = stack.enter_context(started(plan.settings.workers or 1, work))
            run = Run(plans, device, workers)
            if checkpoint_file:
                replay = [part for learner in run.learners for part in learner.fingerprint()]
                checkpoint = Checkpoint(checkpoint_file, joint_identity(plans), replay)
                stack.enter_context(checkpoint.opened(is_named, restore, report))
            workers.broadcast(restored.pop())
            if logs:
                writer = stack.enter_context(_tensorboard_writer(logs, run))
                report(f"Logging to {writer.log_dir}")
            networks = run.train(checkpoint, writer, callback, shows_bar)
            return networks, checkpoint.path if checkpoint else None
    except WorkerLostError as error:
        path = checkpoint.path if checkpoint else checkpoint_file
        if path and path.is_file() and path.stat().st_size:
            raise WorkerLostError(f"{error}; repeat the run to resume from {path}") from None
        raise WorkerLostError(f"{error}, and the run has no checkpoint") from None
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _OUT_OF_MEMORY.search(str(error)):
            raise
        raise ValueError(
            f"out of memory with {plan.settings.envs:,} envs and rollouts of "
            f"{plan.settings.rollout:,} steps; lower --envs or --rollout"
        ) from error


def follow(plans: list[Plan], device: str, workers: Workers) -> list[Network]:
    """Take part in a run as any worker but the first, and return the networks."""
    with one_thread():
        run = Run(plans, device, workers)
        if restored := workers.broadcast(None):
            run.set_state(restored)
        return run.train(None, None, None, False)


def _follow_locally(
    plans: list[Plan], device: str, opponents: dict[str, str], workers: Workers
) -> None:
    """The user's script does not run in this process, so it registers and seeds nothing here."""
    OPPONENT_SOURCES.update(opponents)
    seed_global_generators((plans[0].seed * workers.size + workers.rank) % 2**32)
    follow(plans, device, workers)


def _with_stored_envs(plans: list[Plan], stored: dict[str, Any]) -> list[Plan]:
    """The default number of envs depends on the steps, but a run that goes on must keep its own."""
    adjusted = []
    for plan in plans:
        envs = stored.get(f"{plan.side} envs", stored.get("envs"))
        if "envs" not in plan.arguments and type(envs) is int and envs >= plan.settings.minibatches:
            plan = plan._replace(settings=replace(plan.settings, envs=envs))
        adjusted.append(plan)
    return adjusted


class Run:
    """One learner, or the two sides of a hunt. The side that is behind makes the next update."""

    def __init__(self, plans: list[Plan], device: str, workers: Workers = ALONE) -> None:
        # Under torchrun every process makes its own plans, but only the first reads a checkpoint.
        envs = workers.broadcast({f"{plan.side} envs": plan.settings.envs for plan in plans})
        plans = _with_stored_envs(plans, envs)
        outline = [(plan.label, plan.seed, plan.settings) for plan in plans]
        if workers.gather(outline).count(outline) < workers.size:
            raise ValueError("workers: give every process the same game, seed and settings")
        self.workers, self.learners = workers, [Learner(plan, workers) for plan in plans]
        for learner, rival in zip(self.learners, self.learners[::-1], strict=True):
            learner.start(device, None if rival is learner else rival)
        self.id = secrets.token_hex(8)  # A resumed run finds its TensorBoard logs by this.

    def train(
        self, checkpoint: Checkpoint | None, writer: Any, callback: Callback | None, shows_bar: bool
    ) -> list[Network]:
        """Make the remaining updates, and return the networks."""
        learners, last_save = self.learners, -math.inf
        total = sum(learner.plan.settings.updates for learner in learners)
        done = sum(learner.ppo.updates for learner in learners)
        hint = f"; {checkpoint.path} holds the last good checkpoint" if checkpoint else ""
        with progress_bar("updates", total, shows_bar, done) as advance:
            while (learner := min(learners, key=attrgetter("progress"))).progress < 1:
                if self._save(checkpoint, time.monotonic() - last_save > CHECKPOINT_SECONDS):
                    last_save = time.monotonic()
                metrics = learner.update(hint)
                if writer:
                    _log(writer, learner, metrics)
                curve = learners[0].curve
                advance(f"{learner.scored_on} success {curve[-1]['success']:.0%}" if curve else "")
                figures = {"steps": learner.ppo.steps, "seconds": learner.seconds, **metrics}
                labels = {"seed": learner.plan.seed, "side": learner.plan.side}
                if self.workers.any(callback and to_scalar(callback(figures | labels)) is False):
                    break
        self._save(checkpoint, is_due=True)
        return [learner.finish() for learner in learners]

    def _save(self, checkpoint: Checkpoint | None, is_due: bool) -> bool:
        """Only the first worker has a `checkpoint`, but all of them give their states to it."""
        if saves := self.workers.any(checkpoint and is_due):
            state = self.get_state()
            if checkpoint:
                checkpoint.save(state)
        return saves

    def get_state(self) -> dict[str, Any]:
        first, *others = (learner.get_state() for learner in self.learners)
        return first | {"id": self.id, "others": others}

    def set_state(self, state: dict[str, Any]) -> None:
        states = state, *state.get("others", ())
        for learner, learner_state in zip(self.learners, states, strict=True):
            learner.set_state(learner_state)
        self.id = state.get("id", self.id)  # Format 1 has none.


def _log(writer: Any, learner: Learner, metrics: dict[str, float]) -> None:
    prefix = f"{learner.plan.side}/" if learner.plan.side else ""
    for name, value in metrics.items():
        is_training_score = name in ("success", "return") and learner.scored_on == "training"
        tag = f"training_score/{name}" if is_training_score else name
        writer.add_scalar(prefix + tag, value, learner.ppo.steps)


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit PyTorch and BLAS to one thread. More gain little here, and change the rounding."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)


def _tensorboard_writer(logs: Path, run: Run) -> Any:
    """Return a writer to the subfolder of `logs` that `run` has logged to, or else to a new one."""
    require("train", "tensorboard")
    from torch.utils.tensorboard import SummaryWriter

    plan, steps = run.learners[0].plan, max(learner.ppo.steps for learner in run.learners)
    if own_log := next(logs.glob(f"*/*.{run.id}"), None):
        folder = own_log.parent
    else:
        logs.mkdir(parents=True, exist_ok=True)
        with unused_path(logs / f"{plan.name}-{plan.seed}") as folder:
            folder.mkdir()
    # Purge what a killed run logged after its checkpoint, since those steps are played again.
    return SummaryWriter(str(folder), purge_step=steps + 1, filename_suffix=f".{run.id}")
