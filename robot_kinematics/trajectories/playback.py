"""Gives a trajectory's states period by period, and can stop along it within the limits."""

import math

import numpy as np

from .._kernels.planning.stopping import stop_times
from ..arrays import Array
from .trajectory import Trajectory

#: The share of the acceleration to brake with, and the time to reach it in units of a / j. The
#: first that keeps the limits is the quickest.
_STOPS = ((1.0, 1.1), (0.9, 2.2), (0.7, 3.0), (0.5, 4.0), (0.3, 6.0))
_LONGEST_STOP = 10.0  # s


class Playback:
    """`trajectory` must itself keep to `acceleration` and `jerk`, and begin and end at rest."""

    def __init__(
        self, trajectory: Trajectory, period: float, acceleration: Array, jerk: Array
    ) -> None:
        self.trajectory, self._period = trajectory, period
        self.time = 0.0  #: of the state that was given last
        self._limits = np.array([acceleration, jerk])
        self._ramp = float((acceleration / jerk).max())
        self._terms = trajectory.coefficients
        self._stop: list[float] | None = None  # the times that are left, last first
        trajectory.at(0.0)
        stop_times.prepare()

    @property
    def finished(self) -> bool:
        return self.time >= self.trajectory.duration

    @property
    def stopped(self) -> bool:
        """Whether it is at rest for good: at the end, or short of it."""
        return self.finished or self._stop == []

    def step(self, go: bool) -> Array:
        """The next state. Once `go` has been false, it stops, and never goes on."""
        if not go and self._stop is None and not self.finished:
            self._stop = self._find_stop() if self.time else []
        if self._stop is None:
            self.time += self._period
        elif self._stop:
            self.time = self._stop.pop()
        return self.trajectory.at(self.time)[0]

    def _find_stop(self) -> list[float] | None:
        """None while the trajectory uses all of the jerk itself, which soon passes."""
        period, knots = self._period, self.trajectory.t
        for share, ramps in _STOPS:
            window = max(math.ceil(ramps * self._ramp / period), 1)
            times = np.empty(int(_LONGEST_STOP / period) + window)
            count = stop_times.call(
                knots, self._terms, self._limits, self.time, period, window, share, times
            )
            if count >= 0:
                return times[:count][::-1].tolist()
        return None
