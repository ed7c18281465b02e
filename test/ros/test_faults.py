"""Faults around real processes: no crash, no command outside the limits, and no restart."""

import math

import numpy as np
import pytest

import robot_kinematics as rk

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Twist
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_kinematics.ros.core.qos import LATCHED, LATEST, RELIABLE

UR = rk.load("ur5e")
HERE = [0.0, -1.2, 1.4, -1.8, -1.6, 0.0]
THERE = [0.8, -1.5, 1.2, -1.2, -1.4, 0.5]
PERIOD = 0.01


class Cell:
    """A simulated arm and its nodes in one namespace, which learn the model from the topic."""

    def __init__(self, graph, name, **common):
        self.graph, self.name, self.common = graph, name, {"check_collisions": False, **common}
        self.nodes = [
            self.spawn("twist_controller", command_topic="simulated_arm/position_commands"),
            self.spawn("pose_publisher"),
            self.spawn("gravity_compensator"),
        ]
        self.poses = self.collect(PoseStamped, "pose_publisher/pose", LATEST)
        self.torques = self.collect(JointState, "gravity_compensator/torques", LATEST)
        self.statuses = self.collect(DiagnosticStatus, "twist_controller/status", LATCHED)
        self.commands = self.collect(Float64MultiArray, "simulated_arm/position_commands", RELIABLE)
        self.twists = graph.node.create_publisher(Twist, f"{name}/twist_controller/cmd_vel", 1)

    def spawn(self, node, **parameters):
        return self.graph.spawn(node, f"/{self.name}", **self.common, **parameters)

    def collect(self, kind, topic, qos):
        return self.graph.collect(kind, f"{self.name}/{topic}", qos)

    def start_driver(self, q, model="ur5e"):
        self.driver = self.spawn("simulated_arm", model=model, initial_positions=q, rate=100)

    def wait_for(self, status):
        self.graph.wait(
            lambda: self.statuses and self.statuses[-1].values[0].value == status, status, 600
        )

    def height(self):
        return self.graph.next(self.poses).pose.position.z

    def rise(self):
        """Start to jog upward. Returns the timer, once the tool has risen a centimetre."""
        goal, twist = self.height() + 0.01, Twist()
        twist.linear.z = 0.03
        timer = self.graph.node.create_timer(0.02, lambda: self.twists.publish(twist))
        self.graph.wait(lambda: self.height() > goal, "the tool to rise")
        return timer

    def check_commands(self, start):
        """They began where the arm stood and never jumped, and every node lives."""
        q = np.array([start, *(message.data for message in self.commands)])
        assert len(q) > 10
        assert np.abs(q[1] - q[0]).max() < 1e-3
        assert (np.abs(np.diff(q, axis=0)) <= UR.max_velocity * PERIOD).all()
        assert all(node.poll() is None for node in self.nodes)
        self.commands.clear()


def test_two_arms_keep_apart_and_outlive_their_driver_and_its_garbage(graph):
    left, right = Cell(graph, "left"), Cell(graph, "right")
    left.wait_for("WAITING")  # The description comes late.
    left.start_driver(HERE)
    right.start_driver([0.0, -0.5, 0.0, -2.0, 0.0, 1.5, 0.0], "panda")
    left.wait_for("IDLE")
    right.wait_for("IDLE")
    assert len(graph.next(right.torques).effort) == 7
    still, jog = right.height(), left.rise()
    assert right.height() == still and not right.commands

    left.driver.kill()
    left.wait_for("WAITING")
    jog.cancel()
    flood, names = graph.publisher(JointState, "left/joint_states"), list(UR.joint_names)
    for _ in range(500):
        flood.publish(JointState())
        flood.publish(JointState(name=names, position=[math.nan] * 6))
        flood.publish(JointState(name=names, position=[1.0], velocity=[math.inf] * 9))
    for _ in range(3):
        graph.next(left.statuses)
    left.check_commands(HERE)

    left.start_driver(THERE)
    left.wait_for("IDLE")
    assert not left.commands
    assert graph.next(left.torques).effort == pytest.approx(rk.gravity_torques(UR, THERE))
    left.rise()
    left.check_commands(THERE)


def test_jogging_goes_on_after_sim_time_jumps_back(graph):
    clock, now = graph.node.create_publisher(Clock, "/clock", 1), [500.0]

    def tick():
        message = Clock()
        now[0] += PERIOD
        message.clock.sec, message.clock.nanosec = divmod(round(now[0] * 1e9), 10**9)
        clock.publish(message)

    graph.node.create_timer(PERIOD, tick)
    cell = Cell(graph, "sim", use_sim_time=True)
    cell.start_driver(HERE)
    cell.wait_for("IDLE")
    jog = cell.rise()
    now[0] = 1.0
    graph.wait(lambda: graph.next(cell.poses).header.stamp.sec < 100)
    jog.cancel()
    cell.wait_for("IDLE")
    cell.rise()
    cell.check_commands(HERE)


def test_a_signal_ends_a_node_that_is_still_compiling(graph, tmp_path, monkeypatch):
    pytest.importorskip("numba")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    graph.describe(rk.to_urdf(UR))
    with (tmp_path / "log").open("w") as log:
        node = graph.spawn("twist_controller", log=log)
    graph.wait(lambda: "base_link -> tool0" in (tmp_path / "log").read_text())
    node.terminate()
    assert node.wait(60) == 0
    assert "commands go to" not in (tmp_path / "log").read_text()
