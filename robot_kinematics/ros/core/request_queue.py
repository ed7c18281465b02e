"""Spaces out the answers to a burst of requests.

A client with ROS's default QoS keeps only its last ten unread answers, and reads none while it is
still sending. DDS does not tell the server so. A burst's answers therefore wait until it has all
come, and then go out slowly enough to be read. Single calls and steady streams never wait.
"""

import time
from collections import deque
from typing import Any

from .qos import SERVICE

_BURST = 3  # requests that wait at once, at least
_BURST_PERIOD = 500_000  # ns between their sending, on average, at most: no control loop is so fast
_PAUSE = 0.003  # s before each answer to a burst


class RequestQueue:
    """The requests that one service has taken and not yet answered."""

    def __init__(self, service: Any) -> None:
        self._service = service
        self._waiting: deque[tuple[Any, Any]] = deque()
        self._last_event = 0.0

    @property
    def has_room(self) -> bool:
        return len(self._waiting) < SERVICE.depth

    def take(self) -> None:
        """Take in all that have come."""
        while self.has_room:
            request, header = self._service.handle.service_take_request(
                self._service.srv_type.Request
            )
            if header is None:
                return
            self._waiting.append((request, header))
            self._last_event = time.monotonic()

    def delay(self) -> float:
        """Seconds until the next answer is due."""
        waiting = self._waiting
        if not waiting:
            return float("inf")
        span = abs(waiting[-1][1].source_timestamp - waiting[0][1].source_timestamp)
        burst = len(waiting) >= _BURST and span < len(waiting) * _BURST_PERIOD and self.has_room
        return max(self._last_event + _PAUSE - time.monotonic(), 0.0) if burst else 0.0

    def answer(self) -> None:
        request, header = self._waiting.popleft()
        self._last_event = time.monotonic()
        response = self._service.callback(request, self._service.srv_type.Response())
        self._service.send_response(response, header)
