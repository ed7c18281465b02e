"""Joint velocities from readings: as reported, or else by differences, (q − q before) / Δt."""

import math

import numpy as np

from ..._kernels.tolerances import LARGEST
from ...arrays import Array
from ...joint_space import radians
from ...model import Arm

_LONGEST_DIFFERENCE = 0.5  # s; readings further apart than this say nothing of the speed
_TRAVEL = 0.01  # rad that a joint may move at a reported speed of zero


class Velocities:
    """Some drivers report zero for a speed that they do not measure. So a zero is believed only
    of a driver that has reported another speed, and only while the joint stays where it is.
    """

    def __init__(self, arm: Arm) -> None:
        self._turns = [joint.kind != "prismatic" for joint in arm.joints]
        self._travel = (_TRAVEL * radians(arm)).tolist()
        self.clear()

    def clear(self) -> None:
        dof, nan = len(self._turns), math.nan
        self._latest, self._earlier = [(nan, nan)] * dof, [(nan, nan)] * dof  # time and position
        self._reported = [nan] * dof
        self._stopped_at = [nan] * dof  # where the speed became zero; infinite once it has left
        self._measured = False

    def take(self, joint: int, position: float, velocity: float, time: float) -> None:
        """`velocity` is NaN if the driver gave none."""
        if time != self._latest[joint][0]:
            self._earlier[joint] = self._latest[joint]
        self._latest[joint], self._reported[joint] = (time, position), velocity
        if velocity:
            self._stopped_at[joint] = math.nan
            self._measured = self._measured or abs(velocity) < LARGEST
        elif math.isnan(self._stopped_at[joint]):
            self._stopped_at[joint] = position
        elif abs(position - self._stopped_at[joint]) > self._travel[joint]:
            self._stopped_at[joint] = math.inf

    @property
    def qd(self) -> Array | None:
        """None until every joint's is known."""
        values = [self._velocity(joint, given) for joint, given in enumerate(self._reported)]
        return np.array(values) if all(abs(value) < LARGEST for value in values) else None

    def _velocity(self, joint: int, reported: float) -> float:
        if self._measured and abs(reported) < LARGEST and self._stopped_at[joint] != math.inf:
            return reported
        (before, start), (time, position) = self._earlier[joint], self._latest[joint]
        if not 0 < time - before < _LONGEST_DIFFERENCE:
            return reported
        turn = math.tau if self._turns[joint] else math.inf
        return math.remainder(position - start, turn) / (time - before)
