"""Runs one node's callbacks on one thread, at a fraction of the stock executor's cost.

rclpy's executor rebuilds its wait set twice for each callback and wraps the callback in a task,
which took half of a 500 Hz cycle. This one keeps a wait set and makes the same calls on rclpy's
handles directly. The stock executor still runs what is rare: clients, futures and QoS events.
"""

import time
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

from .request_queue import RequestQueue

_RARE_PERIOD = 0.02  # s between two turns of the stock executor


class DirectExecutor:
    """For plain callbacks: no coroutines, and subscriptions that take only the message."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._stock = SingleThreadedExecutor()
        self._stock.add_node(node)
        self._stock_due = 0.0
        self._sizes: tuple[int, ...] = ()
        self._wait_set: Any = None
        self._requests: dict[Any, RequestQueue] = {}

    def spin_once(self, timeout: float) -> None:
        """Wait, then run each ready callback once, so that no flood starves another."""
        node = self._node
        subscriptions, timers = list(node.subscriptions), list(node.timers)
        services = list(node.services)
        sizes = (len(subscriptions), 0, len(timers), 0, len(services), 0)
        if sizes != self._sizes:
            self._sizes = sizes
            self._wait_set = rclpy_implementation.WaitSet(*sizes, node.context.handle)
        waiting = self._wait_set
        waiting.clear_entities()
        for subscription in subscriptions:
            waiting.add_subscription(subscription.handle)
        for timer in timers:
            waiting.add_timer(timer.handle)
        for service in services:
            waiting.add_service(service.handle)
        for queue in self._requests.values():
            timeout = min(timeout, queue.delay())
        waiting.wait(int(timeout * 1e9))

        # Messages go first, so that a timer acts on the freshest.
        for subscription in self._ready("subscription", subscriptions):
            if taken := subscription.handle.take_message(subscription.msg_type, False):
                subscription.callback(taken[0])
        for timer in self._ready("timer", timers):
            if timer.handle.is_timer_ready():
                timer.handle.call_timer()
                timer.callback()
        for service in self._ready("service", services):
            self._requests.setdefault(service, RequestQueue(service)).take()
        for queue in self._requests.values():
            if not queue.delay():
                queue.answer()
        if (now := time.monotonic()) > self._stock_due:
            self._stock_due = now + _RARE_PERIOD
            self._stock.spin_once(0)

    def _ready(self, kind: str, entities: list[Any]) -> list[Any]:
        ready = self._wait_set.get_ready_entities(kind)
        return [entity for entity in entities if entity.handle.pointer in ready] if ready else []
