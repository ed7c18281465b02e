"""Joint torques that hold an arm up, hold it still, or move it along a trajectory.

This file checks readings and requests. `supervisor` runs the state machine of `phase`, `servo`
gives each phase's feedback, and `law` adds the weight.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, checked, not_negative, positive
from ...errors import KinematicsError, unknown_name
from ...model import Arm
from .gains import TorqueGains
from .law import TorqueLaw
from .limits import TaskLimits, TorqueLimits, check_commandable
from .motion import Motion
from .phase import TRANSITIONS, Event, Phase
from .servo import Servo
from .status import TorqueCommand, TorqueStatus
from .supervisor import MOVING, PATIENCE, Supervisor
from .waypoints import check_limits, trajectory_from

MODES = ("gravity", "pd", "feedforward")

_DOUBTS = 2  # false readings in a row that are passed over


class TorqueController:
    """Call `step` for each joint state, about `period` seconds apart, and send its `tau`.

    With `firmware_cancels_gravity`, the weight of `arm` is left out of `tau`, and that of a payload
    stays in. The modes are "gravity" (hand guiding), "pd" and "feedforward"; the last two hold
    still until `follow` is called. Without `stiffness` and `damping`, gains follow the mass matrix.
    `max_error` and `max_guiding_speed` are in radians, or in arm lengths for a prismatic joint.
    """

    def __init__(
        self,
        arm: Arm,
        period: float,
        *,
        firmware_cancels_gravity: bool,
        mode: str = "gravity",
        stiffness: ArrayLike | None = None,
        damping: ArrayLike | None = None,
        friction: bool = False,
        ramp_time: float = 1.0,
        max_torque_rate: ArrayLike | None = None,
        max_error: float = 0.25,
        max_guiding_speed: float = 1.5,
    ) -> None:
        check_commandable(arm)
        self.arm, self.period = arm, positive("period", period)
        self.gains = TorqueGains(arm, self.period, stiffness, damping)
        limits = TorqueLimits(arm, max_torque_rate)
        self._law = law = TorqueLaw(
            arm, self.gains, limits, firmware_cancels_gravity, friction, ramp_time
        )
        self._servo = Servo(
            law, positive("max_error", max_error), positive("max_guiding_speed", max_guiding_speed)
        )
        self._motion = Motion(arm)
        self._supervisor = Supervisor(law, self._servo)
        self.active = True  #: set it to False while the torques are known not to be applied
        self.last: TorqueCommand | None = None  #: the latest command
        self.set_mode(mode)

    @property
    def mode(self) -> str:
        return self._supervisor.mode

    @property
    def loaded(self) -> Arm:
        """`arm` with its payload: the declared one, unless its motion has shown otherwise."""
        return self._law.payloads.believed

    def step(
        self, q: ArrayLike, qd: ArrayLike, dt: float | None = None, effort: ArrayLike | None = None
    ) -> TorqueCommand:
        """The command for a measured state, `dt` seconds after the last command.

        The first call ramps from the measured `effort` if there is one, else from zero.
        """
        shape, motion, servo, law = (self.arm.dof,), self._motion, self._servo, self._law
        q, qd = checked("q", q, shape), checked("qd", qd, shape)
        if self.last is None:
            law.engage(q, effort)
            motion.q = q.copy()
        dt = self._advance(dt)
        elapsed = max(motion.age, self.gains.period)
        if not motion.take(q, qd, self.gains.period):
            if self.last and self._supervisor.phase is not Phase.BLIND and motion.doubts <= _DOUBTS:
                return self.last._replace(tau=self.last.tau.copy())
            return self._command(*self._supervisor.blind(motion.age), dt)
        self.gains.observe(dt)
        q, qd, before = motion.q, motion.qd, servo.qd
        servo.measure(q, qd, elapsed)
        if self._supervisor.on(Event.READING) or (
            self.active and self._supervisor.on(Event.ACTIVATED)
        ):
            servo.brake(q, qd)
        elif law.payloads.in_question and self.active:
            law.payloads.observe(q, qd, (qd - before) / elapsed)
            self._supervisor.check_payload()
        if not self.active and self._supervisor.on(Event.DEACTIVATED):
            law.ramp.finish()
            servo.forget_load()
        rest = self._supervisor.feedback(dt)
        # The weight is that of where the arm will be while it acts. A late one would rock it.
        return self._command(q + self.gains.period * qd, rest, dt)

    def step_blind(self, dt: float | None = None) -> TorqueCommand:
        """The command while no fresh state comes. There is no feedback in it.

        It brakes the last known motion by the model, then is the weight at the pose where that
        ends. A trajectory is abandoned. When `step` is called again, the arm is held where it is.
        """
        if self.last is None:
            raise KinematicsError("no joint state has come yet, so there is no torque to send")
        dt = self._advance(dt)
        return self._command(*self._supervisor.blind(self._motion.age), dt)

    def set_mode(self, mode: str) -> None:
        """Brake and hold. In "gravity" mode the arm is then let go, once it rests in balance."""
        if mode not in MODES:
            raise unknown_name("mode", mode, MODES)
        if mode != self.mode:
            self._supervisor.mode = mode
            self.hold()

    def hold(self) -> None:
        """Abandon any trajectory and brake."""
        self._supervisor.brake(planned=self._supervisor.phase in MOVING)
        self._servo.static.reset()
        self._supervisor.outcome = TorqueStatus.HOLDING

    def follow(
        self,
        times: ArrayLike,
        q: ArrayLike,
        qd: ArrayLike | None = None,
        qdd: ArrayLike | None = None,
    ) -> None:
        """Move through a row of `q` at each of `times`, in seconds from now, and hold at the last.

        Raises, and carries on as before, if that would break a limit.
        """
        if self.mode == "gravity":
            raise KinematicsError('a trajectory needs the mode "pd" or "feedforward"')
        if (
            self._supervisor.phase not in TRANSITIONS[Event.FOLLOW]
            or self._supervisor.stop_in < np.inf
        ):
            raise KinematicsError("a trajectory can start only once the arm is held; send it again")
        servo = self._servo
        start = servo.reference.now()
        try:
            trajectory = trajectory_from(self.arm, start, times, q, qd, qdd)
        except KinematicsError:
            if not servo.reference.ended:
                raise
            # Planners start from the measured pose, which sags a little from the one held.
            trajectory = trajectory_from(self.arm, (servo.q, *start[1:]), times, q, qd, qdd)
        check_limits(self.loaded, servo.limits, trajectory)
        self._supervisor.on(Event.FOLLOW)
        servo.follow(trajectory)
        self._supervisor.outcome = TorqueStatus.HOLDING

    def set_payload(self, *payload: Any, **named: Any) -> None:
        """Blend in a payload, given as to `Arm.with_payload`, in place of the one before."""
        self.set_model(self.arm, self.arm.with_payload(*payload, **named))

    def set_model(self, arm: Arm, loaded: Arm, blend: bool = True) -> None:
        """Change to another model of the same joints, without and with its payload.

        A guided arm is held until the blend ends. Without `blend`, the change must be a small one.
        """
        if arm.joint_names != self.arm.joint_names:
            raise KinematicsError(f"the joints must remain {', '.join(self.arm.joint_names)}")
        servo = self._servo
        if not (blend and self.last):
            self._law.adjust(arm, loaded)
            self.arm = arm
            return
        self._law.blend(arm, loaded, servo.q, servo.error, servo.bias)
        self.arm = arm
        servo.forget_load()
        self._apply_limits()
        if self.mode == "gravity":
            self.hold()

    def set_limits(
        self,
        max_linear_speed: float | None = None,
        max_angular_speed: float | None = None,
        limit_margin: float = 0.0,
    ) -> None:
        """Bound the tip's speeds, and keep from the joint limits by a margin, in radians.

        These and the arm's limits bind trajectories, a running one too, and guiding.
        """
        servo = self._servo
        servo.limits = TaskLimits(
            np.inf if max_linear_speed is None else positive("max_linear_speed", max_linear_speed),
            np.inf
            if max_angular_speed is None
            else positive("max_angular_speed", max_angular_speed),
            not_negative("limit_margin", limit_margin),
        )
        self._apply_limits()

    def stop(self) -> None:
        """Brake and settle, for 3 s at most. Then the status is STOPPED, and `tau` is the weight,
        with that of any load that the model lacks and that the arm was found to carry.
        """
        if self._supervisor.stop_in == np.inf:
            self._supervisor.stop_in = PATIENCE
            self._law.ramp.finish()
            self.hold()

    def _apply_limits(self) -> None:
        servo = self._servo
        reference = servo.reference
        servo.bound(self.arm)
        try:
            if self._supervisor.phase is Phase.FOLLOWING:
                check_limits(self.loaded, servo.limits, reference.trajectory, reference.time)
        except KinematicsError:
            self._supervisor.brake(planned=True)

    def _advance(self, dt: float | None) -> float:
        dt = self.period if dt is None else 0.0 if dt == 0 else positive("dt", dt)
        self._servo.reference.time += dt
        self._motion.age += dt
        self._supervisor.stop_in -= dt
        self._law.ramp.advance(dt)
        return dt

    def _command(self, q: Array, rest: Array, dt: float) -> TorqueCommand:
        servo, (tau, rest) = self._servo, self._law.command(q, rest, dt)
        if servo.impulse:
            servo.impulse.sent(rest, self.gains.period)
            servo.impulse = None if servo.impulse.over else servo.impulse
        status, saturated = self._supervisor.report(), self._law.limits.saturated
        self.last = TorqueCommand(tau, status, saturated)
        return TorqueCommand(tau.copy(), status, saturated)
