"""An export replaces nothing but an unedited export of the robot that the user named."""

import zipfile

import pytest
from support.robocode import needs_robocode

import baselines

pytestmark = needs_robocode


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_refused(folder, message, policy="trained", **options):
    before = contents(folder)
    with pytest.raises(ValueError, match=message):
        baselines.export(policy, folder, **options)
    assert contents(folder) == before


@pytest.mark.parametrize("file", ["Ace.java", "mine.Ace_1.0.jar"])
def test_a_file_of_the_users_is_kept_and_nothing_is_written(file, tmp_path):
    (tmp_path / file).write_text("package mine; // My own work.")
    assert_refused(tmp_path, f"{file}: this file exists", name="mine.Ace")


def test_a_named_export_is_replaced_until_it_is_edited(tmp_path):
    baselines.export("trained", tmp_path, name="mine.Ace")
    source, jar = baselines.export("trained", tmp_path, name="mine.Ace", frame_skip=7)
    with zipfile.ZipFile(jar) as archive:
        assert b"FRAME_SKIP = 7;" in archive.read("mine/Ace.java")
    assert_refused(tmp_path, "another package", name="other.Ace")
    with zipfile.ZipFile(jar, "a") as archive:
        archive.writestr("mine/Ace.data/notes", "My own data.")
    assert_refused(tmp_path, r"jar: this file exists", name="mine.Ace")
    source.write_text(source.read_text().replace("FRAME_SKIP = 7;", "FRAME_SKIP = 8;"))
    assert_refused(tmp_path, r"java: this file exists", name="mine.Ace")


def test_the_default_name_keeps_the_export_of_another_policy(gridwar, tmp_path):
    for _ in range(2):
        assert gridwar("export", "trained", "--out", tmp_path).code == 0
    before = contents(tmp_path)
    assert "give the name Trained" in gridwar("export", "ppo-duel", "--out", tmp_path).err
    assert contents(tmp_path) == before
    assert gridwar("export", "ppo-duel", "--out", tmp_path, "--name", "Trained").code == 0
    assert contents(tmp_path)["Trained.java"] != before["Trained.java"]
