"""Runs a node as a process, and lets it stop the arm before it exits."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import rclpy
from rclpy.exceptions import InvalidTopicNameException
from rclpy.signals import SignalHandlerOptions

from ...errors import KinematicsError
from .base_node import BaseNode
from .executor import executor_for
from .middleware import check_confinement
from .processes import PARENT_VARIABLE

LONGEST_STOP = 4.0  # s; ros2 launch escalates 5 s after its first signal
_THRESHOLDS = gc.get_threshold()


def run(make_node: Callable[[], BaseNode], argv: Sequence[str] | None = None) -> int:
    """Spin on one thread until a signal comes, and return the exit code."""
    signals: list[int] = []
    node: BaseNode | None = None

    def on_signal(number: int, _: object) -> None:
        if node is None or node.starting:  # A compile can take long, and nothing has moved yet.
            os._exit(0)
        signals.append(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, on_signal)
    try:
        check_confinement()
        # rclpy's own handler would close the context before a last command could go out.
        rclpy.init(args=argv, signal_handler_options=SignalHandlerOptions.NO)
        node = make_node()
    except (KinematicsError, InvalidTopicNameException) as error:
        print(f"cannot start: {error}", file=sys.stderr)
        rclpy.try_shutdown()
        return 2
    executor = executor_for(node)
    parent = os.environ.get(PARENT_VARIABLE)

    def follow_parent() -> None:
        if parent and parent != str(os.getppid()):
            signals.append(signal.SIGHUP)

    node.every(0.1, follow_parent, wall=True)
    gc.freeze()  # or a full collection of the imported modules would stall the loop
    try:
        while not signals:
            _spin_once(executor, node, 0.1)
    finally:
        node.guarded(node.on_shutdown)()
        deadline = time.monotonic() + LONGEST_STOP
        while node.stopping() and time.monotonic() < deadline:
            _spin_once(executor, node, 0.01)
        node.destroy_node()
        rclpy.try_shutdown()
    return 0


def put_off_garbage(moving: bool) -> None:
    """Call it often. A search of all objects for cycles takes several periods of a control loop,
    so it waits for the arm to rest, unless that takes a hundred times as long as usual.
    """
    young, middle, usual = _THRESHOLDS
    gc.set_threshold(young, middle, usual * (100 if moving else 1))
    if not moving and gc.isenabled() and gc.get_count()[2] > 10 * usual > 0:
        gc.collect()


def _spin_once(executor: Any, node: BaseNode, timeout: float) -> None:
    try:
        executor.spin_once(timeout)
    except Exception as error:  # rclpy raises for text that is not UTF-8 or a client that is gone.
        if not rclpy.ok():
            raise
        node.report(error, "executor")
