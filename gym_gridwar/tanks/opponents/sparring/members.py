"""What the families share: numbered members, a training split and a test split."""

import re
from typing import Any, Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array, Int32, record_dtype
from gym_gridwar.compiled.rng import Stream, below, random_bits
from gym_gridwar.tanks.programs.compiling import Routine
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.state import Tank

TRAINING, TEST = range(1_000_000), range(1_000_000, 1_100_000)
_ANY_OF_TRAINING, _ANY_OF_TEST = -1, -2  # Any other `setting` is a member's number.
_TRAINING_SIZE, _TEST_START, _TEST_SIZE = len(TRAINING), TEST.start, len(TEST)


class Numbered(Protocol):
    """A family's memory begins with these fields, so Python can read which member is playing."""

    stream: Stream  # The random generator that samples the traits.
    number: Int32


@inline
def draw_number(me: Tank) -> int:
    """Return the number of the member that plays this battle."""
    if me.setting == _ANY_OF_TRAINING:
        return below(me.stream, _TRAINING_SIZE)
    if me.setting == _ANY_OF_TEST:
        return _TEST_START + below(me.stream, _TEST_SIZE)
    return me.setting


@inline
def seed_traits(traits: Numbered, number: int) -> Stream:
    stream, traits.number = traits.stream, number
    stream.counter = np.uint64(number)
    stream.counter = random_bits(stream)
    return stream


class Family(Robot):
    """One member, or a split from which each battle samples a member."""

    family: str

    def __init__(self, name: str, main: Routine, **parts: Any) -> None:
        super().__init__(name, main, **parts)
        splits = {self.family: _ANY_OF_TRAINING, f"{self.family}-test": _ANY_OF_TEST}
        number = re.fullmatch(rf"{self.family}-([0-9]{{1,9}})", name)
        if not (name in splits or (number and int(number[1]) < TEST.stop)):
            raise ValueError(
                f"{name!r} is no member; use {', '.join(splits)}, "
                f"or one of {self.family}-0 to {self.family}-{TEST[-1]}"
            )
        self.program_setting = int(number[1]) if number else splits[name]

    def describe(self) -> str:
        """Return a description of how this member fights."""
        if self.program_setting >= 0:
            return self.describe_member(self.program_setting)
        split = TRAINING if self.program_setting == _ANY_OF_TRAINING else TEST
        return f"Each battle draws one of {self.family}-{split[0]} to {self.family}-{split[-1]}."

    def describe_member(self, number: int) -> str:
        raise NotImplementedError

    def sampled_member_name(self, memory: Array) -> str:
        number = np.frombuffer(memory.tobytes(), record_dtype(Numbered), 1)[0].number
        return f"{self.family}-{number}"
