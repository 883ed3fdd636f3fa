"""A user's PyTorch module as a list of ATen operations, which a weight file can hold.

Unlike a pickle, the list needs none of the user's code, and loading it runs no code from the file.
"""

import math
import operator
import textwrap
import threading
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gym_gridwar.compiled.records import Array

CHUNK = 64  # The batch size with which a module is traced.
_OPERATORS = ("getitem", "add", "sub", "mul", "floordiv", "truediv", "mod", "neg", "pow")
_TORCH_CONSTANTS = torch.dtype | torch.layout | torch.memory_format
_EXPORT_LOCK = threading.Lock()  # Tracing patches PyTorch for the whole process.


class GraphModule(nn.Module):  # type: ignore[misc]
    """Runs a `graph` on the `arrays` that it reads. It can be trained further."""

    def __init__(self, graph: dict[str, Any], arrays: Sequence[Array]) -> None:
        super().__init__()
        self.graph, self.state_size = graph, graph["state_size"]
        self.tensors = nn.ParameterList(
            nn.Parameter(torch.tensor(array), is_trainable)
            for array, is_trainable in zip(arrays, self.graph["trainable"], strict=True)
        )
        self._steps = [(_operation(name), *rest) for name, *rest in self.graph["steps"]]

    def forward(self, *inputs: Tensor, in_chunks: bool = False) -> Any:
        """With `in_chunks`, rounding does not depend on the size of the batch."""
        rows = len(inputs[0])
        if in_chunks or self.graph["needs_chunks"]:
            padded = torch.arange(math.ceil(rows / CHUNK) * CHUNK).clamp(max=rows - 1)
            chunks = [self._run(*(part[i] for part in inputs)) for i in padded.split(CHUNK)]
            outputs = [torch.cat(parts)[:rows] for parts in zip(*chunks, strict=True)]
        else:
            outputs = self._run(*inputs)
        return outputs if self.state_size else outputs[0]

    def _run(self, *inputs: Tensor) -> Any:
        values = [*self.tensors, *inputs]

        def decode(argument: Any) -> Any:
            match argument:
                case {"value": index}:
                    return values[index]
                case {"torch": name}:
                    return inputs[0].device if name == "device" else _constant(name)
                case list():
                    return [*map(decode, argument)]
            return argument

        for operation, arguments, keywords in self._steps:
            decoded = {key: decode(value) for key, value in keywords.items()}
            values.append(operation(*decode(arguments), **decoded))
        return decode(self.graph["outputs"])

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def features(self, observations: Array, state: Any, batch_invariant: bool) -> Array:
        """Return the features of `observations`, and update a recurrent `state` in place."""
        inputs = [observations, state] if self.state_size else [observations]
        outputs = self(*map(torch.tensor, inputs), in_chunks=batch_invariant)
        if self.state_size:
            outputs, state[:] = outputs
        return np.array(outputs.numpy())


def _operation(name: str) -> Any:
    if name in _OPERATORS:
        return getattr(operator, name)
    operation = operator.attrgetter(name)(torch.ops.aten) if name.count(".") == 1 else None
    is_overload = type(operation) is type(torch.ops.aten.add.Tensor)
    if not is_overload or name.split(".")[0] in ("from_file", "save", "_print"):
        raise ValueError(f"a weight file cannot hold the operation {name}")
    return operation


def _constant(name: str) -> Any:
    if not isinstance(constant := vars(torch)[name], _TORCH_CONSTANTS):
        raise ValueError(f"a weight file cannot hold the constant {name}")
    return constant


