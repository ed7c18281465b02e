"""Faults that show in how a contact answers the arm's motion. Units are N, metres and seconds."""

import math
from collections.abc import Sequence

from ...arrays import Array
from .health import QUIET
from .status import ForceStatus
from .wrenches import norm

_RISE = 5.0  # N between two looks at the force
_SOLID = 2000.0  # N/m; a hand is softer
_RISES = 3
_BOUNCES, _FLIGHT = 3, 1.5  # impacts that make a ring, and the most seconds between two

_SWING = 5.0  # N from a trough to a peak
_SMOOTHING = 0.02  # s; what shakes faster is the tool, not the control loop
_SLOWEST = 0.45  # s, the period of a ring; a hand waves more slowly
_SUSTAINED = 0.8  # of the swing one period before
_SWINGS = 4  # in a row, which are so


class ContactWatch:
    """A solid shows as a force that rises steeply with travel. It pushes back, so if the force
    points along the travel, the sensor's sign is wrong.

    A hand that pushes ever harder also makes force and travel rise together. But the arm then
    speeds up, so each newton takes more travel than the last. Against a solid it takes the same.
    """

    def __init__(self, period: float) -> None:
        self.since_impact = math.inf  #: seconds since the tool last ran into a solid
        self._period, self._bounces = period, 0
        self._mark: tuple[Array, Array] | None = None
        self._stiffnesses: list[float] = []  # of the latest rises; negative as a true solid's
        self._rings = [_Ringing(period) for _ in range(6)]

    def observe(self, force: Array, position: Array, drives: Sequence[float]) -> ForceStatus | None:
        """The measured force and position, in the base; and the forces that move the tool."""
        self.since_impact += self._period
        if self._rose(force, position):
            latest = self._stiffnesses[-_RISES:]
            if len(latest) == _RISES and min(latest) > 0 and latest[-1] > 0.85 * max(latest):
                return ForceStatus.WRONG_SIGN
            if len(self._stiffnesses) == _RISES and max(latest) < 0:
                self._bounces = self._bounces + 1 if self.since_impact < _FLIGHT else 1
                self.since_impact = 0.0
        rings = any(ring.observe(value) for ring, value in zip(self._rings, drives))
        return ForceStatus.RINGING if rings or self._bounces >= _BOUNCES else None

    def _rose(self, force: Array, position: Array) -> bool:
        size = norm(force)
        rise = size - norm(self._mark[0]) if self._mark else 0.0
        if not self._mark or size < QUIET or rise < -QUIET:
            self._mark, self._stiffnesses = (force, position), []
        elif rise >= _RISE:
            step, self._mark = position - self._mark[1], (force, position)
            along = float(step @ force) / size
            solid = 0.3 * norm(step) < abs(along) < rise / _SOLID
            self._stiffnesses = [*self._stiffnesses[-_RISES:], rise / along] if solid else []
            return solid
        return False


class _Ringing:
    """Tells quick swings of one force that do not die down."""

    def __init__(self, period: float) -> None:
        self._period, self._time, self._value = period, 0.0, 0.0
        self._direction, self._extreme = 1.0, (-math.inf, 0.0)
        self._turns = [self._extreme] * 3  # the time and value of the last peaks and troughs
        self._count = 0

    def observe(self, force: float) -> bool:
        self._time += self._period
        self._value += (force - self._value) * self._period / (self._period + _SMOOTHING)
        beyond = self._direction * (self._value - self._extreme[1])
        if beyond > 0:
            self._extreme = self._time, self._value
        elif beyond < -_SWING:
            (_, a), (then, b), (_, c), (time, d) = *self._turns, self._extreme
            rings = time - then < _SLOWEST and abs(d - c) > _SUSTAINED * abs(b - a)
            self._count = self._count + 1 if rings else 0
            self._turns = [*self._turns[1:], self._extreme]
            self._direction, self._extreme = -self._direction, (self._time, self._value)
        return self._count >= _SWINGS
