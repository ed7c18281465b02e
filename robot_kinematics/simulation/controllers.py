"""Stand-ins for ros2_control's forward and trajectory controllers, over a `Plant`."""

import enum

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, checked
from ..dynamics import gravity_torques
from ..errors import KinematicsError
from ..model import Arm
from ..trajectories.trajectory import Trajectory
from .plant import Plant

KINDS = ("position", "velocity", "effort", "trajectory")


class Goal(enum.Enum):
    """The state of a FollowJointTrajectory goal, numbered as in action_msgs/GoalStatus."""

    EXECUTING = 2
    SUCCEEDED = 4
    ABORTED = 6


class Controllers:
    """One of `KINDS` is `active`, or "none", or "any": whichever was commanded last.

    As the real ones, an inactive controller drops commands, and an active one applies each at once,
    however far it is from the arm, and holds it for ever. A streamed trajectory replaces a goal's,
    and the goal succeeds when that one ends. The firmware holds up the weight of `firmware`.
    """

    def __init__(self, plant: Plant, active: str = "any", firmware: Arm | None = None) -> None:
        self.plant, self.active, self._firmware = plant, active, firmware
        self.goal: Goal | None = None  #: the state of the latest
        self._trajectory: Trajectory | None = None
        self._time = 0.0  # along it
        self._effort: Array | None = None

    def switch(self, active: str) -> None:
        """The arm stops where it is. A newly active effort controller sends zero."""
        if active == self.active:
            return
        if self._effort is not None:
            self.plant.place(self.plant.q)
        self.plant.command_velocity(0 * self.plant.q)
        self.active = active
        self._takes(active)
        if active == "effort":
            self.command("effort", 0 * self.plant.q)

    def command(self, kind: str, values: ArrayLike) -> None:
        """A message to the forward controller of this kind."""
        given = checked(f"the {kind} command", values, (self.plant.arm.dof,))
        if not self._takes(kind):
            return
        if kind == "position":
            self.plant.command_position(given)
        elif kind == "velocity":
            self.plant.command_velocity(given)
        else:
            self._apply_effort(given)

    def follow(self, times: Array, *points: Array | None, goal: bool = False) -> None:
        """Times from now, then positions, and maybe velocities and accelerations.

        The way to a first point that is not due yet starts from the measured state.
        """
        if times[0] < 0:
            raise KinematicsError("a trajectory's time_from_start must rise from 0 or more")
        given = [rows for rows in points if rows is not None]
        if len(given) > 1 and given[1][-1].any():
            raise KinematicsError("a trajectory's last point must have no velocity")
        if times[0] > 0:
            start = (*self.plant.measure(), 0 * self.plant.q)
            times, given = np.r_[0.0, times], [np.vstack(pair) for pair in zip(start, given)]
        trajectory = Trajectory.through(times, *given)
        if self._takes("trajectory"):
            self._trajectory, self._time = trajectory, 0.0
            self.goal = Goal.EXECUTING if goal else self.goal

    def advance(self, dt: float) -> None:
        if self._trajectory:
            self._time += dt
            self.plant.command_position(self._trajectory.at(self._time)[0])
            if self._time >= self._trajectory.duration and self.goal is Goal.EXECUTING:
                self.goal = Goal.SUCCEEDED
        if self._effort is not None:
            self._apply_effort(self._effort)
        self.plant.advance(dt)

    def _takes(self, kind: str) -> bool:
        """Whether that controller runs. If so, the others end."""
        if self.active not in ("any", kind):
            return False
        self._trajectory = self._effort = None
        if kind != "trajectory" and self.goal is Goal.EXECUTING:
            self.goal = Goal.ABORTED
        return True

    def _apply_effort(self, effort: Array) -> None:
        held = gravity_torques(self._firmware, self.plant.q) if self._firmware else 0.0
        self.plant.command_effort(effort + held)
        self._effort = effort
