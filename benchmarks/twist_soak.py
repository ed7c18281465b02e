"""twist_controller at 500 Hz, checking collisions, beside the simulated arm: period and memory."""

import argparse
import subprocess
import time
from array import array
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist
from std_msgs.msg import Float64MultiArray
from support.graph import Graph
from support.jogging import UR_READY

from robot_kinematics.ros.core.messages import write_twist
from robot_kinematics.ros.core.qos import sensor
from robot_kinematics.ros.environment import isolate

from .nodes import cpu_seconds
from .timing import print_table

TOPIC = "simulated_arm/position_commands"


def megabytes(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 1e6


def soak(graph, process, duration, rate):
    """Circles, commanded `rate` times a second. Periods come from the sender's own time stamps."""
    stamps, start = array("q"), time.monotonic()
    publisher = graph.publisher(Twist, "twist_controller/cmd_vel")

    def command():
        angle = time.monotonic() - start
        twist = 0.08 * np.array([0, np.cos(angle), np.sin(angle), 0, 0, 2 * np.cos(angle)])
        message = write_twist(twist, Twist())
        for _ in range(round(rate / 50)):
            publisher.publish(message)

    def record(_, info):
        stamps.append(info["source_timestamp"])

    timer = graph.node.create_timer(0.02, command)
    listener = graph.node.create_subscription(Float64MultiArray, TOPIC, record, sensor(1000))
    graph.wait(lambda: len(stamps) > 1000, "commands")
    memory, used, begun, first = (
        megabytes(process),
        cpu_seconds(process),
        time.monotonic(),
        len(stamps),
    )
    graph.wait(lambda: time.monotonic() > begun + duration, timeout=duration + 10)
    load, periods = (cpu_seconds(process) - used) / duration, np.diff(stamps[first:]) / 1e6
    graph.node.destroy_timer(timer)
    graph.node.destroy_subscription(listener)
    spread = np.percentile(periods, [50, 99, 100])
    growth = f"{memory:.1f} to {megabytes(process):.1f}"
    return rate, duration, len(periods) / duration, *spread, 100 * load, growth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duration", type=float, default=20, help="seconds")
    duration = parser.parse_args().duration
    isolate()
    rclpy.init()
    graph = Graph("/soak")
    try:
        quiet = {"log": subprocess.DEVNULL, "model": "ur5e", "rate": 500.0}
        graph.spawn("simulated_arm", initial_positions=UR_READY.tolist(), **quiet)
        node = graph.spawn("twist_controller", command_topic=TOPIC, obstacles="floor: 0", **quiet)
        statuses = graph.collect(DiagnosticStatus, "twist_controller/status")
        graph.wait(lambda: statuses and statuses[-1].values[0].value == "IDLE", "the node")
        rows = [soak(graph, node, duration, 50), soak(graph, node, min(duration, 10.0), 5000)]
    finally:
        graph.close()
    header = ["Twists a second", "Seconds", "Commands a second", "Median period, ms", "p99, ms"]
    print_table("500 Hz", [*header, "Longest, ms", "% of a core", "Memory, MB"], rows)
    print("\nStatuses seen:", ", ".join(sorted({status.values[0].value for status in statuses})))


if __name__ == "__main__":
    main()
