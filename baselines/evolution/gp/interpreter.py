"""The one interpreter. Trees become a flat list of instructions, which are data to it."""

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
    # The sensors, then each instruction's result. The constants fill it from the end.
    values: Annotated[Array, (np.float64, len(SENSORS) + MAX_NODES)]
    instructions: Annotated[
        Array, (np.uint16, (MAX_NODES, 4))
    ]  # A function, and its arguments' slots.
    outputs: Annotated[Array, (np.uint16, len(CONTROLS))]  # The slot of each tree's root.
    length: Int32


MACHINE = record_dtype(Machine)


def assemble(trees: Sequence[Tree]) -> bytes:
    """A `Machine`. Leaves cost no instruction, and a subtree that repeats is computed once."""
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
    """From the sensors, which are the first of its values."""
    values, instructions = machine.values, machine.instructions
    for index in range(unsigned(machine.length)):
        code, a, b = (
            instructions[index, 0],
            values[instructions[index, 1]],
            values[instructions[index, 2]],
        )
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
        elif code == _WAVE:  # A triangle: as good as a sine for evolution, and far cheaper.
            result = 4 * abs(a - np.floor(a + 0.75) + 0.25) - 1
        else:
            otherwise = values[instructions[index, 3]]
            result = b if a > 0 else otherwise
        values[unsigned(_FIRST_RESULT) + index] = result


@inline
def output(machine: Machine, control: int) -> float:
    """A tree may overflow, and what is then no number counts as 0."""
    value: float = machine.values[machine.outputs[control]]
    return value if value == value else 0.0
