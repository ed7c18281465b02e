"""Admittance: a position-controlled arm that yields to the wrench on its tool.

In each axis of a chosen frame, the tool moves as a mass on a spring and a damper:

    M dv/dt + D v = contact + held - K (pose - reference)

`contact` is what the world exerts, and `held` what the tool is to exert. The twist law is given
v + V + S V. V is the commanded twist, which also moves the reference. S is the slope of the
surface under a held force: it takes over what v must add for each metre of V, so that a tilt leaves
no error in the force. Units are N, N m, kg, m, radians and seconds. See Siciliano et al., Robotics:
Modelling, Planning and Control, chapter 9.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, checked, positive
from ..errors import KinematicsError
from ..frames import reexpress_twist, reexpress_wrench, shift_twist
from ..kinematics import forward_kinematics
from ..model import Arm
from ..orientation import rotation_from_vector
from ..spatial import check_transform, invert
from .force.contact import ContactWatch
from .force.health import LEVER, QUIET
from .force.settings import axis_mask, held_wrench, per_axis
from .force.status import ForceStatus, stopped
from .force.wrenches import at_point, finite_wrench, is_carried, norm, pose_difference
from .twist.controller import TwistController
from .twist.status import AXES, TwistStatus, TwistStep

_GUIDING, _PRESSING = 100.0, 1000.0  # N s/m, the default damping
_APPROACH = per_axis("", (0.02, 0.1))  # the most that the default lets a held force cause
_RECOVERY = 0.5  # s, in which the guiding damping returns after an impact
_LEARNING = 4.0  # 1/s, of the slope
_CRAWL = 0.003  # m/s; a slower V teaches little
_POSE_GAIN = 4.0  # 1/s
_NEWTONS = per_axis("", (1.0, 1 / LEVER))
_FOLLOWED = (TwistStatus.OK, TwistStatus.IDLE, TwistStatus.TOOL_SPEED_LIMIT)
_SENSOR_FAULTS = (ForceStatus.NO_READING, ForceStatus.NOT_FINITE)
_STILL = np.zeros(6)


class AdmittanceController:
    """Call `step` every `period` seconds, and send the result. The defaults give hand guiding.

    The `axes` of `frame` yield, among x, y, z, rx, ry, rz; the others stay rigid. They act at the
    frame's origin if the tool carries it, and else at the tip. `force` is one to exert along them,
    which moves the tool until it meets something, for `distance` metres at most. By default the
    frame is the tip, and all axes yield, or with a `force` only those that it is along.

    `mass`, `damping`, `stiffness` and `deadband` are one number, two (linear, angular) or six. The
    default damping is 100 N s/m, and 1000 or more with a `force` or just after an impact. Forces
    within the `deadband` move nothing. A motion of the arm's own stops at `max_force` newtons
    beyond the held force.

    Other keywords make the `TwistController`, which keeps every limit; or pass a `controller`.
    """

    def __init__(
        self,
        arm: Arm,
        period: float = 0.01,
        sensor_frame: str | None = None,
        *,
        frame: str | None = None,
        axes: Iterable[str] | None = None,
        mass: ArrayLike = 8.0,
        damping: ArrayLike | None = None,
        stiffness: ArrayLike = 0.0,
        force: ArrayLike | None = None,
        deadband: ArrayLike = QUIET,
        max_force: float = 50.0,
        distance: float = 0.1,
        max_linear_speed: float = 0.25,
        max_angular_speed: float = 1.0,
        controller: TwistController | None = None,
        **options: Any,
    ) -> None:
        caps: dict[str, Any] = {
            "max_linear_speed": max_linear_speed,
            "max_angular_speed": max_angular_speed,
        }
        if controller and options:
            raise KinematicsError(f"give {', '.join(options)} to the controller that you pass")
        self.controller = controller or TwistController(arm, period, **(caps | options))
        self.arm, self._caps = arm, tuple(caps.values())
        arm.frame_record(sensor_frame)
        self.sensor_frame, self.frame = sensor_frame, frame
        self._point = frame if is_carried(arm, frame) else None  # where the axes act
        self.force = held_wrench(force)
        self._held, self._presses = self.force != 0, bool(self.force.any())
        self._yields = axis_mask(AXES if axes is None else axes)
        if axes is None and self._presses:
            self._yields = self._held
        if (rigid := self._held & ~self._yields).any():
            raise KinematicsError(f"force is along {AXES[rigid.argmax()]}; add that to axes")
        self._cushions = damping is None and not self._presses
        if damping is None:
            usual = per_axis("", _PRESSING if self._presses else _GUIDING)
            damping = np.maximum(usual, np.abs(self.force) / _APPROACH)
        self.mass, self.damping = per_axis("mass", mass), per_axis("damping", damping)
        if not self.damping[self._yields].all():
            raise KinematicsError("damping must be above 0 in each axis that yields")
        self.stiffness = per_axis("stiffness", stiffness) * self._yields
        self._sprung, self._deadband = self.stiffness > 0, per_axis("deadband", deadband, LEVER)
        self._max_force = positive("max_force", max_force) + norm(self.force[:3])
        self._distance = positive("distance", distance)
        self._forget()
        self._compile()

    @property
    def period(self) -> float:
        return self.controller.period

    def step(
        self, q_measured: ArrayLike, wrench: ArrayLike | None, twist: ArrayLike | None = None
    ) -> TwistStep:
        """`wrench` is what the world exerts, without the tool's weight, at and in `sensor_frame`.

        `twist` also moves the tip, in the base's axes. A wrench that is None or not finite brakes
        the arm. So do the other faults of `ForceStatus`, and with a held force any, until `reset`.
        """
        V = _STILL if twist is None else checked("twist", twist, (6,))
        return self._step(q_measured, wrench, V, None)

    def step_to_pose(
        self, q_measured: ArrayLike, wrench: ArrayLike | None, T_base_tip: ArrayLike
    ) -> TwistStep:
        """As `step`, toward a pose. Axes that yield with no stiffness ignore it."""
        return self._step(q_measured, wrench, _STILL, check_transform("T_base_tip", T_base_tip))

    def reset(self) -> None:
        """Forget the motion and any fault: the next step starts at rest, where the arm is."""
        self.controller.reset()
        self._forget()

    def felt(self, q: ArrayLike, wrench: Array) -> Array:
        """The part of a wrench in `sensor_frame` that would move the tool, in `frame`."""
        return self._beyond_deadband(self._in_frame(q, wrench)[0])

    def _forget(self) -> None:
        self.fault: ForceStatus | None = None  #: why the arm is braked
        self._last: TwistStep | None = None
        self._reference: Array | None = None  # the pose of `_point` at which the springs are slack
        self._v, self._slope = np.zeros(6), np.zeros((3, 3))
        self._searched = self._ceiling = 0.0
        self._contact = ContactWatch(self.period)

    def _compile(self) -> None:
        q = np.zeros(self.arm.dof)
        T = forward_kinematics(self.arm, q)
        shift_twist(self.felt(q, _STILL), _STILL[:3])
        rotation_from_vector(pose_difference(T, T, T[:3, :3])[3:])

    def _step(self, q: Any, wrench: Any, V: Array, target: Array | None) -> TwistStep:
        q = checked("q_measured", q, (self.arm.dof,))
        contact = None if wrench is None else finite_wrench(wrench)
        if contact is None:
            self.fault = self.fault or _SENSOR_FAULTS[wrench is not None]
        elif self.fault in _SENSOR_FAULTS and not self._presses and self._last:
            self.fault = self.fault if self._last.qd.any() else None
        if self.controller.frames != (None, None):
            self.controller.set_frames()
        if contact is not None and not self.fault:
            V = self._twist(q, contact, V, target)
        if self.fault:
            self._v = np.zeros(6)
            braking = self.controller.brake() if self._last else self.controller.step(q, _STILL)
            self._last = stopped(braking, self.fault)
        else:
            self._last = self.controller.step(q, V)
        if self._last.status is TwistStatus.MOVED:
            self._reference = None
        return self._last

    def _twist(self, q: Array, wrench: Array, V: Array, target: Array | None) -> Array:
        """What to give the twist law. It may set `fault` instead."""
        arm, planned = self.arm, self._last.q if self._last else q
        contact, force, position = self._in_frame(q, wrench)
        T, tip = forward_kinematics(arm, planned, self._point), forward_kinematics(arm, planned)
        R, lever = forward_kinematics(arm, planned, self.frame)[:3, :3], tip[:3, 3] - T[:3, 3]
        if self._reference is None:
            self._reference = T
            self._ceiling = max(self._max_force, norm(force) + 2 * QUIET)
        if target is not None:
            goal = target @ invert(tip) @ T
            V = pose_difference(T, goal, R) * ~self._yields
            V += pose_difference(self._reference, goal, R) * self._sprung
            V = self._capped(_POSE_GAIN * V * (np.abs(V) > 1e-6))
        elif V is not _STILL:
            V = self._capped(reexpress_twist(shift_twist(V, -lever), R.T))
        self._integrate(self._beyond_deadband(contact) + self.force - self._spring(T, R, V))
        total = self._v + V
        if self._presses:
            total[:3] += self._climb(contact, V[:3])
        self.fault = self._watch(contact, V, force, position)
        return shift_twist(reexpress_twist(total, R), lever)

    def _in_frame(self, q: ArrayLike, wrench: Array) -> tuple[Array, Array, Array]:
        """The wrench in the chosen axes; and its force and point in the base."""
        arm = self.arm
        in_base, T = at_point(arm, q, wrench, self.sensor_frame, self._point)
        R = forward_kinematics(arm, q, self.frame)[:3, :3]
        return reexpress_wrench(in_base, R.T), in_base[:3], T[:3, 3]

    def _beyond_deadband(self, contact: Array) -> Array:
        """Nothing within the deadband, and all from twice that. Held axes have none."""
        free = contact * (self._yields & ~self._held)
        sizes = np.array([norm(free[:3])] * 3 + [norm(free[3:])] * 3) + 1e-12
        share = np.minimum(np.maximum(2 - 2 * self._deadband / sizes, 0.0), 1.0)
        return share * free + self._held * contact

    def _spring(self, T: Array, R: Array, V: Array) -> Array:
        """K (pose - reference). The reference moves only while the arm can: no windup."""
        reference = self._reference
        if reference is None or not self.stiffness.any():
            return _STILL
        stretch = pose_difference(reference, T, R)
        if V.any() and (not self._last or self._last.status in _FOLLOWED):
            step, self._reference = reexpress_twist(V, R) * self.period, reference.copy()
            self._reference[:3, :3] = rotation_from_vector(step[3:]) @ reference[:3, :3]
            self._reference[:3, 3] += step[:3]
        return self.stiffness * stretch

    def _integrate(self, wrench: Array) -> None:
        """Backward Euler, which is stable for any setting. The motion ends in exact zeros."""
        dt, damping, since = self.period, self.damping, self._contact.since_impact
        if self._cushions and since < 10 * _RECOVERY:  # Else the tool would bounce off a table.
            damping = damping * (1 + (_PRESSING / _GUIDING - 1) * math.exp(-since / _RECOVERY))
        inertia = self.mass + dt * (damping + dt * self.stiffness) + ~self._yields
        v = self._capped((self.mass * self._v + dt * wrench) / inertia)
        self._v = v * ((np.abs(wrench) > 1e-3) | (np.abs(v) > 2e-5))

    def _capped(self, V: Array) -> Array:
        return V / max(1.0, norm(V[:3]) / self._caps[0], norm(V[3:]) / self._caps[1])

    def _climb(self, contact: Array, V: Array) -> Array:
        """S V. S is learned by normalised least mean squares, and forgotten out of contact."""
        held, dt = self._held[:3], self.period
        if -contact @ self.force > 0.2 * self.force @ self.force:
            along, self._searched = V * ~held, 0.0
            rate = _LEARNING * dt / (along @ along + _CRAWL**2)
            self._slope += np.outer(rate * self._v[:3] * (held & ~self._sprung[:3]), along)
            self._slope /= max(1.0, norm(self._slope.ravel()))
        else:
            self._slope *= max(1 - _LEARNING * dt, 0.0)
            v = self._v * self._held
            self._searched += dt * (norm(v[:3]) + LEVER * norm(v[3:]))
        return self._slope @ V

    def _watch(self, contact: Array, V: Array, force: Array, point: Array) -> ForceStatus | None:
        drives = (self.damping * self._v * _NEWTONS).tolist()
        if fault := self._contact.observe(force, point, drives):
            return fault
        if (self._presses or contact @ V < 0) and norm(force) > self._ceiling:
            return ForceStatus.OVERLOAD
        return ForceStatus.NO_CONTACT if self._searched > self._distance else None
