"""Turns a stream of setpoints into segments for a trajectory controller.

The controller would go to a lone point from its reading, which lags, and so step back with every
message. So a segment begins at the last setpoint and lasts one period. However unevenly messages
arrive, the command then never goes back.

A late message leaves the controller at rest for a moment, though, and one that commands efforts
would jerk the arm with its damping. For it a segment lasts longer than a message is late, and
begins where the one before has got to.
"""

from ...arrays import Array
from .law import Setpoint

_SMOOTH = 0.03  # s that such a segment lasts, at least
_PERIODS = 2


class Segments:
    def __init__(self, q: Array, period: float, smooth: bool) -> None:
        self.duration = max(_SMOOTH, _PERIODS * period) if smooth else period
        self._smooth, self._start, self._end, self._time = smooth, q, q, 0.0

    def to(self, step: Setpoint, now: float) -> Array:
        """Where the segment to `step` begins. A stop after a pause is where the arm is."""
        done = min(max((now - self._time) / self.duration, 0.0), 1.0) if self._smooth else 1.0
        start = self._end - (1.0 - done) * (self._end - self._start)
        if not step.qd.any() and now - self._time > 2 * self.duration:
            start = step.q
        self._start, self._end, self._time = start, step.q, now
        return start
