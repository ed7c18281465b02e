"""What a torque controller believes of the arm's motion, and how it brings that to rest."""

import numpy as np

from ..arrays import Array
from ..dynamics import mass_matrix
from ..joint_space import joint_units
from ..model import Arm
from .joint_spline import JointSpline, joint_difference

# Distances are in radians, or in arm lengths for a prismatic joint.
_JUMP = 0.1  # a reading is false if it is this far from the last, beyond what speed explains
_FASTEST = 20.0  # a second, that a joint may move beyond its reported speed
_USUAL_SPEED = 3.0  # a second, for a joint with no velocity limit
_MARGIN = 0.02  # short of a limit, which braking aims for
_BRAKING_SHARE = 0.3  # of the effort limits
_UNREPORTED = 3  # readings that move at a reported speed of zero, before that is not believed


class Motion:
    """`q` and `qd` are the last reading that a real arm could have given."""

    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self.units = joint_units(arm)
        known = np.isfinite(arm.max_velocity)
        self._top_speed = np.where(known, arm.max_velocity, _USUAL_SPEED * self.units)
        self.q = self.qd = np.zeros(arm.dof)
        self.age = 0.0  #: seconds since that reading; the caller adds to it
        self.doubts = 0  #: false readings since then
        self._unreported = 0

    def take(self, q: Array, qd: Array, period: float) -> bool:
        """Take in a reading, and say whether it was believed."""
        change, elapsed = joint_difference(self._arm, q, self.q), max(self.age, period)
        speed = np.abs(qd)
        too_far = np.abs(change) > (_JUMP + _FASTEST * elapsed) * self.units + speed * elapsed
        if (too_far | (speed > 10 * _FASTEST * self.units)).any():
            self.doubts += 1
            return False
        self._unreported = self._unreported + 1 if not qd.any() and change.any() else 0
        self.qd = change / elapsed if self._unreported >= _UNREPORTED else qd.copy()
        self.q, self.age, self.doubts = q.copy(), 0.0, 0
        return True

    def time_to_limit(self, q: Array, qd: Array) -> float:
        room = np.where(qd > 0, self._arm.upper - q, q - self._arm.lower) - _MARGIN * self.units
        return float((np.maximum(room, 1e-4) / (np.abs(qd) + 1e-12)).min())

    def braking(self, loaded: Arm, q: Array, qd: Array, coasted: float = 0.0) -> JointSpline:
        """To rest at a constant deceleration, after `coasted` seconds at `qd`."""
        qd = np.clip(qd, -self._top_speed, self._top_speed)
        q = q + coasted * qd
        momentum = mass_matrix(loaded, q, rotor_inertia=True) @ qd
        gentle = min(max((np.abs(momentum) / loaded.max_effort).max() / _BRAKING_SHARE, 0.1), 1.0)
        duration = max(min(gentle, 2 * self.time_to_limit(q, qd)), 0.05)
        positions = np.array([q, q + 0.5 * duration * qd])
        return JointSpline(np.array([0.0, duration]), positions, np.array([qd, 0 * qd]))