def trace(module: nn.Module, observations: Array) -> tuple[dict[str, Any], list[Tensor]]:
    """Check `module` on some `observations`. Return its graph, and the tensors that it reads."""
    state_size = getattr(module, "state_size", 0)
    inputs = [torch.tensor(np.resize(observations, (CHUNK, *observations.shape[1:]))).float()]
    if state_size:
        inputs.append(torch.linspace(-1, 1, CHUNK * state_size).view(CHUNK, state_size))
    features = _checked_outputs(module, inputs)[0]
    try:
        graph, tensors = _export(module, inputs)
    except Exception as error:  # PyTorch's tracer raises many kinds.
        cause = textwrap.shorten(str(error).strip().partition("\n")[0], 150, placeholder=" ...")
        raise ValueError(
            f"network: it cannot be saved, since torch.export cannot trace it ({cause}); use only "
            "PyTorch's operations, and no `if` or loop that depends on a tensor's values"
        ) from error
    graph |= {"state_size": state_size, "features": features.shape[1]}
    saved = GraphModule(graph, [tensor.detach().numpy() for tensor in tensors])
    # One row alone must give what it gave in the batch.
    for count in (1, 3, CHUNK):
        actual = _checked_outputs(saved, [part[-count:] for part in inputs])[0]
        if not torch.allclose(actual, features[-count:], rtol=1e-3, atol=1e-4):
            raise ValueError(
                "network: the features of an observation change from call to call, or with the "
                "rest of the batch; use no randomness, use batch_first=True, and leave the input "
                "unchanged"
            )
    return graph, tensors


def _checked_outputs(module: nn.Module, inputs: list[Tensor]) -> list[Tensor]:
    rows, shape = len(inputs[0]), tuple(inputs[0].shape)
    try:
        outputs = module(*inputs)
    except Exception as error:  # The user's code may raise anything.
        raise ValueError(f"network: it fails on observations of shape {shape}: {error}") from error
    outputs = [*outputs] if isinstance(outputs, tuple | list) else [outputs]
    shapes = [tuple(getattr(output, "shape", ())) for output in outputs]
    expected = [(rows, max((1, *shapes[0][-1:]))), *(tuple(part.shape) for part in inputs[1:])]
    if shapes != expected or any(output.dtype != torch.float32 for output in outputs):
        state = f" and a state of shape {expected[1]}" if inputs[1:] else ""
        raise ValueError(
            f"network: for observations of shape {shape} it returns the shapes {shapes}; return "
            f"float32 features of shape ({rows}, n){state}. A recurrent network has the attribute "
            "state_size"
        )
    return outputs


def _export(module: nn.Module, inputs: list[Tensor]) -> tuple[dict[str, Any], list[Tensor]]:
    batch_axes = torch.export.ShapesCollection()
    for part in inputs:
        batch_axes[part] = {0: torch.export.Dim.AUTO}
    with _EXPORT_LOCK, torch.no_grad(), warnings.catch_warnings(action="ignore"):
        program = torch.export.export(module, tuple(inputs), dynamic_shapes=batch_axes)
    live = {**program.constants, **module.state_dict(keep_vars=True)}
    tensors = [live[spec.target] for spec in program.graph_signature.input_specs if spec.target]
    for node in [node for node in program.graph.nodes if "_assert" in str(node.target)]:
        program.graph.erase_node(node)
    program.graph.eliminate_dead_code()
    *nodes, output = program.graph.nodes
    indices = {node: index for index, node in enumerate(nodes)}

    def encode(argument: Any) -> Any:
        if isinstance(argument, torch.fx.Node):
            return {"value": indices[argument]}
        if isinstance(argument, torch.device):
            return {"torch": "device"}
        if isinstance(argument, _TORCH_CONSTANTS):
            return {"torch": str(argument).removeprefix("torch.")}
        return [*map(encode, argument)] if isinstance(argument, list | tuple) else argument

    steps = []
    for node in nodes[len(tensors) + len(inputs) :]:
        _operation(name := getattr(node.target, "__name__", node.target))
        steps.append([name, encode(node.args), {k: encode(v) for k, v in node.kwargs.items()}])
    # A module that calls len() on its batch is traced for that batch size only.
    batch_sizes = [node.meta["val"].shape[0] for node in nodes[len(tensors) :][: len(inputs)]]
    graph = {
        "steps": steps,
        "outputs": encode(output.args[0]),
        "trainable": [tensor.requires_grad for tensor in tensors],
        "needs_chunks": any(str(size).isdigit() for size in batch_sizes),
    }
    return graph, tensors
