"""Runs slow work on a second thread, so that the picture and the dead-man button stay live."""

import queue
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple


class _Job(NamedTuple):
    work: Callable[[], Any]
    done: Callable[[Any], None]
    failed: Callable[[Exception], None]


class Jobs:
    """A job replaces a waiting one of the same name. Its callbacks run in `finish`."""

    def __init__(self) -> None:
        self._waiting: dict[str, _Job] = {}
        self._running = False
        self._calls: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

    def start(
        self,
        name: str,
        work: Callable[[], Any],
        done: Callable[[Any], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self._waiting[name] = _Job(work, done, failed)

    def post(self, call: Callable[[], None]) -> None:
        """From any thread: have `finish` make this call."""
        self._calls.put(call)

    def finish(self) -> None:
        """Make the calls that are due, and begin the next job."""
        while not self._calls.empty():
            self._calls.get()()
        if self._waiting and not self._running:
            self._running = True
            jobs, self._waiting = list(self._waiting.values()), {}
            threading.Thread(target=self._run, args=(jobs,), daemon=True).start()

    def _run(self, jobs: list[_Job]) -> None:
        for job in jobs:
            try:
                self.post(partial(job.done, job.work()))
            except Exception as error:
                self.post(partial(job.failed, error))
        self._running = False
