"""Tells a program when kernels must be compiled, so that it can explain the wait."""

from collections.abc import Callable
from typing import Any

from .compiler import COMPILED


def before_compiling(notify: Callable[[], None]) -> None:
    """Call `notify` once, when the first kernel that is not in the cache starts to compile."""
    if not COMPILED:
        return
    from numba.core import event

    waiting = [notify]

    class Listener(event.Listener):
        def on_start(self, event: Any) -> None:
            while waiting:
                waiting.pop()()

        def on_end(self, event: Any) -> None:
            pass

    event.register("numba:compile", Listener())
