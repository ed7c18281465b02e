"""The torques beyond the weight: feedback toward the reference, or the damping of a guided arm.

    held:    K clip(q* - q) + D (qd* - qd) + bias + [feed-forward]
    guided:  K (clip(q, lower, upper) - q) - share D qd

A guided arm's `share` is a tenth, and rises to 1 near a joint limit or the tip's speed limits.
Units are N m and radians, or N and metres.
"""

import math

import numpy as np

from ...arrays import Array
from ...dynamics import mass_matrix
from ...joint_space import joint_difference, joint_units
from ...kinematics import frame_twist
from ...model import Arm
from ...trajectories.trajectory import Trajectory
from .impulse import BrakingImpulse
from .integral import ARRIVED, FrictionIntegral
from .law import TorqueLaw
from .limits import TaskLimits, exceeds
from .reference import Reference
from .release import ReleaseGuard
from .static_load import TOLERANCE, StaticLoad

_GUIDING_SHARE = 0.1
_LOOKAHEAD = 0.2  # s; a guided joint that is this near a limit meets more damping
_BRISK = 0.7  # of the tip's speed limits, from which it does too
_SMOOTHING = 0.02  # s, the time constant of `speed`


class Servo:
    """Call `measure` with each reading, then the method for the controller's phase."""

    def __init__(self, law: TorqueLaw, max_error: float, max_guiding_speed: float) -> None:
        self._law, self.units = law, joint_units(law.arm)
        self._max_error, self._zero = max_error * self.units, 0 * self.units
        self.reference, self.limits = Reference(law.arm), TaskLimits()
        self.static, self.integral = StaticLoad(), FrictionIntegral(self.units)
        self.release = ReleaseGuard(self.units, self._zero)
        self.impulse: BrakingImpulse | None = None
        self.q = self.qd = self.qd_before = self._zero  #: the latest trusted reading
        self.speed = self._zero  #: `qd`, smoothed
        self.error = self.bias = self._zero
        self.load = self._zero  #: torques found to bear a load that the model lacks
        self._goal: Array | None = None  # the end of the last trajectory
        self.overstretched = False  #: whether the error has reached `max_error`
        self._arrived, self._tolerance = ARRIVED * self.units, TOLERANCE * self.units
        self._resting = 10 * self._arrived  # a second
        self._fastest = max_guiding_speed * self.units
        self.bound(law.arm)

    def bound(self, arm: Arm) -> None:
        """Take the arm's limits, and `limits`."""
        self.reference.bound(arm, self.limits.limit_margin)
        self.guiding_speed = np.minimum(self._fastest, arm.max_velocity)
        self._widen()

    def measure(self, q: Array, qd: Array, dt: float) -> None:
        self.q, self.qd, self.qd_before = q, qd, self.qd
        self.speed = qd + max(1.0 - dt / _SMOOTHING, 0.0) * (self.speed - qd)

    def brake(self, q: Array, qd: Array, coasted: float = 0.0) -> None:
        self.reference.brake(self._law.payloads.believed, q, qd, coasted)
        self.static.reset()
        self.bias, self._goal = self.load, None

    def follow(self, trajectory: Trajectory) -> None:
        self.reference.start(trajectory)
        self.static.reset()
        self.load, self._goal = self._zero, trajectory.q[-1]

    def let_go(self) -> None:
        self.release.restart()
        self._widen()
        self.error = self._zero

    def forget_load(self) -> None:
        self.release = ReleaseGuard(self.units, self._zero)
        self.integral.reset()
        self.static.reset()
        self.load = self.bias = self._zero

    def arrived(self) -> bool:
        return not (exceeds(self.error, self._arrived) or exceeds(self.speed, self._resting))

    def on_target(self, was: bool) -> bool:
        goal = self._goal
        miss = self.error if goal is None else joint_difference(self._law.arm, goal, self.q)
        return not exceeds(miss, self._tolerance if was else 0.7 * self._tolerance)

    def tip_speed(self) -> float:
        """As a share of its limits."""
        linear, angular, _ = self.limits
        if linear == angular == math.inf:
            return 0.0
        twist = frame_twist(self._law.arm, self.q, self.speed).tolist()
        return max(math.hypot(*twist[:3]) / linear, math.hypot(*twist[3:]) / angular)

    def static_torques(self) -> Array:
        return self._law.feedback(self.q, self.error) + self.bias

    def damp(self) -> Array:
        self.error = self._zero
        return self._law.feedback(self.q, self._zero, -_GUIDING_SHARE * self.qd)

    def guide(self, tip_speed: float, dt: float) -> Array:
        law, q, qd = self._law, self.q, self.qd
        self.load = self.release.update(law.payloads, q, self.speed, dt)
        time_left = self.reference.time_to_limit(q, qd)
        brisk = (tip_speed - _BRISK) / (1 - _BRISK)
        share = max(_GUIDING_SHARE, 2 - 2 * time_left / _LOOKAHEAD, brisk, self.release.share)
        beyond = np.minimum(np.maximum(q, self._range[0]), self._range[1]) - q
        torques = law.feedback(q, beyond, -min(share, 1.0) * qd)
        return torques + self.load if self.release.share else torques

    def hold(self, dt: float) -> tuple[Array, bool | None]:
        """The torques, and the news of `StaticLoad.update`."""
        law, w, loaded = self._law, self._law.gains.bandwidth, None
        units = self.units
        self._take_error()
        if self.bias is not self._zero:  # A bias must not drive its joint away.
            way = np.sign(self.bias)
            away = (way * self.error < -2 * self._tolerance) & (way * self.speed > self._resting)
            self.bias = self.bias * ~away
        # At rest, the torques of a blend would be taken for a load.
        if law.ramp.done or exceeds(self.speed, self._resting):
            biased = self.bias is not self._zero
            loaded = self.static.update(self.error / units, self.speed / units, biased, dt, w)
        if loaded:
            self.load = self.static_torques()
        elif loaded is not None:
            if self.static.share < 1:
                self._give_way(self.error * (np.abs(self.error) < self._arrived))
                self.static.finish(self.error / units, self.speed / units)
            elif self.integral.engaged:
                self.integral.reset()
            self.load = self.bias = self._zero
        share, error, bias = self.static.share, self.error, self.bias
        if share < 1:
            error, bias = share * error, share * bias
        return self._feedback(error, self._zero, bias, self._zero, dt), loaded

    def track(self, following: bool, feedforward: bool, dt: float) -> Array:
        law, (speed, acceleration) = self._law, self._take_error()
        wanted = speed
        if following and (self.bias is not self._zero or exceeds(self.error, self._arrived)):
            wanted = speed + 0.5 * law.gains.bandwidth * self.error
            self.bias = self.integral.update(law, self.bias, wanted, self.qd, dt)
        rest = self._feedback(self.error, speed, self.bias, wanted, dt)
        if feedforward:
            rest += law.feedforward(self.q, speed, acceleration, following)
        return rest

    def _widen(self) -> None:
        """An arm that is let go beyond its limits is not pushed back."""
        reference = self.reference
        self._range = np.minimum(reference.lower, self.q), np.maximum(reference.upper, self.q)

    def _feedback(self, error: Array, speed: Array, bias: Array, wanted: Array, dt: float) -> Array:
        law, q, qd, period = self._law, self.q, self.qd, self._law.gains.period
        if self.integral.engaged:
            bias = bias + self.integral.damping(law, wanted, qd, dt)
        if self.impulse and not self.impulse.over:
            allowed = np.clip(qd, -self.reference.top_speed, self.reference.top_speed)
            momentum = mass_matrix(law.payloads.believed, q, rotor_inertia=True) @ (qd - allowed)
            if self.reference.time_to_limit(q, qd) > period and not self.impulse.rebounds(momentum):
                others = law.feedback(q, error, speed - allowed) + bias
                return self.impulse.added_to(others, momentum, period)
        self.impulse = None
        torques = law.feedback(q, error, speed - qd)
        return torques if bias is self._zero else torques + bias

    def _take_error(self) -> tuple[Array, Array]:
        """Returns qd* and qdd*. Past `max_error` the reference gives way."""
        position, speed, acceleration = self.reference.now()
        self.error = joint_difference(self._law.arm, position, self.q)
        self.overstretched = exceeds(self.error, self._max_error)
        if self.overstretched:
            self._give_way(np.clip(self.error, -self._max_error, self._max_error))
        return speed, acceleration

    def _give_way(self, error: Array) -> None:
        self.reference.offset = self.reference.offset + (error - self.error)
        self.static.shift((error - self.error) / self.units)
        self.error = error
