"""A goal in a moving frame is taken where that frame was at the goal's stamp."""

from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, TransformStamped
from rclpy.time import Time
from sensor_msgs.msg import JointState
from support.jogging import Y
from support.twist_rig import ARM, START, Rig

import robot_kinematics as rk
from robot_kinematics.ros.core.history import SPAN, History
from robot_kinematics.ros.core.messages import write_pose
from robot_kinematics.ros.core.qos import sensor

CAMERA = {"frames.camera.xyz": [0.0, 0.05, 0.02], "frames.camera.rpy": [0.3, 0.0, 1.0]}


def test_a_wrist_cameras_late_goals_are_reached_without_overshoot(graph):
    rig = Rig(graph, driver={"lag": 0.03, "noise": 1e-4}, **CAMERA)
    states = graph.collect(JointState, "joint_states", sensor(1000))
    goal, shifts = rk.transform(0.1 * Y[:3]) @ START, []
    publisher = graph.publisher(PoseStamped, "twist_controller/target_pose")
    graph.wait(lambda: len(states) > 40)

    def see():
        state = states[-30]  # 300 ms ago
        message = PoseStamped()
        message.header.frame_id, message.header.stamp = "camera", state.header.stamp
        T_base_camera = rk.forward_kinematics(rig.node.arm, state.position, "camera")
        write_pose(np.linalg.inv(T_base_camera) @ goal, message.pose)
        publisher.publish(message)
        shifts.append(rig.shift()[1])

    graph.node.create_timer(1 / 30, see)
    graph.wait(lambda: sum(abs(shift - 0.1) < 1e-3 for shift in shifts) > 20)
    assert max(shifts) < 0.101


def test_a_stamp_from_before_the_history_is_refused_only_in_a_moving_frame(graph):
    rig, message = Rig(graph, **CAMERA), PoseStamped()
    message.header.frame_id, message.header.stamp.sec = "camera", 1
    rig.hold("target_pose", message)
    assert "Synchronise the clocks" in rig.wait_for("REFUSED").message and not rig.sent
    message.header.frame_id = ARM.base
    write_pose(rk.transform(0.02 * Y[:3]) @ START, message.pose)
    rig.travel(0.015)


def test_a_tf_frame_is_interpolated_along_the_shorter_arc(graph):
    node = Rig(graph).node
    for second, x, angle, sign in ((100, 0.0, 0.0, 1), (102, 1.0, 2.0, -1)):
        edge = TransformStamped(child_frame_id="drone")
        edge.header.frame_id, edge.header.stamp = ARM.base, Time(seconds=second).to_msg()
        edge.transform.translation.x, turn = x, edge.transform.rotation
        turn.z, turn.w = sign * np.sin(angle / 2), sign * np.cos(angle / 2)
        node.tf._store(SimpleNamespace(transforms=[edge]), node.now())
    for stamp, share in ((100.5, 0.25), (103.0, 1.0), (0.0, 1.0)):
        expected = rk.transform((share, 0, 0), (0, 0, 2 * share))
        assert node.frame_pose_at("drone", stamp) == pytest.approx(expected, abs=1e-9)
    with pytest.raises(rk.KinematicsError, match="the TF frame 'drone'"):
        node.frame_pose_at("drone", 99.0)


def test_a_history_is_bounded_and_survives_disorder_and_a_new_clock():
    history = History("x")
    for stamp in [*range(100), 98.5, 99]:
        history.add(stamp, stamp)
    assert history.around(98.25) == (98, 99, 0.25)
    with pytest.raises(rk.KinematicsError, match="before the latest state of x"):
        history.around(97 - SPAN)
    history.add(3, "anew")
    assert history.around(98.25)[0] == "anew"
