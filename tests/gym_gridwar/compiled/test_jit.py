import os
import subprocess
import sys

import numba
import pytest

from gym_gridwar.compiled.jit import noinline

CALLER = """
from gym_gridwar.compiled.jit import kernel
from toy.callee import value

@kernel
def read():
    return value()
"""
CALLEE = "from gym_gridwar.compiled.jit import inline\n@inline\ndef value():\n    return {}\n"


def run(code, folder):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-Bc", code]
    return subprocess.check_output(command, cwd=folder, env=variables, text=True).split()


def cached_files(folder):
    return [path for path in (folder / "cache").rglob("*") if path.is_file()]


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    package = tmp_path / "toy"
    package.mkdir()
    (package / "__init__.py").write_text(CALLER)

    def value_and_cache_hits(value):
        (package / "callee.py").write_text(CALLEE.format(value))
        code = "import toy; print(toy.read(), len(toy.read.stats.cache_hits))"
        return run(code, tmp_path)

    assert [value_and_cache_hits(v) for v in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    assert len(cached_files(tmp_path)) == 1  # The old source's has gone.


def test_a_piece_takes_defaults_and_keywords_and_names_a_fault():
    @noinline
    def scaled(value, by=2, plus=0.5):
        return value * by + plus

    @noinline
    def faulty(value):
        return value.no_such_field

    assert numba.njit(lambda: (scaled(3), scaled(3, 4), scaled(by=1, value=3)))() == (
        6.5,
        12.5,
        3.5,
    )
    assert numba.njit(lambda: scaled(3, plus=1))() == 7
    with pytest.raises(numba.TypingError, match="no_such_field"):
        numba.njit(lambda: faulty(3))()
