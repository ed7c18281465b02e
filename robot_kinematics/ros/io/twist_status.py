"""Says why the arm is slowed or still, on ~/status and /diagnostics."""

import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from ..core.arm_node import ModelNode
from ..core.base_node import Port
from ..core.qos import LATCHED

_REPEAT = 0.25  # s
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
    def __init__(self, node: ModelNode) -> None:
        self._node = node
        self._status = node.advertise(DiagnosticStatus, "~/status", LATCHED)
        self._diagnostics = node.advertise(DiagnosticArray, "/diagnostics")
        self._said, self._when = ("", "", ""), 0.0

    def say(self, status: str, cause: str, sentence: str) -> None:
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
