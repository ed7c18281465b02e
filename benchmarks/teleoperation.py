"""twist_controller in a process of its own, beside simulated_arm, with collisions checked.

A pose stream at 50 Hz swings each tool. The lag is from a pose's sending to the end of the period
whose joint command matches it, counted from that command's arrival: two trips over DDS are in it.
"""

import subprocess
import time

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import Float64MultiArray
from support.graph import Graph
from support.jogging import PANDA_READY, UR_READY
from support.lockstep import pose
from support.two_arms import pair_parameters

import robot_kinematics as rk
from robot_kinematics.ros.core.executor import executor_for
from robot_kinematics.ros.core.qos import sensor
from robot_kinematics.ros.environment import isolate

from .nodes import cpu_seconds
from .timing import print_table

SECONDS, TOPIC = 6.0, "simulated_arm/position_commands"


def wave(time):
    return 0.05 * (1 - np.cos(3 * time))


def measure(number, model, arm, start, rate, topics):
    graph = Graph(f"/case{number}")
    try:
        quiet, each = subprocess.DEVNULL, np.tile(start, len(topics)).tolist()
        graph.spawn("simulated_arm", "", quiet, initial_positions=each, lag=0.01, **model)
        settings = {"command_topic": TOPIC, "rate": rate, "obstacles": "{floor: -0.01}"}
        node = graph.spawn("twist_controller", "", quiet, **settings, **model)
        statuses, sent = graph.collect(DiagnosticStatus, "twist_controller/status"), []
        graph.wait(lambda: statuses and statuses[-1].values[0].value == "IDLE")
        publishers = [graph.publisher(PoseStamped, f"twist_controller/{t}") for t in topics]
        graph.node.create_subscription(
            Float64MultiArray, TOPIC, lambda m: sent.append((time.monotonic(), *m.data)), sensor(99)
        )
        T, used, begun = rk.forward_kinematics(arm, start), cpu_seconds(node), time.monotonic()

        def send():
            for publisher in publishers:
                publisher.publish(pose(rk.transform((0, wave(time.monotonic() - begun), 0)) @ T))

        graph.node.create_timer(0.02, send)
        executor = executor_for(graph.node)
        while time.monotonic() < begun + SECONDS:
            executor.spin_once(0.01)
        graph.executor.add_node(graph.node)
        used, rows = cpu_seconds(node) - used, np.array(sent)
    finally:
        graph.close()
    later = rows[rows[:, 0] > begun + 1.0]
    y = rk.forward_kinematics(arm, later[:, 1 : 1 + arm.dof])[:, 1, 3] - T[1, 3]
    lags = np.arange(-0.02, 0.3, 0.0002)
    errors = [np.sqrt(np.mean((y - wave(later[:, 0] - begun - lag)) ** 2)) for lag in lags]
    return (
        len(later) / (SECONDS - 1.0),
        1e3 * np.percentile(np.diff(later[:, 0]), 99),
        1e6 * used / (rate * SECONDS),
        1e3 * (lags[np.argmin(errors)] + 1 / rate),
        1e3 * min(errors),
    )


def main():
    isolate()
    rclpy.init()
    ur5e, panda, one = rk.load("ur5e"), rk.load("panda"), ["target_pose"]
    two = ["left/target_pose", "right/target_pose"]
    cases = {
        "UR5e at 100 Hz": ({"model": "ur5e"}, ur5e, UR_READY, 100.0, one),
        "UR5e at 500 Hz": ({"model": "ur5e"}, ur5e, UR_READY, 500.0, one),
        "Panda at 500 Hz": ({"model": "panda"}, panda, PANDA_READY, 500.0, one),
        "Two UR5e at 250 Hz": (pair_parameters(apart=1.4), ur5e, UR_READY, 250.0, two),
    }
    header = ["Case", "Commands a second", "p99 gap, ms", "CPU a cycle, µs", "Lag, ms", "RMS, mm"]
    rows = ((name, *measure(k, *case)) for k, (name, case) in enumerate(cases.items()))
    print_table("A stream of poses through the topics", header, rows)
    rclpy.shutdown()


if __name__ == "__main__":
    main()
