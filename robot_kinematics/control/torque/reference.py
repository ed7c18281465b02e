"""The reference q*(t) of a torque controller: a trajectory plus an offset.

Braking is at constant deceleration, and lasts for the momentum M qd over a share of the effort
limits, or less if a joint limit is nearer. Units are seconds, and radians or metres.
"""

import math

import numpy as np

from ...arrays import Array
from ...dynamics import mass_matrix
from ...joint_space import joint_units
from ...model import Arm
from ...motion_limits import range_within
from ...trajectories.trajectory import State, Trajectory

_USUAL_SPEED = 3.0  # rad/s or arm lengths a second, for a joint with no velocity limit
_MARGIN = 0.02  # rad or arm lengths short of a limit, which braking aims for
_BRAKING_SHARE = 0.3  # of the effort limits


class Reference:
    def __init__(self, arm: Arm) -> None:
        self.bound(arm, 0.0)
        self.start(Trajectory.through([0.0, 1.0], np.zeros((2, arm.dof))))
        self.trajectory.at([0.0])  # loads SciPy now, and not in a control cycle

    def bound(self, arm: Arm, limit_margin: float) -> None:
        """Take the arm's limits."""
        units, known = joint_units(arm), np.isfinite(arm.max_velocity)
        self.top_speed = np.where(known, arm.max_velocity, _USUAL_SPEED * units)
        lower, upper = range_within(arm, limit_margin)
        self.lower, self.upper = lower + _MARGIN * units, upper - _MARGIN * units
        self._ranges = list(zip(self.lower.tolist(), self.upper.tolist()))

    @property
    def ended(self) -> bool:
        return self.time >= self.trajectory.duration

    def now(self) -> State:
        q, qd, qdd = self.trajectory.at(self.time)
        return q + self.offset, qd, qdd

    def start(self, trajectory: Trajectory) -> None:
        self.trajectory, self.offset = trajectory, np.zeros(trajectory.q.shape[1])
        self.time = 0.0  #: along the trajectory; the caller adds to it

    def brake(self, loaded: Arm, q: Array, qd: Array, coasted: float = 0.0) -> None:
        """Come to rest from this state, after `coasted` seconds at `qd`."""
        qd = np.clip(qd, -self.top_speed, self.top_speed)
        q = q + coasted * qd
        momentum = mass_matrix(loaded, q, rotor_inertia=True) @ qd
        gentle = min(max((np.abs(momentum) / loaded.max_effort).max() / _BRAKING_SHARE, 0.1), 1.0)
        duration = max(min(gentle, 2 * self.time_to_limit(q, qd)), 0.05)
        self.start(Trajectory.through([0.0, duration], [q, q + 0.5 * duration * qd], [qd, 0 * qd]))

    def time_to_limit(self, q: Array, qd: Array) -> float:
        least = math.inf
        for x, v, (lower, upper) in zip(q.tolist(), qd.tolist(), self._ranges):
            if (room := upper - x if v > 0 else x - lower) < least * abs(v):
                least = min(least, max(room, 1e-4) / abs(v))
        return least
