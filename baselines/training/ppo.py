"""Proximal policy optimisation: collect a rollout, compute its advantages, and optimise.

A row is one learner in one env. Buffers have the shape (steps, rows), and actions have the shape
(action values, steps, rows). The envs reset on the step after an episode's final observation.
With several workers, each has a share of the rows, and every mean is over the rows of all of them.
"""

import itertools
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
from baselines.training.workers import ALONE, Workers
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
        workers: Workers = ALONE,
    ) -> None:
        self.envs, self.settings, self.on_step, self.warm_up = envs, settings, on_step, warm_up
        self.device, self.workers = _check_device(device), workers
        self.precision = _precision(settings.precision, self.device)
        env_seed, _, action_seed = split_seed(seed)
        self.model: Model = model.to(device)
        fused = self.device.type in ("cpu", "cuda")
        self.optimizer = torch.optim.Adam(self.model.parameters(), eps=1e-6, fused=fused)
        self.generator = torch.Generator().manual_seed(action_seed + workers.rank)
        self.updates = 0

        # The rollout buffers. Their extra step is also the first step of the next rollout.
        shape = settings.rollout + 1, envs.rows
        self.obs = torch.zeros(*shape, model.input_size, dtype=self.precision, device=device)
        self.not_done = np.ones(shape, np.float32)  # 0 at an episode's final observation.
        self.not_terminated = np.ones(shape, np.float32)  # The same, but 1 after a truncation.
        self.valid = np.ones(shape, np.float32)  # 0 where the env ignores the action.
        self.rewards = np.zeros((settings.rollout, envs.rows), np.float32)
        self.hidden = torch.zeros(envs.rows, model.memory_size, device=device)  # Recurrent state.
        # These seeds are far from the ones that users evaluate on.
        self._store_obs(-1, envs.reset(2**40 + (env_seed << 20) + workers.offset(settings.envs)))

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

    def _collect_rollout(self) -> tuple[Tensor, Tensor, Tensor]:
        """Fill the buffers. Return the actions, their log-probabilities and the values."""
        for buffer in (self.obs, self.not_done, self.not_terminated, self.valid):
            buffer[0] = buffer[-1]
        model, layers = self.model, self.model.cast(self.precision)
        noise = model.sample_noise(self.settings.rollout, self.envs.rows, self.generator).unbind()
        actions, logits, values = [], [], []
        for t, obs in enumerate(self.obs.split(1)):
            not_done = self.to_tensor(self.not_done[t, None])
            with torch.no_grad():  # Not around the step, where a user's wrapper may be learning.
                step_logits, value, hidden = model(obs, self.hidden, not_done, layers=layers)
            values.append(value)
            if t == self.settings.rollout:  # The extra step only gives the bootstrap value.
                break
            self.hidden = hidden
            logits.append(step_logits)
            actions.append(model.sample_actions(step_logits, noise[t]))

            step = self.envs.step(actions[t].cpu().numpy().T)
            self.rewards[t] = step.rewards
            self.not_done[t + 1], self.not_terminated[t + 1] = ~step.dones, ~step.terminated
            self._store_obs(t + 1, step.obs)
            for callback in self.on_step:
                callback(step)
        all_actions = torch.stack(actions, 1)
        log_probs, _ = model.evaluate_actions(torch.cat(logits, 1), all_actions.flatten(1))
        return all_actions, log_probs.detach().view(self.rewards.shape), torch.stack(values)

    def _store_obs(self, t: int, obs: Array) -> None:
        inputs = self.model.merged(obs) if self.model.merged else obs.reshape(len(obs), -1)
        self.obs[t] = torch.from_numpy(inputs)
        self.valid[t] = self.not_done[t] * self.envs.present(obs)

    def _compute_advantages(self, values: Array) -> Tensor:
        """Return the advantages, by generalised advantage estimation (GAE)."""
        gamma, gae_lambda = self.settings.discount, self.settings.gae_lambda
        # The critic shares the actor's layers, so rewards in the hundreds would swamp the actor.
        largest = self.workers.gather_numbers(float(np.abs(self.rewards).max()))
        self.model.reward_scale = max(self.model.reward_scale, *largest)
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
        settings, workers = self.settings, self.workers
        anneal = max(1 - self.updates / settings.updates, 0)
        warms_up = self.updates < self.warm_up
        learning_rate = _WARM_UP_LEARNING_RATE if warms_up else settings.learning_rate * anneal
        self.optimizer.param_groups[0]["lr"] = learning_rate
        # The loss is a weighted sum of the surrogate objective, the value loss and the entropy.
        loss_weights = [-1, settings.value_weight, -settings.entropy * anneal]
        coefficients = advantages.new_tensor([0, 1, 0] if warms_up else loss_weights)

        # A sum with these weights is a mean over the valid steps.
        not_done, valid = self.to_tensor(self.not_done[:-1]), self.to_tensor(self.valid[:-1])
        count, total = workers.sum(torch.stack([valid.sum(), (valid * advantages).sum()]))
        weights, advantages = valid / count.clamp(min=1), advantages - total / count.clamp(min=1)
        advantages = advantages / (workers.sum((weights * advantages**2).sum()).sqrt() + 1e-8)
        # The clipped objective, min(ratio * A, clip(ratio) * A), equals min(ratio * A, limit).
        limits = advantages + settings.clip * advantages.abs()
        batch = torch.stack(
            [log_probs, advantages, limits, returns, weights * settings.minibatches]
        )

        # A minibatch is a slice of envs. They are independent, so a shuffle would gain nothing.
        edges = np.linspace(0, settings.envs, settings.minibatches + 1, dtype=int).tolist()
        edges = [workers.share(edge) * self.envs.seats for edge in edges]
        totals = torch.zeros(3, device=self.device)
        self.optimizer.zero_grad()  # A user's network may have gradients from elsewhere.
        for _ in range(settings.epochs):
            for start, stop in itertools.pairwise(edges):
                # A worker that has no env of this minibatch takes part with a row of weight 0.
                mb, rows = (slice(start, stop), batch) if stop > start else (slice(1), batch * 0)
                mb_log_probs, mb_advantages, mb_limits, mb_returns, mb_weights = (
                    rows[:, :, mb].flatten(1).unbind()
                )
                inputs = self.obs[:-1, mb], hidden[mb], not_done[:, mb]
                logits, values, _ = self.model(*inputs, head_only=warms_up)
                mb_actions = actions[:, :, mb].flatten(1)
                new_log_probs, entropy = self.model.evaluate_actions(logits, mb_actions)

                ratio = (new_log_probs - mb_log_probs).exp()
                surrogate = (ratio * mb_advantages).clamp(max=mb_limits)
                errors = values - mb_returns
                terms = torch.stack([surrogate, errors * errors, entropy]) @ mb_weights

                (terms @ coefficients).backward()
                self._step()
                totals += terms.detach()
        means = workers.sum(totals) / (settings.epochs * settings.minibatches)
        surrogate, value_loss, entropy = means.tolist()
        return {"policy_loss": -surrogate, "value_loss": value_loss, "entropy": entropy}

    def _step(self) -> None:
        """Sum the workers' gradients, clip their norm, and take one step of Adam."""
        # The same parameters have a gradient on every worker, since a network cannot branch.
        parameters = [p for p in self.optimizer.param_groups[0]["params"] if p.grad is not None]
        gradients = [parameter.grad for parameter in parameters]
        total = self.workers.sum(torch.cat([gradient.flatten() for gradient in gradients]))
        total /= (torch.linalg.vector_norm(total) / _MAX_GRAD_NORM).clamp_(min=1)
        parts = total.split_with_sizes([gradient.numel() for gradient in gradients])
        for gradient, part in zip(gradients, parts, strict=True):
            gradient.copy_(part.view_as(gradient))
        self.optimizer.step()
        for parameter in parameters:
            parameter.grad = None

    def to_tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def get_state(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the state that all workers have in common, and this worker's own."""
        common = {
            "model": self.model.state_dict(),
            "optimiser": self.optimizer.state_dict(),
            "counters": [self.updates, self.model.reward_scale],
        }
        return common, {
            "generator": self.generator.get_state(),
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
        except (RuntimeError, TypeError):  # There is none, or it is a GPU's from version 0.1.0.
            self.generator.manual_seed(self.generator.initial_seed() + self.steps)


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
