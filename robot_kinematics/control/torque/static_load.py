"""Tests whether the feedback that holds an arm bears a load, by ramping it out for a moment.

An error alone does not say so: friction, an obstacle or another controller can cause one too. But
only a load makes the arm give way. Each joint's travel Δq since the test began is compared with
its velocity v at that time, in radians or arm lengths:

    gives way = Δq is more than 0.003 outside the interval from 0 to 1.1 v t

Then the feedback is restored at once. If nothing gives way, the caller drops the error, so that
torques which were not being applied cannot pull the arm back when they are.
"""

import numpy as np

from ...arrays import Array
from .limits import exceeds

TOLERANCE = 0.005  #: an error that counts as none
_STILL = 0.003  # a travel that does
_NEARBY = 0.01  # within which a load that was found is taken to be there still
_SLOWEST = 0.02  # a second, that counts as motion
_FAR = 0.02  # an error that is tested even while it grows

# In time constants of the feedback, 1 / ω.
_WAIT = 3.0  # for a load's transient to pass
_RAMP = 1.0
_TEST = 4.0


class StaticLoad:
    """Apply `share` of the static feedback. Errors and velocities are in those units."""

    def __init__(self) -> None:
        self.reset()

    def reset(self, found_at: Array | None = None, certain: bool = True) -> None:
        self.share, self._certain = 1.0, certain
        self.found_at = found_at  #: the error at which there is a load, if there is one
        self._rest: Array | None = None  # the error at which the arm last moved
        self._still = 0.0  # time since then
        self._far = self._peak = 0.0  # time for which the error has been large, and its most
        self._origin: tuple[Array, Array] | None = None  # error and velocity as a test began

    def start(self, error: Array, qd: Array) -> None:
        self._origin, self._tested = (error, qd), 0.0

    def finish(self, error: Array, qd: Array) -> None:
        """No load makes an arm slow down and down, so the test goes on for as long as it does."""
        slowing = (
            self._origin and _SLOWEST < np.abs(qd).max() < 0.95 * np.abs(self._origin[1]).max()
        )
        self.reset()
        if slowing:
            self.start(error, qd)
            self.share, self._certain = 0.0, False

    def shift(self, change: Array) -> None:
        """The reference has moved, and the error with it."""
        self._origin = self._origin and (self._origin[0] + change, self._origin[1])
        self._rest = None

    def update(self, error: Array, qd: Array, biased: bool, dt: float, w: float) -> bool | None:
        """True as the arm comes to rest under a load, False if it has none, and else None.

        After False with `share` under 1, drop the error and call `finish`.
        """
        if self._origin:
            return self._test(error, *self._origin, dt, w)
        size = max(map(abs, error.tolist()))
        if self._rest is None or exceeds(error - self._rest, _STILL):
            self._rest, self._still = error, 0.0
        rested = self._still < _WAIT <= self._still + w * dt
        self._still += w * dt
        if self._still >= _WAIT and size < TOLERANCE and not biased:
            self.found_at = None
            return False
        growing = size > max(_FAR, self._peak - _STILL) and self._still < _WAIT
        self._far, self._peak = (self._far + w * dt, max(self._peak, size)) if growing else (0, 0)
        if rested or self._far > _WAIT:
            known = self.found_at is not None and not exceeds(error - self.found_at, _NEARBY)
            if known and (self._certain or not rested):
                return True if rested else None
            self.start(error, qd)
            self._certain = rested  # Another controller that speeds up looks like a load.
        return None

    def _test(self, error: Array, start: Array, qd: Array, dt: float, w: float) -> bool | None:
        self._tested += dt
        self.share = max(self.share - w * dt / _RAMP, 0.0)
        middle = 0.55 * qd * self._tested
        if exceeds(start - error - middle, np.abs(middle) + _STILL):
            self.reset(error, self._certain)
            return None
        return False if w * self._tested > _TEST else None
