"""Asks the controller behind a command topic which joints it drives, and in what order."""

import time
from typing import Any

from rcl_interfaces.srv import GetParameters

from .base_node import BaseNode

_PATIENCE = 2.0  # s before a question counts as lost


class ControllerJoints:
    """`names` is the `joints` parameter of the node /a/b, for a publisher on /a/b/commands.

    It is empty until that node answers, if it has no such parameter, and without a publisher.
    """

    def __init__(self, node: BaseNode, publisher: Any | None) -> None:
        self.names: tuple[str, ...] = ()
        self._publisher: Any = publisher
        self._client: Any = None
        self._question: Any = None
        self._asked_at, self._listeners, self._answered = 0.0, 0, False
        if publisher and (controller := publisher.topic_name.rpartition("/")[0]):
            self._client = node.create_client(GetParameters, f"{controller}/get_parameters")
            node.every(0.5, self.refresh, wall=True)

    def pending(self) -> bool:
        """Whether the controller is there, and has yet to answer."""
        self.refresh()
        return self._question is not None and not self._answered

    def refresh(self) -> None:
        """Ask when the controller appears, and when it subscribes: only then is it configured."""
        if not self._client:
            return
        there, listeners = self._client.service_is_ready(), self._publisher.get_subscription_count()
        if self._question is not None:
            lost = not self._question.done() and time.monotonic() - self._asked_at > _PATIENCE
            if lost or not there or listeners != self._listeners:
                self._client.remove_pending_request(self._question)
                self._question, self._answered = None, self._answered and there
        if there and self._question is None:
            self._asked_at, self._listeners = time.monotonic(), listeners
            self._question = self._client.call_async(GetParameters.Request(names=["joints"]))
            self._question.add_done_callback(self._take_answer)

    def _take_answer(self, future: Any) -> None:
        values = future.result().values
        self.names, self._answered = tuple(values[0].string_array_value) if values else (), True
