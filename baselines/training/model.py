"""The actor-critic in PyTorch: shared layers, an optional GRU, and one head for both outputs.

Logits and actions have a column for each sample, because a softmax over a few values is many times
faster down columns than along rows. For continuous actions, the "logits" are the Gaussian's means.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from baselines.learned.network import GRU, Layer, Network
from baselines.training.games import LearnerEnvs
from baselines.training.settings import TrainingSettings

_INITIAL_LOG_STD = -0.7


class Model(nn.Module):  # type: ignore[misc]
    """Checkpoints store the parameters under the names of these attributes."""

    def __init__(self, envs: LearnerEnvs, settings: TrainingSettings, seed: int) -> None:
        super().__init__()
        self.layout, self.choices, self.env_options = envs.layout, envs.choices, envs.tank_options
        self.memory_size = settings.memory
        layers, action_size = settings.layers, math.prod(envs.action_shape)
        # PyTorch's global generator belongs to the user, and runs in threads would share it.
        generator = torch.Generator().manual_seed(seed)

        def linear(inputs: int, outputs: int, gain: float = math.sqrt(2), bias: bool = True) -> Any:
            layer = nn.utils.skip_init(nn.Linear, inputs, outputs, bias)
            nn.init.orthogonal_(layer.weight, gain, generator)
            if bias:
                nn.init.zeros_(layer.bias)
            return layer

        widths = [self.layout.size, self.memory_size or layers[0], *layers[1:]]
        self.body = nn.ModuleList(map(linear, widths, layers))
        self.head = linear(widths[-1], (sum(self.choices) or action_size) + 1, gain=0.01)
        if self.memory_size:
            self.from_input = linear(layers[0], 3 * self.memory_size, gain=1)
            self.from_state = linear(self.memory_size, 3 * self.memory_size, gain=1, bias=False)
        if not self.choices:  # The logarithm of the Gaussian's standard deviation.
            self.log_spread = nn.Parameter(torch.full((action_size, 1), _INITIAL_LOG_STD))

    def forward(self, obs: Tensor, hidden: Tensor, not_done: Tensor) -> tuple[Tensor, ...]:
        """Return the logits, the values and the last hidden state, for `obs` of (steps, rows, n).

        The hidden state is cleared after each step at which `not_done` is 0.
        """
        features = self.body[0](obs.flatten(0, 1)).relu_()
        if self.memory_size:
            features, hidden = self._gru(features, hidden, not_done)
        for layer in self.body[1:]:
            features = layer(features).relu_()
        outputs = (self.head.weight @ features.T).float() + self.head.bias[:, None]
        logits, values = outputs.split([len(outputs) - 1, 1])
        return logits, values[0], hidden

    def _gru(self, inputs: Tensor, hidden: Tensor, not_done: Tensor) -> tuple[Tensor, Tensor]:
        """Unroll the GRU here, since PyTorch's cannot clear its state in mid-sequence."""
        sizes, outputs = [2 * self.memory_size, self.memory_size], []
        projections = self.from_input(inputs).chunk(len(not_done))
        hidden = hidden.to(inputs.dtype)
        for projection, mask in zip(projections, not_done[..., None].to(inputs.dtype), strict=True):
            input_gates, input_candidate = projection.split(sizes, 1)
            hidden_gates, hidden_candidate = self.from_state(hidden).split(sizes, 1)
            reset, update = (input_gates + hidden_gates).sigmoid_().chunk(2, 1)
            candidate = torch.addcmul(input_candidate, reset, hidden_candidate).tanh_()
            outputs.append(candidate.lerp(hidden, update))
            hidden = outputs[-1] * mask
        return torch.cat(outputs), hidden

    def sample_actions(self, logits: Tensor, generator: Any) -> Tensor:
        """Sample with `generator`, which is on the CPU so that its state suits every device."""
        if not self.choices:
            noise = torch.randn(logits.shape, generator=generator).to(logits.device)
            return logits + self.log_spread.exp() * noise
        cdfs = [part.softmax(0)[:-1].cumsum(0) for part in logits.split(self.choices)]
        uniforms = torch.rand(len(cdfs), logits.shape[1], generator=generator).to(logits.device)
        return torch.stack([(cdf < u).sum(0) for cdf, u in zip(cdfs, uniforms, strict=True)])

    def evaluate_actions(self, logits: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log-probabilities of `actions`, and the policy's entropies."""
        if not self.choices:
            normal = torch.distributions.Normal(logits, self.log_spread.exp(), validate_args=False)
            return normal.log_prob(actions).sum(0), normal.entropy().sum(0)
        log_probs = torch.cat([part.log_softmax(0) for part in logits.split(self.choices)])
        offsets = actions.new_tensor(np.cumsum([0, *self.choices[:-1]]))[:, None]
        return log_probs.gather(0, actions + offsets).sum(0), -(log_probs.exp() * log_probs).sum(0)

    def to_network(self) -> Network:
        """Return a copy of the actor in NumPy. It samples discrete actions, as in training."""

        def to_layer(weights: Tensor, biases: Tensor, activation: str) -> Layer:
            weights, biases = (part.detach().cpu().numpy().copy() for part in (weights.T, biases))
            return Layer(weights, biases, activation)

        layers = [to_layer(linear.weight, linear.bias, "relu") for linear in self.body]
        if self.memory_size:
            weights = torch.cat([self.from_input.weight, self.from_state.weight], 1)
            layers.insert(1, to_layer(weights, self.from_input.bias, GRU))
        layers.append(to_layer(self.head.weight[:-1], self.head.bias[:-1], "identity"))
        fields = {"samples": bool(self.choices), **self.env_options}
        return Network(tuple(layers), self.layout, self.choices, **fields)
