"""Joint torques that hold an arm up, hold it still, or move it along a trajectory.

    tau = G(q) + [M(q) qdd* + C(q, qd*) qd*] + K (q* - q) + D (qd* - qd) - (what the firmware adds)

q* is the reference. The bracket is the feed-forward. While a hand guides the arm there is no
reference, and only a little of D acts.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, checked, positive
from ..dynamics import friction_torques, gravity_torques, inverse_dynamics, mass_matrix
from ..errors import KinematicsError, unknown_name
from ..model import Arm
from .balance import Balance
from .fade import Fade
from .joint_spline import JointSpline, joint_difference, spline_from
from .torque_gains import TorqueGains
from .torque_limits import TorqueLimits, check_commandable, check_weight
from .torque_load import Load
from .torque_motion import Motion
from .torque_status import TorqueCommand, TorqueStatus

MODES = ("gravity", "pd", "feedforward")

_FALLING = 0.05  # rad/s, or arm lengths a second
_CRAWL = 0.005  # rad/s or m/s, below which friction is fed forward only in part
_GUIDING_SHARE = 0.1  # of the damping
_LOOKAHEAD = 0.2  # s; a guided joint that is this near a limit meets more damping
_LONGEST_STOP = 3.0  # s
_DOUBTS = 2  # false readings in a row that are passed over
_ASTRAY = 1.0  # rad/s, or arm lengths a second, off the reference's speed
_LIKELIER = 3.0  # how much better another payload must explain an arm that is astray
_CERTAIN = 100.0  # the same for one that drifts while guided, as a hand may be the cause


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
        if not isinstance(firmware_cancels_gravity, bool | np.bool_):
            raise KinematicsError(
                "set firmware_cancels_gravity to true (UR, Franka, KUKA) or false (Kinova): "
                "a wrong guess lifts or drops the arm"
            )
        check_commandable(arm)
        self.arm, self._load = arm, Load(arm)
        self.period = positive("period", period)
        self.gains = TorqueGains(arm, self.period, stiffness, damping)
        self._cancelled, self._friction = firmware_cancels_gravity, friction
        self._ramp_time = positive("ramp_time", ramp_time)
        self._limits = TorqueLimits(arm, max_torque_rate)
        self._motion, self._fade, self._zero = Motion(arm), Fade(arm.dof), np.zeros(arm.dof)
        units = self._motion.units
        self._balance = Balance(units)
        self._max_error = positive("max_error", max_error) * units
        speed = positive("max_guiding_speed", max_guiding_speed) * units
        self._guiding_speed = np.minimum(speed, arm.max_velocity)
        self._reference: JointSpline | None = None  # None while guiding
        self._time = 0.0  # along the reference
        self._error = self._borne = self._zero  # the spring's stretch, and what a load accounts for
        self._stop_in = np.inf
        self._blind = self._following = self._aborted = self._engaging = False
        self.last: TorqueCommand | None = None  #: the latest command
        self.mode = ""
        self.set_mode(mode)
        q = self._zero  # The rest compiles.
        inverse_dynamics(arm, q, q, q), inverse_dynamics(arm, q[None], q, q)
        mass_matrix(arm, q), gravity_torques(arm, q), friction and friction_torques(arm, q)

    @property
    def loaded(self) -> Arm:
        """`arm` with its payload: the declared one, unless its motion has shown otherwise."""
        return self._load.believed

    def step(
        self, q: ArrayLike, qd: ArrayLike, dt: float | None = None, effort: ArrayLike | None = None
    ) -> TorqueCommand:
        """The command for a measured state, `dt` seconds after the last command.

        The first call ramps from the measured `effort` if there is one, else from zero.
        """
        shape, motion = (self.arm.dof,), self._motion
        q, qd = checked("q", q, shape), checked("qd", qd, shape)
        if self.last is None:
            self._engage(q, effort)
        dt = self._advance(dt)
        qd_before, elapsed = motion.qd, max(motion.age, self.gains.period)
        if not motion.take(q, qd, self.gains.period):
            if self.last and not self._blind and motion.doubts <= _DOUBTS:
                return self.last._replace(tau=self.last.tau.copy())
            return self._step_blind(dt)
        self.gains.observe(dt)
        qd = motion.qd
        if self.last and not self._blind and self._load.in_question:
            self._load.observe(q, qd, (qd - qd_before) / elapsed)
            self._check_load(q, qd)
        thrown = self._reference is None and (np.abs(qd) > self._guiding_speed).any()
        if self._blind or thrown or self.last is None:
            self._blind = False
            self._brake(q, qd).shift(self._borne)
        lacking = self._fade.offset
        if self._engaging and qd @ lacking > _FALLING * (np.abs(lacking) @ motion.units):
            self._fade.finish()  # Nothing else carries the weight that the ramp does not.
        if self._stop_in <= 0:
            return self._command(q, self._spring(q, self._borne), dt, TorqueStatus.STOPPED)
        if self._reference is None:
            share = min(max(2 * (1 - motion.time_to_limit(q, qd) / _LOOKAHEAD), _GUIDING_SHARE), 1)
            rest, status = self._spring(q, self._zero, -share * qd), TorqueStatus.GUIDING
        else:
            rest, status = self._track(self._reference, q, qd, dt)
        # The weight is that of where the arm will be while it acts. A late one would rock it.
        return self._command(q + self.gains.period * qd, rest, dt, status)

    def step_blind(self, dt: float | None = None) -> TorqueCommand:
        """The command while no fresh state comes. There is no feedback in it.

        It brakes the last known motion by the model, then is the weight at the pose where that
        ends. A trajectory is abandoned. When `step` is called again, the arm is held where it is.
        """
        if self.last is None:
            raise KinematicsError("no joint state has come yet, so there is no torque to send")
        return self._step_blind(self._advance(dt))

    def set_mode(self, mode: str) -> None:
        """Brake and hold. In "gravity" mode the arm is then let go, once it rests in balance."""
        if mode not in MODES:
            raise unknown_name("mode", mode, MODES)
        if mode != self.mode:
            self.mode = mode
            self.hold()

    def hold(self) -> None:
        """Abandon any trajectory and brake."""
        self._aborted = False
        self._balance.reset()
        if self._following and self._reference:
            self._brake(*self._reference.at(self._time)[:2])
        elif self._reference is None and self.last:
            self._brake(self._motion.q, self._motion.qd)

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
        if not self._reference or self._blind or self._engaging or self._stop_in < np.inf:
            raise KinematicsError("a trajectory can start only once the arm is held; send it again")
        start = self._reference.at(self._time)
        try:
            self._reference = spline_from(self.loaded, start, times, q, qd, qdd)
        except KinematicsError:
            if self._time < self._reference.end:
                raise
            # Planners start from the measured pose, which sags a little from the one held.
            start = (self._motion.q, *start[1:])
            self._reference = spline_from(self.loaded, start, times, q, qd, qdd)
        self._time, self._following, self._aborted = 0.0, True, False
        self._borne = self._zero

    def set_payload(self, *payload: Any, **named: Any) -> None:
        """Blend in a payload, given as to `Arm.with_payload`, in place of the one before."""
        self.set_model(self.arm, self.arm.with_payload(*payload, **named))

    def set_model(self, arm: Arm, loaded: Arm, blend: bool = True) -> None:
        """Change to another model of the same joints, without and with its payload.

        A guided arm is held until the blend ends. Without `blend`, the change must be a small one.
        """
        if arm.joint_names != self.arm.joint_names:
            raise KinematicsError(f"the joints must remain {', '.join(self.arm.joint_names)}")
        if blend and self.last:
            q = self._motion.q
            check_weight(loaded, q)
            before = self._sent_weight(q) + self._spring(q, self._error)
            self.arm, self._borne = arm, self._zero
            self._load.declare(arm, loaded)
            after = self._sent_weight(q) + self._spring(q, self._error)
            self._fade.add(before - after, self._ramp_time)
            if self.mode == "gravity":
                self.hold()
        else:
            self._load.adjust(arm, loaded)
        self.arm, self._limits.effort = arm, arm.max_effort

    def stop(self) -> None:
        """Brake and settle, for 3 s at most. Then the status is STOPPED, and `tau` is the weight,
        with that of any load that the model lacks and that the arm was found to carry.
        """
        if self._stop_in == np.inf:
            self._stop_in = _LONGEST_STOP
            self._fade.finish()
            self.hold()

    def _engage(self, q: Array, effort: ArrayLike | None) -> None:
        check_weight(self.loaded, q)
        goal, start = self._sent_weight(q), self._zero
        if effort is not None:  # It may be a current, or have the wrong sign, hence the clip.
            applied = checked("effort", effort, (self.arm.dof,)) - self._firmware(q)
            start = np.clip(applied, np.minimum(goal, 0), np.maximum(goal, 0))
        self._fade = Fade(self.arm.dof)
        self._fade.add(start - goal, self._ramp_time)
        self._limits.last, self._motion.q, self._engaging = start, q.copy(), True

    def _advance(self, dt: float | None) -> float:
        dt = self.period if dt is None else 0.0 if dt == 0 else positive("dt", dt)
        self._time += dt
        self._motion.age += dt
        self._stop_in -= dt
        self._fade.advance(dt)
        self._engaging = self._engaging and not self._fade.done
        return dt

    def _check_load(self, q: Array, qd: Array) -> None:
        """Only an arm that runs off puts its payload in doubt: friction and noise must not."""
        reference, units = self._reference, self._motion.units
        if reference is None:
            astray = (np.abs(qd) > self._guiding_speed).any()
        else:
            slip = np.abs(qd - reference.at(self._time)[1]) > _ASTRAY * units
            astray = (slip | (np.abs(self._error) >= self._max_error)).any()
        if not (astray or (reference is None and (np.abs(qd) > _FALLING * units).any())):
            return
        if self._load.reconsider(_LIKELIER if astray else _CERTAIN):
            self._fade.finish()
            self._balance.reset()
            self._borne, self._aborted = self._zero, self._aborted or self._following
            if self._following or reference is None:
                self._brake(q, qd)
        elif self._load.confirmed(_LIKELIER):
            self._fade.finish()  # The blend still carries a payload that has gone.

    def _step_blind(self, dt: float) -> TorqueCommand:
        reference, motion = self._reference, self._motion
        if self._following and reference:
            reference, self._aborted = self._brake(*reference.at(self._time)[:2]), True
        elif not (self._blind and reference):
            reference = self._brake(motion.q, motion.qd, min(motion.age, 0.2))
        self._blind = True
        q, qd, qdd = reference.at(self._time)
        rest = self._feedforward(q, qd, qdd) + self._spring(q, self._borne)
        stopped = self._stop_in < np.inf and self._time >= reference.end
        status = TorqueStatus.STOPPED if stopped else TorqueStatus.BLIND
        return self._command(q + self.gains.period * qd, rest, dt, status)

    def _track(
        self, reference: JointSpline, q: Array, qd: Array, dt: float
    ) -> tuple[Array, TorqueStatus]:
        """The torques beyond the weight."""
        goal, speed, acceleration = reference.at(self._time)
        self._error = error = joint_difference(self.arm, goal, q)
        if (np.abs(error) > self._max_error).any():
            if self._following:
                self._aborted = True
                return self._track(self._brake(q, qd), q, qd, dt)
            self._error = np.clip(error, -self._max_error, self._max_error)
            reference.shift(self._error - error)  # so that it never springs back far
            self._balance.reset()
        if self._time >= reference.end:
            self._following, error = False, self._error
            status = self._settle(dt)
            return self._spring(q, self._balance.share * error, -qd), status
        rest = self._spring(q, self._error, speed - qd)
        if self.mode == "feedforward" or not self._following:
            rest += self._feedforward(q, speed, acceleration)
        status = TorqueStatus.FOLLOWING if self._following else TorqueStatus.BRAKING
        return rest, TorqueStatus.RAMPING if self._engaging else status

    def _settle(self, dt: float) -> TorqueStatus:
        """While the arm is held: once it rests, move on to being stopped or guided."""
        if not self._fade.done:
            return TorqueStatus.RAMPING
        stopping = self._stop_in < np.inf
        if self._load.doubted and not stopping:
            return TorqueStatus.WRONG_PAYLOAD
        if stopping or self.mode == "gravity":
            self._balance.update(self._error, dt)
            if (needed := self._balance.needed) is not None:
                self._borne = self._error if needed else self._zero
                if stopping:
                    self._stop_in = 0.0
                elif needed:
                    return TorqueStatus.UNBALANCED
                else:
                    self._reference, self._error = None, self._zero
        return TorqueStatus.ABORTED if self._aborted else TorqueStatus.HOLDING

    def _brake(self, q: Array, qd: Array, coasted: float = 0.0) -> JointSpline:
        self._reference = self._motion.braking(self.loaded, q, qd, coasted)
        self._time, self._following = 0.0, False
        self._balance.reset()
        return self._reference

    def _spring(self, q: Array, error: Array, rate: Array | None = None) -> Array:
        return self.gains.torques(self.loaded, q, error, self._zero if rate is None else rate)

    def _feedforward(self, q: Array, qd: Array, qdd: Array) -> Array:
        needed = inverse_dynamics(self.loaded, q, qd, qdd, rotor_inertia=True)
        if self._friction and self._following:
            needed += friction_torques(self.loaded, qd) * np.minimum(np.abs(qd) / _CRAWL, 1.0)
        return needed - gravity_torques(self.loaded, q)

    def _firmware(self, q: Array) -> Array:
        return gravity_torques(self.arm, q) if self._cancelled else self._zero

    def _sent_weight(self, q: Array) -> Array:
        return gravity_torques(self.loaded, q) - self._firmware(q)

    def _command(self, q: Array, rest: Array, dt: float, status: TorqueStatus) -> TorqueCommand:
        """The weight at `q`, and the `rest`, within limits."""
        weight = gravity_torques(self.loaded, q) + self._fade.offset
        dt = min(dt, max(2 * self.gains.period, 0.01))  # A late command is no larger a step.
        firmware = self._firmware(q)
        tau = self._limits.command(weight, rest, firmware, dt)
        self._load.applied(tau + firmware)
        self.last = TorqueCommand(tau, status, self._limits.saturated)
        return self.last._replace(tau=tau.copy())
