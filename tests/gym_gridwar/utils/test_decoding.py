"""A file is decoded by its byte-order mark, or else as UTF-8, or else as Windows-1252."""

import gzip
import subprocess
import sys

import pytest

from gym_gridwar.utils.files import read_text


@pytest.fixture
def read(tmp_path, caplog):
    def write_and_read(data):
        (path := tmp_path / "sample.txt").write_bytes(data)
        return read_text(path, 1 << 20)

    yield write_and_read
    assert not caplog.get_records("call")


@pytest.mark.parametrize("text", ["ppo→v2", "€5", "Deë Gôlô", "Größe", "戦車", "@@.@" * 64])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_text_comes_back_as_it_was_written(read, text, encoding):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["José", "€5 “quoted”", "<?xml encoding='koi8-r'?> Größe"])
def test_text_that_is_not_utf8_is_windows_1252_whatever_it_declares(read, text):
    assert read(text.encode("cp1252")) == text


def test_an_empty_file_is_an_empty_text(read):
    assert read(b"") == read("".encode("utf-8-sig")) == ""


NOT_TEXT = {
    "little-endian UTF-16 without a mark": "format = 1".encode("utf-16-le"),
    "big-endian UTF-16 without a mark": "format = 1".encode("utf-16-be"),
    "UTF-16 that ends within a character": "format = 1".encode("utf-16")[:-1],
    "an archive": gzip.compress(b"format = 1"),
    "Shift JIS": "# 戦車、地図".encode("shift_jis"),
}


@pytest.mark.parametrize("name", NOT_TEXT)
def test_other_bytes_are_refused(read, name):
    with pytest.raises(ValueError, match=r"sample\.txt: not valid text; save it as UTF-8"):
        read(NOT_TEXT[name])


def test_the_bundled_worlds_load_without_the_decoder():
    code = "import sys, gym_gridwar.mission as m; m.load_worlds(); sys.exit('bs4' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
