"""Splits a large batch over the cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

_PIECES_PER_THREAD = 4


def thread_count() -> int:
    """ROBOT_KINEMATICS_THREADS if it is a positive number, else the cores that we may use."""
    asked = os.environ.get("ROBOT_KINEMATICS_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def split(work: Callable[[int, int], T], count: int, grain: int) -> list[T]:
    """Call `work(start, stop)` over range(count) and return the results in order.

    `grain` is the least number of items worth a thread: about half a millisecond of work.
    The threads end with the call, so a fork is always safe.
    """
    threads = 1 if count < 2 * grain else min(thread_count(), count // grain)
    if threads == 1:
        return [work(0, count)]
    pieces = min(threads * _PIECES_PER_THREAD, count // grain // threads * threads)
    edges = [count * piece // pieces for piece in range(pieces + 1)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, edges[:-1], edges[1:]))
