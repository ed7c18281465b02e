"""Where a torque controller wants the arm to be, and how far its spring is stretched."""

from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import KinematicsError
from .balance import Balance
from .joint_spline import JointSpline, State, joint_difference, spline_from
from .limits import exceeds
from .load import Load
from .motion import Motion


class Reference:
    """Brakes, holds, or follows a trajectory. There is none while it is `free`."""

    def __init__(self, motion: Motion, load: Load, max_error: float) -> None:
        self._motion, self._load, self._max_error = motion, load, max_error * motion.units
        self._zero = zero = np.zeros(len(motion.units))
        self._spline = JointSpline(np.array([0.0, 1.0]), *[np.array([zero, zero])] * 2)
        self.time = 0.0  #: along the spline; the caller adds to it
        self.free, self.following, self.aborted = True, False, False
        self.error = zero  #: the spring's stretch
        self.borne = zero  #: the stretch that bears a load which the model lacks
        self.taut = False  #: whether the stretch is `max_error`
        self.balance = Balance(motion.units)

    @property
    def ended(self) -> bool:
        return self.time >= self._spline.end

    def now(self) -> State:
        return self._spline.at(self.time)

    def release(self) -> None:
        self.free, self.error = True, self._zero

    def forget_load(self) -> None:
        self.borne = self._zero

    def brake(self, coasted: float = 0.0) -> None:
        """From the measured motion, `coasted` seconds on."""
        self._brake(self._motion.q, self._motion.qd, coasted)

    def brake_as_planned(self) -> None:
        """From the reference's own motion."""
        self._brake(*self.now()[:2])

    def take_hold(self) -> None:
        """Brake, with the spring stretched as far as it was found to need."""
        self.brake()
        self._spline.shift(self.borne)

    def follow(self, *points: Any) -> None:
        """Start a trajectory, given as to `spline_from`, or raise and carry on."""
        start, loaded = self.now(), self._load.believed
        try:
            self._spline = spline_from(loaded, start, *points)
        except KinematicsError:
            if not self.ended:
                raise
            # Planners start from the measured pose, which sags a little from the one held.
            self._spline = spline_from(loaded, (self._motion.q, *start[1:]), *points)
        self.time, self.following, self.aborted, self.borne = 0.0, True, False, self._zero

    def stretch(self) -> State:
        """Set `error` from the measured pose, and return `now()`.

        Past `max_error` a trajectory is abandoned, and a hold gives way.
        """
        state = self.now()
        self.error = error = joint_difference(self._load.believed, state[0], self._motion.q)
        self.taut = exceeds(error, self._max_error)
        if self.taut and self.following:
            self.aborted = True
            self.brake()
            return self.stretch()
        if self.taut:
            self.error = np.clip(error, -self._max_error, self._max_error)
            self._spline.shift(self.error - error)  # so that it never springs back far
            self.balance.reset()
        self.following = self.following and not self.ended
        return state

    def _brake(self, q: Array, qd: Array, coasted: float = 0.0) -> None:
        self._spline = self._motion.braking(self._load.believed, q, qd, coasted)
        self.time, self.free, self.following = 0.0, False, False
        self.balance.reset()
