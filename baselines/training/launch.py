"""Starts and connects the workers of a run, on this machine or under `torchrun`.

A local worker runs this module. `multiprocessing` would run the user's script again instead.
"""

import functools
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
from torch import distributed

from baselines.training.settings import torchrun_place
from baselines.training.workers import ALONE, WorkerLostError, Workers

_CONNECT_TIMEOUT = timedelta(minutes=2)
_LOCAL_TIMEOUT = timedelta(days=7)  # A local worker that dies closes its connections at once.


@functools.cache
def torchrun_workers() -> Workers:
    """Join the processes that `torchrun` has started."""
    store, rank, size = next(distributed.rendezvous("env://"))
    return _connect(store, rank, size, distributed.ProcessGroupGloo)


@contextmanager
def started(size: int, work: Callable[[Workers], object]) -> Iterator[Workers]:
    """Make this process the first of `size` workers. Any that it has to start run `work`."""
    if size == 1 or torchrun_place()[1] > 1:
        yield ALONE if size == 1 else torchrun_workers()
        return
    with TemporaryDirectory(prefix="gridwar-") as name, ExitStack() as stack:
        folder, processes = Path(name), []
        try:
            (folder / "work").write_bytes(cloudpickle.dumps(work))
        except (TypeError, pickle.PicklingError) as error:
            raise ValueError(f"workers: env, network and wrap must be picklable: {error}") from None
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        for rank in range(1, size):
            command = [sys.executable, "-PuWignore", "-m", __name__, name, f"{rank}", f"{size}"]
            # In a process group of its own, a worker does not get the terminal's Ctrl-C.
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=2, env=environment, process_group=0
            )
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        try:
            while len([*folder.glob("*.ready")]) < len(processes):
                if any(process.poll() is not None for process in processes):
                    raise WorkerLostError("a worker died")
                time.sleep(0.01)
            yield _connect_locally(folder, 0, size)
        except WorkerLostError:
            if not (report := min(folder.glob("*.error"), default=None)):
                raise
            failure, cause = pickle.loads(report.read_bytes())
            raise failure from cause


def _connect_locally(folder: Path, rank: int, size: int) -> Workers:
    """Meet through a file, and listen on the loopback interface only."""
    gloo = distributed.ProcessGroupGloo

    def make_group(*arguments: Any) -> Any:
        options = gloo._Options()  # noqa: SLF001 (PyTorch has no public names for these.)
        options._devices = [gloo.create_device(hostname="127.0.0.1")]  # noqa: SLF001
        options._timeout = _CONNECT_TIMEOUT  # noqa: SLF001
        (group := gloo(*arguments, options)).set_timeout(_LOCAL_TIMEOUT)
        return group

    return _connect(distributed.FileStore(str(folder / "store")), rank, size, make_group)


def _connect(store: Any, rank: int, size: int, make_group: Callable[..., Any]) -> Workers:
    """Arrange the workers in a grid with an axis for each prime factor of `size`.

    A sum over 64 workers is then 6 sums in pairs. In one group, gloo would take 63 times as long.
    """
    groups, stride = [], 1
    while stride < size:
        length = next(n for n in range(2, size + 1) if size // stride % n == 0)
        place = rank // stride % length
        name = f"gridwar-{os.getenv('TORCHELASTIC_RESTART_COUNT')}-{stride}-{rank - place * stride}"
        try:
            with _batch_scheduling():
                groups.append(make_group(distributed.PrefixStore(name, store), place, length))
        except RuntimeError as error:
            raise WorkerLostError(f"the workers cannot connect ({error})") from None
        stride *= length
    return Workers(rank, size, groups)


@contextmanager
def _batch_scheduling() -> Iterator[None]:
    """Keep the threads that start in the block from preempting others when they wake.

    Otherwise gloo's socket thread often spins for 3 ms, on a lock of the thread that it preempted.
    """
    with ExitStack() as stack:
        with suppress(AttributeError, OSError):  # Only Linux has this policy.
            previous = os.sched_getscheduler(0), os.sched_getparam(0)
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            stack.callback(os.sched_setscheduler, 0, *previous)
        yield


def _serve(folder: Path, rank: int, size: int) -> None:
    """Do a local worker's part, and leave any error in `folder` for the first worker to raise."""

    def follow_parent() -> None:
        os.read(0, 1)  # The pipe closes when the parent ends, even if it is killed.
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stderr.isatty = lambda: False  # type: ignore[method-assign]  # It shows no notices.
    threading.Thread(target=follow_parent, daemon=True).start()
    try:
        work = pickle.loads((folder / "work").read_bytes())
        (folder / f"{rank}.ready").touch()
        workers = _connect_locally(folder, rank, size)
        work(workers)
        follow_parent()  # The connections stay open until the other workers have finished too.
    except WorkerLostError:
        pass
    except Exception as error:
        note = f"In worker {rank}:\n{''.join(traceback.format_exception(error))}"
        error.add_note(note)
        try:
            pickle.loads(report := cloudpickle.dumps((error, error.__cause__)))
        except Exception:  # Not every exception can be pickled.
            report = pickle.dumps((RuntimeError(note), None))
        (folder / f"{rank}.tmp").write_bytes(report)
        (folder / f"{rank}.tmp").rename(folder / f"{rank}.error")
    os._exit(1)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]), *map(int, sys.argv[2:]))
