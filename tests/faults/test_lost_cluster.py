"""A real Dask cluster on the loopback loses its scheduler, or its workers."""

import json

import pytest
from distributed import LocalCluster
from support.processes import GRIDWAR, start, wait_until

pytestmark = pytest.mark.filterwarnings("ignore")  # Dask's own.

RUN = ["evaluate", "ep+", "--world", "m50", "--seeds", 10, "--json"]


@pytest.fixture
def cluster(tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(
        n_workers=1, local_directory=tmp_path, silence_logs=50, **options
    ) as local_cluster:
        yield local_cluster


@pytest.mark.parametrize("loss", ["scheduler", pytest.param("worker", marks=pytest.mark.slow)])
def test_a_loss_gives_one_line_and_the_journal_resumes(cluster, gridwar, tmp_path, loss):
    journal = tmp_path / "run.journal"
    process = start(
        [*GRIDWAR, *RUN, "--journal", journal, "--scheduler", cluster.scheduler_address], tmp_path
    )
    wait_until(lambda: journal.exists() and journal.read_text().count("\n") > 30)
    cluster.close() if loss == "scheduler" else cluster.scale(0)
    out, err = process.communicate(timeout=120)
    assert (process.returncode, out, err.count("\n")) == (1, "", 1), err
    assert err.startswith("gridwar: the ") and f"Dask {loss}" in err
    saved = journal.read_text()
    assert len(json.loads(gridwar(*RUN, "--journal", journal).out)) == 200
    assert journal.read_text().startswith(saved) and journal.read_text().count("\n") == 201


@pytest.mark.slow
def test_a_job_that_kills_its_workers_gives_one_line(cluster, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import os\nfatal = (lambda: lambda observation: os._exit(1))()"
    )
    run = ["evaluate", "mine:fatal", "--world", "m15-1a", "--scheduler", cluster.scheduler_address]
    _, err = start([*GRIDWAR, *run], tmp_path).communicate(timeout=180)
    assert err.startswith("gridwar: a job's Dask worker died") and err.count("\n") == 1
