"""A move that ends when the tool touches something. Units are N, metres and seconds."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, checked, positive
from ...errors import KinematicsError
from ..twist.controller import TwistController
from ..twist.status import TwistStep
from .health import LEVER
from .status import ForceStatus, stopped
from .wrenches import at_point, finite_wrench, norm

_SHORT = 1e-3  # m of travel that show which way the tool goes


class Guard:
    """Contact is a force `threshold` above the least so far, so a move may start from a surface."""

    def __init__(self, threshold: float) -> None:
        self._threshold = positive("the contact force", threshold)
        self.restart()

    def restart(self) -> None:
        self._least = math.inf
        self._marks: list[Array] = []  # two recent positions, `_SHORT` apart

    def observe(self, force: Array, position: Array) -> ForceStatus | None:
        """Both are in the base. What the tool runs into cannot pull it onward."""
        size = norm(force)
        self._least = min(self._least, size)
        if not self._marks or norm(position - self._marks[-1]) > _SHORT:
            self._marks = [*self._marks[-1:], position]
        if size < self._least + self._threshold:
            return None
        way = position - self._marks[0]
        pulled = len(self._marks) > 1 and force @ way > 0.8 * size * norm(way)
        return ForceStatus.WRONG_SIGN if pulled else ForceStatus.CONTACT


class GuardedMove:
    """Moves by `twist`, as `controller` takes it, until the force has risen by `force` newtons.

    Call `step` every period until `done`. Then `status` says why it ended: CONTACT, NO_CONTACT
    after the time that `distance` metres take, or a fault.
    """

    def __init__(
        self,
        controller: TwistController,
        twist: ArrayLike,
        sensor_frame: str | None = None,
        force: float = 5.0,
        distance: float = 0.1,
    ) -> None:
        self._controller, self._frame, self._guard = controller, sensor_frame, Guard(force)
        self._twist = checked("twist", twist, (6,)).copy()
        speed = norm(self._twist[:3]) + LEVER * norm(self._twist[3:])
        if not speed:
            raise KinematicsError("a guarded move needs a twist that is not zero")
        self._time_left = positive("distance", distance) / speed
        self._started = False
        self.status: ForceStatus | None = None
        self.done = False  #: whether it has ended, and the arm is at rest
        self.contact: Array | None = None  #: T_base_tip when the contact was felt
        self.wrench: Array | None = None  #: the one felt then, about the tip in the base's axes
        at_point(controller.arm, np.zeros(controller.arm.dof), self._twist, sensor_frame)

    def step(self, q_measured: ArrayLike, wrench: ArrayLike | None) -> TwistStep:
        """`wrench` is the contact's, at and in `sensor_frame`, or None if there is no reading."""
        controller = self._controller
        self.status = self.status or self._judge(q_measured, wrench)
        started, self._started = self._started, True
        if not self.status:
            self._time_left -= controller.period
            return controller.step(q_measured, self._twist)
        step = controller.brake() if started else controller.step(q_measured, np.zeros(6))
        self.done = not step.qd.any()
        return stopped(step, self.status)

    def _judge(self, q: ArrayLike, wrench: ArrayLike | None) -> ForceStatus | None:
        if wrench is None or (contact := finite_wrench(wrench)) is None:
            return ForceStatus.NO_READING if wrench is None else ForceStatus.NOT_FINITE
        in_base, T = at_point(self._controller.arm, q, contact, self._frame)
        if status := self._guard.observe(in_base[:3], T[:3, 3]):
            self.contact, self.wrench = T, in_base
        return status or (ForceStatus.NO_CONTACT if self._time_left <= 0 else None)
