"""Proximal policy optimisation: collect a rollout, compute its advantages, and optimise.

A row is one learner in one env. Buffers have the shape (steps, rows), and actions have the shape
(action values, steps, rows). The envs reset on the step after an episode's final observation.
"""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import llvmlite.binding
import numpy as np
import torch
from torch import Tensor

from baselines.training.games import LearnerEnvs, Step
from baselines.training.model import Model
from baselines.training.settings import TrainingSettings
from gym_gridwar.compiled.records import Array
from gym_gridwar.utils.checks import short_repr

_MAX_GRAD_NORM = 0.5
_WARM_UP_LEARNING_RATE = 3e-3


class PPO:
    """Trains `model`. In the first `warm_up` updates only the value head learns."""

    def __init__(
        self,
        envs: LearnerEnvs,
        model: Model,
        settings: TrainingSettings,
        seed: int,
        device: str,
        on_step: Sequence[Callable[[Step], None]] = (),
        warm_up: int = 0,
    ) -> None:
        self.envs, self.settings, self.on_step, self.warm_up = envs, settings, on_step, warm_up
        self.device = _check_device(device)
        self.precision = _precision(settings.precision, self.device)
        env_seed, _, action_seed = split_seed(seed)
        self.model: Model = model.to(device)
        fused = self.device.type in ("cpu", "cuda")
        self.optimizer = torch.optim.Adam(self.model.parameters(), eps=1e-6, fused=fused)
        self.generator = torch.Generator().manual_seed(action_seed)
        self.updates = 0

        # The rollout buffers. Their extra step is also the first step of the next rollout.
        shape = settings.rollout + 1, envs.rows
        self.obs = torch.zeros(*shape, envs.obs_size, dtype=self.precision, device=device)
        self.not_done = np.ones(shape, np.float32)  # 0 at an episode's final observation.
        self.not_terminated = np.ones(shape, np.float32)  # The same, but 1 after a truncation.
        self.valid = np.ones(shape, np.float32)  # 0 where the env ignores the action.
        self.rewards = np.zeros((settings.rollout, envs.rows), np.float32)
        self.hidden = torch.zeros(envs.rows, model.memory_size, device=device)  # Recurrent state.
        # These seeds are far from the ones that users evaluate on.
        self._store_obs(-1, envs.reset(2**40 + (env_seed << 20)))

    @property
    def steps(self) -> int:
        return self.updates * self.settings.envs * self.settings.rollout

    def update(self) -> dict[str, float]:
        """Run one iteration of PPO, and return its mean losses."""
        initial_hidden = self.hidden
        actions, log_probs, values = self._collect_rollout()
        advantages = self._compute_advantages(values.cpu().numpy())
        returns = values[:-1] + advantages
        losses = self._optimize(initial_hidden, actions, log_probs, advantages, returns)
        self.updates += 1
        return losses

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def _collect_rollout(self) -> tuple[Tensor, Tensor, Tensor]:
        """Fill the buffers. Return the actions, their log-probabilities and the values."""
        for buffer in (self.obs, self.not_done, self.not_terminated, self.valid):
            buffer[0] = buffer[-1]
        actions, logits, values = [], [], []
        with self.autocast():
            for t in range(self.settings.rollout + 1):
                not_done = self.to_tensor(self.not_done[t, None])
                step_logits, value, hidden = self.model(self.obs[t, None], self.hidden, not_done)
                values.append(value)
                if t == self.settings.rollout:  # The extra step only gives the bootstrap value.
                    break
                self.hidden = hidden
                action = self.model.sample_actions(step_logits, self.generator)
                logits.append(step_logits)
                actions.append(action)

                # An opponent or a wrapper may have a network of its own.
                with torch.autocast(self.device.type, enabled=False), torch.enable_grad():
                    step = self.envs.step(action.T.cpu().numpy())
                self.rewards[t] = step.rewards
                self.not_done[t + 1], self.not_terminated[t + 1] = ~step.dones, ~step.terminated
                self._store_obs(t + 1, step.obs)
                for callback in self.on_step:
                    callback(step)
        all_actions = torch.stack(actions, 1)
        log_probs, _ = self.model.evaluate_actions(torch.cat(logits, 1), all_actions.flatten(1))
        return all_actions, log_probs.view(self.rewards.shape), torch.stack(values)

    def _store_obs(self, t: int, obs: Array) -> None:
        self.obs[t] = torch.from_numpy(obs.reshape(len(obs), -1))
        self.valid[t] = self.not_done[t] * self.envs.present(obs)

    def _compute_advantages(self, values: Array) -> Tensor:
        """Return the advantages, by generalised advantage estimation (GAE)."""
        gamma, gae_lambda = self.settings.discount, self.settings.gae_lambda
        # The critic shares the actor's layers, so rewards in the hundreds would swamp the actor.
        self.model.reward_scale = max(self.model.reward_scale, float(np.abs(self.rewards).max()))
        rewards = self.rewards / self.model.reward_scale
        # Start from the TD errors, and accumulate them backwards within each episode.
        advantages = rewards + gamma * values[1:] * self.not_terminated[1:] - values[:-1]
        decay = gamma * gae_lambda * self.not_done[1:]
        for t in reversed(range(len(advantages) - 1)):
            advantages[t] += decay[t] * advantages[t + 1]
        return self.to_tensor(advantages)

    def _optimize(
        self,
        hidden: Tensor,
        actions: Tensor,
        log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
    ) -> dict[str, float]:
        settings = self.settings
        anneal = max(1 - self.updates / settings.updates, 0)
        warms_up = self.updates < self.warm_up
        learning_rate = _WARM_UP_LEARNING_RATE if warms_up else settings.learning_rate * anneal
        self.optimizer.param_groups[0]["lr"] = learning_rate
        ent_coef = settings.entropy * anneal

        # A sum with these weights is a mean over the valid steps.
        not_done, valid = self.to_tensor(self.not_done[:-1]), self.to_tensor(self.valid[:-1])
        weights = valid / valid.sum().clamp(min=1)
        advantages = advantages - (weights * advantages).sum()
        advantages = advantages / ((weights * advantages**2).sum().sqrt() + 1e-8)
        batch = torch.stack([log_probs, advantages, returns, weights * settings.minibatches])

        # A minibatch is a slice of rows. The envs are independent, so a shuffle would gain nothing.
        edges = np.linspace(0, self.envs.rows, settings.minibatches + 1, dtype=int).tolist()
        totals = torch.zeros(3, device=self.device)
        for _ in range(settings.epochs):
            for mb in map(slice, edges, edges[1:]):
                mb_log_probs, mb_advantages, mb_returns, mb_weights = batch[:, :, mb].flatten(1)
                mb_actions = actions[:, :, mb].flatten(1)
                inputs = self.obs[:-1, mb], hidden[mb], not_done[:, mb]
                with self.autocast():
                    logits, values, _ = self.model(*inputs, head_only=warms_up)
                new_log_probs, entropy = self.model.evaluate_actions(logits, mb_actions)

                ratio = (new_log_probs - mb_log_probs).exp()
                clipped_ratio = ratio.clamp(1 - settings.clip, 1 + settings.clip)
                surrogate = torch.minimum(ratio * mb_advantages, clipped_ratio * mb_advantages)
                pg_loss = -(surrogate @ mb_weights)
                v_loss = (values - mb_returns) ** 2 @ mb_weights
                entropy_loss = entropy @ mb_weights
                loss = pg_loss + settings.value_weight * v_loss - ent_coef * entropy_loss

                self.optimizer.zero_grad()
                (v_loss if warms_up else loss).backward()
                torch.nn.utils.clip_grad_norm_(self.model.parameters(), _MAX_GRAD_NORM)
                self.optimizer.step()
                totals += torch.stack([pg_loss, v_loss, entropy_loss]).detach()
        means = (totals / (settings.epochs * settings.minibatches)).tolist()
        return dict(zip(("policy_loss", "value_loss", "entropy"), means, strict=True))

    def autocast(self) -> Any:
        """Return a context in which matrix products have the run's precision."""
        return torch.autocast(self.device.type, torch.bfloat16, self.precision == torch.bfloat16)

    def to_tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def get_state(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimiser": self.optimizer.state_dict(),
            "generator": self.generator.get_state(),
            "counters": [self.updates, self.model.reward_scale],
            "games": self.envs.get_state(),
            "latest": [self.hidden, self.obs[-1].clone()],
            "flags": [self.not_done[-1], self.not_terminated[-1], self.valid[-1]],
        }

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a `state` from any device. If the envs refuse it, nothing else is changed."""
        if state["games"] is not None:  # Otherwise the envs begin new episodes.
            self.envs.set_state(state["games"])
            self.hidden, self.obs[-1] = (part.float().to(self.device) for part in state["latest"])
            self.not_done[-1], self.not_terminated[-1], self.valid[-1] = state["flags"]
        self.model.load_state_dict(state["model"])
        # The stored parameter groups name the kernels of the device that wrote them.
        self.optimizer.load_state_dict(
            self.optimizer.state_dict() | {"state": state["optimiser"]["state"]}
        )
        self.updates, self.model.reward_scale = state["counters"]
        try:
            self.generator.set_state(state["generator"])
        except RuntimeError:  # Version 0.1.0 stored the state of the device's own generator.
            self.generator.manual_seed(self.generator.initial_seed() + self.updates)


def split_seed(seed: int) -> list[int]:
    """Return the seeds of the envs, of the initial weights, and of the sampled actions."""
    return [*map(int, np.random.SeedSequence(seed).generate_state(3))]


def _check_device(name: str) -> Any:
    try:
        torch.zeros(1, device=torch.device(name)).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = textwrap.shorten(str(error).partition(". ")[0], 100, placeholder=" ...")
        raise ValueError(f"device: PyTorch cannot use {short_repr(name)} here ({cause})") from None
    return torch.device(name)


def _precision(name: str, device: Any) -> Any:
    if name != "auto":
        return getattr(torch, name)
    is_native = False
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "cpu":
        is_native = llvmlite.binding.get_host_cpu_features().get("avx512bf16")
    return torch.bfloat16 if is_native else torch.float32
