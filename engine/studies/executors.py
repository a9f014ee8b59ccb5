"""Where a study's work runs: in this process, in worker processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from engine.errors import InputError

MAX_JOBS = 512
CONNECT_SECONDS = 10


class WorkersLost(InputError):
    """The workers could not go on. In a study, `table` holds the points that had finished."""

    table: Any = None


class Workers(NamedTuple):
    executor: Executor
    capacity: Callable[[], int]  # how many chunks to keep in flight; a cluster may grow or shrink


class _Inline(Executor):
    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future:
        future: Future = Future()
        future.set_result(function(*arguments, **keywords))
        return future


THIS_PROCESS = Workers(_Inline(), lambda: 1)


def job_count(jobs: int | None) -> int:
    """By default, every core that this process may use."""
    if jobs is None:
        from loky import cpu_count  # it honours a container's quota too

        return cpu_count()
    if not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs: must be from 1 to {MAX_JOBS}, not {jobs}.")
    return jobs


def start_seconds() -> float:
    """About how long worker processes take to become useful."""
    return 0.1 if _can_fork() else 2.0


@contextmanager
def processes(jobs: int) -> Iterator[Workers]:
    """Neither kind of worker imports the caller's script, so that needs no `__main__` guard."""
    if _can_fork():  # forks start at once, with the kernels loaded
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), initializer=_follow_parent)
        stop = {"cancel_futures": True}
    else:
        import loky

        pool = loky.ProcessPoolExecutor(jobs, initializer=_follow_parent, env={"OPENBLAS_NUM_THREADS": "1"})
        stop = {"kill_workers": True}
    try:
        yield Workers(pool, lambda: 2 * jobs)
    except BrokenExecutor:
        raise WorkersLost("A worker process died: it ran out of memory, or a plug-in crashed it.") from None
    finally:
        pool.shutdown(**stop)


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    """An existing Dask cluster, which reruns whatever a lost worker held."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("A scheduler needs Dask: install rangelab with its `cluster` extra.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            yield Workers(client.get_executor(pure=False), lambda: 2 + 2 * sum(client.nthreads().values()))
        except (KilledWorker, CancelledError, OSError) as error:
            raise WorkersLost(f"The cluster at {address} could not go on: {error}") from None


def _can_fork() -> bool:
    """A fork is safe on Linux, when no other thread can be holding a lock."""
    return sys.platform == "linux" and threading.active_count() == 1


def _follow_parent() -> None:
    """A worker ends quietly on Ctrl-C, and never outlives a parent that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            threading.Event().wait(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
