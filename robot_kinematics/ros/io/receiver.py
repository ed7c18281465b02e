"""The controller behind a command topic: what it takes, whether it is active, who else uses it."""

from typing import Any

from trajectory_msgs.msg import JointTrajectory

from ...control.gate.gate import Access
from ...control.gate.refusals import Refusal
from ..core.arm_node import ArmNode
from ..core.qos import LATCHED
from .enquiry import Enquiry, parameters_of
from .goals import Goals
from .rivals import Rivals

try:
    from controller_manager_msgs import msg as manager_messages
    from controller_manager_msgs.srv import ListControllers
except ImportError:
    manager_messages = ListControllers = None

_PERIOD = 0.1  # s
_PARAMETERS = ("joints", "interface_name", "command_interfaces", "update_rate")


class Receiver:
    """For a publisher on /a/b/commands, the controller is the node /a/b, and its manager is
    /a/controller_manager. Send with `publish`.

    From ros2_control 4.28 on, the manager reports each switch. An older one is asked in turn.
    """

    def __init__(self, node: ArmNode, publisher: Any) -> None:
        self._publisher, self.topic = publisher, publisher.topic_name
        self.controller: str = self.topic.rpartition("/")[0]
        self.rivals = Rivals(node, publisher)
        streams = publisher.msg_type is JointTrajectory
        self._goals = Goals(node, self.controller) if streams else None
        namespace, _, self._name = self.controller.rpartition("/")
        manager = f"{namespace}/controller_manager"
        self._parameters = [
            *parameters_of(node, self.controller, *_PARAMETERS),
            *parameters_of(node, manager, "update_rate"),
        ]
        self._listeners = 0
        self._reported: dict[str, str] | None = None
        self._listed: Enquiry | None = None
        if ListControllers:
            client = node.create_client(ListControllers, f"{manager}/list_controllers")
            self._listed = Enquiry(client, ListControllers.Request(), _states_of)
        if activity := getattr(manager_messages, "ControllerManagerActivity", None):
            node.subscribe(activity, f"{manager}/activity", self._on_activity, LATCHED)
        node.every(_PERIOD, self.refresh, wall=True)

    @property
    def joints(self) -> tuple[str, ...]:
        """Empty until the controller answers, and if it has no such parameter."""
        names = self._parameters[0].answer
        return tuple(map(str, names)) if isinstance(names, list) else ()

    @property
    def interface(self) -> str:
        """Its `interface_name`, such as "position", if it has one."""
        return str(self._parameters[1].answer or "")

    @property
    def closes_loop(self) -> bool:
        """Whether it is a trajectory controller that commands efforts or velocities, by a PID."""
        interfaces = self._parameters[2].answer
        return isinstance(interfaces, list) and "position" not in interfaces

    @property
    def rate(self) -> float:
        """How often it runs, or 0 if that is unknown."""
        rates = (enquiry.answer for enquiry in self._parameters[-2:])
        return next((float(rate) for rate in rates if isinstance(rate, int) and rate > 0), 0.0)

    @property
    def pending(self) -> bool:
        """Whether the controller or its manager is there, and has yet to answer."""
        return any(enquiry.pending for enquiry in self._parameters)

    @property
    def heard(self) -> bool:
        return self._listeners > 0

    @property
    def active(self) -> bool | None:
        """None if no manager knows the controller."""
        states = self._reported or (self._listed and self._listed.answer) or {}
        return states[self._name] == "active" if self._name in states else None

    def publish(self, message: Any) -> None:
        self.rivals.note(message)
        if self._goals:
            self._goals.note()
        self._publisher.publish(message)

    def access(self) -> Access:
        active = self.active
        if active is False:
            message = f"the controller {self._name} is not active; activate it"
            return Access(Refusal("INACTIVE", self._name, message, at_once=True))
        refusal = (self._goals and self._goals.refusal()) or self.rivals.refusal()
        return Access(refusal, bool(active), bool(active and self._reported))

    def refresh(self) -> None:
        """A controller has its parameters only once it subscribes, so ask again then."""
        listeners = self._publisher.get_subscription_count() - (self.rivals.listener is not None)
        changed, self._listeners = listeners != self._listeners, listeners
        self.rivals.refresh()
        if self._goals:
            self._goals.refresh()
        for enquiry in self._parameters:
            enquiry.pending |= changed and not self.joints
            enquiry.refresh(again=changed)
        if self._listed:
            self._listed.refresh(again=not self._reported)
            if self._listed.answer is None and not listeners:  # The manager has gone.
                self._reported = None

    def _on_activity(self, message: Any) -> None:
        self._reported = {entry.name: entry.state.label for entry in message.controllers}


def _states_of(response: Any) -> dict[str, str]:
    return {entry.name: entry.state for entry in response.controller}
