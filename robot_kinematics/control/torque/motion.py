"""What a torque controller believes of the arm's motion, and how it brings that to rest."""

import numpy as np

from ...arrays import Array
from ...joint_space import joint_units
from ...model import Arm
from .limits import exceeds
from .waypoints import joint_difference

# Distances are in radians, or in arm lengths for a prismatic joint.
_JUMP = 0.1  # a reading is false if it is this far from the last, beyond what speed explains
_FASTEST = 20.0  # a second, that a joint may move beyond its reported speed
_MOVING = 0.05  # a second; an arm this fast cannot give the same reading for long
_FROZEN = 0.1  # s, which is that long
_UNREPORTED = 3  # readings that move at a reported speed of zero, before that is not believed


class Motion:
    """`q` and `qd` are the last reading that a real arm could have given."""

    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self.units = joint_units(arm)
        self.q = self.qd = np.zeros(arm.dof)
        self.age = 0.0  #: seconds since that reading; the caller adds to it
        self.doubts = 0  #: false readings since then
        self._unreported = 0
        self._repeated = 0.0  # seconds for which the reading has been the same, though it moves
        self._jump, self._wild = _JUMP * self.units, 10 * _FASTEST * self.units

    def take(self, q: Array, qd: Array, period: float) -> bool:
        """Take in a reading, and say whether it was believed."""
        change, elapsed = joint_difference(self._arm, q, self.q), max(self.age, period)
        moved = np.count_nonzero(change)
        same = not moved and exceeds(qd, _MOVING * self.units) and (qd == self.qd).all()
        self._repeated = self._repeated + self.age if same else 0.0
        if self._repeated > _FROZEN or self._impossible(change, qd, elapsed):
            self.doubts += 1
            return False
        self._unreported = self._unreported + 1 if moved and not np.count_nonzero(qd) else 0
        self.qd = change / elapsed if self._unreported >= _UNREPORTED else qd.copy()
        self.q, self.age, self.doubts = q.copy(), 0.0, 0
        return True

    def _impossible(self, change: Array, qd: Array, elapsed: float) -> bool:
        """A jump that the speed does not explain, or a wild speed that no jump bears out."""
        if not (exceeds(change, self._jump) or exceeds(qd, self._wild)):
            return False
        distance, before, now = np.abs(change), np.abs(self.qd), np.abs(qd)
        reach = self._jump + (_FASTEST * self.units + np.maximum(before, now)) * elapsed
        wild = (now > self._wild + before) & (distance < 0.1 * now * elapsed)
        return bool(((distance > reach) | wild).any())
