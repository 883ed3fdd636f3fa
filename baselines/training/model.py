"""The net in PyTorch: shared layers, perhaps a GRU, and one head for the policy and the value."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from baselines.learned.network import GRU, Layer
from baselines.training.games import LearnerEnvs
from baselines.training.settings import TrainingSettings

_INITIAL_LOG_STD = -0.7


class Model(nn.Module):  # type: ignore[misc]
    def __init__(self, games: LearnerEnvs, settings: TrainingSettings, seed: int) -> None:
        super().__init__()
        inputs, choices, controls = games.layout.size, games.choices, math.prod(games.action_shape)
        layers, memory = settings.layers, settings.memory
        self.choices, self.memory_size = choices, memory
        # Not PyTorch's global generator: that is the user's, and runs in threads would share it.
        generator = torch.Generator().manual_seed(seed)

        def linear(inputs: int, outputs: int, gain: float = math.sqrt(2), bias: bool = True) -> Any:
            layer = nn.utils.skip_init(nn.Linear, inputs, outputs, bias)
            nn.init.orthogonal_(layer.weight, gain, generator)
            if bias:
                nn.init.zeros_(layer.bias)
            return layer

        widths = [inputs, memory or layers[0], *layers[1:]]
        self.body = nn.ModuleList(map(linear, widths, layers))
        self.head = linear(widths[-1], (sum(choices) or controls) + 1, 0.01)
        if memory:
            self.from_input = linear(layers[0], 3 * memory, 1)
            self.from_state = linear(memory, 3 * memory, 1, bias=False)
        if not choices:
            self.log_spread = nn.Parameter(torch.full((controls, 1), _INITIAL_LOG_STD))

    def forward(
        self, obs: Tensor, state: Tensor, not_done: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """From `seen`, of (steps, rows, values): the policy's outputs, the values, the last state.

        The outputs have a column for each step of each row: a softmax over a few values is many
        times faster down columns than along rows. The state is cleared after a step where
        `goes_on` is 0.
        """
        hidden = self.body[0](obs.flatten(0, 1)).relu_()
        if self.memory_size:
            hidden, state = self._gru(hidden, state, not_done)
        for layer in self.body[1:]:
            hidden = layer(hidden).relu_()
        outputs = (self.head.weight @ hidden.T).float() + self.head.bias[:, None]
        policy, values = outputs.split([len(outputs) - 1, 1])
        return policy, values[0], state

    def _gru(self, inputs: Tensor, state: Tensor, not_done: Tensor) -> tuple[Tensor, Tensor]:
        """PyTorch's own GRU cannot clear its state in mid-sequence."""
        sizes, states = [2 * self.memory_size, self.memory_size], []
        gates = self.from_input(inputs).chunk(len(not_done))
        state = state.to(inputs.dtype)
        for new, mask in zip(gates, not_done[..., None].to(inputs.dtype), strict=True):
            new_gates, new_value = new.split(sizes, 1)
            old_gates, old_value = self.from_state(state).split(sizes, 1)
            reset, keep = (new_gates + old_gates).sigmoid_().chunk(2, 1)
            states.append(torch.addcmul(new_value, reset, old_value).tanh_().lerp(state, keep))
            state = states[-1] * mask
        return torch.cat(states), state

    def select_actions(self, policy: Tensor, generator: Any = None) -> Tensor:
        """A column of actions for each of `policy`: drawn, or with no `generator` the best."""
        how = {"generator": generator, "device": policy.device}
        if not self.choices:
            noise = torch.randn(policy.shape, **how) if generator else 0
            return policy + self.log_spread.exp() * noise
        if not generator:
            return torch.stack([part.argmax(0) for part in policy.split(self.choices)])
        draws = torch.rand(len(self.choices), policy.shape[1], **how)
        each = zip(policy.split(self.choices), draws, strict=True)
        return torch.stack([(part.softmax(0)[:-1].cumsum(0) < draw).sum(0) for part, draw in each])

    def evaluate_actions(self, policy: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """For each column: the log of the chance of its `actions`, and the policy's entropy."""
        if not self.choices:
            normal = torch.distributions.Normal(policy, self.log_spread.exp(), validate_args=False)
            return normal.log_prob(actions).sum(0), normal.entropy().sum(0)
        log_probs = torch.cat([part.log_softmax(0) for part in policy.split(self.choices)])
        offsets = actions.new_tensor(np.cumsum([0, *self.choices[:-1]]))[:, None]
        return log_probs.gather(0, actions + offsets).sum(0), -(log_probs.exp() * log_probs).sum(0)

    def layers(self) -> tuple[Layer, ...]:
        """The policy alone, as a weight file holds it."""

        def layer(weights: Tensor, biases: Tensor, activation: str) -> Layer:
            weights, biases = (each.detach().cpu().numpy().copy() for each in (weights.T, biases))
            return Layer(weights, biases, activation)

        layers = [layer(each.weight, each.bias, "relu") for each in self.body]
        if self.memory_size:
            weights = torch.cat([self.from_input.weight, self.from_state.weight], 1)
            layers.insert(1, layer(weights, self.from_input.bias, GRU))
        return *layers, layer(self.head.weight[:-1], self.head.bias[:-1], "identity")
