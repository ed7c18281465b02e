"""Runs a twist controller behind the gate. Times are given, in seconds; there is no clock."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ...arrays import Array
from ...model.group import members_of
from ..gate.following import set_tolerance
from ..gate.gate import Access, Gate, Phase
from ..gate.law import Setpoint
from ..gate.move import Move
from ..gate.refusals import Refusal
from .commands import Command
from .controller import TwistController
from .status import TwistStep

if TYPE_CHECKING:
    from ...collision import CollisionModel

_ANEW = 0.2  # s of silence before a stream that met a fault counts as given anew
_CHANGING = Refusal("WAITING", "", "braking, to take up new settings", latches=False)


class Overlay(Protocol):
    """Stands between the commands and the controller, as force control does."""

    @property
    def wants(self) -> bool:
        """Whether it moves the arm with no command."""

    def end(self) -> None:
        """It must not want that any more."""

    def refusal(self, now: float, gate: Gate, on_path: bool) -> Refusal | None: ...

    def start(self) -> None: ...

    def step(self, command: Command | None, controller: TwistController, q: Array) -> TwistStep: ...


class Teleoperation:
    """The gate's `Law`: it follows commands while they come, and brakes when they end.

    While there is a `move`, that gives the steps instead. A command brakes it, and then takes over.
    """

    def __init__(
        self,
        controller: TwistController,
        gate: Gate,
        on_start: Callable[[Array], None] | None = None,
    ) -> None:
        self.gate, self._on_start = gate, on_start
        self.last: TwistStep | None = None  #: the latest step of the present move
        self.sent: Setpoint | None = None  #: the same, also along a `move`
        self.overlay: Overlay | None = None
        self.move: Move | None = None
        self._command: Command | None = None
        self._next: TwistController | None = None
        self._q = np.zeros(controller.arm.dof)
        self._use(controller)

    @property
    def limits(self) -> TwistController:
        return self.controller

    def command(self, command: Command | None) -> None:
        """Follow `command` until it times out. None ends it now."""
        self._command = command
        if command and self.move:
            self.move.stop("jogged", "a jog has taken over")

    @property
    def ready_for_move(self) -> bool:
        """Whether the arm is at rest, and the gate has got over any fault."""
        return not (self.gate.sending or self.gate.fault or self.move)

    def stop(self) -> None:
        """End all that asks for motion."""
        self.command(None)
        if self.overlay:
            self.overlay.end()

    def commanded(self, now: float) -> bool:
        moving = self.move and not self.move.ending
        return self._lasts(now) or bool(moving or (self.overlay and self.overlay.wants))

    def replace(self, controller: TwistController) -> None:
        """Brake, and go on with another controller for the same joints."""
        self._next = controller

    def set_collisions(self, model: "CollisionModel | None", margin: float) -> None:
        """As the controller's own, but cheap when nothing has changed."""
        for own in filter(None, (self.controller, self._next)):
            if own.collisions is not model or own.collision_margin != margin:
                own.set_collisions(model, margin)

    def cycle(self, now: float, access: Access) -> list[Setpoint]:
        """What to send in this period."""
        if not self._lasts(now):
            self._command = None
        if self.overlay and (refusal := self.overlay.refusal(now, self.gate, bool(self.move))):
            access = (
                access
                if access.refusal and access.refusal.at_once
                else access._replace(refusal=refusal)
            )
        if self.gate.phase is not Phase.MOVING:
            self.last = self.sent = None
            if self._next:
                self._use(self._next)
        if self._next and not access.refusal:
            access = access._replace(refusal=_CHANGING)
        steps = self.gate.cycle(now, self, self.commanded(now), access)
        if self.move:
            self._tend(self.move)
        return steps

    def start(self, q: Array) -> None:
        self.controller.reset()
        self._q, self.last = q, None
        if self.overlay:
            self.overlay.start()
        if self.move:
            self.move.start(q)
        if self._on_start:
            self._on_start(q)

    def step(self, go: bool, late: float) -> Setpoint:
        controller = self.controller
        if self.move:
            if self.move.q is None:  # The gate was still open.
                self.move.start(self._q)
            self.sent = self.move.step(controller, go, late)
            self._q = self.sent.q
            return self.sent
        if late:
            controller.note_delay(late)
        if go and self.overlay:
            self.last = step = self.overlay.step(self._command, controller, self._q)
        elif go and self._command:
            self.last = step = self._command.apply(controller, self._q)
        elif (self._command or self.gate.fault) and self.last:
            self.last = step = controller.brake()
        else:
            self.last = step = controller.step(self._q, self._still)
        self._q, self.sent = step.q, Setpoint(step.q, step.qd)
        return self.sent

    def _lasts(self, now: float) -> bool:
        command = self._command
        return command is not None and command.lasts(now, _ANEW if self.gate.fault else 0.0)

    def _tend(self, move: Move) -> None:
        if fault := self.gate.fault:
            move.stop(fault.status.lower(), fault.message)
        if self.overlay and self.overlay.wants:
            move.stop("jogged", "admittance has taken over")
        if self.gate.phase is not Phase.MOVING:
            move.start(None)
        if move.ending and move.resting:
            self.move = self.last = None
            self.controller.reset()

    def _use(self, controller: TwistController) -> None:
        self.controller, self._next = controller, None
        self._still = np.zeros((len(members_of(controller.arm)), 6)).squeeze()
        set_tolerance(self.gate.watch.following, controller.following_tolerance, controller.max_lag)
