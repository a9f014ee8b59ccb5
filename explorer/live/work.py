"""Work off the event loop. Frames come first; slow jobs take turns, and wait while their visitor is away."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from explorer.live.visitor import Visitor

TURN_SECONDS = 0.05
LONGEST_WAIT_SECONDS = 2.0  # so that jobs which cannot pause never shut the others out

HEAVY_FRAME_SECONDS = 0.1


def _step_back() -> None:
    """Lower this thread's priority, for good. Only Linux gives threads their own."""
    if sys.platform == "linux":
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), min(os.getpriority(os.PRIO_PROCESS, 0) + 10, 19))


# Threads are made as they are needed. There are enough that no visitor's frame waits for another's to end.
_quick_frames = ThreadPoolExecutor(64, "frame")
_heavy_frames = ThreadPoolExecutor(64, "heavy frame", _step_back)


class Latest:
    """Quick work that follows a drag. States that arrive meanwhile replace each other, so the page never lags."""

    last_drag = 0.0  # by any visitor

    def __init__(
        self,
        visitor: Visitor,
        compute: Callable[[Any], Any],
        show: Callable[[Any], None],
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        self._visitor, self._compute, self._show, self._failed = visitor, compute, show, failed or visitor.explain
        self._wanted: deque[Any] = deque(maxlen=1)
        self._busy = self._heavy = False

    def want(self, state: Any) -> None:
        Latest.last_drag = time.monotonic() if self._visitor.store.moving else 0.0
        self._wanted.append(state)
        self._start()

    def _start(self) -> None:
        if self._wanted and not self._busy:
            self._busy = True
            future = (_heavy_frames if self._heavy else _quick_frames).submit(self._timed, self._wanted.pop())
            future.add_done_callback(lambda done: self._visitor.soon(self._finish, done))

    def _timed(self, state: Any) -> Any:
        start = time.thread_time()
        result = self._compute(state)
        self._heavy = time.thread_time() - start > HEAVY_FRAME_SECONDS
        return result

    def _finish(self, future: Future[Any]) -> None:
        self._busy = False
        self._start()
        if isinstance(error := future.exception(), Exception):
            self._failed(error)
        else:
            self._show(future.result())


class Turns:
    """A first-come, first-served queue for the cores."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._queue: list[int] = []
        self._changed = threading.Condition()

    def take(self, wanted: Callable[[], bool]) -> None:
        """Stops waiting once the turn is not `wanted`, since a waiting job keeps its whole page in memory."""
        me = threading.get_ident()
        with self._changed:
            self._queue.append(me)
            while wanted() and self._queue.index(me) >= self._cores and self._changed.wait(LONGEST_WAIT_SECONDS):
                pass
        _wait_while(lambda: wanted() and time.monotonic() - Visitor.last_arrival < 0.8, 10)  # a class is joining
        _wait_while(lambda: wanted() and time.monotonic() - Latest.last_drag < 0.2, 0.5)

    def give_back(self) -> None:
        with self._changed:
            if threading.get_ident() in self._queue:
                self._queue.remove(threading.get_ident())
                self._changed.notify_all()


def _wait_while(busy: Callable[[], bool], seconds: float) -> None:
    end = time.monotonic() + seconds
    while busy() and time.monotonic() < end:
        time.sleep(0.02)


_turns = Turns(min(os.cpu_count() or 1, 2))  # further threads would only queue for the interpreter


class Stopped(BaseException):
    """Raised inside a job's `report` to end it. Not an Exception, so that no handler on the way swallows it."""


Report = Callable[..., None]


class Job:
    """Slow work, one at a time: starting again stops the last."""

    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._ticket: object | None = None
        self._one_at_a_time = threading.Lock()

    @property
    def running(self) -> bool:
        return self._ticket is not None

    def stop(self) -> None:
        self._ticket = None

    def start(
        self,
        work: Callable[[Report], Any],
        done: Callable[[Any], None],
        progress: Callable[[Any], None] | None = None,
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        """Run `work(report)` in a thread, then `done(result)` on the page; errors become a notice, or go to `failed`.

        `work` calls `report()` or `report(value)` at least every 100 ms or so: that is where it stops or gives way.
        Values reach `progress`, on the page, a few times a second at most.
        """
        ticket = self._ticket = object()
        turn_ends = next_showing = 0.0

        def deliver(action: Callable[[Any], None], value: Any, last: bool) -> None:
            if self._ticket is ticket:
                self._ticket = None if last else ticket
                action(value)

        def wanted() -> bool:
            return self._ticket is ticket and not self._visitor.gone

        def report(value: Any = None) -> None:
            nonlocal turn_ends, next_showing
            if progress and value is not None and time.monotonic() >= next_showing:
                next_showing = time.monotonic() + 0.4
                self._visitor.soon(deliver, progress, value, False)
            if time.monotonic() >= turn_ends:
                _turns.give_back()
                while not self._visitor.listening and wanted():
                    time.sleep(0.1)
                _turns.take(wanted)
                turn_ends = time.monotonic() + TURN_SECONDS
            if not wanted():
                raise Stopped

        def run() -> None:
            _step_back()
            with self._one_at_a_time:
                try:
                    report()
                    self._visitor.soon(deliver, done, work(report), True)
                except Stopped:
                    pass
                except Exception as error:
                    self._visitor.soon(deliver, failed or self._visitor.explain, error, True)
                finally:
                    _turns.give_back()

        threading.Thread(target=run, name="job", daemon=True).start()


def download(visitor: Visitor, name: str, write: Callable[[], str | bytes]) -> None:
    """Make a file off the event loop, and hand it to the browser."""
    Job(visitor).start(lambda _report: write(), done=lambda content: visitor.bridge.download(name, content))
