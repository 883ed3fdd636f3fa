"""One training run: the loop of PPO updates, with scores, self-play, logs and checkpoints."""

import math
import re
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from baselines.learned.network import Network
from baselines.runs.folders import unused_path
from baselines.runs.progress import progress_bar
from baselines.training import scoring
from baselines.training.checkpoint import Checkpoint, can_store
from baselines.training.games import EpisodeStats, make_envs
from baselines.training.model import Model
from baselines.training.ppo import PPO
from baselines.training.recipes import Plan
from baselines.training.self_play import OpponentPool
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.extras import require

CHECKPOINT_SECONDS = 30.0
# Each score takes as long as a few updates, so short runs have fewer of them.
_MAX_SCORES, _UPDATES_PER_SCORE = 25, 40
_SNAPSHOTS = 20
_MAX_ROLLOUT_VALUES = 2**32  # Observations of 8 or 16 GB.
# PyTorch has an error class for this only on CUDA. Other devices raise a plain RuntimeError.
_OUT_OF_MEMORY = re.compile("out of memory|allocate memory|not enough memory|bad_alloc|buffer size")


def carry_out(
    plan: Plan,
    checkpoint_file: Path | None,
    *,
    is_named: bool,
    device: str,
    logs: Path | None,
    verbose: bool,
    shows_bar: bool,
) -> tuple[Network, Path | None]:
    """Train to the end, and return the network and the checkpoint file that the run used."""

    def report(message: str) -> None:
        if verbose:
            print(printable(message), file=sys.stderr)

    try:
        with one_thread(), ExitStack() as stack:
            run, checkpoint, writer = Run(plan, device), None, None
            if checkpoint_file:
                checkpoint = Checkpoint(checkpoint_file, plan.identity(), scoring.replay(plan))
                stack.enter_context(checkpoint.opened(is_named, run.set_state, report))
            if logs:
                writer = stack.enter_context(_tensorboard_writer(logs, run))
                report(f"Logging to {writer.log_dir}")
            return run.train(checkpoint, writer, shows_bar), checkpoint.path if checkpoint else None
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _OUT_OF_MEMORY.search(str(error)):
            raise
        raise ValueError(
            f"out of memory with {plan.settings.envs:,} envs and rollouts of "
            f"{plan.settings.rollout:,} steps; lower --envs or --rollout"
        ) from error


