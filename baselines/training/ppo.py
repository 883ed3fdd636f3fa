"""Proximal policy optimisation: play a rollout, work out its advantages, and learn from it."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding
import numpy as np
import torch
from torch import Tensor

from baselines.training.games import LearnerEnvs, Step
from baselines.training.model import Model
from baselines.training.settings import TrainingSettings
from gym_gridwar.compiled.records import Array

_MAX_GRAD_NORM = 0.5


class PPO:
    """`watch` is shown every step of the games."""

    def __init__(
        self,
        games: LearnerEnvs,
        settings: TrainingSettings,
        seed: int,
        device: str,
        on_step: Callable[[Step], None] = lambda step: None,
    ) -> None:
        self.games, self.settings, self.on_step = games, settings, on_step
        self.device, self.precision = torch.device(device), _precision(settings.precision, device)
        env_seed, model_seed, action_seed = np.random.SeedSequence(seed).generate_state(3).tolist()
        self.model = Model(games, settings, model_seed).to(device)
        self.optimizer = torch.optim.Adam(self.model.parameters(), eps=1e-6, fused=True)
        self.generator = torch.Generator(device).manual_seed(action_seed)
        self.updates, self.reward_scale = 0, 1.0

        # A rollout. Where it has one more step, that is also the first of the next.
        steps, rows = settings.rollout, games.rows
        self.obs = self._zeros(steps + 1, rows, games.layout.size, dtype=self.precision)
        self.not_done = np.ones(
            (steps + 1, rows), np.float32
        )  # 0 at an episode's last observation.
        self.not_terminated = np.ones(
            (steps + 1, rows), np.float32
        )  # 0 there too, unless truncated.
        self.valid = np.ones((steps + 1, rows), np.float32)  # 0 where the action does nothing.
        self.rewards = np.zeros((steps, rows), np.float32)
        self.state = self._zeros(rows, settings.memory)
        # Far from the seeds that users evaluate on.
        self._store_obs(-1, games.reset(2**40 + (env_seed << 20)))

    def update(self) -> dict[str, float]:
        """One round of all three parts. Returns its losses."""
        first_state = self.state
        actions, log_probs, values = self._collect_rollout()
        advantages = self._compute_advantages(values.cpu().numpy())
        losses = self._optimize(first_state, actions, log_probs, values[:-1], advantages)
        self.updates += 1
        return losses

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def _collect_rollout(self) -> tuple[Tensor, Tensor, Tensor]:
        """The actions, the logs of their chances, and the values; each by step and row."""
        for buffer in (self.obs, self.not_done, self.not_terminated, self.valid):
            buffer[0] = buffer[-1]
        actions, policies, values = [], [], []
        with self.autocast():
            for t in range(self.settings.rollout + 1):
                not_done = self._tensor(self.not_done[t, None])
                policy, value, state = self.model(self.obs[t, None], self.state, not_done)
                values.append(value)
                if t == self.settings.rollout:  # Only its value is needed.
                    break
                self.state = state
                policies.append(policy)
                actions.append(self.model.select_actions(policy, self.generator))
                self.on_step(step := self.games.step(actions[-1].T.cpu().numpy()))
                self.rewards[t], self.not_done[t + 1] = step.rewards, ~step.dones
                self.not_terminated[t + 1] = ~step.terminated
                self._store_obs(t + 1, step.observations)
        chosen = torch.stack(actions, 1)
        log_probs, _ = self.model.evaluate_actions(torch.cat(policies, 1), chosen.flatten(1))
        return chosen, log_probs.view(chosen.shape[1:]), torch.stack(values)

    def _store_obs(self, t: int, observations: Array) -> None:
        self.obs[t] = torch.from_numpy(observations)
        self.valid[t] = self.not_done[t] * self.games.present(observations)

    def _compute_advantages(self, values: Array) -> Tensor:
        """Generalised advantage estimation."""
        # The value shares the policy's layers, so rewards in the hundreds would drown the policy.
        self.reward_scale = max(self.reward_scale, float(np.abs(self.rewards).max()))
        discount = self.settings.discount
        future = discount * values[1:] * self.not_terminated[1:]
        advantages = self.rewards / self.reward_scale + future - values[:-1]
        carried = discount * self.settings.gae_lambda * self.not_done[1:]
        for t in reversed(range(len(advantages) - 1)):
            advantages[t] += carried[t] * advantages[t + 1]
        return self._tensor(advantages)

    def _optimize(
        self, state: Tensor, actions: Tensor, log_probs: Tensor, values: Tensor, advantages: Tensor
    ) -> dict[str, float]:
        settings, anneal = self.settings, max(1 - self.updates / self.settings.updates, 0)
        self.optimizer.param_groups[0]["lr"] = settings.learning_rate * anneal
        not_done, valid = self._tensor(self.not_done[:-1]), self._tensor(self.valid[:-1])
        returns, weights = values + advantages, valid / valid.sum().clamp(min=1)
        advantages = advantages - (weights * advantages).sum()
        advantages = advantages / ((weights * advantages**2).sum().sqrt() + 1e-8)
        by_step = torch.stack([log_probs, advantages, returns, weights * settings.minibatches])
        totals = self._zeros(3)
        # The games are independent, so shuffling them would buy nothing but a copy.
        edges = np.linspace(0, len(state), settings.minibatches + 1, dtype=int).tolist()
        for _ in range(settings.epochs):
            for rows in map(slice, edges, edges[1:]):
                obs = self.obs[:-1, rows]
                with self.autocast():
                    policy, value, _ = self.model(obs, state[rows], not_done[:, rows])
                new_log_probs, entropy = self.model.evaluate_actions(
                    policy, actions[:, :, rows].flatten(1)
                )
                old_log_probs, advantage, target, weight = by_step[:, :, rows].flatten(1)
                ratio = (new_log_probs - old_log_probs).exp()
                clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
                surrogate = torch.minimum(ratio * advantage, clipped * advantage)
                parts = torch.stack([-surrogate, (value - target) ** 2, entropy]) @ weight
                loss = parts[0] + settings.value_weight * parts[1]
                self.optimizer.zero_grad()
                (loss - settings.entropy * anneal * parts[2]).backward()
                torch.nn.utils.clip_grad_norm_(
                    self.model.parameters(), _MAX_GRAD_NORM, foreach=True
                )
                self.optimizer.step()
                totals += parts.detach()
        means = (totals / (settings.epochs * settings.minibatches)).tolist()
        return dict(zip(("policy_loss", "value_loss", "entropy"), means, strict=True))

    def autocast(self) -> Any:
        """Within this, the net's matrix products have the run's precision."""
        return torch.autocast(self.device.type, torch.bfloat16, self.precision == torch.bfloat16)

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _zeros(self, *shape: int, dtype: Any = torch.float32) -> Tensor:
        return torch.zeros(shape, dtype=dtype, device=self.device)

    def get_state(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimiser": self.optimizer.state_dict(),
            "generator": self.generator.get_state(),
            "counters": [self.updates, self.reward_scale],
            "games": self.games.get_state(),
            "latest": [self.state, self.obs[-1].clone()],
            "flags": [buffer[-1] for buffer in (self.not_done, self.not_terminated, self.valid)],
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.optimizer.load_state_dict(state["optimiser"])
        self.generator.set_state(state["generator"])
        self.updates, self.reward_scale = state["counters"]
        if state["games"] is not None:  # Otherwise they start afresh.
            self.games.set_state(state["games"])
            self.state, self.obs[-1] = (tensor.to(self.device) for tensor in state["latest"])
            self.not_done[-1], self.not_terminated[-1], self.valid[-1] = state["flags"]


def _precision(name: str, device: str) -> Any:
    if name == "auto":
        native = {
            "cpu": lambda: llvmlite.binding.get_host_cpu_features().get("avx512bf16"),
            "cuda": lambda: torch.cuda.is_bf16_supported(including_emulation=False),
        }
        name = "bfloat16" if native.get(torch.device(device).type, bool)() else "float32"
    return getattr(torch, name)
