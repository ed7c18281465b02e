"""Round trips and CPU load of our nodes beside an empty rclpy node, each in its own process."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped
from graph import Graph
from sensor_msgs.msg import JointState

import robot_kinematics as rk
from robot_kinematics.ros.environment import isolate

from .timing import print_table

ARM = rk.load("ur5e")
PERIOD = 0.001
TURNS, EACH = 5, 1000


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def topic_trip(graph, namespace, kind, topic):
    """A function that sends a joint state and waits for the answer."""
    publisher = graph.publisher(JointState, f"{namespace}/joint_states")
    answers = graph.collect(kind, f"{namespace}/{topic}")
    state = JointState(name=list(ARM.joint_names), position=[0.5] * 6, velocity=[0.1] * 6)
    state.header.stamp.sec = 1

    def trip():
        answers.clear()
        publisher.publish(state)
        while not answers:
            graph.executor.spin_once()

    graph.wait(lambda: publisher.publish(state) or answers, f"an answer on {topic}")
    return trip


def measure(trips):
    """{name: (process, trip)} in turns, each at 1 kHz: median and p99 in µs, and % of a core."""
    times = {name: [] for name in trips}
    loads = {name: [] for name in trips}
    for _ in range(TURNS):
        for name, (process, trip) in trips.items():
            used, start = cpu_seconds(process), time.perf_counter()
            for k in range(EACH):
                time.sleep(max(0, start + k * PERIOD - time.perf_counter()))
                sent = time.perf_counter()
                trip()
                times[name].append(time.perf_counter() - sent)
            loads[name].append((cpu_seconds(process) - used) / (time.perf_counter() - start))
    floor = np.median(next(iter(times.values())))
    for name in trips:
        median, p99 = np.percentile(times[name], [50, 99])
        yield name, median * 1e6, p99 * 1e6, f"{median / floor:.2f}x", 100 * np.mean(loads[name])


def main():
    isolate()
    rclpy.init()
    graph = Graph("")
    try:
        echo = subprocess.Popen([sys.executable, "-m", "benchmarks.echo_node"])
        graph.processes.append(echo)
        pose = graph.spawn("pose_publisher", "/pose", subprocess.DEVNULL, model="ur5e")
        trips = {
            "empty node": (echo, topic_trip(graph, "echo", PoseStamped, "out")),
            "pose": (pose, topic_trip(graph, "pose", PoseStamped, "pose_publisher/pose")),
        }
        header = ["Node", "Median, µs", "p99, µs", "Of the empty node's", "CPU, %"]
        print_table("Joint state in, answer out, at 1 kHz", header, measure(trips))
    finally:
        graph.close()
        rclpy.shutdown()


if __name__ == "__main__":
    main()
