"""The torque law: PD control with gravity compensation, and an optional feed-forward in brackets.

    tau = G(q) + [M(q) qdd* + C(q, qd*) qd*] + K (q* - q) + D (qd* - qd) + bias - G_firmware(q)

q* is the reference, and `bias` comes from `integral` or `static_load`. Units are N m and radians,
or N and metres. See Siciliano et al., Robotics: Modelling, Planning and Control, section 8.5.
"""

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, checked, positive
from ...dynamics import friction_torques, gravity_torques, inverse_dynamics, mass_matrix
from ...errors import KinematicsError
from ...model import Arm
from .gains import TorqueGains
from .impulse import BrakingImpulse
from .limits import TorqueLimits, check_weight
from .payloads import Payloads
from .ramp import Ramp

_CRAWL = 0.005  # rad/s or m/s, below which friction is fed forward only in part


class TorqueLaw:
    """Each term of the equation. `ramp` smooths the start, and each change of the model."""

    def __init__(
        self,
        arm: Arm,
        gains: TorqueGains,
        limits: TorqueLimits,
        firmware_cancels_gravity: bool,
        friction: bool,
        ramp_time: float,
    ) -> None:
        if not isinstance(firmware_cancels_gravity, bool | np.bool_):
            raise KinematicsError(
                "set firmware_cancels_gravity to true if the arm floats at zero torque (UR, "
                "Franka, KUKA), or false if it falls: a wrong guess lifts or drops the arm"
            )
        self.arm, self.limits = arm, limits
        self.payloads, self.ramp = Payloads(arm), Ramp(arm.dof)
        self.gains, self._cancelled, self._friction = gains, firmware_cancels_gravity, friction
        self._ramp_time = positive("ramp_time", ramp_time)
        self._lighter = arm  # whose gains a blend starts from
        self._zero = q = np.zeros(arm.dof)
        inverse_dynamics(arm, q, q, q), inverse_dynamics(arm, q[None], q, q)  # These compile.
        mass_matrix(arm, q), gravity_torques(arm, q), friction and friction_torques(arm, q)

    def engage(self, q: Array, effort: ArrayLike | None, first: bool, believed: bool) -> None:
        """Start to ramp from the measured `effort`, or from zero. `q` may not be `believed`."""
        if believed:
            check_weight(self.payloads.believed, q)
        goal, start = self._sent_weight(q), self._zero
        if effort is not None:  # It may be a current, or have the wrong sign, hence the clip.
            applied = checked("effort", effort, (self.arm.dof,)) - self._firmware(q)
            start = np.clip(applied, np.minimum(goal, 0), np.maximum(goal, 0))
        self.ramp.finish()
        self.ramp.add(start - goal, self._ramp_time)
        self.limits.last, self._lighter = start if first else self.limits.last, self.arm

    def blend(self, arm: Arm, loaded: Arm, q: Array, error: Array, bias: Array) -> None:
        """Change the model, and drop `bias`, with no step in the torque at `q` and `error`."""
        check_weight(loaded, q)
        before = self._sent_weight(q) + self.feedback(q, error) + bias
        trusted = self.payloads.believed if self.ramp.done else self._lighter
        self._lighter = min(trusted, loaded, key=lambda model: model.moving_mass)
        self.arm, self.limits.effort = arm, arm.max_effort
        self.payloads.declare(arm, loaded)
        after = self.gains.torques(mass_matrix(self._lighter, q, True), error, self._zero)
        self.ramp.add(before - self._sent_weight(q) - after, self._ramp_time)

    def adjust(self, arm: Arm, loaded: Arm) -> None:
        """Change the model at once."""
        self.arm, self.limits.effort = arm, arm.max_effort
        self.payloads.adjust(arm, loaded)

    def feedback(self, q: Array, error: Array, rate: Array | None = None) -> Array:
        """K error + D rate. Gains rise with a blend: those for an absent mass shake a wrist."""
        self.M = M = mass_matrix(self.payloads.believed, q, True)  #: that the gains are made for
        if not self.ramp.done:
            M += self.ramp.left * (mass_matrix(self._lighter, q, True) - M)
        return self.gains.torques(M, error, self._zero if rate is None else rate)

    def feedforward(self, q: Array, qd: Array, qdd: Array, following: bool) -> Array:
        loaded = self.payloads.believed
        needed = inverse_dynamics(loaded, q, qd, qdd, rotor_inertia=True)
        if self._friction and following:
            needed += friction_torques(loaded, qd) * np.minimum(np.abs(qd) / _CRAWL, 1.0)
        return needed - gravity_torques(loaded, q)

    def command(self, q: Array, rest: Array, dt: float, impulse: BrakingImpulse | None) -> Array:
        """The weight at `q` and the `rest`, within limits. `impulse` is told what they left."""
        weight, firmware = gravity_torques(self.payloads.believed, q), self._firmware(q)
        if not self.ramp.done:
            weight += self.ramp.offset
        dt = min(dt, max(2 * self.gains.period, 0.01))  # A late command is no larger a step.
        tau = self.limits.command(weight, rest, firmware if self._cancelled else None, dt)
        self.payloads.applied(applied := tau + firmware if self._cancelled else tau)
        if impulse:
            impulse.sent(applied - weight, self.gains.period)
        return tau

    def _firmware(self, q: Array) -> Array:
        return gravity_torques(self.arm, q) if self._cancelled else self._zero

    def _sent_weight(self, q: Array) -> Array:
        return gravity_torques(self.payloads.believed, q) - self._firmware(q)
