"""A blocking client, for the demo and for tests."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile

from .qos import sensor

T = TypeVar("T")


class Client:
    """One node, which spins only while a method here waits."""

    def __init__(self, name: str, namespace: str = "", patience: float = 60.0) -> None:
        self.node = Node(name, namespace=namespace)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.patience = patience
        self._services: dict[str, Any] = {}

    def wait(self, condition: Callable[[], T], what: str = "", timeout: float | None = None) -> T:
        """Spin until `condition()` is true, and return it. Raises `TimeoutError` naming `what`."""
        timeout = self.patience if timeout is None else timeout
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"waited {timeout:g} s for {what or 'a condition'}")
            self.executor.spin_once(0.01)
        return value

    def collect(self, kind: Any, topic: str, qos: QoSProfile | None = None) -> list[Any]:
        """A list that grows by each message on `topic`."""
        messages: list[Any] = []
        self.node.create_subscription(kind, topic, lambda m: messages.append(m), qos or sensor(100))
        return messages

    def next(self, messages: list[Any], what: str = "a message") -> Any:
        """Wait until a collected list grows, and return its newest message."""
        count = len(messages)
        self.wait(lambda: len(messages) > count, what)
        return messages[-1]

    def publisher(self, kind: Any, topic: str, qos: QoSProfile | int = 10) -> Any:
        """A publisher, once somebody listens to it."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait(publisher.get_subscription_count, f"a subscriber to {topic}")
        return publisher

    def call(self, kind: Any, service: str, request: Any) -> Any:
        """The response, once the service is there."""
        if service not in self._services:
            self._services[service] = self.node.create_client(kind, service)
        self.wait(self._services[service].service_is_ready, f"the service {service}")
        future = self._services[service].call_async(request)
        self.wait(future.done, f"an answer from {service}")
        return future.result()

    def close(self) -> None:
        nodes = self.executor.get_nodes()
        self.executor.shutdown()
        for node in nodes:
            node.destroy_node()
