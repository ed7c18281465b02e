"""Joint torques that hold an arm up, hold it still, or move it along a trajectory.

This file chooses the reference, and which terms of `torque_law` act. While a hand guides the arm
there is no reference, and only a little of the damping acts.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, checked, positive
from ...dynamics import mass_matrix
from ...errors import KinematicsError, unknown_name
from ...model import Arm
from .catch import Catch
from .gains import TorqueGains
from .law import TorqueLaw
from .limits import TorqueLimits, check_commandable, exceeds
from .motion import Motion
from .reference import Reference
from .status import TorqueCommand, TorqueStatus

MODES = ("gravity", "pd", "feedforward")

_FALLING = 0.05  # rad/s, or arm lengths a second
_GUIDING_SHARE = 0.1  # of the damping
_LOOKAHEAD = 0.2  # s; a guided joint that is this near a limit meets more damping
_LONGEST_STOP = 3.0  # s
_DOUBTS = 2  # false readings in a row that are passed over
_ASTRAY = 1.0  # rad/s, or arm lengths a second, off the reference's speed
_LIKELIER = 3.0  # how much better another payload must explain an arm that is astray
_CERTAIN = 100.0  # the same for one that only drifts, as a hand may be the cause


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
        self._law = TorqueLaw(
            arm, self.gains, limits, firmware_cancels_gravity, friction, ramp_time
        )
        self._load, self._fade = self._law.load, self._law.fade
        self._motion, self._zero = Motion(arm), np.zeros(arm.dof)
        self._catch: Catch | None = None
        self._reference = Reference(self._motion, self._load, positive("max_error", max_error))
        speed = positive("max_guiding_speed", max_guiding_speed) * self._motion.units
        self._guiding_speed = np.minimum(speed, arm.max_velocity)
        self._stop_in = np.inf
        self._blind = self._engaging = False
        self.last: TorqueCommand | None = None  #: the latest command
        self.mode = ""
        self.set_mode(mode)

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
        shape, motion, reference = (self.arm.dof,), self._motion, self._reference
        q, qd = checked("q", q, shape), checked("qd", qd, shape)
        if self.last is None:
            self._law.engage(q, effort)
            motion.q, self._engaging = q.copy(), True
        dt = self._advance(dt)
        qd_before, elapsed = motion.qd, max(motion.age, self.gains.period)
        if not motion.take(q, qd, self.gains.period):
            if self.last and not self._blind and motion.doubts <= _DOUBTS:
                return self.last._replace(tau=self.last.tau.copy())
            return self._step_blind(dt)
        self.gains.observe(dt)
        q, qd = motion.q, motion.qd
        if self.last and not self._blind and self._load.in_question:
            self._load.observe(q, qd, (qd - qd_before) / elapsed)
            self._check_load(qd)
        if self._blind or not self.last or (reference.free and exceeds(qd, self._guiding_speed)):
            self._blind = False
            reference.take_hold()
        lacking = self._fade.offset
        if self._engaging and qd @ lacking > _FALLING * (np.abs(lacking) @ motion.units):
            self._fade.finish()  # Nothing else carries the weight that the ramp does not.
        if self._stop_in <= 0:
            self._catch = None
            return self._command(q, self._law.spring(q, reference.borne), dt, TorqueStatus.STOPPED)
        if reference.free:
            share = min(max(2 * (1 - motion.time_to_limit(q, qd) / _LOOKAHEAD), _GUIDING_SHARE), 1)
            rest, status = self._law.spring(q, self._zero, -share * qd), TorqueStatus.GUIDING
        else:
            rest, status = self._catch_or_track(q, qd, dt)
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
        reference = self._reference
        reference.aborted = False
        reference.balance.reset()
        if reference.following:
            reference.brake_as_planned()
        elif reference.free and self.last:
            reference.brake()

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
        if self._reference.free or self._blind or self._engaging or self._stop_in < np.inf:
            raise KinematicsError("a trajectory can start only once the arm is held; send it again")
        self._reference.follow(times, q, qd, qdd)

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
            self._law.blend(arm, loaded, self._motion.q, self._reference.error)
            self._reference.forget_load()
            if self.mode == "gravity":
                self.hold()
        else:
            self._law.adjust(arm, loaded)
        self.arm = arm

    def stop(self) -> None:
        """Brake and settle, for 3 s at most. Then the status is STOPPED, and `tau` is the weight,
        with that of any load that the model lacks and that the arm was found to carry.
        """
        if self._stop_in == np.inf:
            self._stop_in = _LONGEST_STOP
            self._fade.finish()
            self.hold()

    def _advance(self, dt: float | None) -> float:
        dt = self.period if dt is None else 0.0 if dt == 0 else positive("dt", dt)
        self._reference.time += dt
        self._motion.age += dt
        self._stop_in -= dt
        self._fade.advance(dt)
        self._engaging = self._engaging and not self._fade.done
        return dt

    def _check_load(self, qd: Array) -> None:
        """Only an arm that runs off puts its payload in doubt: friction and noise must not."""
        reference, units = self._reference, self._motion.units
        slip = qd if reference.free else qd - reference.now()[1]
        fastest = self._guiding_speed if reference.free else _ASTRAY * units
        astray = reference.taut or exceeds(slip, fastest)
        watched = reference.free or not (self._fade.done or reference.following)
        if not (astray or (watched and exceeds(slip, _FALLING * units))):
            return
        if self._load.reconsider(_LIKELIER if astray else _CERTAIN):
            reference.balance.reset()
            reference.forget_load()
            reference.aborted |= reference.following
            if reference.following or reference.free:
                reference.brake()
        elif self._fade.done or not (astray and self._load.confirmed(_LIKELIER)):
            return
        self._fade.finish()  # The blend may still carry a payload that has gone.
        self._catch = Catch(self.arm.dof)

    def _step_blind(self, dt: float) -> TorqueCommand:
        reference, law = self._reference, self._law
        if reference.following:
            reference.aborted = True
            reference.brake_as_planned()
        elif not self._blind:
            reference.brake(coasted=min(self._motion.age, 0.2))
        self._blind, self._catch = True, None
        q, qd, qdd = reference.now()
        rest = law.feedforward(q, qd, qdd, following=False) + law.spring(q, reference.borne)
        stopped = self._stop_in < np.inf and reference.ended
        status = TorqueStatus.STOPPED if stopped else TorqueStatus.BLIND
        return self._command(q + self.gains.period * qd, rest, dt, status)

    def _catch_or_track(self, q: Array, qd: Array, dt: float) -> tuple[Array, TorqueStatus]:
        if self._catch:
            allowed = self._motion.within_limits(qd)
            momentum = mass_matrix(self.loaded, q, rotor_inertia=True) @ (qd - allowed)
            in_time = self._motion.time_to_limit(q, qd) > self.gains.period
            if in_time and not self._catch.rebounds(momentum):
                rest, status = self._track(q, allowed, dt)
                return self._catch.added_to(rest, momentum, self.gains.period), status
            self._catch = None
        return self._track(q, qd, dt)

    def _track(self, q: Array, qd: Array, dt: float) -> tuple[Array, TorqueStatus]:
        """The torques beyond the weight."""
        reference, law = self._reference, self._law
        _, speed, acceleration = reference.stretch()
        error, following = reference.error, reference.following
        if reference.ended:
            status = self._settle(dt)
            return law.spring(q, reference.balance.share * error, -qd), status
        rest = law.spring(q, error, speed - qd)
        if self.mode == "feedforward" or not following:
            rest += law.feedforward(q, speed, acceleration, following)
        status = TorqueStatus.FOLLOWING if following else TorqueStatus.BRAKING
        return rest, TorqueStatus.RAMPING if self._engaging else status

    def _settle(self, dt: float) -> TorqueStatus:
        """While the arm is held: once it rests, move on to being stopped or guided."""
        if not self._fade.done:
            return TorqueStatus.RAMPING
        reference, stopping = self._reference, self._stop_in < np.inf
        if self._load.doubted and not stopping:
            return TorqueStatus.WRONG_PAYLOAD
        if stopping or self.mode == "gravity":
            reference.balance.update(reference.error, dt)
            if (needed := reference.balance.needed) is not None:
                reference.borne = reference.error if needed else self._zero
                if stopping:
                    self._stop_in = 0.0
                elif needed:
                    return TorqueStatus.UNBALANCED
                else:
                    reference.release()
        return TorqueStatus.ABORTED if reference.aborted else TorqueStatus.HOLDING

    def _command(self, q: Array, rest: Array, dt: float, status: TorqueStatus) -> TorqueCommand:
        tau, rest = self._law.command(q, rest, dt)
        if self._catch:
            self._catch.sent(rest, self.gains.period)
            self._catch = None if self._catch.over else self._catch
        self.last = TorqueCommand(tau, status, self._law.limits.saturated)
        return TorqueCommand(tau.copy(), status, self.last.saturated)
