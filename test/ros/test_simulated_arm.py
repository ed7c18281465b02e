import math

import numpy as np
import pytest

pytest.importorskip("rclpy")

from builtin_interfaces.msg import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from support.two_arms import pair_parameters
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from robot_kinematics.ros.simulated_arm import SimulatedArm


def test_follows_each_kind_of_command_in_the_controllers_order(graph):
    graph.add(SimulatedArm, model="planar2", joints=["joint2", "joint1"], initial_positions=[1, 0])
    states = graph.collect(JointState, "joint_states")
    first = graph.next(states)
    assert dict(zip(first.name, first.position)) == {"joint1": 0, "joint2": 1}

    def send_until(topic, message, condition):
        publisher = graph.publisher(type(message), f"simulated_arm/{topic}")
        timer = graph.node.create_timer(0.1, lambda: publisher.publish(message))
        graph.wait(lambda: condition(states[-1]))
        timer.cancel()

    def at(q):
        return lambda state: np.allclose(state.position, q, atol=1e-3)

    send_until("position_commands", Float64MultiArray(data=[1.1, 0.2]), at([0.2, 1.1]))
    count = len(states)
    send_until(
        "position_commands",
        Float64MultiArray(data=[math.nan, 0.0]),
        lambda _: len(states) > count + 60,
    )
    assert at([0.2, 1.1])(states[-1])
    send_until(
        "velocity_commands", Float64MultiArray(data=[0.0, 0.3]), lambda s: s.position[0] > 0.25
    )
    point = JointTrajectoryPoint(positions=[0.9, 0.1], time_from_start=Duration(nanosec=50_000_000))
    trajectory = JointTrajectory(joint_names=["joint2", "joint1"], points=[point])
    send_until("joint_trajectory", trajectory, at([0.1, 0.9]))


def test_each_arm_and_the_shared_torso_have_controllers_of_their_own(graph):
    robot = graph.add(SimulatedArm, **pair_parameters(torso=True), lag=0.01)
    start, states = robot.plant.q, graph.collect(JointState, "joint_states")
    assert graph.next(states).name == list(robot.arm.joint_names) and robot.arm.dof == 13
    goal = start + np.linspace(0.05, 0.2, 13)
    point = JointTrajectoryPoint(positions=goal[:6:-1], time_from_start=Duration(nanosec=10**8))
    right = JointTrajectory(joint_names=robot.arm.joint_names[:6:-1], points=[point])
    for topic, message, done in (
        ("shared/position_commands", Float64MultiArray(data=goal[:1]), 1),
        ("left/position_commands", Float64MultiArray(data=goal[1:7]), 7),
        ("right/joint_trajectory", right, 13),
        ("position_commands", Float64MultiArray(data=start), 0),
    ):
        graph.publisher(type(message), f"simulated_arm/{topic}").publish(message)
        expected = np.r_[goal[:done], start[done:]]
        graph.wait(lambda q=expected: np.allclose(states[-1].position, q, atol=1e-6), topic)
