"""Cartesian impedance: a spring K between the tip and its target, in the axes of a chosen frame.

    tau = J^T K e + D (qd* - qd) + null space + joint limits

e is the pose's error. The twist law moves a reference q* as commanded, so that keeps every limit.

With M = L L^T, the singular values of L^-1 J^T K^(1/2) are the spring's natural frequencies. D
damps each such mode by the same ratio, at any pose. A mode that is too quick for the loop's period
is softened, as it would shake. Spare joints are pulled toward q* in the dynamically consistent
null space of J (Khatib, 1987), which leaves K as it is. Units are N, N m, metres and radians.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, checked, positive
from ...dynamics import mass_matrix
from ...errors import KinematicsError
from ...joint_space import joint_difference
from ...kinematics import forward_kinematics, jacobian
from ...model.arm import PerJoint
from ...spatial import check_transform
from ..force.settings import per_axis
from ..force.wrenches import norm, pose_difference
from ..twist.controller import TwistController
from ..twist.status import TwistStep
from .law import TorqueLaw
from .servo import Servo

Steering = Callable[[TwistController, Array], TwistStep]

_STEP = 0.002  # s, of the reference
_PHASE = 0.15  # the most frequency times period, as in `gains`
_LEAST_DAMPING = 3.0  # 1/s, for axes with no stiffness
_ZONE = 0.1  # rad or arm lengths before a joint limit, in which that pushes back
_BRISK = 0.6  # of the speed limits, from which damping rises
_TWISTED = 1.5  # rad that the spring may be turned
_KNOCK = 0.2  # s
_STILL = np.zeros(6)


class Impedance:
    """The settings and the target of a `TorqueController` in the mode "impedance"."""

    def __init__(self, law: TorqueLaw, servo: Servo, max_error: float) -> None:
        self._law, self._servo, self._max_error = law, servo, max_error
        self._reference: TwistController | None = None
        self._step: TwistStep | None = None  # None unless the spring acts
        self._steer: Steering | None = None
        self._time_left = self._ignored = self._ahead = 0.0
        self.softened = False  #: whether the loop is too slow for the stiffness, in some direction
        self.astray = False  #: whether the spring is stretched too far, or the arm stays too fast
        self._rushed = 0.0
        self._began = servo.q
        self._tuned = np.zeros(6)  # the stiffness in force, which follows the setting smoothly
        self.set()

    def set(
        self,
        stiffness: ArrayLike = 500.0,
        frame: str | None = None,
        damping_ratio: float = 1.0,
        posture: PerJoint | None = None,
    ) -> None:
        """`stiffness` is one number, two (N/m, N m/rad) or six, along `frame` (the base).

        As the tip moves, spare joints lean to `posture`, or else stay where the mode began.
        """
        arm, K = self._law.arm, per_axis("stiffness", stiffness)
        arm.axes_record(frame)
        ratio = positive("damping_ratio", damping_ratio)
        named = {} if posture is None else arm.per_joint("posture", posture)
        checked("posture", list(named.values()), (len(named),))
        self._stiffness, self._frame, self._ratio, self._posture = K, frame, ratio, named
        if self._reference and self._step:
            self._reference.set_posture(named or self._began)

    def move_to(self, T_base_tip: ArrayLike) -> None:
        """Move the target straight to this pose, within the limits."""
        T = check_transform("T_base_tip", T_base_tip).copy()
        self.command(lambda reference, q: reference.step_to_pose(q, T), np.inf)

    def jog(self, twist: ArrayLike, seconds: float = 0.2) -> None:
        """Move the target by a twist in the base's axes, for this long at most."""
        V = checked("twist", twist, (6,)).copy()
        self.command(lambda reference, q: reference.step(q, V), positive("seconds", seconds))

    def command(self, steer: Steering | None, seconds: float = 0.0) -> None:
        """`steer` takes each step of the reference. A stream must end after a stop."""
        if steer and (not self._step or self._ignored > 0):
            self._ignored = min(seconds, 0.5) if seconds < np.inf else 0.0
            raise KinematicsError(
                'a target needs the mode "impedance", and the status COMPLIANT; wait for that, '
                "end the command, and give it anew"
            )
        self._steer, self._time_left = steer, seconds

    def prepare(self) -> None:
        """Take the arm and its limits. The first call loads the twist law, which takes a while."""
        servo, limits = self._servo, self._servo.limits
        self._reference = TwistController(
            self._law.arm,
            _STEP,
            max_velocity=_BRISK * servo.guiding_speed,
            max_linear_speed=min(0.25, _BRISK * limits.max_linear_speed),
            max_angular_speed=min(1.0, _BRISK * limits.max_angular_speed),
            limit_margin=limits.limit_margin + _ZONE + 0.02,
        )
        if self._step:
            self._restart(self._step.q)

    def start(self) -> None:
        """The spring is slack where the arm is."""
        self._steer, self._tuned, self._rushed = None, self._stiffness, 0.0
        self._began = self._servo.q
        self._restart(self._began)

    def end(self) -> None:
        self._step = None

    def torques(self, dt: float) -> Array:
        """Those beyond the weight."""
        law, servo = self._law, self._servo
        arm, q, qd = law.arm, servo.q, servo.qd
        target, speed = self._advance(dt)
        self._tuned = K = self._tuned + min(dt / 0.2, 1.0) * (self._stiffness - self._tuned)
        R = forward_kinematics(arm, q, self._frame or arm.base)[:3, :3]
        error = pose_difference(forward_kinematics(arm, q), forward_kinematics(arm, target), R)
        pace = max(servo.tip_speed(), (np.abs(servo.speed) / servo.guiding_speed).max())
        self._watch(error * (self._stiffness > 0), pace, dt)
        L = np.linalg.cholesky(mass_matrix(law.payloads.believed, q, True))
        inverse, root = np.linalg.inv(L), np.sqrt(K)
        scaled = inverse @ jacobian(arm, q, expressed_in=self._frame).T
        modes, frequencies, directions = np.linalg.svd(scaled * root, full_matrices=False)
        fastest = _PHASE / law.gains.period
        usable = np.minimum(frequencies, fastest)
        self.softened = bool(frequencies[0] > fastest * (0.9 if self.softened else 1.0))
        slip = (speed - qd) @ L
        spring = usable**2 / (frequencies + 1e-12) * (directions @ (root * error))
        damping = np.minimum(2 * self._ratio * usable, 2 * fastest).clip(_LEAST_DAMPING)
        wanted = modes @ (spring + damping * (slip @ modes))
        if arm.dof > 6:
            null, w = np.linalg.svd(scaled)[0][:, 6:], 0.5 * law.gains.bandwidth
            wanted += null @ ((w * w * joint_difference(arm, target, q) @ L + 2 * w * slip) @ null)
        return L @ wanted + self._limits(1 / (inverse**2).sum(axis=0), fastest, pace)

    def _restart(self, target: Array) -> None:
        """An arm that starts near a limit is not pushed away from it."""
        assert self._reference
        q, bounds, zone = self._servo.q, self._servo.reference, _ZONE * self._servo.units
        self._reference.reset()
        self._reference.set_posture(self._posture or self._began)
        self._step, self._ahead = self._reference.step(target, _STILL), 0.0
        self._range = np.minimum(bounds.lower + zone, q), np.maximum(bounds.upper - zone, q)

    def _advance(self, dt: float) -> tuple[Array, Array]:
        """q* and qd*."""
        reference, step = self._reference, self._step
        assert reference and step
        self._time_left, self._ignored = self._time_left - dt, self._ignored - dt
        self._ahead -= min(dt, 0.1)
        while self._ahead < 0:
            self._ahead += _STEP
            if self._steer and self._time_left >= 0:
                step = self._steer(reference, step.q)
            else:
                step = reference.step(step.q, _STILL)
        self._step = step
        return step.q - self._ahead * step.qd, step.qd

    def _watch(self, stretch: Array, pace: float, dt: float) -> None:
        """`pace` is a share of the speed limits. A knock may pass them, but only for a moment."""
        self._rushed = max(self._rushed + (dt if pace > 1 else -0.2 * dt), 0.0)
        far = norm(stretch[:3]) > self._max_error * self._law.arm.length
        self.astray = far or norm(stretch[3:]) > _TWISTED or self._rushed > _KNOCK

    def _limits(self, inertias: Array, fastest: float, pace: float) -> Array:
        """Near its limit, a joint gets as stiff a spring as its effort and its inertia allow."""
        law, servo = self._law, self._servo
        q, qd, zone = servo.q, servo.qd, _ZONE * servo.units
        torques = np.zeros(len(q))
        if pace > _BRISK:
            torques = law.feedback(q, torques, -min((pace - _BRISK) / (1 - _BRISK), 1.0) * qd)
        if (beyond := np.clip(q, *self._range) - q).any():
            stiffness = np.minimum(law.arm.max_effort / zone, inertias * (0.7 * fastest) ** 2)
            share = np.minimum(4 * np.abs(beyond) / zone, 1.0)
            torques += stiffness * beyond - share * np.sqrt(stiffness * inertias) * qd
        return torques
