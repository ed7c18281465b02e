"""Leads an arm along a trajectory by joint targets, so that it stops whenever they do."""

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..joint_space import joint_units
from ..model import Arm
from ..trajectories.trajectory import Trajectory

# In rad or, for sliders, arm lengths:
LEAD = 0.08  #: how far the target gets ahead of the arm, which also bounds the cutting of corners
_ASTRAY = 2 * LEAD
_ARRIVED = 0.002
_STEP = 0.005  # s


class Playback:
    """The trajectory's time runs only while `target` is called and the arm keeps up."""

    def __init__(self, arm: Arm, trajectory: Trajectory) -> None:
        self.trajectory, self._units, self._time = trajectory, joint_units(arm), 0.0

    def target(self, q: Array, elapsed: float) -> Array:
        """The next target for an arm at `q`. It raises if something else has moved the arm."""
        if self._gap(q, self._time) > _ASTRAY:
            raise KinematicsError("The arm is not on the planned path. Plan again.")
        end = min(self._time + elapsed, self.trajectory.duration)
        while self._time < end and self._gap(q, self._time) < LEAD:
            self._time = min(self._time + _STEP, end)
        return self.trajectory.at(self._time)[0]

    def arrived(self, q: Array) -> bool:
        return self._time == self.trajectory.duration and self._gap(q, self._time) < _ARRIVED

    def _gap(self, q: Array, time: float) -> float:
        return float(np.abs((self.trajectory.at(time)[0] - q) / self._units).max())
