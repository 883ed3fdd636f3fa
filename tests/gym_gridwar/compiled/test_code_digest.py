import types

import numpy as np
import pytest

from gym_gridwar.compiled import code_digest

SOURCE = """
import enum, math, numpy as np
LIMIT, TABLE, PAIR, UNREAD = 3, np.zeros(2), (1, (2.0, "x")), 0
class Kind(enum.IntEnum):
    ONE = 1
class Tool:
    SIZE = 2
def callee(by=1):
    return LIMIT * by + TABLE[0] + settings.POWER + Kind.ONE + Tool.SIZE + math.sin(0)
def caller():
    return [callee() for _ in PAIR]
"""


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.setattr(code_digest, "patched", set())  # Or this process would stop caching.
    module = types.ModuleType("toy")
    module.settings = types.ModuleType("settings")
    module.settings.POWER = 1
    exec(SOURCE, vars(module))
    return module


@pytest.mark.parametrize(
    "patch",
    [
        "LIMIT = 4",
        "LIMIT = 3.0",
        "TABLE[1] = 1",
        "TABLE = TABLE.astype('i8')",
        "PAIR = (1, (2.5, 'x'))",
        "settings.POWER = 2",
        "Tool.SIZE = 3",
        "Kind = enum.IntEnum('Kind', {'ONE': 2})",
        "callee.__defaults__ = (2,)",
        "callee = lambda: 0",
        "math = type(math)('math'); math.sin = lambda x: 1",
    ],
)
def test_a_change_to_anything_that_a_callee_reads_changes_the_digest(toy, patch):
    before = code_digest.digest_of(toy.caller)
    toy.UNREAD, toy.TABLE = 1, np.zeros(2)
    assert code_digest.digest_of(toy.caller) == before and not code_digest.patched
    exec(patch, vars(toy))
    assert code_digest.digest_of(toy.caller) != before and code_digest.patched
