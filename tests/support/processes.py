"""Running the product in other processes, on Linux."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

GRIDWAR = [sys.executable, "-m", "baselines.cli"]


def start(command, folder, **variables):
    """Apart from this process, so that it takes Ctrl-C even if this one does not."""
    return subprocess.Popen(
        [*map(str, command)],
        cwd=folder,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )


def output_of(process):
    out, err = process.communicate(timeout=600)
    assert (process.returncode, err) == (0, "")
    return out


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def members_of(leader):
    """The CPU-seconds of each living process that `start` began, Java in its own group too."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, own_leader, *rest = path.read_text().rpartition(")")[2].split()
        except (OSError, ValueError):
            continue
        if int(own_leader) == leader and state != "Z":
            found.append((int(rest[7]) + int(rest[8])) / os.sysconf("SC_CLK_TCK"))
    return found


def with_mount(mount, command):
    """`command`, after a `mount` that it alone sees."""
    return ["unshare", "--map-root-user", "--mount", "sh", "-ec", f'{mount}; "$@"', "-", *command]
