"""Smooths a change of torque by an offset that dies away."""

import numpy as np

from ...arrays import Array


class Fade:
    """The share `left` of `offset` is 1 - 3 s^2 + 2 s^3, as s goes from 0 to 1."""

    def __init__(self, size: int) -> None:
        self.offset = self._start = np.zeros(size)
        self.done, self.left = True, 0.0
        self._elapsed = self._duration = 0.0

    def add(self, offset: Array, duration: float) -> None:
        """Start afresh from `offset` plus what is left."""
        self.offset = self._start = self.offset + offset
        self._elapsed, self._duration, self.done, self.left = 0.0, duration, False, 1.0

    def advance(self, dt: float) -> None:
        if not self.done:
            self._elapsed += dt
            self.done = self._elapsed >= self._duration
            s = 1.0 if self.done else self._elapsed / self._duration
            self.left = 1.0 - s * s * (3.0 - 2.0 * s)
            self.offset = self._start * self.left

    def finish(self) -> None:
        self.advance(self._duration)
