"""Tells which button of a page is held down, by what the page keeps answering.

The server sends its clock many times a second. The page answers each with
"<that time> <number of the press> <button>". A press counts while the answered time is recent, so a
delay in either direction ends it, and answers that were queued on a stalled link count for nothing.
A press that has ended never counts again: the user must press anew.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

TIMEOUT = 0.4  #: s for the way to the page and back, and the wait for the next answer


@dataclass
class _Press:
    number: str
    button: str  # empty once it has ended
    time: float


class DeadMan:
    """Any thread may call it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._presses: dict[object, _Press] = {}

    def hear(self, page: object, answer: str | bytes) -> None:
        """An answer that makes no sense ends the page's press."""
        with self._lock:
            self._expire()
            press = self._presses.setdefault(page, _Press("", "", 0.0))
            try:
                sent, number, button = str(answer).split(" ")
                press.time = float(sent)
            except ValueError:
                press.button = ""
                return
            same = number == press.number
            press.number, press.button = number, "" if same and button != press.button else button

    def forget(self, page: object) -> None:
        with self._lock:
            self._presses.pop(page, None)

    def end(self) -> None:
        """End every press."""
        with self._lock:
            for press in self._presses.values():
                press.button = ""

    def held(self) -> str:
        """The button, or nothing. Two pages that hold buttons at once both lose them."""
        with self._lock:
            self._expire()
            held = [press.button for press in self._presses.values() if press.button]
        if len(held) > 1:
            self.end()
        return held[0] if len(held) == 1 else ""

    def _expire(self) -> None:
        now = self._clock()
        for press in self._presses.values():
            if not 0 <= now - press.time <= TIMEOUT:
                press.button = ""