class Run:
    def __init__(self, plan: Plan, device: str) -> None:
        self.plan, settings, options = plan, plan.settings, plan.env
        envs = make_envs(plan.game, scoring.num_episodes(plan), options, validation=True)
        self.scoring_envs = envs
        if settings.samples and not envs.choices:
            raise ValueError("samples: only discrete actions can be sampled; change actions=")
        size = settings.envs * settings.rollout * envs.seats * envs.layout.size
        if size > _MAX_ROLLOUT_VALUES:
            raise ValueError(
                f"envs and rollout: a rollout's observations would have {size:,} values; "
                f"lower them so that it has at most {_MAX_ROLLOUT_VALUES:,}"
            )
        self.pool = None
        if settings.self_play:
            untrained = Model(envs, settings, seed=0).to_network()
            self.pool = OpponentPool(plan, untrained)
            options = self.pool.env_options
        self.envs = make_envs(plan.game, settings.envs, options)
        # A tank's episodes are unseen if their seeds are, but a vehicle's need unseen maps.
        self.scored_on = "validation" if envs.maps().isdisjoint(self.envs.maps()) else "training"
        self.stats = EpisodeStats(self.envs)
        on_step = [self.stats.record, self.pool.record] if self.pool else [self.stats.record]
        self.ppo = PPO(self.envs, settings, plan.seed, device, on_step)
        self.curve: list[dict[str, Any]] = []
        self.seconds = 0.0
        self.id = secrets.token_hex(8)  # A resumed run finds its TensorBoard logs by this.

    def train(self, checkpoint: Checkpoint | None, writer: Any, shows_bar: bool) -> Network:
        """Make the remaining updates, and return the network as it was scored last."""
        plan, ppo, last_save = self.plan, self.ppo, -math.inf
        if ppo.updates == plan.settings.updates:  # The checkpoint is of a finished run.
            self.curve[-1] |= self._score()
        with progress_bar("updates", plan.settings.updates, shows_bar, ppo.updates) as advance:
            while ppo.updates < plan.settings.updates:
                if checkpoint and time.monotonic() - last_save > CHECKPOINT_SECONDS:
                    checkpoint.save(self.get_state())
                    last_save = time.monotonic()
                metrics = self._update(checkpoint)
                if writer:
                    self._log(writer, metrics)
                curve = self.curve
                advance(f"{self.scored_on} success {curve[-1]['success']:.0%}" if curve else "")
        if checkpoint:
            checkpoint.save(self.get_state())
        training = {
            "command": plan.command(),
            "seed": plan.seed,
            "seconds": round(self.seconds),
            "curve": [point | {"scored_on": self.scored_on} for point in self.curve],
            "settings": asdict(plan.settings),
            "env": plan.env_record(),
            "precision": str(ppo.precision),
        }
        return replace(self._scored_network, training=training)

    def _update(self, checkpoint: Checkpoint | None) -> dict[str, float]:
        ppo, start = self.ppo, time.perf_counter()
        metrics = ppo.update()
        is_finite = all(parameter.isfinite().all() for parameter in ppo.model.parameters())
        if not (is_finite and all(map(math.isfinite, metrics.values()))):
            hint = f"; {checkpoint.path} holds the last good checkpoint" if checkpoint else ""
            raise ValueError(
                f"the loss became NaN or infinite by step {ppo.steps:,}; lower learning_rate{hint}"
            )
        if self.pool:
            if self._is_due(_SNAPSHOTS):
                self.pool.add(ppo.model.to_network())
            self.envs.vector_env.opponent_weights = self.pool.weights()
            metrics["rating"] = self.pool.rating
        scores = self.plan.settings.updates // _UPDATES_PER_SCORE
        if self._is_due(min(max(scores, 2), _MAX_SCORES)):
            metrics |= {f"training_{key}": mean for key, mean in self.stats.pop_means().items()}
            metrics |= self._score()
            self.curve.append({"steps": ppo.steps, "seconds": round(self.seconds, 1), **metrics})
        self.seconds += time.perf_counter() - start
        return metrics

    def _is_due(self, times: int) -> bool:
        """Return True after `times` evenly spaced updates of the run, including the last one."""
        return self.ppo.updates * times % self.plan.settings.updates < times

    def _score(self) -> dict[str, float]:
        """Score the network. If `samples` is not set, it samples until the run's end decides."""
        settings, network = self.plan.settings, self.ppo.model.to_network()
        if settings.samples is not None:
            network = replace(network, samples=settings.samples)
        elif network.choices and self.ppo.updates == settings.updates:
            network = replace(network, samples=scoring.plays_better_sampling(network, self.plan))
        self._scored_network = network
        return scoring.score(network, self.scoring_envs)

    def _log(self, writer: Any, metrics: dict[str, float]) -> None:
        for name, value in metrics.items():
            is_training_score = name in ("success", "return") and self.scored_on == "training"
            tag = f"training_score/{name}" if is_training_score else name
            writer.add_scalar(tag, value, self.ppo.steps)

    def get_state(self) -> dict[str, Any]:
        ppo_state = self.ppo.get_state()
        if not can_store(ppo_state["games"]):
            ppo_state["games"] = None  # A user's opponent keeps its state in an arbitrary object.
        history = [self.curve, self.seconds, self.stats.returns, self.stats.totals]
        pool_state = self.pool and self.pool.get_state()
        return {"own": history, "ppo": ppo_state, "pool": pool_state, "id": self.id}

    def set_state(self, state: dict[str, Any]) -> None:
        self.ppo.set_state(state["ppo"])
        self.curve, self.seconds, self.stats.returns, self.stats.totals = state["own"]
        self.id = state.get("id", self.id)  # Format 1 has none.
        if self.pool:
            self.pool.set_state(state["pool"])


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

    if own_log := next(logs.glob(f"*/*.{run.id}"), None):
        folder = own_log.parent
    else:
        logs.mkdir(parents=True, exist_ok=True)
        with unused_path(logs / f"{run.plan.name}-{run.plan.seed}") as folder:
            folder.mkdir()
    # Purge what a killed run logged after its checkpoint, since those steps are played again.
    return SummaryWriter(str(folder), purge_step=run.ppo.steps + 1, filename_suffix=f".{run.id}")
