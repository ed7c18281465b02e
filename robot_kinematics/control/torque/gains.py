"""The spring and the damper of a torque controller."""

from numpy.typing import ArrayLike

from ...arrays import Array
from ...errors import KinematicsError
from ...model import Arm
from .limits import joint_values

_BANDWIDTH = 15.0  # rad/s
_PHASE = 0.15  # the most bandwidth times period; the loop then bears a delay of three periods
_MEMORY = 0.4  # s over which the period is averaged


class TorqueGains:
    """K error + D rate, for `stiffness` K and `damping` D: one number, or one for each joint.

    Without them, K = w^2 M(q) and D = 2 w M(q), which damps every joint of any arm critically.
    w is 15 rad/s, or less if states come at under 100 Hz or unevenly.
    """

    def __init__(
        self, arm: Arm, period: float, stiffness: ArrayLike | None, damping: ArrayLike | None
    ) -> None:
        self.period = period  #: how long a command stands, on average
        self._arm = arm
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

    def torques(self, M: Array, error: Array, rate: Array) -> Array:
        K, D, w = self._stiffness, self._damping, min(_BANDWIDTH, _PHASE / self.period)
        if D is None:
            return M.dot(w * w * error + 2 * w * rate)
        return (M.dot(w * w * error) if K is None else K * error) + D * rate
