"""Proximal policy optimisation: play a rollout, work out its advantages, and learn from it."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding
import numpy as np
import torch
from torch import Tensor

from baselines.training.games import Games, Step
from baselines.training.model import Model
from baselines.training.settings import TrainingSettings
from gym_gridwar.compiled.records import Array

_MAX_GRADIENT = 0.5


class PPO:
    """`watch` is shown every step of the games."""

    def __init__(
        self,
        games: Games,
        settings: TrainingSettings,
        seed: int,
        device: str,
        watch: Callable[[Step], None] = lambda step: None,
    ) -> None:
        self.games, self.settings, self.watch = games, settings, watch
        self.device, self.precision = torch.device(device), _precision(settings.precision, device)
        of_games, of_weights, of_draws = np.random.SeedSequence(seed).generate_state(3).tolist()
        self.model = Model(games, settings, of_weights).to(device)
        self.optimiser = torch.optim.Adam(self.model.parameters(), eps=1e-6, fused=True)
        self.generator = torch.Generator(device).manual_seed(of_draws)
        self.updates, self.reward_scale = 0, 1.0

        # A rollout. Where it has one more step, that is also the first of the next.
        steps, rows = settings.rollout, games.rows
        self.seen = self._zeros(steps + 1, rows, games.layout.size, dtype=self.precision)
        self.goes_on = np.ones((steps + 1, rows), np.float32)  # 0 at an episode's last observation.
        self.has_future = np.ones((steps + 1, rows), np.float32)  # 0 there too, unless truncated.
        self.counts = np.ones((steps + 1, rows), np.float32)  # 0 where the action does nothing.
        self.rewards = np.zeros((steps, rows), np.float32)
        self.state = self._zeros(rows, settings.memory)
        # Far from the seeds that users evaluate on.
        self._note(-1, games.reset(2**40 + (of_games << 20)))

    def update(self) -> dict[str, float]:
        """One round of all three parts. Returns its losses."""
        first_state = self.state
        actions, chances, values = self._play()
        advantages = self._advantages(values.cpu().numpy())
        losses = self._learn(first_state, actions, chances, values[:-1], advantages)
        self.updates += 1
        return losses

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def _play(self) -> tuple[Tensor, Tensor, Tensor]:
        """The actions, the logs of their chances, and the values; each by step and row."""
        for table in (self.seen, self.goes_on, self.has_future, self.counts):
            table[0] = table[-1]
        actions, policies, values = [], [], []
        with self.products():
            for at in range(self.settings.rollout + 1):
                goes_on = self._tensor(self.goes_on[at, None])
                policy, value, state = self.model(self.seen[at, None], self.state, goes_on)
                values.append(value)
                if at == self.settings.rollout:  # Only its value is needed.
                    break
                self.state = state
                policies.append(policy)
                actions.append(self.model.choose(policy, self.generator))
                self.watch(step := self.games.step(actions[-1].T.cpu().numpy()))
                self.rewards[at], self.goes_on[at + 1] = step.rewards, ~step.ended
                self.has_future[at + 1] = ~step.terminated
                self._note(at + 1, step.observations)
        chosen = torch.stack(actions, 1)
        chances, _ = self.model.judge(torch.cat(policies, 1), chosen.flatten(1))
        return chosen, chances.view(chosen.shape[1:]), torch.stack(values)

    def _note(self, at: int, observations: Array) -> None:
        self.seen[at] = torch.from_numpy(observations)
        self.counts[at] = self.goes_on[at] * self.games.present(observations)

    def _advantages(self, values: Array) -> Tensor:
        """Generalised advantage estimation."""
        # The value shares the policy's layers, so rewards in the hundreds would drown the policy.
        self.reward_scale = max(self.reward_scale, float(np.abs(self.rewards).max()))
        discount = self.settings.discount
        future = discount * values[1:] * self.has_future[1:]
        advantages = self.rewards / self.reward_scale + future - values[:-1]
        carried = discount * self.settings.gae_lambda * self.goes_on[1:]
        for at in reversed(range(len(advantages) - 1)):
            advantages[at] += carried[at] * advantages[at + 1]
        return self._tensor(advantages)

    def _learn(
        self, state: Tensor, actions: Tensor, chances: Tensor, values: Tensor, advantages: Tensor
    ) -> dict[str, float]:
        settings, left = self.settings, max(1 - self.updates / self.settings.updates, 0)
        self.optimiser.param_groups[0]["lr"] = settings.learning_rate * left
        goes_on, counts = self._tensor(self.goes_on[:-1]), self._tensor(self.counts[:-1])
        returns, weights = values + advantages, counts / counts.sum().clamp(min=1)
        advantages = advantages - (weights * advantages).sum()
        advantages = advantages / ((weights * advantages**2).sum().sqrt() + 1e-8)
        by_step = torch.stack([chances, advantages, returns, weights * settings.minibatches])
        totals = self._zeros(3)
        # The games are independent, so shuffling them would buy nothing but a copy.
        edges = np.linspace(0, len(state), settings.minibatches + 1, dtype=int).tolist()
        for _ in range(settings.epochs):
            for rows in map(slice, edges, edges[1:]):
                seen = self.seen[:-1, rows]
                with self.products():
                    policy, value, _ = self.model(seen, state[rows], goes_on[:, rows])
                chance, entropy = self.model.judge(policy, actions[:, :, rows].flatten(1))
                old_chance, advantage, target, weight = by_step[:, :, rows].flatten(1)
                odds = (chance - old_chance).exp()
                clipped = odds.clamp(1 - settings.clip, 1 + settings.clip)
                gain = torch.minimum(odds * advantage, clipped * advantage)
                parts = torch.stack([-gain, (value - target) ** 2, entropy]) @ weight
                loss = parts[0] + settings.value_weight * parts[1]
                self.optimiser.zero_grad()
                (loss - settings.entropy * left * parts[2]).backward()
                torch.nn.utils.clip_grad_norm_(self.model.parameters(), _MAX_GRADIENT, foreach=True)
                self.optimiser.step()
                totals += parts.detach()
        means = (totals / (settings.epochs * settings.minibatches)).tolist()
        return dict(zip(("policy_loss", "value_loss", "entropy"), means, strict=True))

    def products(self) -> Any:
        """Within this, the net's matrix products have the run's precision."""
        return torch.autocast(self.device.type, torch.bfloat16, self.precision == torch.bfloat16)

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _zeros(self, *shape: int, dtype: Any = torch.float32) -> Tensor:
        return torch.zeros(shape, dtype=dtype, device=self.device)

    def get_state(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "generator": self.generator.get_state(),
            "counters": [self.updates, self.reward_scale],
            "games": self.games.get_state(),
            "latest": [self.state, self.seen[-1].clone()],
            "flags": [table[-1] for table in (self.goes_on, self.has_future, self.counts)],
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.generator.set_state(state["generator"])
        self.updates, self.reward_scale = state["counters"]
        if state["games"] is not None:  # Otherwise they start afresh.
            self.games.set_state(state["games"])
            self.state, self.seen[-1] = (each.to(self.device) for each in state["latest"])
            self.goes_on[-1], self.has_future[-1], self.counts[-1] = state["flags"]


def _precision(name: str, device: str) -> Any:
    if name == "auto":
        native = {
            "cpu": lambda: llvmlite.binding.get_host_cpu_features().get("avx512bf16"),
            "cuda": lambda: torch.cuda.is_bf16_supported(including_emulation=False),
        }
        name = "bfloat16" if native.get(torch.device(device).type, bool)() else "float32"
    return getattr(torch, name)
