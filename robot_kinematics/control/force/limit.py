"""A limit on the contact force, as one boundary of the twist law. For a force f on the tool:

    speed against f  <=  (max_force - |f|) / damping

and likewise for the moment about the tip. So the tool slows as the force nears its limit, and stops
pressing there. It is free across f, to slide, and along f, to reverse. Past the limit it is led
out, slowly. Friction tilts f, and a tool that slid to and fro across it would work its way in, so
the same bound holds against the recent mean of f. Units are N, N m, metres and seconds.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import positive
from ..twist.controller import TwistController
from .contact import ContactWatch
from .health import LEVER, QUIET
from .status import ForceStatus
from .wrenches import at_point, finite_wrench, norm

_RETREAT = 0.005  # m/s
_MEMORY = 0.3  # s, of that mean
_HALVES = np.eye(2).repeat(3, axis=1)


class ForceLimit:
    """Call `update` before each step of `controller`. If it returns a fault, call `brake` instead.

    It holds for twists, poses and joint commands alike. A stiffer contact needs more `damping`.
    """

    def __init__(
        self,
        controller: TwistController,
        max_force: float | None,
        sensor_frame: str | None = None,
        max_torque: float | None = None,
        damping: float = 1000.0,
    ) -> None:
        self._controller, self._frame = controller, sensor_frame
        self._damping = positive("damping", damping)
        self._limits = (
            math.inf if max_force is None else positive("max_force", max_force),
            math.inf if max_torque is None else positive("max_torque", max_torque) / LEVER,
        )
        at_point(controller.arm, np.zeros(controller.arm.dof), np.zeros(6), sensor_frame)
        self.fault: ForceStatus | None = None
        self._contact, self._mean = ContactWatch(controller.period), np.zeros(6)

    def update(self, q_measured: ArrayLike, wrench: ArrayLike | None) -> ForceStatus | None:
        """`wrench` is the contact's, at and in `sensor_frame`, or None if there is no reading."""
        if wrench is None or (contact := finite_wrench(wrench)) is None:
            return self.fault or (
                ForceStatus.NO_READING if wrench is None else ForceStatus.NOT_FINITE
            )
        in_base, T = at_point(self._controller.arm, q_measured, contact, self._frame)
        directions, speeds = [], []
        self._mean += (in_base - self._mean) * min(self._controller.period / _MEMORY, 1.0)
        for half, lever, limit in zip(_HALVES, (1.0, LEVER), self._limits):
            size = norm(in_base * half) / lever
            if limit < math.inf and size > min(QUIET, 0.5 * limit):
                loads = in_base * half, self._mean * half
                directions += [-load / (norm(load) + 1e-12) for load in loads]
                speeds += [max((limit - size) / self._damping, -_RETREAT) / lever] * 2
            else:
                self._mean *= 1 - half
        self._controller.limit_motion(directions, speeds)
        excess = max(
            norm(in_base[:3]) + QUIET - self._limits[0], 0.0
        )  # A ring goes past the limit.
        self.fault = self.fault or self._contact.observe(in_base[:3], T[:3, 3], [excess])
        return self.fault

    def reset(self) -> None:
        """Lift the limit until the next `update`, and forget a wrong sign or a ring."""
        self._controller.limit_motion()
        self.fault, self._contact = None, ContactWatch(self._controller.period)
