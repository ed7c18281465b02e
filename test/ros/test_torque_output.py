"""gravity_compensator beside other controllers, rivals and false joint states."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("rclpy")

from builtin_interfaces.msg import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from support.torque_loop import UR5E, UR_HOME
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

import robot_kinematics as rk
from robot_kinematics.ros.core.qos import LATCHED
from robot_kinematics.ros.gravity_compensator import GravityCompensator
from robot_kinematics.ros.simulated_arm import SimulatedArm

NAMES, WEIGHT = list(UR5E.joint_names), rk.gravity_torques(UR5E, UR_HOME)


def start(graph, name="gravity_compensator", topic="efforts", mode="pd", firmware=False):
    """Returns the node, and a function that waits for a status."""
    node = graph.add(
        type(name, (GravityCompensator,), {"NAME": name}),
        model="ur5e",
        effort_topic=topic,
        effort_joints=NAMES,
        firmware_cancels_gravity=firmware,
        ramp_time=0.2,
        mode=mode,
    )
    statuses = graph.collect(String, f"{name}/status", LATCHED)
    return node, lambda status: graph.wait(
        lambda: statuses[-1:] == [String(data=status)], status, 30
    )


def wait_for_more(graph, messages, count):
    goal = len(messages) + count
    graph.wait(lambda: len(messages) >= goal, "more messages", 60)


def test_two_nodes_on_one_controller_both_refuse_until_one_goes(graph):
    (first, until_first), (second, until_second) = start(graph), start(graph, "other")
    until_first("CONFLICT")
    until_second("CONFLICT")
    commands = graph.collect(Float64MultiArray, "efforts")
    graph.drive(NAMES, UR_HOME, 0 * UR_HOME)
    wait_for_more(graph, graph.collect(JointState, "other/torques"), 150)
    assert not commands and "/other" in first.waiting_for()
    graph.remove(second)
    until_first("HOLDING")


@pytest.mark.parametrize("ours", [True, False])
def test_a_node_that_carries_the_arm_keeps_it_up_beside_a_rival_and_does_no_more(graph, ours):
    _, until = start(graph)
    commands = graph.collect(Float64MultiArray, "efforts")
    graph.drive(NAMES, UR_HOME, 0 * UR_HOME)
    until("HOLDING")
    trajectories = graph.publisher(JointTrajectory, "gravity_compensator/joint_trajectory")
    point = JointTrajectoryPoint(positions=UR_HOME + 0.01, time_from_start=Duration(sec=1000))
    trajectories.publish(JointTrajectory(joint_names=NAMES, points=[point]))
    until("FOLLOWING")
    if ours:
        rival, until_rival = start(graph, "other")
        until_rival("CONFLICT")
    else:
        publisher = graph.publisher(Float64MultiArray, "efforts")
        timer = graph.node.create_timer(0.02, lambda: publisher.publish(Float64MultiArray()))
    until("CONFLICT")
    trajectories.publish(JointTrajectory(joint_names=NAMES, points=[point]))
    wait_for_more(graph, commands, 150)
    assert_allclose([c.data for c in commands[-20:] if c.data][-1], WEIGHT, atol=1e-6)
    if ours:
        assert not rival.output.engaged
        graph.remove(rival)
    else:
        timer.cancel()
    until("ABORTED")


def test_zeros_start_nothing_and_a_second_source_is_named_and_ignored(graph):
    node, until = start(graph)
    commands = graph.collect(Float64MultiArray, "efforts")
    graph.drive(NAMES, 0 * UR_HOME, rate=10)
    graph.wait(lambda: node.output.controller.readings.placeholder, "zeros", 30)
    assert not commands
    graph.drive(NAMES, UR_HOME, 0 * UR_HOME, WEIGHT)
    until("CONFLICT")
    wait_for_more(graph, commands, 100)
    assert_allclose([command.data - WEIGHT for command in commands], 0, atol=1e-9)


@pytest.mark.parametrize("mode", ["gravity", "pd"])
def test_with_no_manager_it_holds_where_another_controller_left_the_arm(graph, mode):
    options = {"initial_positions": UR_HOME.tolist(), "firmware_cancels_gravity": True}
    graph.add(SimulatedArm, model="ur5e", rate=100.0, **options)
    states = graph.collect(JointState, "joint_states")
    _, until = start(graph, topic="simulated_arm/effort_commands", mode=mode, firmware=True)
    until(resting := "HOLDING" if mode == "pd" else "GUIDING")
    assert graph.set_parameters("simulated_arm", active="trajectory").successful
    point = JointTrajectoryPoint(positions=UR_HOME + 0.2, time_from_start=Duration(sec=1))
    publisher = graph.publisher(JointTrajectory, "simulated_arm/joint_trajectory")
    publisher.publish(JointTrajectory(joint_names=NAMES, points=[point]))
    graph.wait(lambda: np.allclose(states[-1].position, UR_HOME + 0.2), "the move", 30)
    wait_for_more(graph, states, 60)
    until(resting)
    assert graph.set_parameters("simulated_arm", active="effort").successful
    wait_for_more(graph, states, 150)
    assert_allclose([state.position - (UR_HOME + 0.2) for state in states[-150:]], 0, atol=0.01)
    until(resting)
