"""When to command an arm and when to keep quiet. Times are given, in seconds; there is no clock."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...arrays import Array
from .controller import TwistController
from .status import TwistStatus, TwistStep

if TYPE_CHECKING:
    from ...collision import CollisionModel

_REPEAT = 0.1  # s for which a stop is sent, in case a message is lost
_SETTLE = 0.3  # s at rest, after which the arm is left alone
_UNMOVED = 0.002  # rad or m
_LONGEST_GAP = 0.15  # s without a position command, after which the arm is surely at rest
_STILL = np.zeros(6)
_HALTS = (TwistStatus.NOT_FOLLOWING, TwistStatus.MOVED)


class Command(NamedTuple):
    apply: Callable[[TwistController, Array], TwistStep]  #: one step, given the measured joints
    arrival: float
    timeout: float


class Teleoperation:
    """Runs a controller while commands come, brakes when they end, and then sends nothing.

    So other programs can move the arm in between, and the next motion starts from where they left
    it. After the arm fails to follow, nothing more is sent until the commands have ended once.
    """

    def __init__(self, controller: TwistController, sends_velocity: bool = False) -> None:
        self.controller = controller
        self.last: TwistStep | None = None  #: the latest step, until the arm is left alone
        self.fault: TwistStep | None = None  #: why commands are ignored
        self._sends_velocity = sends_velocity
        self._command: Command | None = None
        self._next: TwistController | None = None
        self._time = -math.inf
        self._rested = 0.0
        self._held: Array | None = None  # the last position sent, if the arm may still hold it
        self._slack = np.zeros(controller.arm.dof)  # how far from it the arm settled

    def command(self, command: Command | None) -> None:
        """Follow `command` until it times out. None ends it now."""
        self._command = command

    def replace(self, controller: TwistController) -> None:
        """Brake, and go on with another controller for the same joints."""
        self._next = controller

    def set_collisions(self, model: "CollisionModel | None", margin: float) -> None:
        """As the controller's own, but cheap when nothing has changed."""
        for own in filter(None, (self.controller, self._next)):
            if own.collisions is not model or own.collision_margin != margin:
                own.set_collisions(model, margin)

    def forget(self) -> None:
        """Start the next motion from the measured joints, however little they have moved."""
        self._held = None

    @property
    def sending(self) -> bool:
        return self.last is not None and self._rested <= _REPEAT

    def commanded(self, now: float) -> bool:
        command = self._command
        return command is not None and 0 <= now - command.arrival < command.timeout

    def cycle(self, now: float, q: Array | None) -> TwistStep | None:
        """What to send in this period, if anything. `q` is None if the readings are too old."""
        elapsed, self._time = now - self._time, now
        if not self.commanded(now):
            self._command = None
            self.fault = self.fault if self.sending else None
        if self._next and not self.sending:
            self.controller, self._next, self.last, self._held = self._next, None, None, None
        command = None if self.fault or self._next or q is None else self._command
        if command and q is not None and not self.sending:
            self._begin(q)
        elif self.last is None:
            return None
        elif self._sends_velocity:
            self.controller.note_delay(elapsed - self.controller.period)
        elif elapsed > _LONGEST_GAP + self.controller.period and self.last.qd.any():
            self.last = self._held = None
            return None
        if q is None:
            step = self.controller.brake()
        else:
            step = command.apply(self.controller, q) if command else self.controller.step(q, _STILL)
        return self._finish(step, q, command is not None)

    def _begin(self, q: Array) -> None:
        """An arm that has not moved still holds the last command, and would sag if sent `q`."""
        if self._sends_velocity or self._held is None or (self._distance(q) > self._slack).any():
            self.controller.reset()
        self._rested, self.last = 0.0, None

    def _finish(self, step: TwistStep, q: Array | None, commanded: bool) -> TwistStep | None:
        was_moving = self.last is not None and self.last.qd.any()
        if step.status in _HALTS and not self.fault and (was_moving or step.qd.any()):
            self.fault = step
        self.last, self._held = step, step.q
        stalled = step.status is TwistStatus.NOT_FOLLOWING
        if step.status is TwistStatus.MOVED or (
            stalled and self._sends_velocity and not step.qd.any()
        ):  # The way back to the arm is for a position interface alone, and a jump is for none.
            self.fault = self.fault or (step if commanded else None)
            self.last = self._held = None
            return step if self._sends_velocity and self._rested <= _REPEAT else None
        if commanded or step.qd.any():
            self._rested = 0.0
        else:
            self._rested += self.controller.period
        if q is None or self.fault:
            self._held = None
        elif self._rested <= _REPEAT:
            self._slack[:] = 0.0
        else:
            self._slack = np.maximum(self._slack, 1.5 * self._distance(q) + _UNMOVED)
        if self._rested > _SETTLE + 2 * self.controller.period:
            self.last = None
        return step if self._rested <= max(_REPEAT, self.controller.period) else None

    def _distance(self, q: Array) -> Array:
        assert self._held is not None
        gap, arm = q - self._held, self.controller.arm
        endless = np.isinf(arm.lower) & np.isinf(arm.upper)
        return np.abs(gap - endless * math.tau * np.rint(gap / math.tau))
