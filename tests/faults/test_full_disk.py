"""Each command that writes, on a real file system with no room."""

import json

import pytest
from support.processes import GRIDWAR, start, with_mount


def on_small_disk(command, tmp_path, spare_pages, old=None):
    """Return the standard error of the command, and the files on the disk afterwards."""
    disk, after = tmp_path / "disk", tmp_path / "after"
    disk.mkdir()
    mount = f"""mount -t tmpfs -o size={4 * (1 + spare_pages)}k small {disk}; cd {disk}
        printf old > {old or "old"}; trap 'cp -r . {after}' EXIT"""
    process = start(with_mount(mount, [*GRIDWAR, *command.split()]), tmp_path)
    stderr = process.communicate(timeout=300)[1]
    assert process.returncode == 1 and len(stderr.splitlines()) == 1, stderr
    assert "No space left on device" in stderr
    return stderr, {path.name: path.read_bytes() for path in after.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("evaluate rbp --out", "results.json"),
        ("evaluate rbp --out", "results.csv"),
        ("pareto --world m15-1a --out", "front.png"),
        ("worlds show m15-1a --out", "world.png"),
        ("worlds generate --size 10 --force --out", "world.toml"),
        ("watch rbp --world m15-1a --out", "run.gif"),
        ("watch rbp --world m15-1a --out", "run.mp4"),
        ("learn-rules --maps 1 --generations 1 --out", "rules.json"),
    ],
)
def test_the_old_file_stays_and_the_error_names_it(command, file, tmp_path):
    stderr, files = on_small_disk(f"{command} {file}", tmp_path, 0, file)
    assert file in stderr and files == {file: b"old"}


def test_an_export_leaves_no_part_of_a_file(tmp_path):
    stderr, files = on_small_disk("export trained --name Mine", tmp_path, 0)
    assert "Mine.java" in stderr and files == {"old": b"old"}


@pytest.mark.slow
def test_training_keeps_the_old_weights_and_names_the_checkpoint_that_did_not_fit(tmp_path):
    stderr, files = on_small_disk("train duel --steps 1 --out duel.npz", tmp_path, 0, "duel.npz")
    assert ".checkpoint: No space" in stderr and files == {"duel.npz": b"old"}


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("evaluate rbp --journal run.journal", "run.journal"),
        ("reproduce online --world m15-1a", "online.journal"),
        ("evolve walls --population 4 --out .", "checkpoint.json"),
    ],
)
def test_a_long_run_keeps_all_that_it_had_saved(command, file, tmp_path):
    stderr, files = on_small_disk(command, tmp_path, 2)
    assert file in stderr and files.keys() == {"old", file}
    assert len(files[file]) > 2000 and [*map(json.loads, files[file].splitlines())]
