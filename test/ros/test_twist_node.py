"""The twist_controller node over DDS, beside the simulated arm."""

import signal

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger
from support.jogging import RZ, STILL, UR_READY, X, Y, Z
from support.twist_rig import ARM, START, TOPICS, Rig

import robot_kinematics as rk
from robot_kinematics.ros.core.messages import write_pose, write_twist
from robot_kinematics.ros.core.qos import LATCHED
from robot_kinematics.ros.simulated_arm import SimulatedArm


@pytest.mark.parametrize("output", TOPICS)
def test_each_output_moves_the_tool_straight_in_the_controllers_order_then_goes_quiet(
    graph, output
):
    rig = Rig(graph, output, order=sorted(ARM.joint_names))
    assert not rig.sent
    rig.push(0.1 * Y, "teleop_twist_joy")
    rig.travel(0.03)
    rig.release()
    rig.wait_until_quiet()
    x, y, z = rig.shift()
    assert y > 0.03 and np.hypot(x, z) < 0.002
    assert not rig.arm.plant.qd.any()
    if output == "trajectory":
        assert not rig.sent[-1].points[-1].velocities and not rig.sent[-1].header.stamp.sec


def test_an_order_that_is_not_the_controllers_is_refused(graph):
    rig = Rig(graph, order=sorted(ARM.joint_names), command_joints=list(ARM.joint_names))
    graph.wait(lambda: "command_joints" in rig.statuses[-1].message)
    rig.push(0.1 * Y)
    rig.wait_until_quiet()
    assert not rig.sent


def test_velocities_are_not_sent_to_a_position_controller(graph):
    rig = Rig(graph, "velocity")
    rig.arm.declare_parameter("interface_name", "position")
    graph.collect(Float64MultiArray, TOPICS["velocity"])  # A new subscriber prompts the question.
    assert "takes position" in rig.wait_for("WAITING").message
    rig.push(0.1 * Y)
    rig.wait_until_quiet()
    assert not rig.sent


def test_a_dry_run_shows_what_would_be_sent_and_moves_nothing(graph):
    rig = Rig(graph, command_topic="")
    for _ in range(2):
        rig.sent.clear()
        rig.push(0.1 * Y)
        status = rig.wait_for("DRY_RUN")
        graph.wait(lambda: rig.sent and rig.sent[-1].data[0] > 0.15)
        assert "shoulder_pan_joint 0.0" in status.message and not rig.shift().any()
        assert rig.sent[0].data == pytest.approx(UR_READY, abs=4 * 0.01**2)
        assert {status.values[0].value for status in rig.statuses} <= {"IDLE", "DRY_RUN"}
        rig.release()
        rig.wait_until_quiet()


def test_one_key_press_moves_a_little_at_the_capped_speed(graph):
    rig = Rig(graph)
    graph.publisher(Twist, "twist_controller/cmd_vel").publish(write_twist(0.5 * Y, Twist()))
    graph.next(rig.sent)
    rig.wait_until_quiet()
    assert 0 < rig.shift()[1] <= 0.25 * 0.21
    assert np.abs(np.diff([m.data for m in rig.sent], 2, axis=0)).max() <= 4 * 0.01**2


def test_a_twist_in_the_tools_axes_and_a_turn_about_another_frame(graph):
    frames = {"frames.tcp.xyz": [0.1, 0.0, 0.1]}
    rig = Rig(graph, **frames)
    rig.push(0.1 * Z, ARM.tip)
    rig.travel(0.01)
    rig.push(STILL)
    rig.wait_until_quiet()
    assert rig.shift() / np.linalg.norm(rig.shift()) == pytest.approx(START[:3, 2], abs=1e-3)
    assert graph.set_parameters("twist_controller", pivot_frame="tcp").successful
    before = rk.forward_kinematics(rig.node.arm, rig.arm.plant.q, "tcp")
    rig.push(0.5 * RZ)
    rig.travel(0.05)
    after = rk.forward_kinematics(rig.node.arm, rig.arm.plant.q, "tcp")
    assert after[:3, 3] == pytest.approx(before[:3, 3], abs=1e-3)


def test_a_pose_is_reached_and_a_joint_is_jogged(graph):
    rig = Rig(graph)
    goal = START @ rk.transform((0.02, 0.01, 0), (0.1, 0, 0))
    message = PoseStamped()
    write_pose(goal, message.pose)
    rig.hold("target_pose", message)
    graph.wait(lambda: np.abs(rk.forward_kinematics(ARM, rig.arm.plant.q) - goal).max() < 1e-4)
    rig.release()
    rig.wait_until_quiet()
    before = rig.arm.plant.q
    rig.hold("joint_velocities", JointState(name=["elbow_joint"], velocity=[-0.3]))
    graph.wait(lambda: rig.arm.plant.q[2] < before[2] - 0.05)
    assert np.delete(rig.arm.plant.q - before, 2) == pytest.approx(0, abs=1e-9)


def test_a_joint_jog_message_moves_that_joint(graph):
    JointJog = pytest.importorskip("control_msgs.msg").JointJog
    rig = Rig(graph)
    rig.hold("joint_jog", JointJog(joint_names=["elbow_joint"], velocities=[-0.3]))
    graph.wait(lambda: rig.arm.plant.q[2] < UR_READY[2] - 0.05)
    assert np.delete(rig.arm.plant.q - UR_READY, 2) == pytest.approx(0, abs=1e-9)


