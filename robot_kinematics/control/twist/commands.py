"""The four kinds of command, as steps of a controller: twist, pose, jog and joint positions.

Poses and twists are in the base of the arm that they are for. Joint vectors have every joint of
the controller, with NaN for a position that is not commanded.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import isnan
from typing import NamedTuple

from ...arrays import Array
from .controller import TwistController
from .status import TwistStep

#: Gives a target and, if it is known, its velocity, from the commanded joints and the period.
Source = Callable[[Array, float], tuple[Array, Array | None]]


class Command(NamedTuple):
    apply: Callable[[TwistController, Array], TwistStep]  #: one step, given the joints
    arrival: float
    timeout: float

    def lasts(self, now: float, at_least: float = 0.0) -> bool:
        return 0 <= now - self.arrival < max(self.timeout, at_least)


@dataclass
class ByTwist:
    twist: Array
    axes: str | None
    pivot: str | None

    def __call__(self, controller: TwistController, q: Array) -> TwistStep:
        if controller.frames != (self.axes, self.pivot):
            controller.set_frames(self.axes, self.pivot)
        return controller.step(q, self.twist)


@dataclass
class ToPose:
    source: Source

    def __call__(self, controller: TwistController, q: Array) -> TwistStep:
        return controller.step_to_pose(q, *self.source(q, controller.period))


@dataclass
class ByJog:
    qd: Array

    def __call__(self, controller: TwistController, q: Array) -> TwistStep:
        return controller.step_joints(q, self.qd)


@dataclass
class ToJoints:
    source: Source

    def __call__(self, controller: TwistController, q: Array) -> TwistStep:
        target, qd = self.source(q, controller.period)
        named = {k: x for k, x in zip(controller.arm.joint_names, target.tolist()) if not isnan(x)}
        return controller.step_to_joints(q, target if len(named) == len(q) else named, qd)


def fixed(target: Array, velocity: Array | None = None) -> Source:
    return lambda q, period: (target, velocity)
