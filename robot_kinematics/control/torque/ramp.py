"""Bumpless transfer: a step of torque is cancelled by an offset, which then ramps to zero.

    offset(t) = offset(0) (1 - 3 s² + 2 s³),   s = t / duration

The offset is in N m, or N for a prismatic joint.
"""

import numpy as np

from ...arrays import Array


class Ramp:
    """`left` is the share of the first `offset` that remains."""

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
