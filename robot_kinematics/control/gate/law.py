"""What the gate needs of a control law, and its check of each step."""

from typing import NamedTuple, Protocol

import numpy as np

from ...arrays import Array
from ...model import Arm

_ROUNDING = 1.001


class Setpoint(NamedTuple):
    q: Array  #: where the joints should be at the end of a period
    qd: Array  #: the velocity that takes them there


class Limits(Protocol):
    arm: Arm
    period: float
    max_velocity: Array
    max_acceleration: Array


class Law(Protocol):
    """It sees no readings: each step builds on the one before."""

    @property
    def limits(self) -> Limits: ...

    def start(self, q: Array) -> None:
        """The next step starts from rest at `q`."""

    def step(self, go: bool, late: float) -> Setpoint:
        """Pursue the command, or else brake. The last velocity held for `late` seconds too long."""


def joint_past_limits(limits: Limits, before: Setpoint, step: Setpoint, velocity: bool) -> str:
    """The joint that `step` takes past a limit, if any. One outside its range may only come back.

    With `velocity`, positions are not sent.
    """
    period, fastest = limits.period, _ROUNDING * limits.max_velocity
    within = np.abs(step.qd - before.qd) <= limits.max_acceleration * (_ROUNDING * period)
    if velocity:
        within &= np.abs(step.qd) <= fastest
    else:
        within &= np.abs(step.q - before.q) <= fastest * period
        within &= step.q >= np.minimum(limits.arm.lower, before.q) - 1e-9
        within &= step.q <= np.maximum(limits.arm.upper, before.q) + 1e-9
    return "" if within.all() else limits.arm.joint_names[within.argmin()]
