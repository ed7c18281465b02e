"""Where the arm is: tells true joint readings from false ones.

Readings form a track. The next one continues it if each joint could have got there:

    |Δq| ≤ jump + (top speed + reported speed) Δt

One that does not is false, and is discarded. A new track, at the start or after a gap, is trusted
once it has lasted a while. Until then it yields to as many readings in a row as it has itself, as
in a majority vote. Exact zeros are what drivers send for want of a reading, so they yield to any
other. Units are radians or metres, and seconds.
"""

import enum
import math

import numpy as np

from ...arrays import Array
from ...joint_space import joint_difference, joint_units
from ...model import Arm

_JUMP = 0.05  # rad or arm lengths, for noise and uneven arrival
_USUAL_SPEED = 3.0  # of those a second, for a joint whose limit is lower or unknown
_FEWEST = 3  # readings that make a track
_ZEROS_TIME = 2.0  # s for which a track of exact zeros must last
_CONFLICT_TIME = 2.5  # s; false readings that come again within this have a source of their own
_MOVING = 0.05  # rad or arm lengths a second; an arm this fast cannot give one reading for long
_FROZEN = 0.1  # s, which is that long


class Trust(enum.Enum):
    TRUSTED = enum.auto()
    UNCONFIRMED = enum.auto()  #: it continues a track that is too young, or starts one
    FALSE = enum.auto()


class Readings:
    """Call `take` for each reading. `q` is the latest that was not false.

    A pause of `timeout` is a gap, and a track must last for `agreement`. `top_speed` is in radians
    or arm lengths a second; by default it is twice each joint's limit.
    """

    def __init__(
        self, arm: Arm, timeout: float, agreement: float = 0.25, top_speed: float | None = None
    ) -> None:
        self.timeout, self._agreement, self._arm = timeout, agreement, arm
        self._units = units = joint_units(arm)
        limit = np.where(np.isfinite(arm.max_velocity), arm.max_velocity, 0.0)
        usual = 2 * np.maximum(limit, _USUAL_SPEED * units)
        self._jump, self._speed = _JUMP * units, top_speed * units if top_speed else usual
        self._zero = np.zeros(arm.dof)
        self.clear()

    def clear(self) -> None:
        """Forget every reading."""
        self.q = self._qd = self._zero
        self.time = -math.inf  #: when `q` arrived
        self.count = 0  #: readings in the track; 1 just after the arm was found somewhere else
        self.doubts = 0  #: false readings since `q`
        self._stamp = self._since = self._changed = 0.0
        self._confirmed = False
        self._seen_elsewhere = False  # whether a trusted reading was ever far from all zeros
        self._false_times = (-math.inf, -math.inf)  # when the last two runs of false ones began

    def take(self, q: Array, now: float, qd: Array | None = None, stamp: float = 0.0) -> Trust:
        """Judge a reading that arrives `now`, with its velocities and stamp if it has them."""
        qd, silence = self._zero if qd is None else qd, now - self.time
        gap = not 0 <= silence <= self.timeout
        elapsed = max(silence, min(stamp - self._stamp, self.timeout))
        change = np.abs(joint_difference(self._arm, q, self.q))
        moved = bool(np.count_nonzero(change))
        if not moved and self._frozen(qd, now):
            self.doubts += 1
            return Trust.FALSE
        if not gap and not self._continues(q, qd, change, elapsed):
            self.doubts += 1
            outvoted = self.doubts >= self.count and not self._confirmed
            if not (np.count_nonzero(q) and (outvoted or not np.count_nonzero(self.q))):
                if self.doubts == 1:
                    self._false_times = (self._false_times[1], now)
                return Trust.FALSE
            gap = True
        if gap:
            self.count, self._since, self._confirmed = 0, now, False
        if moved or gap or qd.tolist() != self._qd.tolist():
            self._changed = now
        self.q, self._qd, self.time, self._stamp = q.copy(), qd.copy(), now, stamp
        self.count, self.doubts = self.count + 1, 0
        self._confirmed = self._confirmed or self._agreed(now)
        if self._confirmed and not self._seen_elsewhere:
            self._seen_elsewhere = bool((np.abs(q) > self._jump).any())
        return Trust.TRUSTED if self._confirmed else Trust.UNCONFIRMED

    def trusted(self, now: float) -> bool:
        """Whether `q` is where the arm is."""
        return self._confirmed and 0 <= now - self.time <= self.timeout

    def in_conflict(self, now: float) -> bool:
        """Whether false readings keep coming between the true ones."""
        earlier, latest = self._false_times
        return latest - earlier < _CONFLICT_TIME and 0 <= now - latest < _CONFLICT_TIME

    @property
    def placeholder(self) -> bool:
        """Whether the track is exact zeros that are not believed, as before a driver connects."""
        return bool(self.count and not self._confirmed and not np.count_nonzero(self.q))

    def _agreed(self, now: float) -> bool:
        if self.placeholder and (self._seen_elsewhere or now - self._since < _ZEROS_TIME):
            return False
        return self.count >= _FEWEST and now - self._since >= self._agreement

    def _frozen(self, qd: Array, now: float) -> bool:
        """For a reading with the last one's positions: whether its speed says that they are old."""
        if now - self._changed <= _FROZEN or qd.tolist() != self._qd.tolist():
            return False
        return any(qd.tolist()) and bool((np.abs(qd) > _MOVING * self._units).any())

    def _continues(self, q: Array, qd: Array, change: Array, elapsed: float) -> bool:
        speed = np.abs(qd)
        if not (np.count_nonzero(change > self._jump) or np.count_nonzero(speed > self._speed)):
            return True
        if not (np.count_nonzero(q) and np.count_nonzero(self.q)):
            return False
        before = np.abs(self._qd)
        reach = self._jump + (self._speed + np.maximum(speed, before)) * elapsed
        wild = (speed > 10 * self._speed + before) & (change < 0.1 * speed * elapsed)
        return not ((change > reach) | wild).any()
