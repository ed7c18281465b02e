"""Asks another node's service, which may come late, go away or lose the question."""

import time
from collections.abc import Callable
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from ..core.base_node import BaseNode

_PATIENCE = 2.0  # s before a question counts as lost


class Enquiry:
    """`answer` is what `read` makes of the latest response. It is None while there is no server."""

    def __init__(self, client: Any, request: Any, read: Callable[[Any], Any]) -> None:
        self.answer: Any = None
        self.pending = False  #: whether the server is there, and has yet to answer
        self._client, self._request, self._read = client, request, read
        self._question: Any = None
        self._asked_at = 0.0

    def refresh(self, again: bool = False) -> None:
        """Ask a server that has appeared; or `again`, one that has answered before."""
        there, question = self._client.service_is_ready(), self._question
        waiting = question is not None and not question.done()
        if not there or (time.monotonic() - self._asked_at > _PATIENCE if waiting else again):
            if waiting:
                self._client.remove_pending_request(question)
            self._question = None
        if not there:
            self.answer, self.pending = None, False
        elif self._question is None:
            self.pending = self.pending or question is None
            self._asked_at, self._question = (
                time.monotonic(),
                self._client.call_async(self._request),
            )
            self._question.add_done_callback(self._take)

    def _take(self, future: Any) -> None:
        if future is self._question:
            self.answer, self.pending = self._read(future.result()), False


def parameters_of(node: BaseNode, other: str, *names: str) -> list[Enquiry]:
    """One enquiry for each, as a node that lacks one of several parameters gives none."""
    client = node.create_client(GetParameters, f"{other}/get_parameters")

    def read(response: Any) -> Any:
        return parameter_value_to_python(response.values[0]) if response.values else None

    return [Enquiry(client, GetParameters.Request(names=[name]), read) for name in names]
