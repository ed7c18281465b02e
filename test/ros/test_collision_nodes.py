"""Collision parameters and identified files in running nodes."""

import numpy as np
import pytest

pytest.importorskip("rclpy")
pytest.importorskip("coal")

from sensor_msgs.msg import JointState
from support.jogging import UR_READY, Z
from support.recordings import VERSION_1
from support.twist_rig import ARM, START, Rig

import robot_kinematics as rk
from robot_kinematics.ros.gravity_compensator import GravityCompensator
from robot_kinematics.ros.twist_controller import TwistControllerNode


def test_a_floor_set_at_run_time_stops_the_arm_and_lets_it_leave(graph, tmp_path):
    rig, floor = Rig(graph), START[2, 3] - 0.06
    (tmp_path / "cell.yaml").write_text(f"floor: {floor}")
    assert graph.set_parameters(
        "twist_controller", obstacles=str(tmp_path / "cell.yaml")
    ).successful
    refused = graph.set_parameters("twist_controller", obstacles="{flor: 0}")
    assert not refused.successful and "floor" in refused.reason
    rig.push(-0.2 * Z)
    assert "floor" in rig.wait_for("COLLISION").message
    rig.release()
    rig.wait_until_quiet()
    assert rig.shift()[2] > -0.045
    rig.push(0.2 * Z)
    graph.wait(lambda: rig.shift()[2] > 0.02, "the tool to rise")


def test_missing_geometry_stops_the_controller_until_checking_is_off(graph):
    mesh = '<collision><geometry><mesh filename="package://gone/a.stl"/></geometry></collision>'
    urdf = rk.to_urdf(ARM).replace("</link>", f"{mesh}</link>", 1)
    graph.drive(ARM.joint_names, UR_READY)
    node = graph.add(TwistControllerNode, robot_description=urdf)
    graph.wait(lambda: "'gone'" in node.waiting_for(), "the refusal")
    assert "check_collisions" in node.waiting_for()
    assert graph.set_parameters("twist_controller", check_collisions=False).successful
    graph.wait(lambda: not node.waiting_for(), "the controller to be ready")


def test_the_model_follows_the_fingers(graph):
    panda = rk.load("panda")
    graph.drive([*panda.joint_names, "panda_finger_joint1"], [0, 0, 0, -1.5, 0, 1.5, 0, 0.04])
    node = graph.add(TwistControllerNode, model="panda")
    opened = lambda: node.collisions.model.arm.held.get("panda_finger_joint1") == 0.04  # noqa: E731
    graph.wait(opened, "the fingers to open")
    assert node.collisions.model is node.collisions.model


def test_a_finger_that_is_never_reported_counts_as_its_whole_range(graph):
    panda, q = rk.load("panda"), [0, 0, 0, -1.5, 0, 1.5, 0]
    graph.drive(panda.joint_names, q)
    node = graph.add(TwistControllerNode, model="panda")
    graph.wait(lambda: not node.waiting_for(), "the controller to be ready")
    assert node.collisions.model.unknown == {"panda_finger_joint1"}
    assert not node.collisions.waiting_for(np.array(q))
    graph.drive(["panda_finger_joint1"], [0.0])
    graph.wait(lambda: not node.collisions.model.unknown, "the fingers to be heard")


def test_gravity_compensator_holds_the_identified_arm_and_payload(graph):
    arm, gravity = rk.load("planar2"), [0.0, -9.81, 0.0]
    graph.drive(arm.joint_names, [0, 0])
    graph.add(GravityCompensator, model="planar2", gravity=gravity, identified=[str(VERSION_1)])
    torques = graph.next(graph.collect(JointState, "gravity_compensator/torques"))
    np.testing.assert_allclose(torques.effort, 9.81 * np.array([0.5 + 0.7 + 0.45, 0.2 + 0.2]))
