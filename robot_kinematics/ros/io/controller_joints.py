"""Asks the controller behind a command topic which joints it drives, and in what order."""

import time
from typing import Any

from rcl_interfaces.srv import GetParameters

from ..core.base_node import BaseNode

_PATIENCE = 2.0  # s before a question counts as lost


class ControllerJoints:
    """`names` is the `joints` parameter of the node /a/b, for a publisher on /a/b/commands.

    It is empty until that node answers, if it has no such parameter, and without a publisher.
    `interface` is likewise its `interface_name`, such as "position".
    """

    def __init__(self, node: BaseNode, publisher: Any | None) -> None:
        self.names: tuple[str, ...] = ()
        self.interface = ""
        self.answered = False  #: whether those are from the controller that is there now
        self._publisher: Any = publisher
        self._client: Any = None
        self._question: Any = None
        self._asked_at, self._listeners = 0.0, 0
        if publisher and (controller := publisher.topic_name.rpartition("/")[0]):
            self._client = node.create_client(GetParameters, f"{controller}/get_parameters")
            node.every(0.5, self.refresh, wall=True)

    def pending(self) -> bool:
        """Whether the controller is there, and has yet to answer."""
        self.refresh()
        return self._question is not None and not self.answered

    def refresh(self) -> None:
        """Ask when the controller appears, and when it subscribes: only then is it configured."""
        if not self._client:
            return
        there, listeners = self._client.service_is_ready(), self._publisher.get_subscription_count()
        if self._question is not None:
            lost = not self._question.done() and time.monotonic() - self._asked_at > _PATIENCE
            if lost or not there or listeners != self._listeners:
                self._client.remove_pending_request(self._question)
                self._question, self.answered = None, self.answered and there
        if there and self._question is None:
            self._asked_at, self._listeners = time.monotonic(), listeners
            self._ask("joints", "interface_name")

    def _ask(self, *parameters: str) -> None:
        self._question = self._client.call_async(GetParameters.Request(names=parameters))
        self._question.add_done_callback(lambda future: self._take(future, parameters))

    def _take(self, future: Any, parameters: tuple[str, ...]) -> None:
        values = future.result().values
        if not values and len(parameters) > 1:  # A node that lacks one parameter gives none.
            self._ask(*parameters[:-1])
            return
        self.names, self.answered = tuple(values[0].string_array_value) if values else (), True
        self.interface = values[1].string_value if len(values) > 1 else ""
