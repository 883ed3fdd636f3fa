import pytest

from gym_gridwar import MissingExtraError
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import atomic_write


def test_an_interrupted_write_keeps_the_old_file_and_leaves_no_scrap(tmp_path):
    path = tmp_path / "results.json"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "old")]


def test_a_missing_extra_is_named():
    with pytest.raises(MissingExtraError, match=r"'render' extra .*\[render\]"):
        require("render", "no_such_module")
