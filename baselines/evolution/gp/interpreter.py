"""Runs any program without compiling it: the trees become a flat list of instructions."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Protocol

import numpy as np

from baselines.evolution.gp.language import ARITIES, CONTROLS, MAX_NODES, SENSORS, Node, Tree
from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array, Int32, record_dtype

_CODES = {name: code for code, name in enumerate(ARITIES)}
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _MIN, _MAX, _NEGATIVE, _ABS, _SIGN, _WAVE, _IF = (
    _CODES.values()
)
_SLOTS = {name: slot for slot, name in enumerate(SENSORS)}
_FIRST_RESULT = len(SENSORS)


class Machine(Protocol):
    # The sensors, then each instruction's result. The constants fill the array from its end.
    values: Annotated[Array, (np.float64, len(SENSORS) + MAX_NODES)]
    # Each instruction is a function's code and the slots of its arguments.
    instructions: Annotated[Array, (np.uint16, (MAX_NODES, 4))]
    outputs: Annotated[Array, (np.uint16, len(CONTROLS))]  # The slot of each tree's root.
    length: Int32


MACHINE = record_dtype(Machine)


def assemble(trees: Sequence[Tree]) -> bytes:
    """Return a `Machine`. Leaves need no instruction, and a repeated subtree is computed once."""
    machine = np.zeros(1, MACHINE)
    values = machine["values"][0]
    constants: dict[float, int] = {}
    instructions: dict[tuple[int, ...], int] = {}

    def slot_of(nodes: Iterator[Node]) -> int:
        if not isinstance(node := next(nodes), str):
            return constants.setdefault(node, len(values) - 1 - len(constants))
        if node in _SLOTS:
            return _SLOTS[node]
        slots = [slot_of(nodes) for _ in range(ARITIES[node])]
        instruction = (_CODES[node], *slots, 0, 0)[:4]
        return instructions.setdefault(instruction, _FIRST_RESULT + len(instructions))

    machine["outputs"] = [slot_of(iter(tree)) for tree in trees]
    machine["instructions"][0, : len(instructions)] = np.reshape([*instructions], (-1, 4))
    machine["length"], values[[*constants.values()]] = len(instructions), [*constants]
    return machine.tobytes()


@inline
def run(machine: Machine) -> None:
    """Evaluate all trees. The caller has written the sensors to the start of `values`."""
    values, instructions = machine.values, machine.instructions
    for index in range(unsigned(machine.length)):
        code = instructions[index, 0]
        a, b = values[instructions[index, 1]], values[instructions[index, 2]]
        if code == _ADD:
            result = a + b
        elif code == _SUBTRACT:
            result = a - b
        elif code == _MULTIPLY:
            result = a * b
        elif code == _DIVIDE:
            result = a / b if b != 0 else 1.0
        elif code == _MIN:
            result = a if a < b else b
        elif code == _MAX:
            result = a if a > b else b
        elif code == _NEGATIVE:
            result = -a
        elif code == _ABS:
            result = abs(a)
        elif code == _SIGN:
            result = math.copysign(1.0, a) if abs(a) > 0 else 0.0
        elif code == _WAVE:  # A triangle wave serves evolution as well as a sine, and is cheaper.
            result = 4 * abs(a - np.floor(a + 0.75) + 0.25) - 1
        else:
            otherwise = values[instructions[index, 3]]
            result = b if a > 0 else otherwise
        values[unsigned(_FIRST_RESULT) + index] = result


@inline
def output(machine: Machine, control: int) -> float:
    """Return a tree's value. A NaN, which an overflow can cause, counts as 0."""
    value: float = machine.values[machine.outputs[control]]
    return value if value == value else 0.0
