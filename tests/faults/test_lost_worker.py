"""A training run with several workers, one of whose processes is killed or interrupted."""

import os
import signal
from contextlib import suppress

import psutil
import pytest
from support.processes import GRIDWAR, start, wait_until

TRAIN = "train mission --env size=15 --env maps=2 --envs 16 --workers"


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize(
    ("victim", "workers"),
    [
        ("worker", 2),
        pytest.param("worker", 4, marks=pytest.mark.slow),
        pytest.param("starting worker", 3, marks=pytest.mark.slow),
        pytest.param("parent", 3, marks=pytest.mark.slow),
        pytest.param("Ctrl-C", 3, marks=pytest.mark.slow),
    ],
)
def test_the_run_ends_and_leaves_no_process(victim, workers, tmp_path):
    process = start([*GRIDWAR, *TRAIN.split(), str(workers)], tmp_path, TMPDIR=tmp_path)
    parent, children = psutil.Process(process.pid), []
    try:
        wait_until(lambda: len(parent.children()) == workers - 1)
        children = parent.children()
        if victim != "starting worker":
            wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob("*.checkpoint")))
            sockets = [s for member in (parent, *children) for s in member.net_connections()]
            assert {s.laddr.ip for s in sockets} == {"127.0.0.1"}
        if victim == "Ctrl-C":
            children[0].suspend()  # Not even a worker that hangs may delay the end.
            os.killpg(process.pid, signal.SIGINT)
        else:
            (parent if victim == "parent" else children[-1]).kill()
        out, errors = process.communicate(timeout=120)
        wait_until(lambda: not any(map(is_running, children)))
    finally:
        for member in filter(is_running, (parent, *children)):
            member.kill()
    expected = {"parent": (-9, ""), "Ctrl-C": (130, "")}
    expected["starting worker"] = 1, "gridwar: a worker died, and the run has no checkpoint"
    for path in tmp_path.glob("*.checkpoint"):
        expected["worker"] = 1, f"gridwar: a worker died; repeat the run to resume from {path.name}"
    assert (process.returncode, (out + errors).strip()) == expected[victim]
    assert not [*tmp_path.glob("gridwar-*")]
