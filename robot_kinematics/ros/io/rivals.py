"""Notices who else commands a controller: another of our nodes, or any other publisher."""

import math
import time
import uuid
from collections import deque
from contextlib import suppress
from typing import Any

from std_msgs.msg import String

from ...control.gate.refusals import Refusal
from ..core.base_node import BaseNode
from ..core.qos import sensor

_CLAIM_LASTS = 1.0  # s
_COMMAND_LASTS = 0.3  # s after a rival's message


class Rivals:
    """Call `refresh` ten times a second, and `note` with each message that is published.

    Each of our nodes repeats a claim on a hidden topic beside the commands, so two refuse before
    either moves. Another program may keep a publisher there, and is a rival only while it sends.
    """

    def __init__(self, node: BaseNode, publisher: Any) -> None:
        self.claiming = True  #: a paused node leaves the controller to others
        self.listener: Any = None  #: our own subscription to the commands, while others may send
        self._node, self._kind, self._topic = node, publisher.msg_type, publisher.topic_name
        self._claim = String(data=f"{uuid.uuid4().hex} {node.get_fully_qualified_name()}")
        self._claims = node.advertise(String, f"{self._topic}/_claims")
        node.subscribe(String, self._claims.topic_name, self._on_claim, sensor(10))
        self._sent: deque[bytes] = deque(maxlen=256)
        self._claimant, self._claimed_at, self._commanded_at = "", -math.inf, -math.inf

    def refresh(self) -> None:
        node = self._node
        if self.claiming:
            self._claims.publish(self._claim)
        if self.listener is None and node.count_publishers(self._topic) > 1:
            self.listener = node.subscribe(self._kind, self._topic, self._on_command, sensor(10))

    def note(self, message: Any) -> None:
        self._sent.append(_content(message))

    def refusal(self) -> Refusal | None:
        now = time.monotonic()
        commanded = now - self._commanded_at < _COMMAND_LASTS
        if now - self._claimed_at < _CLAIM_LASTS:
            message = f"another node, {self._claimant}, also commands {self._topic}; stop one"
            return Refusal("CONFLICT", self._claimant, message, at_once=commanded)
        if commanded:
            message = f"something else is also sending commands on {self._topic}; stop it"
            return Refusal("CONFLICT", self._topic, message, at_once=True)
        return None

    def _on_claim(self, message: String) -> None:
        if message.data != self._claim.data:
            self._claimant, self._claimed_at = message.data[33:300], time.monotonic()

    def _on_command(self, message: Any) -> None:
        with suppress(ValueError):
            return self._sent.remove(_content(message))
        self._commanded_at = time.monotonic()


def _content(message: Any) -> bytes:
    if hasattr(message, "points"):
        return bytes(message.points[-1].positions) if message.points else b""
    return bytes(message.data)
