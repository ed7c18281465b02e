"""Faults that show in a sensor's readings alone. Units are N, N m and seconds."""

import math

import numpy as np

from ...arrays import Array
from .status import ForceStatus
from .wrenches import norm

QUIET = 2.0  #: N; a smaller force may be noise, or the bias's drift
LEVER = 0.1  #: m; a moment counts as much as the force that makes it at this distance

_NOISY = 0.05  # s; a channel that turns back this often, on average, is noisy
_STUCK = 15.0  # such intervals, for which noise never leaves a channel unchanged
_HEAVY = 10.0  # N; no sensor's range ends below this
_SMOOTHING = 0.03  # s
_DWELL = 0.3  # s


class _Channel:
    def __init__(self) -> None:
        self.value = self.change = self.largest = 0.0
        self.changed = self.turned = -math.inf  # when it last changed, and turned back
        self.interval = 2 * _NOISY  # between those turns

    def take(self, value: float, now: float) -> bool:
        """Whether it has been unchanged for longer than its noise would allow."""
        if not (change := value - self.value):
            return self.interval < _NOISY and now - self.changed > _STUCK * self.interval
        if change * self.change < 0 or now - self.turned > 2 * _NOISY:
            self.interval += 0.05 * (min(max(now - self.turned, 0.0), 4 * _NOISY) - self.interval)
            self.turned = now
        self.value, self.change, self.changed = value, change, now
        self.largest = max(self.largest, abs(value))
        return False


class StuckChannels:
    """A live sensor is noisy, so a reading that stays the same to the last digit is not one.

    A broadcaster goes on publishing a dead sensor's last reading, with new stamps. One channel that
    is stuck under a load, at its largest value so far, is clipped.
    """

    def __init__(self) -> None:
        self._channels = [_Channel() for _ in range(6)]
        self._first: tuple[float, list[float]] | None = None
        self._alive = False

    def observe(self, raw: Array, contact: Array, now: float, timeout: float) -> ForceStatus | None:
        values, channels = raw.tolist(), self._channels
        self._first = self._first or (now, values)
        self._alive = self._alive or values != self._first[1]
        stuck = [own for own, value in zip(channels, values) if own.take(value, now)]
        if not self._alive:
            return ForceStatus.FROZEN if now - self._first[0] > timeout else None
        if not stuck:
            return None
        still = now - max(channel.changed for channel in channels)
        if still > timeout:
            return ForceStatus.FROZEN
        loaded = max(norm(contact[:3]), norm(contact[3:]) / LEVER) > _HEAVY
        clipped = any(abs(own.value) == own.largest for own in stuck)
        return ForceStatus.SATURATED if loaded and clipped and still < _NOISY / 2 else None


class WeightCheck:
    """Tells a wrong sign or frame by the tool's weight, as the wrist turns.

    Since the tare, the weight in the sensor's axes has changed by d, and the reading by
    d + contact. With the wrong sign that is -d. In the wrong axes it is as long as d, and points
    elsewhere. A true contact may do either for a moment, but does not keep it up as d grows.
    """

    def __init__(self, weight: Array, now: float) -> None:
        self.fault: ForceStatus | None = None
        self._tared, self._time = weight, now
        self._expected, self._contact = np.zeros(3), np.zeros(3)
        self._since: tuple[float, float] | None = None  # the time and |d| when it began to match

    def observe(self, weight: Array, contact: Array, now: float) -> None:
        share, self._time = min(max(now - self._time, 0.0) / _SMOOTHING, 1.0), now
        self._expected += share * (weight - self._tared - self._expected)
        self._contact += share * (contact - self._contact)
        size, seen = norm(self._expected), self._expected + self._contact
        slack = 0.3 + 0.05 * size
        if size < QUIET or norm(self._contact) < 0.7 * size or abs(norm(seen) - size) > slack:
            self._since = None
            return
        began, first = self._since = self._since or (now, size)
        grown = size > 1.5 * first + 1.0
        if norm(seen + self._expected) < slack and (grown or now - began > _DWELL):
            self.fault = self.fault or ForceStatus.WRONG_SIGN
        elif grown:
            self.fault = self.fault or ForceStatus.WRONG_FRAME
