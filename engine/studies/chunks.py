"""Run the trials of many points in chunks, on any workers, with the same results."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from numbers import Integral
from time import perf_counter
from typing import Any, TypeVar

from engine.errors import InputError
from engine.studies.executors import THIS_PROCESS, cluster, job_count, processes, start_seconds

Point = TypeVar("Point")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]  # trials done, and trials in all

MAX_TRIALS = 1_000_000
CHUNK_SECONDS = 0.15


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a study. `table` holds the points that had finished."""

    def __init__(self, table: Any) -> None:
        super().__init__("the finished points are in this exception's `table`")
        self.table = table


def check_trials(trials: int) -> None:
    if not (isinstance(trials, Integral) and 1 <= trials <= MAX_TRIALS):
        raise InputError(f"trials: must be a whole number from 1 to {MAX_TRIALS:,}, not {trials!r}.")


def run_chunks(
    work: Callable[[Point, int, int], Result],
    points: Sequence[Point],
    trials: int,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Generator[tuple[int, list[Result]], None, None]:
    """Call `work(point, first, count)` over each point's trials. As a point ends, yield its index and results in order.

    `work` and the points must pickle, and a trial's result must not depend on its chunk: sizes follow the clock.
    Work begins in this process, which compiles the kernels once, and moves to `jobs` processes when that will pay.
    """
    check_trials(trials)
    jobs = job_count(jobs)
    total, sent, done = len(points) * trials, 0, 0
    sizes, missing = [1] * len(points), [trials] * len(points)
    results: dict[int, dict[int, Result]] = {}
    running: dict[Future, tuple[int, int, int]] = {}

    with ExitStack() as stack:
        workers = stack.enter_context(cluster(scheduler)) if scheduler else THIS_PROCESS
        while done < total:
            capacity = workers.capacity()
            while sent < total and len(running) < capacity:
                index, first = divmod(sent, trials)
                count = min(sizes[index], trials - first)
                running[workers.executor.submit(_timed, work, points[index], first, count)] = index, first, count
                sent += count
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            result, seconds = future.result()
            index, first, count = running.pop(future)
            results.setdefault(index, {})[first] = result
            sizes[index] = max(1, min(16 * count, int(count * CHUNK_SECONDS / max(seconds, 1e-6))))
            missing[index] -= count
            done += count
            if progress:
                progress(done, total)
            if not missing[index]:
                yield index, [part for _, part in sorted(results.pop(index).items())]
            # The very first trial says nothing of the pace: it loads the kernels.
            seconds_left = (total - done) * seconds / count if done > 1 else 0
            if workers is THIS_PROCESS and seconds_left * (1 - 1 / jobs) > start_seconds():
                workers = stack.enter_context(processes(jobs))


def _timed(work: Callable[[Point, int, int], Result], point: Point, first: int, count: int) -> tuple[Result, float]:
    start = perf_counter()
    return work(point, first, count), perf_counter() - start
