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
from ..gate.readings import Readings, Trust
from ..gate.velocities import Velocities
from .gains import TorqueGains
from .impedance import Impedance
from .law import TorqueLaw
from .limits import TaskLimits, TorqueLimits, check_commandable, exceeds
from .phase import TRANSITIONS, Event, Phase
from .servo import Servo
from .status import TorqueCommand, TorqueStatus
from .supervisor import MOVING, PATIENCE, RELEASING, Supervisor
from .waypoints import check_limits, trajectory_from

MODES = ("gravity", "pd", "feedforward", "impedance")

_DOUBTS = 2  # false readings in a row that are passed over
_AGREEMENT = 0.05  # s for which new readings must agree; an arm on torques cannot wait long
_GAP, _STALL = 0.1, 0.5  # s without a reading that start a new track, if blind and if not
_SPURT = 0.5  # rad/s or m/s that a joint may gain across a false reading
_FASTEST = 20.0  # rad/s, or arm lengths a second, that a joint may move beyond its reported speed


class TorqueController:
    """Call `step` for each joint state, about `period` seconds apart, and send its `tau`.

    With `firmware_cancels_gravity`, the weight of `arm` is left out of `tau`, and that of a payload
    stays in. The modes are "gravity" (hand guiding), "pd" and "feedforward"; the last two hold
    still until `follow` is called. Without `stiffness` and `damping`, gains follow the mass matrix.
    In the mode "impedance", `impedance` has the spring's settings and its target.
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
        self.readings = Readings(arm, _STALL, _AGREEMENT, _FASTEST)  #: tells true ones from false
        self._velocities, self._reported = Velocities(arm), False
        self._now = self._measured = 0.0  # the sum of every dt, and that at the last reading used
        self.impedance = Impedance(law, self._servo, max_error)
        self._supervisor = Supervisor(law, self._servo, self.impedance)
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
        shape, readings, supervisor = (self.arm.dof,), self.readings, self._supervisor
        q, qd, dt = checked("q", q, shape), checked("qd", qd, shape), self._advance(dt)
        blind, period = supervisor.phase is Phase.BLIND, self.gains.period
        readings.timeout = max(_GAP if blind else _STALL, 4 * period)
        if readings.doubts or readings.placeholder:  # `qd` may be a difference from a false one.
            qd = np.where(np.abs(qd) > np.abs(self._servo.qd) + _SPURT, self._servo.qd, qd)
        trust = readings.take(q, self._now, qd)
        if trust is Trust.FALSE and self.last and not blind and readings.doubts <= _DOUBTS:
            return self.last._replace(tau=self.last.tau.copy())
        starting = supervisor.phase is Phase.STARTING
        if trust is Trust.FALSE or (trust is Trust.UNCONFIRMED and not starting):
            return self._command(*supervisor.blind(self._now - self._measured), dt)
        self.gains.observe(dt)
        q, qd = readings.q, self._velocity(q, qd)
        if starting and (readings.count == 1 or readings.placeholder or not self.last):
            self._law.engage(q, effort, first=not self.last, believed=not readings.placeholder)
            self._servo.brake(q, qd)
        elapsed, self._measured = max(self._now - self._measured, period), self._now
        supervisor.observe(q, qd, elapsed, trust is Trust.TRUSTED, self.active)
        rest = supervisor.feedback(dt)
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
        return self._command(*self._supervisor.blind(self._now - self._measured), dt)

    def set_mode(self, mode: str) -> None:
        """Brake and hold. "gravity" and "impedance" then let go, once the arm rests in balance."""
        if mode not in MODES:
            raise unknown_name("mode", mode, MODES)
        if mode != self.mode:
            self._supervisor.mode = mode
            self.hold()
            if mode == "impedance":
                self.impedance.prepare()

    def hold(self) -> None:
        """Abandon any trajectory and brake."""
        self._supervisor.brake(planned=self._supervisor.phase in MOVING)
        self._servo.static.reset()
        self._supervisor.outcome = TorqueStatus.HOLDING

    def abort(self) -> None:
        """Drop a moving target. If a trajectory runs, brake from the arm's own motion: ABORTED."""
        self.impedance.command(None)
        if self._supervisor.phase in MOVING:
            self._supervisor.brake()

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
        if self.mode in RELEASING:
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
        if self.mode == "impedance":
            self.impedance.prepare()
        try:
            if self._supervisor.phase is Phase.FOLLOWING:
                check_limits(self.loaded, servo.limits, reference.trajectory, reference.time)
        except KinematicsError:
            self._supervisor.brake(planned=True)

    def _advance(self, dt: float | None) -> float:
        dt = self.period if dt is None else 0.0 if dt == 0 else positive("dt", dt)
        self._servo.reference.time += dt
        self._now += dt
        self._supervisor.stop_in -= dt
        self._law.ramp.advance(dt)
        return dt

    def _velocity(self, q: Array, qd: Array) -> Array:
        """`qd`, or differences if it is zero while `q` changes."""
        unmoved = self.readings.count > 1 and q.tolist() == self._servo.q.tolist()
        if self.readings.count == 1:
            self._velocities.clear()
            self._reported = False
        before, self._reported = self._reported, bool(np.count_nonzero(qd))
        if before and self._reported:
            return qd.copy()
        if not (self._reported or before or exceeds(self._servo.qd, 0.0)) and unmoved:
            return self._servo.qd
        for joint, (position, velocity) in enumerate(zip(q.tolist(), qd.tolist())):
            self._velocities.take(joint, position, velocity, self._now)
        found = self._velocities.qd
        return qd.copy() if found is None else found

    def _command(self, q: Array, rest: Array, dt: float) -> TorqueCommand:
        tau = self._law.command(q, rest, dt, self._servo.impulse)
        status, saturated = self._supervisor.report(), self._law.limits.saturated
        self.last = TorqueCommand(tau, status, saturated)
        return TorqueCommand(tau.copy(), status, saturated)
