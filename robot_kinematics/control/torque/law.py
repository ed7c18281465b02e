"""Turns the model of an arm and its payload into torques.

    tau = G(q) + [M(q) qdd* + C(q, qd*) qd*] + K (q* - q) + D (qd* - qd) - (what the firmware adds)

q* is the reference. The bracket is the feed-forward.
"""

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, checked, positive
from ...dynamics import friction_torques, gravity_torques, inverse_dynamics, mass_matrix
from ...errors import KinematicsError
from ...model import Arm
from .fade import Fade
from .gains import TorqueGains
from .limits import TorqueLimits, check_weight
from .load import Load

_CRAWL = 0.005  # rad/s or m/s, below which friction is fed forward only in part


class TorqueLaw:
    """Each term of the equation. `fade` smooths the start, and each change of the model."""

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
                "set firmware_cancels_gravity to true (UR, Franka, KUKA) or false (Kinova): "
                "a wrong guess lifts or drops the arm"
            )
        self.arm, self.load, self.fade, self.limits = arm, Load(arm), Fade(arm.dof), limits
        self._gains, self._cancelled, self._friction = gains, firmware_cancels_gravity, friction
        self._ramp_time = positive("ramp_time", ramp_time)
        self._lighter = arm  # whose gains a blend starts from
        self._zero = q = np.zeros(arm.dof)
        inverse_dynamics(arm, q, q, q), inverse_dynamics(arm, q[None], q, q)  # These compile.
        mass_matrix(arm, q), gravity_torques(arm, q), friction and friction_torques(arm, q)

    def engage(self, q: Array, effort: ArrayLike | None) -> None:
        """Start to ramp from the measured `effort`, or from zero."""
        check_weight(self.load.believed, q)
        goal, start = self._sent_weight(q), self._zero
        if effort is not None:  # It may be a current, or have the wrong sign, hence the clip.
            applied = checked("effort", effort, (self.arm.dof,)) - self._firmware(q)
            start = np.clip(applied, np.minimum(goal, 0), np.maximum(goal, 0))
        self.fade.add(start - goal, self._ramp_time)
        self.limits.last, self._lighter = start, self.arm

    def blend(self, arm: Arm, loaded: Arm, q: Array, error: Array) -> None:
        """Change the model with no step in the torque at `q`, with the spring at `error`."""
        check_weight(loaded, q)
        before = self._sent_weight(q) + self.spring(q, error)
        trusted = self.load.believed if self.fade.done else self._lighter
        self._lighter = min(trusted, loaded, key=lambda model: model.moving_mass)
        self.arm, self.limits.effort = arm, arm.max_effort
        self.load.declare(arm, loaded)
        spring = self._gains.torques(mass_matrix(self._lighter, q, True), error, self._zero)
        self.fade.add(before - self._sent_weight(q) - spring, self._ramp_time)

    def adjust(self, arm: Arm, loaded: Arm) -> None:
        """Change the model at once."""
        self.arm, self.limits.effort = arm, arm.max_effort
        self.load.adjust(arm, loaded)

    def spring(self, q: Array, error: Array, rate: Array | None = None) -> Array:
        """K error + D rate. Gains rise with a blend: those for an absent mass shake a wrist."""
        M = mass_matrix(self.load.believed, q, True)
        if not self.fade.done:
            M += self.fade.left * (mass_matrix(self._lighter, q, True) - M)
        return self._gains.torques(M, error, self._zero if rate is None else rate)

    def feedforward(self, q: Array, qd: Array, qdd: Array, following: bool) -> Array:
        loaded = self.load.believed
        needed = inverse_dynamics(loaded, q, qd, qdd, rotor_inertia=True)
        if self._friction and following:
            needed += friction_torques(loaded, qd) * np.minimum(np.abs(qd) / _CRAWL, 1.0)
        return needed - gravity_torques(loaded, q)

    def command(self, q: Array, rest: Array, dt: float) -> tuple[Array, Array]:
        """The weight at `q` and the `rest`, within limits; and the rest that is left in that."""
        weight, firmware = gravity_torques(self.load.believed, q), self._firmware(q)
        if not self.fade.done:
            weight += self.fade.offset
        dt = min(dt, max(2 * self._gains.period, 0.01))  # A late command is no larger a step.
        tau = self.limits.command(weight, rest, firmware, dt)
        self.load.applied(applied := tau + firmware)
        return tau, applied - weight

    def _firmware(self, q: Array) -> Array:
        return gravity_torques(self.arm, q) if self._cancelled else self._zero

    def _sent_weight(self, q: Array) -> Array:
        return gravity_torques(self.load.believed, q) - self._firmware(q)
