"""How fast an arm may go along a curve q(s), which it leaves and ends at rest.

With x = (ds/dt)², the joints' velocities are q' √x and their accelerations are q' x' / 2 + q'' x.
So speed limits cap x, and acceleration limits cap its slope x'. A pass forward and one backward
give the greatest x under both (Bobrow, Dubowsky and Gibson, 1985; Shin and McKay, 1985).

A jerk limit j is kept by averaging s(t) over a window T: a reversal of the acceleration a then has
the jerk 2 a / T. Units are seconds, and radians or metres.
"""

from typing import NamedTuple

import numpy as np

from .._kernels.planning.path_speeds import limit_acceleration
from ..arrays import Array
from ..ik.path_curve import PathCurve
from ..kinematics import frame_twist
from ..model import Arm

_PIECES = 4  # intervals of steady d²s/dt² between two samples
_TURNING_SHARE = 0.9  # of the acceleration, at most, so that some is left to change speed


class Limits(NamedTuple):
    """What a timed path keeps to."""

    arm: Arm
    velocity: Array
    acceleration: Array
    jerk: Array
    tools: list[tuple[str | None, Array]]  #: frames, each with its greatest m/s and rad/s

    def tool_share(self, q: Array, qd: Array) -> Array:
        """For each state, the greatest of the tools' speeds over their limits."""
        share = np.zeros(len(q))
        for frame, most in self.tools:
            squares = frame_twist(self.arm, q, qd, frame) ** 2 @ np.diag(most**-2).repeat(3, 0)
            share = np.maximum(share, np.maximum(*squares.T))
        return np.sqrt(share)


class SpeedProfile:
    """x at the nodes `s`, and linear between them.

    `caution` is the part of the joints' speed limits that is allowed at each state of the curve.
    """

    def __init__(self, curve: PathCurve, limits: Limits, caution: Array) -> None:
        self._steps = (curve.lengths / _PIECES).repeat(_PIECES)
        along = np.arange(_PIECES + 1.0)[:, None] / _PIECES * curve.lengths
        self.s = np.append((curve.s[:-1] + along[:-1]).T, curve.s[-1])
        self.stops = np.flatnonzero(curve.corners) * _PIECES  #: the nodes at which it rests

        x, (c0, c1, c2, c3) = along[..., None], curve.terms  # x is (node of a piece, piece, 1)
        cubed = x * c3
        half_bend = c2 + 3 * cubed
        slope = c1 + x * (c2 + half_bend)
        middle = slope[:-1] + x[1] * half_bend[:-1]  # the third Bézier control point of q'
        steep, bent = np.abs(slope), 2 * np.abs(half_bend)
        slopes = _in_order(np.maximum(np.maximum(steep[:-1], steep[1:]), np.abs(middle)))
        bends = _in_order(np.maximum(bent[:-1], bent[1:]))

        allowed = np.minimum(caution[:-1], caution[1:]).repeat(_PIECES)
        slowness = _row_max(slopes / limits.velocity) / allowed  # 1 / (ds/dt), at least
        states = _in_order((c0 + x * (c1 + x * (c2 + cubed)))[:-1])
        tools = limits.tool_share(states, _in_order(slope[:-1]))
        slowness = np.maximum(slowness, np.maximum(tools, np.append(tools[1:], 0)))

        self.window = 0.0  #: T, s
        acceleration, jerk = limits.acceleration, limits.jerk
        if np.isfinite(jerk).any():
            # A slow move takes v / a + T, and a short one 2 √(d / a) + T, with a = j T / 2.
            speed = (slopes / slowness[:, None]).max(0)
            distance = self._steps @ slopes / (len(self.stops) - 1)
            best = np.minimum(np.sqrt(2 * speed / jerk), np.cbrt(2 * distance / jerk))
            self.window = max(float(np.minimum(2 * acceleration / jerk, best).max()), 1e-3)
            acceleration = np.minimum(acceleration, jerk * self.window / 2)

        self._slopes, self._bends = slopes / acceleration, bends / acceleration
        caps = 1 / np.maximum(slowness**2, _row_max(self._bends) / _TURNING_SHARE)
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

    def at(self, t: Array) -> Array:
        """s for each time."""
        node = self.times[1:-1].searchsorted(t, "right")
        elapsed = t - self.times[node]
        return self.s[node] + elapsed * (self._speeds[node] + elapsed * self._half_pushes[node])

    def _integrate(self) -> None:
        limit_acceleration.call(self._x, self._steps, self._slopes, self._bends)
        self._speeds = speeds = np.sqrt(self._x)
        self._half_pushes = (self._x[1:] - self._x[:-1]) / (4 * self._steps)
        #: When each node is passed.
        self.times = np.concatenate([[0], (2 * self._steps / (speeds[:-1] + speeds[1:])).cumsum()])


def _in_order(values: Array) -> Array:
    """From (node of a piece, piece, joint) to a row for each node."""
    return values.swapaxes(0, 1).reshape(-1, values.shape[2])


def _row_max(values: Array) -> Array:
    return np.ascontiguousarray(values.T).max(0)  # NumPy is slow along short rows
