"""Puts a force sensor between the commands and the twist law: admittance, a limit and a guard.

None of them acts until it is asked for. While one does, a sensor that cannot be trusted brakes the
arm. Whatever brakes the arm also ends admittance, so that it never starts again by itself.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..frames import shift_twist
from ..kinematics import forward_kinematics, frame_twist
from .admittance import AdmittanceController
from .force.guard import Guard
from .force.health import LEVER, QUIET
from .force.limit import ForceLimit
from .force.sensor import ForceSensor
from .force.status import ForceStatus, stopped
from .force.wrenches import at_point, norm
from .gate.gate import Gate, Phase
from .gate.refusals import Refusal
from .twist.commands import Command
from .twist.controller import TwistController
from .twist.status import TwistStep

_PATIENCE = 1.0  # s that admittance waits for a gate that does not open
_UNFELT = np.full(2, math.inf)


class Touch:
    """A `Teleoperation`'s overlay. `on_stop` is told each refusal, with the tip's pose."""

    def __init__(self, sensor: ForceSensor, on_stop: Callable[[Refusal, Array], None]) -> None:
        self.sensor, self._on_stop = sensor, on_stop
        self.admittance: AdmittanceController | None = None
        self.guard: Guard | None = None  #: it ends the next contact's move, and is then taken off
        self.max_force = self.max_torque = 0.0
        self._limit: ForceLimit | None = None
        self._limited: tuple[Any, ...] = ()  # what that was made for
        self._found: ForceStatus | None = None  # by the last step
        self._least = _UNFELT  # the least force and moment of a planned move
        self._said: ForceStatus | None = None
        self._miswired = self._overdue = False
        self._shut = math.inf  # since when the gate has been

    @property
    def wants(self) -> bool:
        return self.admittance is not None

    def limit(self, max_force: float, max_torque: float) -> None:
        """0 is no limit."""
        self.max_force, self.max_torque = max_force, max_torque

    def require_sensor(self, now: float) -> None:
        if fault := self._sensor_fault(now):
            raise KinematicsError(fault.value)

    def tare(self, now: float) -> None:
        if self.admittance:
            raise KinematicsError("cannot tare in admittance; switch that off first")
        self.sensor.tare(now)
        self._miswired = False

    def yield_by(self, admittance: AdmittanceController, q: Array, now: float) -> None:
        """Start admittance. Unless a force is to be held, that must not move the arm."""
        self.require_sensor(now)
        if not admittance.force.any() and admittance.felt(q, self.sensor.contact).any():
            f, n = norm(self.sensor.contact[:3]), norm(self.sensor.contact[3:])
            raise KinematicsError(
                f"the sensor feels {f:.1f} N and {n:.2f} N m, so the arm would move at once; "
                "let go of the tool, or tare"
            )
        self.admittance, self._shut = admittance, math.inf

    def refusal(self, now: float, gate: Gate, on_path: bool) -> Refusal | None:
        """Call in each cycle, before the gate. `on_path`: a planned move runs, not the law."""
        self._shut = min(self._shut, now) if gate.refusal else math.inf
        if gate.fault or now - self._shut > _PATIENCE:
            self.admittance = None
        status, self._found = self._found, None
        self._least = self._least if on_path else _UNFELT
        limited = bool(self.max_force or self.max_torque)
        if not (status or limited or self.admittance or self.guard):
            self._said = None
            return None
        # A stall of our own looks like a silent sensor too, but not in two cycles running.
        fault, overdue = self._sensor_fault(now), self._overdue
        self._overdue = fault is ForceStatus.NO_READING
        moving, q = gate.phase is Phase.MOVING, gate.watch.readings.q
        status = status or (None if self._overdue and moving and not overdue else fault)
        if not status and (self.guard or on_path):
            wrench, T = at_point(self.sensor.arm, q, self.sensor.contact, self.sensor.frame)
            status = self._touched(wrench[:3], T[:3, 3], moving) or self._pressed(wrench, on_path)
        news, self._said = status is not self._said, status
        return self._stop(status, q, limited and status is fault, news) if status else None

    def end(self) -> None:
        self.admittance = None

    def start(self) -> None:
        self._limited = ()
        if self.admittance:
            self.admittance.reset()

    def step(self, command: Command | None, controller: TwistController, q: Array) -> TwistStep:
        """`q` is the last command's, which the law builds on."""
        wanted = controller, self.max_force, self.max_torque, self.sensor
        if wanted != self._limited:
            self._limited, self._limit = wanted, None
            controller.limit_motion()
            if self.max_force or self.max_torque:
                force, torque = self.max_force or None, self.max_torque or None
                self._limit = ForceLimit(controller, force, self.sensor.frame, torque)
        if self._limit and (fault := self._limit.update(q, self.sensor.contact)):
            self._found = fault
            return stopped(controller.brake(), fault)
        if not self.admittance:
            assert command
            return command.apply(controller, q)
        self.admittance.controller = controller
        yielding: Any = _Yielding(self.admittance, self.sensor.contact)
        step = (
            command.apply(yielding, q) if command else self.admittance.step(q, self.sensor.contact)
        )
        self._found = self.admittance.fault
        return step

    def _touched(self, force: Array, position: Array, moving: bool) -> ForceStatus | None:
        if self.guard and not moving:
            self.guard.restart()
        if status := self.guard.observe(force, position) if self.guard else None:
            self.guard = None
        return status

    def _pressed(self, wrench: Array, on_path: bool) -> ForceStatus | None:
        """A planned move cannot slide, so it ends. One that starts past a limit may still leave."""
        loads = np.array([norm(wrench[:3]), norm(wrench[3:])])
        self._least = np.minimum(self._least, loads)
        limits = [self.max_force or math.inf, self.max_torque or math.inf]
        past = loads > np.maximum(limits, self._least + (0.5 * QUIET, 0.5 * QUIET * LEVER))
        return ForceStatus.FORCE_LIMIT if on_path and past.any() else None

    def _sensor_fault(self, now: float) -> ForceStatus | None:
        return self.sensor.fault(now) or (ForceStatus.WRONG_SIGN if self._miswired else None)

    def _stop(self, status: ForceStatus, q: Array, blocks: bool, news: bool) -> Refusal:
        self.admittance, T = None, forward_kinematics(self.sensor.arm, q)
        self._miswired = self._miswired or status is ForceStatus.WRONG_SIGN
        message = status.value
        if status is ForceStatus.CONTACT:
            message += " at {:.4f} {:.4f} {:.4f}".format(*T[:3, 3])
        elif blocks:
            message += ". To move without the sensor, set max_force and max_torque to 0"
        refusal = Refusal(status.name, "", message)
        if news:
            self._on_stop(refusal, T)
        return refusal


