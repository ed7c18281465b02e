"""Runs one node's callbacks on one thread, at a fraction of the stock executor's cost.

rclpy's executor rebuilds its wait set twice for each callback and wraps the callback in a task,
which took half of a 500 Hz cycle. This one keeps a wait set and makes the same calls on rclpy's
handles directly. The stock executor still runs what is rare: clients, futures and QoS events.
Those calls are private to rclpy, so `executor_for` tries them first.
"""

import time
from typing import Any

from rcl_interfaces.msg import Log
from rcl_interfaces.srv import ListParameters
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from .request_queue import RequestQueue

_RARE_PERIOD = 0.02  # s between two turns of the stock executor


def executor_for(node: Node) -> Any:
    """A `DirectExecutor` if this rclpy allows one, or else the stock executor."""
    stock = SingleThreadedExecutor()
    stock.add_node(node)
    try:
        _try_handles(node)
        return DirectExecutor(node, stock)
    except Exception as error:
        node.get_logger().warning(f"using rclpy's stock executor, which is slower: {error!r}")
        return stock


def _try_handles(node: Node) -> None:
    """Make each private call once, on entities that nobody talks to."""
    subscription = node.create_subscription(Log, "~/_trial", lambda _: None, 1)
    service = node.create_service(ListParameters, "~/_trial", lambda _, response: response)
    timer = node.create_timer(0, lambda: None, clock=Clock(clock_type=ClockType.STEADY_TIME))
    try:
        waiting = _wait_set(node, (1, 0, 1, 0, 1, 0))
        _wait(waiting, [subscription], [timer], [service], 0)
        ready = [
            _ready(waiting, "subscription", [subscription]),
            _ready(waiting, "timer", [timer]),
            _ready(waiting, "service", [service]),
        ]
        if ready != [[], [timer], []] or not timer.handle.is_timer_ready():
            raise RuntimeError("the wait set does not tell what is ready")
        timer.handle.call_timer()
        RequestQueue(service).take()
        if subscription.handle.take_message(subscription.msg_type, False):
            raise RuntimeError("an empty subscription gives a message")
    finally:
        node.destroy_subscription(subscription)
        node.destroy_service(service)
        node.destroy_timer(timer)


class DirectExecutor:
    """For plain callbacks: no coroutines, and subscriptions that take only the message."""

    def __init__(self, node: Node, stock: SingleThreadedExecutor) -> None:
        self._node = node
        self._stock = stock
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
            self._wait_set = _wait_set(node, sizes)
        for queue in self._requests.values():
            timeout = min(timeout, queue.delay())
        waiting = self._wait_set
        _wait(waiting, subscriptions, timers, services, timeout)

        # Messages go first, so that a timer acts on the freshest.
        for subscription in _ready(waiting, "subscription", subscriptions):
            if taken := subscription.handle.take_message(subscription.msg_type, False):
                subscription.callback(taken[0])
        for timer in _ready(waiting, "timer", timers):
            if timer.handle.is_timer_ready():
                timer.handle.call_timer()
                timer.callback()
        for service in _ready(waiting, "service", services):
            if service not in self._requests:
                resend = not getattr(node, "commands", False)
                self._requests[service] = RequestQueue(service, resend)
            self._requests[service].take()
        for queue in self._requests.values():
            if not queue.delay():
                queue.answer()
        if (now := time.monotonic()) > self._stock_due:
            self._stock_due = now + _RARE_PERIOD
            self._stock.spin_once(0)


def _wait_set(node: Node, sizes: tuple[int, ...]) -> Any:
    from rclpy.impl.implementation_singleton import rclpy_implementation

    return rclpy_implementation.WaitSet(*sizes, node.context.handle)


def _wait(
    waiting: Any, subscriptions: list[Any], timers: list[Any], services: list[Any], timeout: float
) -> None:
    waiting.clear_entities()
    for subscription in subscriptions:
        waiting.add_subscription(subscription.handle)
    for timer in timers:
        waiting.add_timer(timer.handle)
    for service in services:
        waiting.add_service(service.handle)
    waiting.wait(int(timeout * 1e9))


def _ready(waiting: Any, kind: str, entities: list[Any]) -> list[Any]:
    ready = waiting.get_ready_entities(kind)
    return [entity for entity in entities if entity.handle.pointer in ready] if ready else []
