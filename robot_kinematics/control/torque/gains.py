"""Joint-space PD feedback, in N m for errors e in radians (N and metres on a prismatic joint).

    tau = K e + D de/dt,   by default K = ω² M(q) and D = 2 ω M(q)

Those defaults give each joint the critically damped error dynamics of computed-torque control
(Lynch and Park, Modern Robotics, chapter 11). ω is 15 rad/s, or less if readings are slow.
"""

from numpy.typing import ArrayLike

from ...arrays import Array
from ...errors import KinematicsError
from ...model import Arm
from .limits import joint_values

_BANDWIDTH = 15.0  # rad/s
_PHASE = 0.15  # the most bandwidth times period; the loop then bears a delay of three periods
_MEMORY = 0.4  # s over which the period is averaged


class TorqueGains:
    """`stiffness` K and `damping` D are each one number, one for each joint, or None."""

    def __init__(
        self, arm: Arm, period: float, stiffness: ArrayLike | None, damping: ArrayLike | None
    ) -> None:
        self.period = period  #: how long a command stands, on average
        self._arm = arm
        self.observe(0.0)
        self.set(stiffness, damping)

    def set(self, stiffness: ArrayLike | None, damping: ArrayLike | None) -> None:
        if damping is None and stiffness is not None:
            raise KinematicsError("a stiffness needs a damping to match; set that first")
        K = None if stiffness is None else joint_values(self._arm, "stiffness", stiffness)
        D = None if damping is None else joint_values(self._arm, "damping", damping)
        self._stiffness, self._damping = K, D

    def observe(self, dt: float) -> None:
        """Each gap counts by its length, so that stalls soften the gains and bursts do not help."""
        dt = min(dt, 0.5 * _MEMORY)
        self.period += dt / _MEMORY * (dt - self.period)
        self.bandwidth = min(_BANDWIDTH, _PHASE / self.period)  #: ω

    def torques(self, M: Array, error: Array, rate: Array) -> Array:
        K, D, w = self._stiffness, self._damping, self.bandwidth
        if D is None:
            return M.dot(w * w * error + 2 * w * rate)
        return (M.dot(w * w * error) if K is None else K * error) + D * rate
