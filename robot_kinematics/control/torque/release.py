"""Keeps a guided arm from rising when its payload is let go, however much friction it has.

With unknown friction, the torques for a payload that has gone look like a hand that lifts. So as
the payload's height h passes a ceiling 5 mm above its lowest, its weight is withdrawn:

    tau = -share (G_loaded - G_bare),   share = clip((h + 0.05 s dh/dt - ceiling) / 10 mm, 0, 1)

That bounds the work which those torques can do. An arm that has lost its payload comes to rest,
and the caller then tests it for a static load. One that keeps its speed is in a hand: the weight
is given back, and the ceiling raised. Lengths are for an arm of 1 m, and scale with it.
"""

import math

import numpy as np

from ...arrays import Array
from ...dynamics import potential_energy
from .payloads import Payloads

_FREE = 0.005  # arm lengths of rise before the weight is withdrawn
_WITHDRAWN = 0.01  # and over which it is
_LEAD = 0.05  # s
_RETURN = 0.3  # s in which the share falls from 1 to 0, at the quickest
_LIFT = 0.1  # arm lengths that a hand may lift before it is tested again
_WINDOW = 0.1  # s over which motion is measured
_LEVEL = 0.0004  # arm lengths of rise in a window that count as none
_AT_REST = 0.004  # rad in a window, likewise
_STEADY = 0.9  # of the last window's travel
_RESTS = 6  # windows at rest that make a stop


class ReleaseGuard:
    def __init__(self, units: Array, zero: Array) -> None:
        self._units, self._zero = units, zero
        self.stops = 0  #: in a row above the ceiling, with no sign of a hand between
        self._stop = -math.inf  # h at the last
        self.restart()

    def restart(self) -> None:
        """Call it when the arm is let go."""
        self.share = self._elapsed = 0.0
        self._ceiling, self._room, self._travel = math.inf, _FREE, 0.0
        self._rests = self._driven = 0  # windows in a row above the ceiling, at rest or not
        self._start: tuple[Array, float] | None = None  # q and h as the window began

    @property
    def stopped(self) -> bool:
        return self._rests >= _RESTS

    def update(self, payloads: Payloads, q: Array, qd: Array, dt: float) -> Array:
        """The torques to add."""
        loaded, bare = payloads.believed, payloads.bare
        scale = (loaded.moving_mass - bare.moving_mass) * math.hypot(*bare.gravity.tolist())
        if scale <= 0:
            return self._zero
        scale *= bare.length
        h = float(potential_energy(loaded, q) - potential_energy(bare, q)) / scale
        self._ceiling, self._elapsed = min(self._ceiling, h + self._room), self._elapsed + dt
        if self._start is None or self._elapsed >= _WINDOW:
            if self._start:
                self._judge(np.abs((q - self._start[0]) / self._units).max(), h - self._start[1], h)
            self._start, self._elapsed = (q, h), 0.0
        self.share = max(self.share - dt / _RETURN, 0.0)
        if h <= self._ceiling and not self.share:
            return self._zero
        weight = payloads.weight(q)
        above = h + _LEAD * float(weight @ qd) / scale - self._ceiling
        self.share = min(max(above / _WITHDRAWN, self.share), 1.0)
        return -self.share * weight

    def _judge(self, travel: float, rise: float, h: float) -> None:
        above, level = h > self._ceiling, abs(rise) < _LEVEL
        self._rests = self._rests + 1 if above and level and travel < _AT_REST else 0
        driven = above and not self._rests and (level or (rise > 3 * _LEVEL and self.share == 1))
        self._driven = self._driven + 1 if driven else 0
        if self.stopped:
            self.stops, self._stop = self.stops + 1 if h > self._stop else 1, h
        elif self._driven >= 3 and travel > _STEADY * self._travel:
            self._ceiling, self._room, self.stops = h + _LIFT, _LIFT, 0
        elif rise < _LEVEL:
            self._room = _FREE
        self._travel = travel
