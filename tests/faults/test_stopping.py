"""Ctrl-C and a kill, in the middle of each long command."""

import json
import os
import signal
import sys
import zipfile

import pytest
from support.processes import GRIDWAR, members_of, start, wait_until

import baselines

LONG = {
    "evaluate": "evaluate ep --seeds 999 --journal run.journal --out results.json",
    "evaluate, jobs": "evaluate ep --seeds 999 --journal run.journal --jobs 2",
    "reproduce mission": "reproduce mission --seeds 999",
    "reproduce tanks": "reproduce tanks --seeds 999 --generations 2 --fresh-rounds 2",
    "reproduce online": "reproduce online --seeds 999",
    "evolve": "evolve walls --generations 99999 --out run",
    "evolve, jobs": "evolve walls --generations 99999 --out run --jobs 2",
    "battle": "battle walls fire --rounds 9999999",
    "battle, robocode": "battle walls fire --rounds 99999 --engine robocode",
    "profile": "profile rambo --rounds 9999999",
    "leaderboard": "leaderboard --seeds 999 --out page.md",
    "learn-rules": "learn-rules --maps 100 --generations 9999999",
    "train": "train duel",
    "watch, gif": "watch sittingduck sittingduck --field 20000x20000 --out x.gif",
    "watch, mp4": "watch sittingduck sittingduck --out x.mp4",
    "worlds check": "worlds check test train",
    "bench": "bench envs --seconds 999",
}
CPU_SECONDS = {"train": 8, "battle, robocode": 8, "evaluate, jobs": 6, "evolve, jobs": 6}

# One for each kind of file or process that could be stranded.
IN_CI = "evaluate, jobs", "reproduce tanks", "evolve", "battle, robocode", "watch, mp4"


@pytest.mark.parametrize("stop_by", ["Ctrl-C", "kill"])
@pytest.mark.parametrize(
    "name", [name if name in IN_CI else pytest.param(name, marks=pytest.mark.slow) for name in LONG]
)
def test_a_stopped_command_leaves_no_process_and_no_half_written_file(name, stop_by, tmp_path):
    (folder := tmp_path / "work").mkdir()
    process = start([*GRIDWAR, *LONG[name].split()], folder, TMPDIR=tmp_path)
    try:
        saves = name.startswith(("evaluate", "reproduce", "evolve"))
        wait_until(
            lambda: (
                process.poll() is not None
                or (
                    sum(members_of(process.pid)) > CPU_SECONDS.get(name, 2.5)
                    and (not saves or any(p.stat().st_size > 999 for p in folder.rglob("[!.]*.*")))
                )
            )
        )
        assert process.poll() is None, process.communicate()
        os.killpg(process.pid, signal.SIGINT) if stop_by == "Ctrl-C" else process.kill()
        assert "Traceback" not in process.communicate(timeout=30)[1]
        wait_until(lambda: not members_of(process.pid), 30)
    finally:
        if members_of(process.pid):
            os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == (130 if stop_by == "Ctrl-C" else -signal.SIGKILL)
    for path in folder.rglob("*.*"):
        if stop_by == "kill" and path.suffix == ".lock":
            continue
        if path.suffix == ".checkpoint":
            assert zipfile.ZipFile(path).testzip() is None
            continue
        assert saves and path.suffix in (".journal", ".json", ".partial"), path
        assert path.read_text().endswith("\n") and [*map(json.loads, path.read_text().splitlines())]


def test_a_ctrl_c_that_arrives_in_a_callback_from_c_still_stops_the_command(tmp_path):
    (tmp_path / "mine.py").write_text("""if True:
        import ctypes, signal, time
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
        for _ in range(1000):
            time.sleep(0.01)""")
    process = start([*GRIDWAR, "evaluate", "mine:policy"], tmp_path)
    assert (process.communicate(), process.returncode) == (("", ""), 130)


def test_a_kill_in_the_middle_of_a_write_leaves_the_old_file_alone(tmp_path):
    (tmp_path / "results.json").write_text("old")
    code = """if True:
        import os, baselines
        os.fsync = lambda handle: os.kill(os.getpid(), 9)
        baselines.Results([]).save("results.json")"""
    process = start([sys.executable, "-c", code], tmp_path)
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    assert [(path.name, path.read_text()) for path in tmp_path.glob("[!.]*")] == [
        ("results.json", "old")
    ]
    baselines.Results([]).save(tmp_path / "results.json")  # What the kill left is not in the way.
    assert not baselines.Results.load(tmp_path / "results.json")


@pytest.mark.parametrize("stop_by", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_evaluation_resumes_and_admits_no_rival_meanwhile(gridwar, tmp_path, stop_by):
    journal, run = tmp_path / "run.journal", ["evaluate", "ep+", "--world", "m50", "--seeds", 3]
    first = start([*GRIDWAR, *run, "--jobs", 2, "--journal", journal], tmp_path)
    wait_until(lambda: journal.exists() and journal.read_text().count("\n") > 3)
    first.send_signal(signal.SIGSTOP)
    try:
        assert "another run is writing" in gridwar(*run, "--journal", journal).err
    finally:
        first.send_signal(stop_by)
        first.send_signal(signal.SIGCONT)
        first.communicate(timeout=60)
    saved = journal.read_text()
    assert saved.count("\n") < 61
    resumed, fresh = (
        [episode | {"seconds": 0} for episode in json.loads(gridwar(*run, "--json", *more).out)]
        for more in (["--journal", journal], [])
    )
    assert resumed == fresh and journal.read_text().startswith(saved)
    assert [*tmp_path.iterdir()] == [journal]


def test_a_forked_worker_does_not_keep_the_lock_of_a_killed_run(tmp_path):
    code = """if True:
        import os, signal, time
        from baselines.runs.locks import locked
        with locked("run.journal"):
            if os.fork():
                time.sleep(60)
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)"""
    process = start([sys.executable, "-c", code], tmp_path)
    try:
        assert process.wait(60) == -signal.SIGKILL
        assert len(baselines.evaluate("rbp", worlds=[0], journal=tmp_path / "run.journal")) == 1
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
