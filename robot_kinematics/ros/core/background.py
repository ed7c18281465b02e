"""Runs long work on other threads, so that a node's own thread goes on with its callbacks.

A task is a generator, whose own code runs on the node's thread. It yields a function to have it
called on another thread, and gets back its result or its error. It yields None to wait a moment.
"""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import Any, TypeVar

from ...errors import KinematicsError
from .base_node import BaseNode
from .qos import SERVICE

T = TypeVar("T")
Task = Generator[Callable[[], Any] | None, Any, T]

MAX_TASKS = 64
_POLL = 0.004  # s
_EAGER = 0.001  # s between two polls just after work has begun, as most of it is short
_TURN = 1e-4  # s; by default, Python lets another thread keep the interpreter for 5 ms


class Background:
    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._tasks: dict[Task[None], Future[Any] | None] = {}
        self._timer = node.every(_POLL, self._poll, wall=True)
        self._timer.cancel()
        self._begun = 0.0
        sys.setswitchinterval(min(_TURN, sys.getswitchinterval()))

    def start(self, task: Task[None]) -> None:
        if not self._tasks:
            self._timer.timer_period_ns = round(1e9 * _EAGER)
            self._timer.reset()
        self._tasks[task] = None
        self._advance(task)

    def serve(
        self,
        kind: Any,
        name: str,
        answer: Callable[[Any, Any], Task[None]],
        refuse: Callable[[Any, Exception], None] | None = None,
    ) -> None:
        """As `BaseNode.serve`, but the response goes out when the task `answer` has ended."""
        node = self._node
        service = node.create_service(kind, name, lambda request, _: request, qos_profile=SERVICE)
        send = service.send_response

        def respond(request: Any, header: Any) -> Task[None]:
            response = kind.Response()
            try:
                if len(self._tasks) > MAX_TASKS:
                    raise KinematicsError(f"{MAX_TASKS} requests are under way; wait for them")
                yield from answer(request, response)
            except Exception as error:
                node.report(error, name)
                response = kind.Response(message=str(error))
                if refuse:
                    refuse(response, error)
            send(response, header)

        # Executors pass what the callback returns to this, with the header that names the caller.
        service.send_response = lambda request, header: self.start(respond(request, header))  # type: ignore[method-assign,assignment]

    def _poll(self) -> None:
        for task, job in list(self._tasks.items()):
            if job is None or job.done():
                self._advance(task)
        if not self._tasks:
            self._timer.cancel()
        eager = time.monotonic() - self._begun < _POLL
        self._timer.timer_period_ns = round(1e9 * (_EAGER if eager else _POLL))

    def _advance(self, task: Task[None]) -> None:
        job = self._tasks[task]
        try:
            error = job and job.exception()
            work = task.throw(error) if error else task.send(job and job.result())
            self._tasks[task] = on_a_thread(work) if work else None
            self._begun = time.monotonic() if work else self._begun
        except Exception as end:
            del self._tasks[task]
            if not isinstance(end, StopIteration):
                self._node.report(end, "a task")


def on_a_thread(work: Callable[[], T], room: Any = None) -> "Future[T]":
    """It waits for the semaphore `room`. A pool would keep the process alive until all is done."""
    future: Future[T] = Future()

    def run() -> None:
        with room or contextlib.nullcontext():
            try:
                if future.set_running_or_notify_cancel():
                    future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
