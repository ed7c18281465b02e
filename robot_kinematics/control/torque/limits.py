"""The limits of a torque controller, and saturation that gives up the arm's weight last.

    tau = weight + s rest,   s = the greatest share up to 1 that keeps |tau| <= max_effort

The step from the last command is then scaled to the rate limit. Units are N m and N m/s.
"""

from math import inf
from operator import gt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array
from ...dynamics import gravity_torques
from ...errors import KinematicsError
from ...model import Arm
from ...plausibility import implausibilities

_RISE_TIME = 0.1  # s from zero to the effort limit, unless a rate is given


class TaskLimits(NamedTuple):
    """What a motion keeps to, beside the arm's own limits."""

    max_linear_speed: float = inf  #: the tip's, m/s
    max_angular_speed: float = inf  #: rad/s
    limit_margin: float = 0.0  #: rad


def exceeds(values: Array, limits: Array | float) -> bool:
    """Whether any is beyond its limit, either way."""
    sizes = map(abs, values.tolist())  # For a few numbers, lists are quicker than NumPy.
    if isinstance(limits, float):
        return bool(max(sizes) > limits)
    return any(map(gt, sizes, limits.tolist()))


def joint_values(arm: Arm, name: str, given: ArrayLike) -> Array:
    """One number or one for each joint, as one for each. All must be finite and above 0."""
    values = np.array(list(arm.per_joint(name, given).values()))
    if len(values) != arm.dof or not (np.isfinite(values) & (values > 0)).all():
        raise KinematicsError(f"{name} needs a finite number above 0 for every joint")
    return values


def check_commandable(arm: Arm) -> None:
    """Raise unless torques from this model may be sent to a real arm."""
    if not arm.moving_mass:
        raise KinematicsError(f"{arm.name!r} has no masses; add <inertial> tags to its URDF")
    if faults := implausibilities(arm):
        raise KinematicsError(f"will not command torques: {faults[0]}")
    if unknown := [joint.name for joint in arm.joints if joint.max_effort == np.inf]:
        raise KinematicsError(
            f"will not command torques: these joints have no effort limit: {', '.join(unknown)}. "
            "Give one in the URDF, or as max_effort"
        )


def check_weight(arm: Arm, q: Array) -> None:
    """Raise unless the arm can hold itself at `q`."""
    needed = np.abs(gravity_torques(arm, q))
    k = int((needed / arm.max_effort).argmax())
    if needed[k] > arm.max_effort[k]:
        raise KinematicsError(
            f"with this payload, {arm.joint_names[k]} needs an effort of {needed[k]:.3g} to hold "
            f"the present pose, and its limit is {arm.max_effort[k]:.3g}; is it in kg and metres?"
        )


class TorqueLimits:
    """Each limit scales all joints alike: cutting one alone would swing those coupled to it."""

    def __init__(self, arm: Arm, max_rate: ArrayLike | None) -> None:
        self.effort = arm.max_effort
        self._rate = arm.max_effort / _RISE_TIME
        if max_rate is not None:
            self._rate = joint_values(arm, "max_torque_rate", max_rate)
        self.last = np.zeros(arm.dof)  #: the latest command
        self.saturated = False  #: whether an effort limit cut it

    def command(self, weight: Array, rest: Array, firmware: Array | None, dt: float) -> Array:
        """What to send so that the joints apply weight + rest, if the firmware adds its share."""
        limit = self.effort
        total = weight + rest
        self.saturated = exceeds(total, limit)
        if self.saturated:
            weight = np.clip(weight, -limit, limit)
            room = limit - np.sign(rest) * weight
            share = np.divide(room, np.abs(rest), np.ones(len(rest)), where=np.abs(rest) > room)
            total = weight + share.min() * rest
        tau = total if firmware is None else total - firmware
        if (self.saturated or tau is not total) and exceeds(tau, limit):
            tau = np.clip(tau, -limit, limit)
        needed = max(map(abs, ((change := tau - self.last) / self._rate).tolist()))
        if needed > dt:
            tau = self.last + change * (dt / needed)
        self.last = tau
        return tau
