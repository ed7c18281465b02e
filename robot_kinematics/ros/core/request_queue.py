"""Spaces out the answers to a burst of requests.

A client with ROS's default QoS keeps only its last ten unread answers, and reads none while it is
still sending. DDS does not tell the server so. A burst's answers therefore wait until it has all
come, and then go out slowly enough to be read. Single calls and steady streams never wait.

A client can also ask before the server has discovered it. Fast DDS then waits 0.1 s for that, and
drops the answer. Such an answer is sent again; a client ignores a second copy.
"""

import time
from collections import deque
from typing import Any

from .qos import SERVICE

_BURST = 3  # requests that wait at once, at least
_BURST_PERIOD = 500_000  # ns between their sending, on average, at most: no control loop is so fast
_PAUSE = 0.003  # s before each answer to a burst
_DROPPED = 0.09  # s that sending took, if it gave up
_MOST_DROPPED = 10
_RESENDS = (0.5, 1.0, 2.5, 4.0)  # s after each try; a participant announces itself every 3 s


class RequestQueue:
    """The requests that one service has taken and not yet answered.

    Each try to `resend` can stall the node for 0.1 s, which one that moves an arm cannot afford.
    """

    def __init__(self, service: Any, resend: bool = True) -> None:
        self._service, self._resends = service, _RESENDS if resend else ()
        self._dropped: list[tuple[float, int, Any, Any]] = []  # when it is due, tries, and what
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
            due = min((entry[0] for entry in self._dropped), default=float("inf"))
            return max(due - time.monotonic(), 0.0)
        span = abs(waiting[-1][1].source_timestamp - waiting[0][1].source_timestamp)
        burst = len(waiting) >= _BURST and span < len(waiting) * _BURST_PERIOD and self.has_room
        return max(self._last_event + _PAUSE - time.monotonic(), 0.0) if burst else 0.0

    def answer(self) -> None:
        if self._waiting:
            (request, header), tries = self._waiting.popleft(), 0
            self._last_event = time.monotonic()
            response = self._service.callback(request, self._service.srv_type.Response())
        else:
            self._dropped.sort(key=lambda entry: -entry[0])
            _, tries, response, header = self._dropped.pop()
        began = time.monotonic()
        self._service.send_response(response, header)
        room = tries < len(self._resends) and len(self._dropped) < _MOST_DROPPED
        if room and (now := time.monotonic()) - began > _DROPPED:
            self._dropped.append((now + self._resends[tries], tries + 1, response, header))
