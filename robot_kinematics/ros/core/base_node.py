"""What every node here has: checked parameters, a clock, and callbacks that survive bad input."""

import re
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile

from ...errors import KinematicsError
from .parameters import Parameter, Settings
from .qos import LATEST, RELIABLE, SERVICE

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import (  # type: ignore[no-redef]
        PublisherEventCallbacks,
        SubscriptionEventCallbacks,
    )

LOG_PERIOD = 5.0  # s between two lines from one source
DISPLAY_PERIOD = 0.1  # s between two messages that are only for the eye


@dataclass(frozen=True)
class Port:
    """A topic or service, for the reference page. `role` is "in", "out" or "service"."""

    role: str
    name: str
    type: str
    description: str


def private(part: str, name: str) -> str:
    """The topic `name` of the node itself or, if `part` is not empty, of that part of it."""
    if part and not re.fullmatch(r"[A-Za-z]\w*", part, re.ASCII):
        raise KinematicsError(
            f"{part!r} cannot name a topic; use a letter, then letters, digits or _"
        )
    return f"~/{part}/{name}" if part else f"~/{name}"


class BaseNode(Node):
    """Subclasses set `NAME`, `PARAMETERS` and `PORTS`, and read `settings`."""

    NAME: ClassVar[str]
    PARAMETERS: ClassVar[tuple[Parameter, ...]] = ()
    PORTS: ClassVar[tuple[Port, ...]] = ()
    starting = False  #: true while the node takes up its first model

    def __init__(self, **options: Any) -> None:
        super().__init__(self.NAME, **options)
        self._logged: dict[object, float] = {}
        self.settings = Settings(self, self.declared(), self.on_settings)
        self.sim_time = bool(self.get_parameter("use_sim_time").value)
        self._steady = Clock(clock_type=ClockType.STEADY_TIME)

    @classmethod
    def declared(cls) -> list[Parameter]:
        """The `PARAMETERS` of this class and of those above it."""
        return [p for kind in cls.__mro__[::-1] for p in vars(kind).get("PARAMETERS", ())]

    def on_settings(self, changes: dict[str, Any]) -> None:
        """Live parameters changed. Raise a `KinematicsError` to refuse."""

    def on_shutdown(self) -> None:
        """Ctrl-C or SIGTERM came. The node spins on while `stopping()` is true."""

    def stopping(self) -> bool:
        return False

    def now(self) -> float:
        """Seconds of sim time, or else of a clock that never jumps. For timeouts, not stamps."""
        return self.get_clock().now().nanoseconds * 1e-9 if self.sim_time else time.monotonic()

    def every(self, period: float, callback: Callable[[], None], wall: bool = False) -> Any:
        """A guarded timer on the clock of `now`, or on the wall clock even under sim time."""
        clock = self.get_clock() if self.sim_time and not wall else self._steady
        return self.create_timer(period, self.guarded(callback), clock=clock)

    # Each QoS event handler that rclpy would add costs time in every turn of the executor.

    def subscribe(
        self, kind: Any, topic: str, callback: Callable[[Any], None], qos: QoSProfile = LATEST
    ) -> Any:
        """A guarded subscription, which by default keeps only the latest message."""
        guarded = self.guarded(callback)
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self.create_subscription(
            kind, topic, lambda message: guarded(message), qos, event_callbacks=events
        )

    def advertise(self, kind: Any, topic: str, qos: QoSProfile = RELIABLE) -> Any:
        events = PublisherEventCallbacks(use_default_callbacks=False)
        return self.create_publisher(kind, topic, qos, event_callbacks=events)

    def serve(
        self,
        kind: Any,
        name: str,
        answer: Callable[[Any, Any], None],
        refuse: Callable[[Any, Exception], None] | None = None,
    ) -> Any:
        """A service. `answer(request, response)` fills the response.

        If it raises, `refuse(response, error)` fills a fresh one; by default, its `message`.
        """

        def callback(request: Any, response: Any) -> Any:
            try:
                answer(request, response)
            except Exception as error:
                self.report(error, name)
                response = kind.Response()
                if refuse:
                    refuse(response, error)
                else:
                    response.message = str(error)
            return response

        return self.create_service(kind, name, callback, qos_profile=SERVICE)

    def guarded(self, callback: Callable[..., None]) -> Callable[..., None]:
        """`callback`, with any error turned into a throttled log line."""

        def call(*arguments: Any) -> None:
            try:
                callback(*arguments)
            except Exception as error:
                self.report(error, callback)

        return call

    def report(self, error: Exception, source: object) -> None:
        """Log `error`, unless `source` (a name or callback, of a fixed set) did so just now."""
        now = time.monotonic()
        if now - self._logged.get(source, -LOG_PERIOD) < LOG_PERIOD:
            return
        self._logged[source] = now
        if isinstance(error, KinematicsError):
            self.get_logger().warning(f"refused: {error!s:.2000}")
        else:
            self.get_logger().error("".join(traceback.format_exception(error)))