class _Yielding:
    """Stands in for the twist controller, so that any command becomes admittance's reference."""

    def __init__(self, admittance: AdmittanceController, wrench: Array) -> None:
        self._admittance, self._wrench = admittance, wrench
        self.arm, self.period = admittance.arm, admittance.period
        self.frames: tuple[str | None, str | None] = None, None

    def set_frames(self, expressed_in: str | None = None, about: str | None = None) -> None:
        self.frames = expressed_in, about

    def step(self, q: Array, twist: Array) -> TwistStep:
        axes, pivot = self.frames
        if axes:
            twist = (twist.reshape(2, 3) @ forward_kinematics(self.arm, q, axes)[:3, :3].T).ravel()
        if pivot:
            tip, centre = (forward_kinematics(self.arm, q, name)[:3, 3] for name in (None, pivot))
            twist = shift_twist(twist, tip - centre)
        return self._admittance.step(q, self._wrench, twist)

    def step_to_pose(self, q: Array, T_base_tip: Array, twist: Any = None) -> TwistStep:
        return self._admittance.step_to_pose(q, self._wrench, T_base_tip)

    def step_joints(self, q: Array, qd: Array) -> TwistStep:
        return self._admittance.step(q, self._wrench, frame_twist(self.arm, q, qd))

    def step_to_joints(self, q: Array, q_target: Any, qd: Any = None) -> TwistStep:
        if isinstance(q_target, dict):
            q_target = [q_target.get(name, x) for name, x in zip(self.arm.joint_names, q)]
        return self.step_to_pose(q, forward_kinematics(self.arm, q_target))
