"""One training run: the loop of PPO updates, with validation, self-play, logs and checkpoints."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from baselines.learned.network import Network
from baselines.runs.progress import progress_bar
from baselines.training import checkpoint
from baselines.training.games import EpisodeStats, make_envs
from baselines.training.model import Model
from baselines.training.ppo import PPO
from baselines.training.recipes import Plan
from baselines.training.self_play import OpponentPool
from gym_gridwar.utils.extras import require

CHECKPOINT_SECONDS = 30.0
# Each validation takes as long as a few updates, so short runs have fewer of them.
_MAX_VALIDATIONS, _UPDATES_PER_VALIDATION = 25, 40
_VALIDATION_ENVS = {"mission": 2048, "escape": 1024}  # The slower games use 256.
_VALIDATION_SEED = 2**39
_SNAPSHOTS = 20
_MAX_ROLLOUT_VALUES = 2**32  # Observations of 8 or 16 GB.


class Run:
    def __init__(self, plan: Plan, device: str) -> None:
        self.plan, settings, options = plan, plan.settings, plan.env
        num_envs = min(_VALIDATION_ENVS.get(plan.game, 256), 4 * settings.envs)
        self.validation_envs = envs = make_envs(plan.game, num_envs, options, validation=True)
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
        self.stats = EpisodeStats(self.envs)
        on_step = [self.stats.record, self.pool.record] if self.pool else [self.stats.record]
        self.ppo = PPO(self.envs, settings, plan.seed, device, on_step)
        self.curve: list[dict[str, float]] = []
        self.seconds = 0.0

    def train(self, checkpoint_file: Path | None, log_dir: Path | None, progress: bool) -> Network:
        """Train to the end, from `checkpoint_file` if that exists, and return the network."""
        plan, ppo, identity = self.plan, self.ppo, self.plan.identity()
        if checkpoint_file and (state := checkpoint.load(checkpoint_file, identity)):
            self._set_state(state)
        with (
            one_thread(),
            progress_bar("updates", plan.settings.updates, progress, ppo.updates) as advance,
            _tensorboard_writer(log_dir, ppo.steps) if log_dir else nullcontext() as writer,
        ):
            last_save = -math.inf
            while ppo.updates < plan.settings.updates:
                if checkpoint_file and time.monotonic() - last_save > CHECKPOINT_SECONDS:
                    checkpoint.save(checkpoint_file, identity, self._get_state())
                    last_save = time.monotonic()
                metrics = self._update(checkpoint_file)
                if writer:
                    for name, value in metrics.items():
                        writer.add_scalar(name, value, ppo.steps)
                advance(f"validation success {self.curve[-1]['success']:.0%}" if self.curve else "")
        if checkpoint_file:
            checkpoint.save(checkpoint_file, identity, self._get_state())
        return ppo.model.to_network(
            command=plan.command(),
            seed=plan.seed,
            seconds=round(self.seconds),
            curve=self.curve,
            settings=asdict(plan.settings),
            precision=str(ppo.precision),
        )

    def _update(self, checkpoint_file: Path | None) -> dict[str, float]:
        ppo, start = self.ppo, time.perf_counter()
        metrics = ppo.update()
        is_finite = all(parameter.isfinite().all() for parameter in ppo.model.parameters())
        if not (is_finite and all(map(math.isfinite, metrics.values()))):
            hint = f"; {checkpoint_file} holds the last good checkpoint" if checkpoint_file else ""
            raise ValueError(
                f"the loss became NaN or infinite by step {ppo.steps:,}; lower learning_rate{hint}"
            )
        if self.pool:
            if self._is_due(_SNAPSHOTS):
                self.pool.add(ppo.model.to_network())
            self.envs.vector_env.opponent_weights = self.pool.weights()
            metrics["rating"] = self.pool.rating
        validations = self.plan.settings.updates // _UPDATES_PER_VALIDATION
        if self._is_due(min(max(validations, 2), _MAX_VALIDATIONS)):
            metrics |= {f"training_{key}": mean for key, mean in self.stats.pop_means().items()}
            metrics |= self._validate()
            self.curve.append({"steps": ppo.steps, "seconds": round(self.seconds, 1), **metrics})
        self.seconds += time.perf_counter() - start
        return metrics

    def _is_due(self, times: int) -> bool:
        """Return True after `times` evenly spaced updates of the run, including the last one."""
        return self.ppo.updates * times % self.plan.settings.updates < times

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def _validate(self) -> dict[str, float]:
        """Play the same episode in each validation env, acting as the finished agent would."""
        ppo, envs = self.ppo, self.validation_envs
        generator = torch.Generator(ppo.device).manual_seed(0) if ppo.settings.samples else None
        obs, stats = envs.reset(_VALIDATION_SEED), EpisodeStats(envs)
        hidden = torch.zeros(envs.rows, ppo.settings.memory, device=ppo.device)
        not_done, playing = hidden.new_ones(1, envs.rows), np.ones(envs.num_envs, np.bool_)
        with ppo.autocast():
            while playing.any():
                logits, _, hidden = ppo.model(ppo.to_tensor(obs)[None], hidden, not_done)
                step = envs.step(ppo.model.select_actions(logits, generator).T.cpu().numpy())
                stats.record(step, playing)
                obs, playing = step.obs, playing & ~step.dones[:: envs.seats]
        return stats.pop_means()

    def _get_state(self) -> dict[str, Any]:
        ppo_state = self.ppo.get_state()
        if not checkpoint.can_store(ppo_state["games"]):
            ppo_state["games"] = None  # A user's opponent keeps its state in an arbitrary object.
        history = [self.curve, self.seconds, self.stats.returns, self.stats.totals]
        return {"own": history, "ppo": ppo_state, "pool": self.pool and self.pool.get_state()}

    def _set_state(self, state: dict[str, Any]) -> None:
        self.curve, self.seconds, self.stats.returns, self.stats.totals = state["own"]
        if self.pool:
            self.pool.set_state(state["pool"])
        self.ppo.set_state(state["ppo"])


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit PyTorch to one thread. More gain little on such small networks, and change rounding."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _tensorboard_writer(log_dir: Path, first_step: int) -> Any:
    require("train", "tensorboard")
    from torch.utils.tensorboard import SummaryWriter

    # Purge what a killed run logged after its checkpoint, since those steps are played again.
    return SummaryWriter(str(log_dir), purge_step=first_step + 1)
