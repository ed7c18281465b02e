"""Runs the five nodes on a simulated arm, out of reach of any real one."""

import contextlib
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from typing import IO, Any

import rclpy
from rclpy.signals import SignalHandlerOptions

from ..core.processes import start_node, stop_nodes
from ..environment import config_file, isolate, use_interfaces

NODES = ("simulated_arm", "pose_publisher", "twist_controller", "ik_server", "gravity_compensator")


@contextlib.contextmanager
def demo_nodes(
    parameters: Mapping[str, Any], log: IO[Any]
) -> Iterator[dict[str, subprocess.Popen[bytes]]]:
    """The nodes' processes by name, with ROS started in this one. All end on leaving."""
    isolate()
    use_interfaces()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    processes = {}
    try:
        config = ["--params-file", str(config_file("demo"))]
        for name in NODES:
            processes[name] = start_node(name, parameters, config, log)
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        yield processes
    finally:
        stop_nodes(processes.values())
        rclpy.try_shutdown()
