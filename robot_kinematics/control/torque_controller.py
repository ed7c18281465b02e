"""Joint torques that hold an arm up, hold it still, or move it along a trajectory.

    tau = G(q) + [M(q) qdd* + C(q, qd*) qd*] + K (q* - q) + D (qd* - qd) - (what the firmware adds)

q* is the reference. The bracket is the feed-forward. While a hand guides the arm there is no
reference, and only a little of D acts.
"""

import enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, checked, positive
from ..dynamics import gravity_torques, inverse_dynamics, mass_matrix
from ..errors import KinematicsError, unknown_name
from ..model import Arm
from .fade import Fade
from .joint_spline import JointSpline, braking, joint_difference, spline_from
from .rest import Rest
from .torque_gains import TorqueGains
from .torque_limits import TorqueLimits, check_commandable

MODES = ("gravity", "pd", "feedforward")

# Distances are in radians, or in arm lengths for a prismatic joint.
_JUMP = 0.1  # a reading is false if it is this far from the last, beyond what _FASTEST explains
_FASTEST = 20.0  # a second
_USUAL_SPEED = 3.0  # a second, for a joint with no velocity limit
_FALLING = 0.05  # a second
_SAG = 0.005  # of a held arm that does not balance
_GUIDING_SHARE = 0.1  # of the damping
_LOOKAHEAD = 0.2  # s; a guided joint that is this near a limit meets more damping
_MARGIN = 0.02  # short of a limit, which braking aims for
_EASING = 2.0  # s, the time constant with which a spring that bears nothing relaxes
_BRAKING_SHARE = 0.3  # of the effort limits
_LONGEST_STOP = 2.0  # s


class TorqueStatus(enum.Enum):
    """What the controller is doing. Each value says it in words."""

    RAMPING = "holding while torques blend in"
    GUIDING = "weightless: move it by hand"
    HOLDING = "holding"
    FOLLOWING = "following a trajectory"
    BRAKING = "braking"
    ABORTED = "holding: it fell more than max_error behind the trajectory, or lost its states"
    UNBALANCED = "holding, as it would not balance: check the payload and firmware_cancels_gravity"
    BLIND = "no usable joint state: braking by the model, then sending the last pose's weight"
    STOPPED = "stopped: sending the weight alone"


class TorqueCommand(NamedTuple):
    tau: Array
    status: TorqueStatus
    saturated: bool  #: whether an effort limit cut it


