"""Runs the state machine of `phase`: what each phase sends, and the events that motion causes."""

import math

import numpy as np

from ...arrays import Array
from .impedance import Impedance
from .impulse import BrakingImpulse
from .law import TorqueLaw
from .limits import exceeds
from .phase import TRANSITIONS, Event, Phase
from .servo import Servo
from .status import TorqueStatus

PATIENCE = 3.0  #: s for the arm to settle, after a trajectory or a request to stop
MOVING = (Phase.FOLLOWING, Phase.SETTLING)
RELEASING = ("gravity", "impedance")  #: the modes that let go of an arm in balance

_DRIFTING = 0.05  # rad/s, or arm lengths a second
_ASTRAY = 1.0  # likewise, off the reference's speed
_LIKELIER = 3.0  # how much better another payload must explain an arm that is astray
_CERTAIN = 100.0  # the same for one that only drifts, as a hand may be the cause
_CREEPING = 3  # stops in a row after which a guided arm counts as rising by itself


class Supervisor:
    def __init__(self, law: TorqueLaw, servo: Servo, impedance: Impedance) -> None:
        self._law, self._servo, self._impedance = law, servo, impedance
        self._drifting, self._astray = _DRIFTING * servo.units, _ASTRAY * servo.units
        self.phase, self.mode = Phase.STARTING, ""
        self.status = TorqueStatus.RAMPING
        self.outcome = TorqueStatus.HOLDING  #: or ABORTED, since the last request
        self.stop_in = math.inf  #: seconds, once a stop is requested

    def on(self, event: Event) -> bool:
        """Make the transition, if this phase has one for `event`."""
        after = TRANSITIONS[event].get(self.phase)
        if after and self.phase in MOVING and event not in (Event.DONE, Event.FOLLOW):
            self.outcome = TorqueStatus.ABORTED
        if after and self.phase is Phase.COMPLIANT:
            self._impedance.end()
        self.phase = after or self.phase
        return after is not None

    def brake(self, planned: bool = False) -> None:
        """From the measured motion, or if `planned` from the reference's."""
        servo = self._servo
        if self.on(Event.BRAKE):
            servo.brake(*(servo.reference.now()[:2] if planned else (servo.q, servo.qd)))

    def observe(self, q: Array, qd: Array, elapsed: float, trusted: bool, active: bool) -> None:
        """Take a reading, `elapsed` seconds after the last, and whether torques are applied."""
        servo, law = self._servo, self._law
        servo.measure(q, qd, elapsed)
        if self.phase is Phase.STARTING:
            if trusted:
                self.on(Event.READING)
        elif self.on(Event.READING) or (active and self.on(Event.ACTIVATED)):
            servo.brake(q, qd)
        elif self.phase is Phase.COMPLIANT:
            pass  # A contact looks like another payload, and the spring would catch a lost one.
        elif active and law.payloads.in_question:
            law.payloads.observe(q, qd, servo.qd_before, elapsed)
            self._check_payload()
        if not active and self.on(Event.DEACTIVATED):
            law.ramp.finish()
            servo.forget_load()

    def feedback(self, dt: float) -> Array:
        """The torques beyond the weight, for the latest reading."""
        servo = self._servo
        if self.stop_in <= 0 or (self.stop_in < math.inf and self.phase is Phase.INACTIVE):
            self.on(Event.STOP)
        if self.phase is Phase.STOPPED:
            servo.brake(servo.q, 0 * servo.q)  # for a gap in the readings
            return servo.load
        if self.phase is Phase.INACTIVE:
            return servo.damp()
        if self.phase is Phase.GUIDING:
            return self._guide(dt)
        if self.phase is Phase.COMPLIANT:
            return self._comply(dt)
        return self._follow(dt) if self.phase in MOVING else self._hold(dt)

    def blind(self, age: float) -> tuple[Array, Array]:
        """Where the arm should be, `age` seconds after the last reading, and the torques."""
        servo, law, phase = self._servo, self._law, self.phase
        if self.on(Event.LOST):
            speed = np.median(
                [servo.qd, servo.qd_before, 0 * servo.qd], axis=0
            )  # One may be false.
            state = servo.reference.now()[:2] if phase in MOVING else (servo.q, speed)
            servo.brake(*state, coasted=0.0 if phase in MOVING else min(age, 0.2))
        if phase is Phase.RAMPING:
            law.ramp.finish()  # A fall would not be seen.
        if self.stop_in < math.inf and servo.reference.ended:
            self.on(Event.STOP)
        servo.impulse, (q, qd, qdd) = None, servo.reference.now()
        return q + law.gains.period * qd, law.feedforward(q, qd, qdd, False) + servo.load

    def report(self) -> TorqueStatus:
        """The phase, or for a held arm, how it is held."""
        if self.phase is Phase.HOLDING:
            self.status = self._holding()
        elif self.phase is Phase.COMPLIANT and self._impedance.softened:
            self.status = TorqueStatus.SOFTENED
        else:
            self.status = _STATUSES[self.phase]
        return self.status

    def _check_payload(self) -> None:
        """Only an arm that runs off puts its payload in doubt: friction and noise must not."""
        servo, payloads, ramp = self._servo, self._law.payloads, self._law.ramp
        if self.phase is Phase.GUIDING:
            slip, watched = servo.qd, not servo.release.share
            astray = exceeds(slip, servo.guiding_speed)
        else:
            slip = servo.qd if servo.reference.ended else servo.qd - servo.reference.now()[1]
            watched = not (ramp.done or self.phase in MOVING)
            astray = servo.overstretched or exceeds(slip, self._astray)
        if not (astray or (watched and exceeds(slip, self._drifting))):
            return
        flung = exceeds(servo.qd, servo.reference.top_speed)  # too fast for any model to fit
        if payloads.reconsider(_LIKELIER if astray else _CERTAIN, fitting=astray and not flung):
            servo.forget_load()
            self.brake()
        elif ramp.done or not (astray and payloads.confirmed(_LIKELIER)):
            return
        ramp.finish()  # The blend may still carry a payload that has gone.
        servo.impulse = BrakingImpulse(len(slip))

    def _guide(self, dt: float) -> Array:
        servo = self._servo
        tip_speed = servo.tip_speed()
        torques = servo.guide(tip_speed, dt)
        if servo.release.stopped or tip_speed > 1 or exceeds(servo.qd, servo.guiding_speed):
            self.brake()
            if servo.release.stops >= _CREEPING:  # too slowly for the test of a load to show
                servo.static.reset(found_at=0 * servo.q)
        return torques

    def _comply(self, dt: float) -> Array:
        torques = self._impedance.torques(dt)
        if self._impedance.astray:
            self.brake()
        return torques

    def _follow(self, dt: float) -> Array:
        servo = self._servo
        torques = servo.track(True, self.mode == "feedforward", dt)
        if servo.overstretched or servo.integral.blocked:
            if servo.integral.blocked:
                servo.forget_load()
            self.brake()
            return self._hold(dt)
        overdue = servo.reference.time - servo.reference.trajectory.duration
        if self.phase is Phase.FOLLOWING:
            if overdue >= 0:
                self.on(Event.DONE)
        elif overdue > PATIENCE or servo.arrived():
            self.on(Event.DONE)
            # The integral must not go on pushing, unless it bears a load.
            servo.static.start(servo.error / servo.units, servo.speed / servo.units)
        return torques

    def _hold(self, dt: float) -> Array:
        servo, ramp = self._servo, self._law.ramp
        ramping = self.phase in (Phase.STARTING, Phase.RAMPING)
        if ramping and servo.qd @ ramp.offset > _DRIFTING * (np.abs(ramp.offset) @ servo.units):
            ramp.finish()  # It falls: nothing else carries the weight that the ramp does not.
        if not servo.reference.ended:
            return servo.track(False, True, dt)
        if ramp.done or not ramping:
            self.on(Event.DONE)
        torques, loaded = servo.hold(dt)
        if loaded is not None and ramp.done:
            if self.stop_in < math.inf:
                self.stop_in = 0.0
            elif self.mode in RELEASING and not (loaded or self._law.payloads.doubted):
                servo.let_go()
                if self.mode == "gravity":
                    self.on(Event.BALANCED)
                elif self.on(Event.COMPLY):
                    self._impedance.start()
        return torques

    def _holding(self) -> TorqueStatus:
        servo, law = self._servo, self._law
        if not law.ramp.done:
            return TorqueStatus.RAMPING
        if law.payloads.doubted:
            return TorqueStatus.WRONG_PAYLOAD
        if self.mode in RELEASING and servo.static.found_at is not None:
            lighter = servo.static_torques() @ law.payloads.weight(servo.q) < 0
            return TorqueStatus.WRONG_PAYLOAD if lighter else TorqueStatus.UNBALANCED
        if self.mode in RELEASING or self.outcome is TorqueStatus.ABORTED:
            return self.outcome
        near = servo.on_target(was=self.status is not TorqueStatus.OFF_TARGET)
        return self.outcome if near else TorqueStatus.OFF_TARGET


_STATUSES = {Phase.STARTING: TorqueStatus.RAMPING, Phase.SETTLING: TorqueStatus.FOLLOWING}
_STATUSES |= {phase: TorqueStatus[phase.name] for phase in Phase if phase not in _STATUSES}
