"""The last few seconds of something that changes, to look up by a message's stamp."""

import bisect
from collections import deque
from typing import Any, Generic, TypeVar

from ...errors import KinematicsError

T = TypeVar("T")

SPAN = 5.0  # s that are kept
_MOST = 5000  # entries
_RESTART = 1.0  # s; a stamp that is this far before the last comes from a clock that was reset


def seconds(stamp: Any) -> float:
    """Of a Time or a Duration message."""
    return stamp.sec + 1e-9 * stamp.nanosec


class History(Generic[T]):
    """`name` says what it is a history of, for errors."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._entries: deque[tuple[float, T]] = deque(maxlen=_MOST)

    def add(self, stamp: float, value: T) -> None:
        entries = self._entries
        if entries and stamp <= entries[-1][0]:
            if stamp < entries[-1][0] - _RESTART:
                entries.clear()
            elif stamp < entries[-1][0]:
                return
            else:
                entries.pop()
        entries.append((stamp, value))
        while len(entries) > 2 and entries[1][0] < stamp - SPAN:
            entries.popleft()

    def around(self, stamp: float) -> tuple[T, T, float]:
        """The values before and after `stamp`, and how far it is from one to the other, 0 to 1.

        After the latest entry, that one counts.
        """
        entries = self._entries
        if stamp >= entries[-1][0]:
            return entries[-1][1], entries[-1][1], 0.0
        if stamp < entries[0][0]:
            raise KinematicsError(
                f"the stamp is {entries[-1][0] - stamp:.3g} s before the latest state of "
                f"{self._name}, and only {entries[-1][0] - entries[0][0]:.3g} s are known. "
                "Synchronise the clocks, or give the stamp 0 for now"
            )
        after = bisect.bisect(entries, stamp, key=lambda entry: entry[0])
        (start, first), (end, second) = entries[after - 1], entries[after]
        return first, second, (stamp - start) / (end - start)