class TorqueController:
    """Call `step` for each joint state, about `period` seconds apart, and send its `tau`.

    With `firmware_cancels_gravity`, the weight of `arm` is left out of `tau`, and that of a payload
    stays in. The modes are "gravity" (hand guiding), "pd" and "feedforward"; the last two hold
    still until `follow` is called. See `TorqueGains` for `stiffness` and `damping`. `max_error` and
    `max_guiding_speed` are in radians, or in arm lengths for a prismatic joint.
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
        if not isinstance(firmware_cancels_gravity, bool | np.bool_):
            raise KinematicsError(
                "set firmware_cancels_gravity to true (UR, Franka, KUKA) or false (Kinova): "
                "a wrong guess lifts or drops the arm"
            )
        check_commandable(arm)
        self.arm = self.loaded = arm  #: without and with the payload
        self.period = positive("period", period)
        self.gains = TorqueGains(arm, self.period, stiffness, damping)
        self._cancelled, self._friction = firmware_cancels_gravity, friction
        self._ramp_time = positive("ramp_time", ramp_time)
        self._limits = TorqueLimits(arm, max_torque_rate)
        self._units = np.array([arm.length if j.kind == "prismatic" else 1.0 for j in arm.joints])
        self._max_error = positive("max_error", max_error) * self._units
        speed = positive("max_guiding_speed", max_guiding_speed) * self._units
        self._guiding_speed = np.minimum(speed, arm.max_velocity)
        self._zero = np.zeros(arm.dof)
        self._q = self._qd = self._seen = self._zero  # the last trusted state, and the last reading
        self._error = self._zero
        self._fade, self._rest = Fade(arm.dof), Rest(self._units)
        self._reference: JointSpline | None = None  # None while guiding
        self._time = 0.0  # along the reference
        self._stop_in: float | None = None
        self._blind = self._following = self._aborted = self._engaging = False
        self.mode = _checked_mode(mode)
        inverse_dynamics(arm, self._zero[None], self._zero, self._zero)  # compiles
        inverse_dynamics(arm, self._zero, self._zero, self._zero)
        mass_matrix(arm, self._zero), gravity_torques(arm, self._zero)

    @property
    def last(self) -> Array | None:
        """The latest command, or None before the first."""
        return self._limits.last

    def step(
        self, q: ArrayLike, qd: ArrayLike, dt: float | None = None, effort: ArrayLike | None = None
    ) -> TorqueCommand:
        """The command for a measured state, `dt` seconds after the last one.

        The first call ramps from the measured `effort` if there is one, else from zero.
        """
        shape, fastest = (self.arm.dof,), _FASTEST * self._units
        q, qd, dt = checked("q", q, shape).copy(), checked("qd", qd, shape), self._checked(dt)
        if self.last is None:
            self._engage(q, qd, effort)
        change, self._seen = joint_difference(self.arm, q, self._seen), q
        reach = _JUMP * self._units + fastest * max(dt, self.gains.period)
        if ((np.abs(change) > reach) | (np.abs(qd) > 10 * fastest)).any():
            return self.step_blind(dt)
        self._q, self._qd = q, qd.copy()
        self._advance(dt)
        self.gains.observe(dt)
        if self._blind or (self._reference is None and (np.abs(qd) > self._guiding_speed).any()):
            self._blind = False
            self._brake(q, qd)
        if self._engaging and self._falls(qd):
            self._fade.finish()
        if self._stop_in is not None and self._stop_in <= 0:
            return self._command(q, self._zero, dt, TorqueStatus.STOPPED)
        if self._reference is None:
            drag = self.gains.torques(self.loaded, q, self._zero, -self._damping_share(q, qd) * qd)
            return self._command(self._ahead(q, qd), drag, dt, TorqueStatus.GUIDING)
        self._rest.update(change, dt)
        return self._track(self._reference, q, qd, dt)

    def step_blind(self, dt: float | None = None) -> TorqueCommand:
        """The command while no fresh state comes. There is no feedback in it.

        It brakes the last known motion by the model, then is the weight at the pose where that
        ends. A trajectory is abandoned. When `step` is called again, the arm is held where it is.
        """
        if self.last is None:
            raise KinematicsError("no joint state has come yet, so there is no torque to send")
        dt = self._checked(dt)
        self._advance(dt)
        if not self._blind or self._reference is None:
            self._blind, self._aborted = True, self._aborted or self._following
            if self._following and self._reference:
                self._brake(*self._reference.at(self._time)[:2])
            else:
                self._brake(self._q + self._believable(self._qd) * min(dt, 0.2), self._qd)
        assert self._reference
        q, qd, qdd = self._reference.at(self._time)
        stopped = self._stop_in is not None and self._time >= self._reference.end
        status = TorqueStatus.STOPPED if stopped else TorqueStatus.BLIND
        return self._command(self._ahead(q, qd), self._feedforward(q, qd, qdd), dt, status)

    def set_mode(self, mode: str) -> None:
        """Brake and hold. In "gravity" mode the arm is then let go, once it rests in balance."""
        if _checked_mode(mode) != self.mode:
            self.mode = mode
            self.hold()

    def hold(self) -> None:
        """Abandon any trajectory and brake."""
        self._aborted = False
        if self._following and self._reference:
            self._brake(*self._reference.at(self._time)[:2])
        elif self._reference is None and self.last is not None:
            self._brake(self._q, self._qd)
        else:
            self._rest = Rest(self._units)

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
        if not self._reference or self._blind or self._engaging or self._stop_in is not None:
            raise KinematicsError("a trajectory can start only once the arm is held; send it again")
        start = self._reference.at(self._time)
        try:
            self._reference = spline_from(self.loaded, start, times, q, qd, qdd)
        except KinematicsError:
            if self._time < self._reference.end:
                raise
            # Planners start from the measured pose, which sags a little from the one held.
            self._reference = spline_from(self.loaded, (self._q, *start[1:]), times, q, qd, qdd)
        self._time, self._following, self._aborted = 0.0, True, False

    def set_payload(self, *payload: Any, **named: Any) -> None:
        """Blend in a payload, given as to `Arm.with_payload`, in place of the one before."""
        self.set_model(self.arm, self.arm.with_payload(*payload, **named))

    def set_model(self, arm: Arm, loaded: Arm, blend: bool = True) -> None:
        """Change to another model of the same joints, without and with its payload.

        A guided arm is held until the blend ends. Without `blend`, the change must be a small one.
        """
        if arm.joint_names != self.arm.joint_names:
            raise KinematicsError(f"the joints must remain {', '.join(self.arm.joint_names)}")
        if blend and self.last is not None:
            _check_weight(loaded, self._q)
            before = self._static_torques()
            self.arm, self.loaded = arm, loaded
            self._fade.add(before - self._static_torques(), self._ramp_time)
            if self.mode == "gravity":
                self.hold()
        self.arm, self.loaded = arm, loaded
        self._limits.effort = arm.max_effort

    def stop(self) -> None:
        """Brake and settle, for 2 s at most. Then the status is STOPPED: `tau` is the weight."""
        if self._stop_in is None:
            self._stop_in = _LONGEST_STOP
            self._fade.finish()
            self.hold()

    def _engage(self, q: Array, qd: Array, effort: ArrayLike | None) -> None:
        _check_weight(self.loaded, q)
        firmware = self._firmware(q)
        goal, start = gravity_torques(self.loaded, q) - firmware, self._zero
        if effort is not None:  # It may be a current, or have the wrong sign, hence the clip.
            applied = checked("effort", effort, (self.arm.dof,)) - firmware
            start = np.clip(applied, np.minimum(goal, 0), np.maximum(goal, 0))
        self._fade.add(start - goal, self._ramp_time)
        self._limits.last, self._seen, self._engaging = start, q, True
        self._brake(q, qd)

    def _static_torques(self) -> Array:
        q = self._q
        spring = self.gains.torques(self.loaded, q, self._error, self._zero)
        return gravity_torques(self.loaded, q) - self._firmware(q) + spring

    def _ahead(self, q: Array, qd: Array) -> Array:
        """Where the arm will be while the command acts. A late weight would rock it."""
        return q + self.gains.period * qd

    def _feedforward(self, q: Array, qd: Array, qdd: Array) -> Array:
        friction = self._friction and self._following
        needed = inverse_dynamics(self.loaded, q, qd, qdd, friction=friction, rotor_inertia=True)
        return needed - gravity_torques(self.loaded, q)

    def _advance(self, dt: float) -> None:
        self._time += dt
        self._fade.advance(dt)
        self._engaging = self._engaging and not self._fade.done
        if self._stop_in is not None:
            self._stop_in -= dt

    def _falls(self, qd: Array) -> bool:
        """Whether the arm gives way to the weight that the ramp does not yet carry."""
        lacking = self._fade.offset
        return bool(qd @ lacking > _FALLING * (np.abs(lacking) @ self._units))

    def _track(self, reference: JointSpline, q: Array, qd: Array, dt: float) -> TorqueCommand:
        goal, speed, acceleration = reference.at(self._time)
        self._error = error = joint_difference(self.arm, goal, q)
        if (np.abs(error) > self._max_error).any():
            if self._following:
                self._aborted = True
                return self._track(self._brake(q, qd), q, qd, dt)
            self._error = np.clip(error, -self._max_error, self._max_error)
            reference.shift(self._error - error)  # so that it never springs back far
        rest = self.gains.torques(self.loaded, q, self._error, speed - qd)
        if self._time >= reference.end:
            self._following = False
            status = self._hold_status(reference, self._error, dt)
        else:
            if self.mode == "feedforward" or not self._following:
                rest += self._feedforward(q, speed, acceleration)
            status = TorqueStatus.FOLLOWING if self._following else TorqueStatus.BRAKING
            status = TorqueStatus.RAMPING if self._engaging else status
        return self._command(self._ahead(q, qd), rest, dt, status)

    def _hold_status(self, reference: JointSpline, error: Array, dt: float) -> TorqueStatus:
        """Also moves on, once the arm rests, to being stopped or guided."""
        if not self._fade.done:
            self._rest = Rest(self._units)
            return TorqueStatus.RAMPING
        if self._stop_in is not None:
            self._stop_in = 0.0 if self._rest.settled else self._stop_in
        elif self.mode == "gravity" and self._rest.settled:
            if self._rest.supported:  # by friction, a table or another controller
                reference.shift(-error * min(dt / _EASING, 1.0))
            if (np.abs(error) > _SAG * self._units).any():
                return TorqueStatus.UNBALANCED
            self._reference, self._error = None, self._zero
        return TorqueStatus.ABORTED if self._aborted else TorqueStatus.HOLDING

    def _brake(self, q: Array, qd: Array) -> JointSpline:
        qd = self._believable(qd)
        momentum = mass_matrix(self.loaded, q, rotor_inertia=True) @ qd
        duration = np.clip((np.abs(momentum) / self.arm.max_effort).max() / _BRAKING_SHARE, 0.1, 1)
        duration = max(min(duration, 2 * self._time_to_limit(q, qd)), 0.05)
        self._reference, self._time, self._following = braking(q, qd, duration), 0.0, False
        self._rest = Rest(self._units)
        return self._reference

    def _believable(self, qd: Array) -> Array:
        known = self.arm.max_velocity
        limit = np.where(np.isfinite(known), known, _USUAL_SPEED * self._units)
        return np.clip(qd, -limit, limit)

    def _time_to_limit(self, q: Array, qd: Array) -> float:
        room = np.where(qd > 0, self.arm.upper - q, q - self.arm.lower)
        return float((np.maximum(room - _MARGIN * self._units, 1e-4) / (np.abs(qd) + 1e-12)).min())

    def _damping_share(self, q: Array, qd: Array) -> float:
        return min(max(2 * (1 - self._time_to_limit(q, qd) / _LOOKAHEAD), _GUIDING_SHARE), 1.0)

    def _firmware(self, q: Array) -> Array:
        return gravity_torques(self.arm, q) if self._cancelled else self._zero

    def _command(self, q: Array, rest: Array, dt: float, status: TorqueStatus) -> TorqueCommand:
        """The weight at `q`, and the `rest`, within limits."""
        weight = gravity_torques(self.loaded, q)
        dt = min(dt, max(2 * self.gains.period, 0.01))  # A late command is no larger a step.
        tau = self._limits.command(weight + self._fade.offset, rest, self._firmware(q), dt)
        return TorqueCommand(tau, status, self._limits.saturated)

    def _checked(self, dt: float | None) -> float:
        return self.period if dt is None else 0.0 if dt == 0 else positive("dt", dt)


def _checked_mode(mode: str) -> str:
    if mode not in MODES:
        raise unknown_name("mode", mode, MODES)
    return mode


def _check_weight(arm: Arm, q: Array) -> None:
    needed = np.abs(gravity_torques(arm, q))
    k = int((needed / arm.max_effort).argmax())
    if needed[k] > arm.max_effort[k]:
        raise KinematicsError(
            f"with this payload, {arm.joint_names[k]} needs an effort of {needed[k]:.3g} to hold "
            f"the present pose, and its limit is {arm.max_effort[k]:.3g}; is it in kg and metres?"
        )