def test_a_twist_in_the_axes_of_a_frame_that_only_tf_knows(graph):
    TFMessage = pytest.importorskip("tf2_msgs.msg").TFMessage
    edge = TransformStamped(child_frame_id="operator")
    edge.header.frame_id = "base_link"
    edge.transform.rotation.z = edge.transform.rotation.w = 0.5**0.5
    static = graph.node.create_publisher(TFMessage, "/tf_static", LATCHED)
    static.publish(TFMessage(transforms=[edge]))
    rig = Rig(graph)
    rig.push(0.1 * X, "operator")
    rig.travel(0.02)
    assert rig.shift() / np.linalg.norm(rig.shift()) == pytest.approx([0, 1, 0], abs=1e-2)


def test_pause_holds_and_resume_starts_from_where_the_arm_was_put(graph):
    rig = Rig(graph)
    rig.push(0.1 * Y)
    rig.travel(0.005)
    assert graph.call(Trigger, "twist_controller/pause", Trigger.Request()).success
    rig.wait_for("PAUSED")
    rig.wait_until_quiet()
    moved = rig.arm.plant.q + 0.01
    rig.arm.plant.place(moved)
    graph.wait(lambda: np.allclose(rig.node.states.q, moved))
    rig.sent.clear()
    graph.call(Trigger, "twist_controller/resume", Trigger.Request())
    graph.next(rig.sent)
    assert rig.sent[0].data == pytest.approx(moved, abs=4 * 0.01**2)


def test_when_the_driver_dies_it_brakes_and_a_new_command_starts_from_where_it_returns(graph):
    rig = Rig(graph, "velocity")
    rig.push(0.1 * Y)
    rig.travel(0.01)
    graph.remove(rig.arm)
    assert "is the driver running" in rig.wait_for("WAITING").message
    rig.wait_until_quiet()
    assert not any(rig.sent[-1].data)
    assert np.abs(np.diff([m.data for m in rig.sent], axis=0)).max() <= 4 * 0.01
    rig.arm = graph.add(SimulatedArm, initial_positions=UR_READY.tolist(), **rig.driver)
    graph.wait(lambda: "give it anew" in rig.statuses[-1].message)
    assert not rig.shift().any()
    rig.release()
    rig.wait_for("IDLE")
    rig.push(0.1 * Y)
    rig.travel(0.02)
    assert np.abs(rig.shift()[[0, 2]]).max() < 0.002


def test_bad_messages_are_refused_with_the_reason_and_good_ones_still_work(graph):
    rig = Rig(graph)
    diagnostics = graph.collect(DiagnosticArray, "/diagnostics")
    bad = [
        (lambda: rig.push([np.nan, 0, 0, 0, 0, 0]), "finite"),
        (lambda: rig.push(X, "nowhere"), "nowhere"),
        (lambda: rig.hold("joint_velocities", JointState(name=["a"], velocity=[1.0])), "joint 'a'"),
        (lambda: rig.hold("joint_velocities", JointState(name=["elbow_joint"])), "0 velocities"),
    ]
    for send, reason in bad:
        send()
        graph.wait(lambda reason=reason: reason in rig.statuses[-1].message, reason)
    graph.wait(lambda: any("refused" in d.status[0].message for d in diagnostics))
    assert not rig.sent
    rig.push(0.1 * Y)
    rig.travel(0.005)


def test_settings_change_while_moving_and_bad_ones_are_refused(graph):
    rig = Rig(graph, "velocity")
    rig.push(0.1 * Y)
    rig.travel(0.005)
    for bad in ({"max_velocity": [1.0, 1.0]}, {"pivot_frame": "x"}, {"joint_limits": "/no/file"}):
        assert not graph.set_parameters("twist_controller", **bad).successful
    assert graph.set_parameters("twist_controller", max_velocity=0.05).successful
    assert rig.wait_for("VELOCITY_LIMIT").values[1].value in ARM.joint_names
    assert np.abs(graph.next(rig.sent).data).max() <= 0.05
    assert np.abs(np.diff([m.data for m in rig.sent], axis=0)).max() <= 4 * 0.01


def test_a_new_description_stops_the_arm_first(graph):
    rig = Rig(graph, "velocity")
    rig.push(0.1 * Y)
    rig.travel(0.005)
    graph.describe(rk.to_urdf(ARM.with_limits(max_velocity=0.05)))
    rig.wait_for("VELOCITY_LIMIT")
    assert np.abs(np.diff([m.data for m in rig.sent], axis=0)).max() <= 4 * 0.01


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_brakes_and_sends_the_stop(graph, number):
    rig = Rig(graph, "velocity", spawn=True)
    rig.push(0.15 * Y)
    rig.travel(0.02)
    rig.process.send_signal(number)
    graph.wait(lambda: rig.process.poll() is not None and not any(rig.sent[-1].data))
    assert rig.process.returncode == 0
    assert np.abs(np.diff([m.data for m in rig.sent], axis=0)).max() <= 4 * 0.01


def test_a_flood_builds_no_backlog(graph):
    rig = Rig(graph)
    publisher = graph.publisher(Twist, "twist_controller/cmd_vel")
    for twist in [0.1 * X] * 2000 + [0.1 * Y]:
        publisher.publish(write_twist(twist, Twist()))
    graph.next(rig.sent)
    rig.wait_until_quiet()
    assert rig.shift()[1] > 0 and abs(rig.shift()[0]) < 0.002
