"""How fast an arm may go along a curve q(s), which it leaves and ends at rest.

With x = (ds/dt)², the joints' velocities are q' √x and their accelerations are q' x' / 2 + q'' x.
So speed limits cap x, and acceleration limits cap its slope x'. A pass forward and one backward
give the greatest x under both (Bobrow, Dubowsky and Gibson, 1985; Shin and McKay, 1985).

A jerk limit j is kept by averaging s(t) over a window T: a reversal of the acceleration a then has
the jerk 2 a / T. Units are seconds, and radians or metres.
"""

import numpy as np

from .._kernels.planning.path_speeds import bound_intervals, limit_acceleration
from ..arrays import Array
from ..ik.path_curve import PathCurve
from .limits import Limits, greatest_share

_PARTS = 4  # intervals of steady d²s/dt² between two samples
_LONG = 200  # samples from stop to stop, over which half as many intervals lose no time
_TURNING_SHARE = 0.9  # of the acceleration, at most, so that some is left to change speed
_EFFORT_SHARE = 0.99  # Efforts are known only at the middle of each interval.


class SpeedProfile:
    """x at the nodes `s`, and linear between them.

    `caution` is the part of the joints' speed limits that is allowed at each state of the curve.
    """

    def __init__(self, curve: PathCurve, limits: Limits, caution: Array) -> None:
        parts = _PARTS // 2 if len(curve.q) > _LONG * (curve.corners.sum() - 1) else _PARTS
        self._steps = (curve.lengths / parts).repeat(parts)
        along = curve.lengths[:, None] * (np.arange(parts) / parts)
        self.s = np.append(curve.s[:-1, None] + along, curve.s[-1])
        self.stops = np.flatnonzero(curve.corners) * parts  #: the nodes at which it rests
        slopes, bends, _ = bounds = np.empty((3, len(self._steps), len(curve.units)))
        bound_intervals.call(curve.terms, self._steps, bounds)

        allowed = np.minimum(caution[:-1], caution[1:]).repeat(parts)
        slowness = greatest_share(slopes, limits.velocity) / allowed  # 1 / (ds/dt), at least
        if limits.tools or limits.effort is not None:
            middles = self.s[:-1] + self._steps / 2
            q, slope = curve.at(middles), curve.at(middles, 1)
            slowness = np.maximum(slowness, _with_neighbours(limits.tool_share(q, slope)))
        if curve.smooth:  # Half of the jerk may go to q''' (ds/dt)³.
            thirds = greatest_share(12 * curve.terms[3], limits.jerk)
            slowness = np.maximum(slowness, np.cbrt(thirds).repeat(parts))

        self.window = 0.0  #: T, s
        acceleration, jerk = limits.acceleration, limits.jerk
        if np.isfinite(jerk).any():
            # A slow move takes v / a + T, and a short one 2 √(d / a) + T, with a = j T / 2.
            speed = (slopes / slowness[:, None]).max(0)
            distance = self._steps @ slopes / (len(self.stops) - 1)
            best = np.minimum(np.sqrt(2 * speed / jerk), np.cbrt(2 * distance / jerk))
            self.window = max(float(np.minimum(2 * acceleration / jerk, best).max()), 1e-3)
            acceleration = np.minimum(acceleration, jerk * self.window / 2)

        self._turning = greatest_share(bends, curve.units)
        falling = slopes
        if limits.effort is not None:  # Efforts are linear in d²s/dt² and x too.
            motions = (0 * q, slope), (slope, curve.at(middles, 2)), (0 * q, -slope)
            up, across, down = (limits.effort_shares(q, *motion) for motion in motions)
            falling, bounds = np.hstack([slopes, down]), np.dstack([bounds, [up, across, 0 * q]])
            acceleration = np.append(acceleration, np.full(len(acceleration), _EFFORT_SHARE))
        self._rows, bends = (np.ascontiguousarray(bounds), falling, acceleration), bounds[1]
        caps = 1 / np.maximum(slowness**2, greatest_share(bends, acceleration) / _TURNING_SHARE)
        self._x = np.concatenate([[0], np.minimum(caps[:-1], caps[1:]), [0]])
        self._x[self.stops] = 0
        self._integrate()

    def slow_down(self, begins: Array, ends: Array, factors: Array) -> None:
        """Divide ds/dt by each of `factors`, from s = `begins` to `ends`. The greatest counts."""
        firsts, lasts = self.s[1:].searchsorted(begins, "right"), self.s.searchsorted(ends) + 1
        greatest = np.ones(len(self.s))
        for first, last, factor in zip(firsts, lasts, factors):
            greatest[first:last] = np.maximum(greatest[first:last], factor)
        self._x /= greatest**2
        self._integrate()

    def centripetal(self) -> float:
        """The greatest |q''| x, in rad/s² or arm lengths."""
        return float((self._turning * np.maximum(self._x[1:], self._x[:-1])).max())

    def at(self, t: Array) -> Array:
        """s for each time."""
        node = self.times[1:-1].searchsorted(t, "right")
        elapsed = t - self.times[node]
        return self.s[node] + elapsed * (self._speeds[node] + elapsed * self._half_pushes[node])

    def _integrate(self) -> None:
        limit_acceleration.call(self._x, self._steps, *self._rows)
        self._speeds = speeds = np.sqrt(self._x)
        self._half_pushes = (self._x[1:] - self._x[:-1]) / (4 * self._steps)
        #: When each node is passed.
        self.times = np.concatenate([[0], (2 * self._steps / (speeds[:-1] + speeds[1:])).cumsum()])


def _with_neighbours(values: Array) -> Array:
    """From each interval's middle, the most that it may have at either end."""
    ends = (values[1:] + values[:-1]) / 2
    return np.maximum(np.maximum(values, np.append(ends, 0)), np.append(0, ends))
