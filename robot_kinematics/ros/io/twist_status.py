"""Says why the arm is slowed or still, on ~/status and /diagnostics."""

import math
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from ...control.gate import refusals
from ...control.gate.gate import Phase
from ...control.gate.refusals import Refusal
from ...control.twist.teleoperation import Teleoperation
from ..core.arm_node import ArmNode
from ..core.base_node import Port
from ..core.qos import LATCHED
from .joint_outputs import JointOutputs

_REPEAT = 0.25  # s
_SHOWN = 1.0  # s for which a refusal or a fault stays in the status
_LATE = 0.1  # the share of lost cycles at which the status says so
_LEVELS = {
    **dict.fromkeys(("OK", "IDLE", "TOOL_SPEED_LIMIT"), DiagnosticStatus.OK),
    **dict.fromkeys(("NOT_FOLLOWING", "WAITING", "INACTIVE", "CONFLICT"), DiagnosticStatus.ERROR),
}

STATUS_PORTS = (
    Port(
        "out",
        "~/status",
        "diagnostic_msgs/DiagnosticStatus",
        "A sentence, and the values status, cause, base, tip and joints. Three or more a second.",
    ),
    Port("out", "/diagnostics", "diagnostic_msgs/DiagnosticArray", "The same."),
)


class StatusPublisher:
    def __init__(self, node: ArmNode, output: JointOutputs) -> None:
        self._node, self._output = node, output
        self.fault: tuple[Refusal | None, float] = None, -math.inf  #: the latest, and its time
        self._status = node.advertise(DiagnosticStatus, "~/status", LATCHED)
        self._diagnostics = node.advertise(DiagnosticArray, "/diagnostics")
        self._said, self._when = ("", "", ""), 0.0

    def report(self, session: Teleoperation | None, paused: bool, bad: tuple[str, float]) -> None:
        """`bad` is why the last bad message was refused, and when."""
        self._say(*self._describe(session, paused, bad))

    def _describe(
        self, session: Teleoperation | None, paused: bool, bad: tuple[str, float]
    ) -> tuple[str, str, str]:
        """The status, its cause and a sentence."""
        node, now = self._node, self._node.now()
        if session and session.gate.refusal is refusals.TWO_SOURCES:
            sources = node.state_publishers()
            return "CONFLICT", "", f"{refusals.TWO_SOURCES.message}; stop the false one: {sources}"
        if (lack := node.waiting_for()) or not session:
            return "WAITING", "", f"waiting for {lack:.2000}"
        if paused:
            return "PAUSED", "", "paused; call the service resume"
        gate, commanded = session.gate, session.commanded(now)
        if (refusal := gate.refusal) and (commanded or refusal.latches):
            return refusal[:3]
        fault, when = self.fault
        if fault and (gate.fault or (not commanded and 0 <= now - when < _SHOWN)):
            return fault.status, fault.cause, f"{fault.message}; end the command, and give it anew"
        refused, when = bad
        if refused and 0 <= now - when < (_REPEAT if commanded else _SHOWN):
            return "REFUSED", "", f"refused: {refused}"
        if gate.phase is Phase.STALLED or gate.probing:
            return "STARTING", "", "waiting to see that the arm follows its commands"
        return self._describe_motion(session, commanded)

    def _describe_motion(self, session: Teleoperation, commanded: bool) -> tuple[str, str, str]:
        step, lost, output = session.last, session.gate.lost, self._output
        if session.move:
            return "DRY_RUN" if output.dry_run else "OK", "", f"a move is {session.move.stage}"
        if not (step and (commanded or step.qd.any())):
            return "IDLE", "", "at rest, with no command"
        message = step.message if commanded else "braking"
        if output.dry_run:
            sent = step.qd if output.kind == "velocity" else step.q
            shown = ", ".join(f"{n} {x:.4f}" for n, x in zip(self._node.arm.joint_names, sent))
            return "DRY_RUN", step.cause, f"{message}; with a command_topic it would send {shown}"
        if lost > _LATE and step.status.name in ("OK", "TOOL_SPEED_LIMIT"):
            advice = f"this machine cannot send {output.rate:g} commands a second; lower rate"
            return "LATE", "", f"slowed by {lost:.0%}, as {advice}"
        return step.status.name, step.cause, message

    def _say(self, status: str, cause: str, sentence: str) -> None:
        if (status, cause, sentence) == self._said and time.monotonic() - self._when < _REPEAT:
            return
        self._said, self._when = (status, cause, sentence), time.monotonic()
        values = {"status": status, "cause": cause}
        if self._node.ready:
            arm = self._node.arm
            values.update(base=arm.base, tip=arm.tip, joints=", ".join(arm.joint_names))
        message = DiagnosticStatus(
            level=_LEVELS.get(status, DiagnosticStatus.WARN),
            name=self._node.get_fully_qualified_name(),
            message=sentence,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        self._status.publish(message)
        if self._diagnostics.get_subscription_count():
            array = DiagnosticArray(status=[message])
            array.header.stamp = self._node.get_clock().now().to_msg()
            self._diagnostics.publish(array)
