import os
import subprocess
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from baselines.cli import main

os.environ["SDL_VIDEODRIVER"] = "dummy"
settings.register_profile(
    "repeatable", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("repeatable"), max_examples=3000)
settings.load_profile("repeatable")


@pytest.fixture
def gridwar(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments)])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run


@pytest.fixture
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "900x900x24", "-nolisten", "tcp"]
    command.append("-noreset")  # Or it refuses a client that comes just as the last one leaves.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


@pytest.fixture
def scheduler(tmp_path):
    """A real Dask scheduler with two workers, each a process of its own on the loopback."""
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, local_directory=tmp_path, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
