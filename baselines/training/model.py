"""The actor-critic in PyTorch: a user's encoder if any, shared layers, a GRU if any, and one head.

Logits and actions have a column for each sample, because a softmax over a few values is many times
faster down columns than along rows. For continuous actions, the "logits" are the Gaussian's means.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from baselines.learned.graph import GraphModule, trace
from baselines.learned.inference import GRU
from baselines.learned.network import Encoder, Layer, Network
from baselines.training import shortcuts
from baselines.training.games import LearnerEnvs
from baselines.training.merged_planes import MergedPlanes
from baselines.training.settings import TrainingSettings
from gym_gridwar.compiled.records import Array

_INITIAL_LOG_STD = -0.7
_FINE_TUNING_LOG_STD = -1.6  # For a file that has none. More noise would spoil its play.
_MASKED_LOGIT = -1e9
_LOG_SQRT_TAU = math.log(math.tau) / 2


def _relu_(values: Tensor) -> Tensor:
    """A bfloat16 has the sign of the integer with the same bits, on which ReLU is much faster."""
    if values.dtype != torch.bfloat16:
        return values.relu_()
    bits = values.view(torch.int16).relu_()
    if values.requires_grad:  # Autograd does not see the operations on integers.
        backward = torch.ops.aten.threshold_backward
        values.register_hook(lambda grad: backward(grad.view(bits.dtype), bits, 0).view(grad.dtype))
    return values


_ACTIVATIONS = {"relu": _relu_, "tanh": Tensor.tanh, "identity": lambda values: values}


class Model(nn.Module):  # type: ignore[misc]
    """Checkpoints store the parameters under the names of these attributes.

    With `init`, the model has that network's architecture and weights.
    """

    def __init__(
        self,
        envs: LearnerEnvs,
        settings: TrainingSettings,
        seed: int,
        encoder: Any = None,
        init: Network | None = None,
    ) -> None:
        super().__init__()
        self.has_shortcuts = encoder is None and shortcuts.are_used(envs, settings, init)
        if init and self.has_shortcuts:
            init = shortcuts.remove(init)
        self.choices, self.init, self.fields = envs.choices, init, envs.network_fields
        self.obs_shape, self.reward_scale = envs.observation_space.shape, 1.0
        width, self.input_size = self._add_encoder(encoder, envs), envs.obs_size
        self.merged = MergedPlanes(envs.layout) if settings.merge_planes else None
        if self.merged:
            width = self.input_size = self.merged.size
        if init:
            shapes = [(layer.units, layer.activation) for layer in init.layers]
        else:
            shapes = [(size, "relu") for size in settings.layers]
            shapes[1:1] = [(settings.memory, GRU)] if settings.memory else []
            shapes.append((sum(self.choices) or math.prod(envs.action_shape), "identity"))
        sizes, self.activations = zip(*shapes, strict=True)
        self.gru_size = sum(size for size, activation in shapes if activation == GRU)
        self.memory_size = self.state_size + self.gru_size
        # PyTorch's global generator belongs to the user, and runs in threads would share it.
        generator = torch.Generator().manual_seed(seed)

        def linear(inputs: int, outputs: int, gain: float = math.sqrt(2), bias: bool = True) -> Any:
            layer = nn.utils.skip_init(nn.Linear, inputs, outputs, bias)
            nn.init.orthogonal_(layer.weight, gain, generator)
            if bias:
                nn.init.zeros_(layer.bias)
            return layer

        widths = [width, *sizes]
        dense = [index for index, kind in enumerate(self.activations[:-1]) if kind != GRU]
        self.body = nn.ModuleList(linear(widths[index], sizes[index]) for index in dense)
        self.head = linear(widths[-2], sizes[-1] + 1, gain=0.01)  # Its last output is the value.
        if self.gru_size:
            self.from_input = linear(widths[self.activations.index(GRU)], 3 * self.gru_size, gain=1)
            self.from_state = linear(self.gru_size, 3 * self.gru_size, gain=1, bias=False)
        offsets = torch.tensor([0, *self.choices[:-1]]).cumsum(0)  # Of each action's first logit.
        self.register_buffer("offsets", offsets[:, None], persistent=False)
        if not self.choices:  # The logarithm of the Gaussian's standard deviation.
            log_std = _FINE_TUNING_LOG_STD if init else _INITIAL_LOG_STD
            self.log_spread = nn.Parameter(torch.full((sizes[-1], 1), log_std))
        if self.has_shortcuts:
            matrices = torch.from_numpy(shortcuts.connections(envs.layout, self.choices))
            self.register_buffer("connections", matrices, persistent=False)
            self.shortcut_weights = nn.Parameter(torch.zeros(len(matrices)))
        if init:
            self._load(init)

    def _add_encoder(self, encoder: Any, envs: LearnerEnvs) -> int:
        """Adopt the user's module, or else that of `init`. Return the number of features."""
        stored = self.init.encoder if self.init else None
        self.graph: dict[str, Any] = {}
        self.encoder_tensors: list[Tensor] = []
        if encoder is not None:
            # PPO needs the same outputs in the rollout and the update, so dropout must be off.
            self.graph, self.encoder_tensors = trace(encoder.cpu().eval(), envs.reset(0))
            for module in encoder.modules():  # cuDNN has gradients only in training mode.
                module.training = isinstance(module, nn.RNNBase) and not module.dropout
            if self.init and not (stored and stored.graph["steps"] == self.graph["steps"]):
                raise ValueError("network: init has another architecture; leave network out")
        elif stored:
            encoder = GraphModule(*stored)
            self.graph, self.encoder_tensors = stored.graph, [*encoder.tensors]
        self.encoder, self.state_size = encoder, self.graph.get("state_size", 0)
        return int(self.graph.get("features", math.prod(self.obs_shape)))

    def _layer_tensors(self) -> list[tuple[list[Tensor], Tensor]]:
        """Return each of the actor's layers, as the blocks of its weights and as its biases."""
        layers = [([linear.weight], linear.bias) for linear in self.body]
        if self.gru_size:
            weights = [self.from_input.weight, self.from_state.weight]
            layers.insert(self.activations.index(GRU), (weights, self.from_input.bias))
        return [*layers, ([self.head.weight[:-1]], self.head.bias[:-1])]

    def _trainer_tensors(self) -> dict[str, Tensor]:
        tensors = {"value_weights": self.head.weight[-1], "value_bias": self.head.bias[-1:]}
        if self.has_shortcuts:
            tensors["shortcut_weights"] = self.shortcut_weights
        return tensors if self.choices else tensors | {"log_std": self.log_spread[:, 0]}

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def _load(self, init: Network) -> None:
        arrays = init.trainer_arrays
        pairs = [
            (part, arrays[key]) for key, part in self._trainer_tensors().items() if key in arrays
        ]
        for (blocks, biases), layer in zip(self._layer_tensors(), init.layers, strict=True):
            parts = np.split(layer.weights.T, [blocks[0].shape[1]], axis=1)
            pairs += [*zip(blocks, parts, strict=False), (biases, layer.biases)]
        if init.encoder:
            pairs += zip(self.encoder_tensors, init.encoder.arrays, strict=True)
        for tensor, array in pairs:
            if tensor.shape != array.shape:
                raise ValueError("network: its layers have other sizes than init's; leave it out")
            tensor.copy_(torch.tensor(array))
        self.reward_scale = float(arrays.get("reward_scale", [1])[0])

    def cast(self, precision: Any) -> list[tuple[Tensor, Tensor]]:
        """Return the weights and biases of the dense layers, as `forward` multiplies them."""
        body = [(layer.weight.to(precision).T, layer.bias.to(precision)) for layer in self.body]
        return [*body, (self.head.weight.to(precision), self.head.bias[:, None])]

    def forward(
        self,
        obs: Tensor,
        hidden: Tensor,
        not_done: Tensor,
        head_only: bool = False,
        layers: list[tuple[Tensor, Tensor]] | None = None,
    ) -> tuple[Tensor, ...]:
        """Return the logits, the values and the last hidden state, for `obs` of (steps, rows, n).

        The matrix products have the precision of `obs`, and a rollout passes `layers` that it has
        `cast` once. The hidden state is cleared after each step at which `not_done` is 0. With
        `head_only`, no gradient reaches the other layers.
        """
        features = obs = obs.flatten(0, 1)
        dense = iter(layers or self.cast(obs.dtype))
        if self.init and self.init.scaling:
            means, spreads, clip = self.init.scaling
            features = ((obs - obs.new_tensor(means)) / obs.new_tensor(spreads)).clamp(-clip, clip)
        if self.graph:
            state, hidden = hidden.split([self.state_size, self.gru_size], 1)
            with torch.autocast(obs.device.type, torch.bfloat16, obs.dtype == torch.bfloat16):
                features, state = self._encode(features, state, not_done)
            features = features.to(obs.dtype)
        for activation in self.activations[:-1]:
            if activation == GRU:
                features, hidden = self._gru(features, hidden, not_done)
            else:
                weights, biases = next(dense)
                features = _ACTIVATIONS[activation](torch.addmm(biases, features, weights))
        weights, biases = next(dense)
        outputs = weights.mm((features.detach() if head_only else features).T) + biases
        logits, values = outputs[:-1], outputs[-1]
        if self.has_shortcuts:
            matrix = torch.tensordot(self.shortcut_weights, self.connections, 1)
            logits = logits + (matrix.detach() if head_only else matrix).T.mm(obs.float().T)
        if self.init:  # A converted SB3 model may squash its outputs, or mask its actions.
            logits = _ACTIVATIONS[self.activations[-1]](logits)
            if self.init.masked:
                is_masked = torch.from_numpy(self.init.masked_actions(obs.float().cpu().numpy()).T)
                logits = logits.masked_fill(is_masked.to(logits.device), _MASKED_LOGIT)
        return logits, values, torch.cat([state, hidden], 1) if self.state_size else hidden

    def _encode(self, obs: Tensor, state: Tensor, not_done: Tensor) -> tuple[Tensor, Tensor]:
        obs, outputs = obs.float().view(-1, *self.obs_shape), []
        if not self.state_size:
            return self.encoder(obs), state
        for step_obs, mask in zip(obs.chunk(len(not_done)), not_done[..., None], strict=True):
            features, state = self.encoder(step_obs, state.contiguous())
            outputs.append(features)
            state = state * mask
        return torch.cat(outputs), state

    def _gru(self, inputs: Tensor, hidden: Tensor, not_done: Tensor) -> tuple[Tensor, Tensor]:
        """Unroll the GRU here, since PyTorch's cannot clear its state in mid-sequence."""
        sizes, outputs = [2 * self.gru_size, self.gru_size], []
        tensors = hidden, self.from_input.weight, self.from_input.bias, self.from_state.weight.T
        hidden, weights, biases, state_weights = (tensor.to(inputs.dtype) for tensor in tensors)
        projections = nn.functional.linear(inputs, weights, biases).chunk(len(not_done))
        for projection, mask in zip(projections, not_done[..., None].to(inputs.dtype), strict=True):
            input_gates, input_candidate = projection.split(sizes, 1)
            hidden_gates, hidden_candidate = hidden.mm(state_weights).split(sizes, 1)
            reset, update = (input_gates + hidden_gates).sigmoid_().chunk(2, 1)
            candidate = torch.addcmul(input_candidate, reset, hidden_candidate).tanh_()
            outputs.append(candidate.lerp(hidden, update))
            hidden = outputs[-1] * mask
        return torch.cat(outputs), hidden

    def sample_noise(self, steps: int, rows: int, generator: Any) -> Tensor:
        """Sample with `generator`, which is on the CPU so that its state suits every device."""
        device = self.head.weight.device
        if self.choices:
            return torch.rand(steps, len(self.choices), rows, generator=generator).to(device)
        noise = torch.randn(steps, len(self.log_spread), rows, generator=generator).to(device)
        return self.log_spread.detach().exp() * noise

    def sample_actions(self, logits: Tensor, noise: Tensor) -> Tensor:
        """Return the actions that one step of `sample_noise` selects."""
        if not self.choices:
            return logits + noise
        cdfs = [part.softmax(0)[:-1].cumsum(0) for part in logits.split_with_sizes(self.choices)]
        return torch.stack([(cdf < u).sum(0) for cdf, u in zip(cdfs, noise.unbind(), strict=True)])

    def evaluate_actions(self, logits: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log-probabilities of `actions`, and the policy's entropies."""
        if not self.choices:
            noise = (actions - logits) * (-self.log_spread).exp()
            log_scale = (self.log_spread + _LOG_SQRT_TAU).sum()
            log_probs = -0.5 * (noise * noise).sum(0) - log_scale
            return log_probs, (log_scale + len(logits) / 2).expand_as(log_probs)
        log_probs = torch.cat([part.log_softmax(0) for part in logits.split(self.choices)])
        entropies = -(log_probs.exp() * log_probs).sum(0)
        return log_probs.gather(0, actions + self.offsets).sum(0), entropies

    def to_network(self) -> Network:
        """Return a copy of the model in NumPy. It samples discrete actions, as in training."""

        def to_array(tensor: Tensor) -> Array:
            return np.array(tensor.detach().cpu().numpy(), order="C")

        layers = tuple(
            Layer(to_array(torch.cat(blocks, 1).T), to_array(biases), activation)
            for (blocks, biases), activation in zip(
                self._layer_tensors(), self.activations, strict=True
            )
        )
        if self.merged:
            layers = layers[0]._replace(weights=self.merged.expand(layers[0].weights)), *layers[1:]
        arrays = {name: to_array(tensor) for name, tensor in self._trainer_tensors().items()}
        arrays["reward_scale"] = np.array([self.reward_scale], np.float32)
        fields = {**self.fields, "samples": bool(self.choices), "trainer_arrays": arrays}
        if self.init:
            fields |= {"scaling": self.init.scaling, "masked": self.init.masked}
        if self.graph:
            fields["encoder"] = Encoder(self.graph, tuple(map(to_array, self.encoder_tensors)))
        network = Network(layers, **fields)
        return shortcuts.add(network) if self.has_shortcuts else network
