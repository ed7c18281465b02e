"""Round trips and CPU load of our nodes beside an empty rclpy node, each in its own process."""

import subprocess
import sys
import time

import numpy as np
import rclpy
from geometry_msgs.msg import PoseArray, PoseStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger
from support.graph import Graph

import robot_kinematics as rk
from robot_kinematics.ros.core.messages import write_pose
from robot_kinematics.ros.environment import isolate, use_interfaces

from .timing import print_table

ARM = rk.load("ur5e")
PERIOD = 0.001
TURNS, EACH = 4, 1000


def cpu_seconds(process):
    return time.clock_gettime(~process.pid << 3 | 2)  # Linux's clock of that process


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


def service_trip(graph, kind, name, request):
    """A function that calls a service and waits for the answer."""
    answer = graph.call(kind, name, request)
    assert name.startswith("echo") or answer.success, answer.message
    client = graph.node.create_client(kind, name)
    graph.wait(client.service_is_ready)

    def trip():
        future = client.call_async(request)
        while not future.done():
            graph.executor.spin_once()

    return trip


def topic_trips(graph, echo):
    yield "empty node", (echo, topic_trip(graph, "echo", PoseStamped, "out"))
    for name, node, kind in (
        ("pose", "pose_publisher", PoseStamped),
        ("jacobian", "pose_publisher", Float64MultiArray),
        ("torques", "gravity_compensator", JointState),
    ):
        process = graph.spawn(node, f"/{name}", subprocess.DEVNULL, model="ur5e")
        yield name, (process, topic_trip(graph, name, kind, f"{node}/{name}"))


def service_trips(graph, echo):
    from robot_kinematics_interfaces import srv

    yield "empty node", (echo, service_trip(graph, Trigger, "echo/call", Trigger.Request()))
    server = graph.spawn("ik_server", "", subprocess.DEVNULL, model="ur5e")
    q = np.array([0.0, -1.2, 1.4, -1.8, -1.6, 0.0])
    state = JointState(name=list(ARM.joint_names), position=q.tolist())
    target = PoseStamped()
    write_pose(rk.forward_kinematics(ARM, q + 0.1), target.pose)
    request = srv.SolveIK.Request(target=target, seed=state)
    yield (
        "empty node, with solve_ik's request",
        (echo, service_trip(graph, srv.SolveIK, "echo/solve_ik", request)),
    )
    for name, kind, fields in (
        ("solve_ik", srv.SolveIK, {"target": target, "seed": state}),
        (
            "solve_ik_all",
            srv.SolveIKAll,
            {"targets": PoseArray(poses=[target.pose]), "seed": state},
        ),
        ("get_pose", srv.GetPose, {"joint_state": state}),
        ("get_jacobian", srv.GetJacobian, {"joint_state": state}),
    ):
        yield name, (server, service_trip(graph, kind, f"ik_server/{name}", kind.Request(**fields)))


def main():
    isolate()
    use_interfaces()
    rclpy.init()
    header = ["Answer", "Median, µs", "p99, µs", "Of the empty node's", "CPU, %"]
    for title, trips in (("Joint state in, answer out", topic_trips), ("Services", service_trips)):
        graph = Graph("")
        try:
            echo = subprocess.Popen([sys.executable, "-m", "benchmarks.echo_node"])
            graph.processes.append(echo)
            print_table(f"{title}, at up to 1 kHz", header, measure(dict(trips(graph, echo))))
        finally:
            graph.close()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
