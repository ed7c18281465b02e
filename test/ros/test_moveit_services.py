import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.arms import random_arm, random_states, random_urdf

import robot_kinematics as rk

pytest.importorskip("rclpy")
pytest.importorskip("moveit_msgs")

from moveit_msgs.msg import (
    Constraints,
    JointConstraint,
    MoveItErrorCodes,
    OrientationConstraint,
    PositionIKRequest,
    RobotState,
)
from moveit_msgs.srv import GetPositionFK, GetPositionIK
from support.ik_client import HOME, UR, Q, stamped, start_server, state

from robot_kinematics.ros.core.messages import read_pose
from robot_kinematics.ros.ik_server import IKServer
from robot_kinematics.ros.io.moveit_services import Code


def compute_ik(graph, **fields):
    request = GetPositionIK.Request(ik_request=PositionIKRequest(**{"group_name": "arm", **fields}))
    answer = graph.call(GetPositionIK, "ik_server/compute_ik", request)
    return answer.error_code.val, answer.solution.joint_state.position


def compute_fk(graph, links, frame="", **fields):
    request = GetPositionFK.Request(fk_link_names=links, **fields)
    request.header.frame_id = frame
    return graph.call(GetPositionFK, "ik_server/compute_fk", request)


def test_the_codes_are_moveits():
    assert all(getattr(MoveItErrorCodes, code.name) == code for code in Code)


def test_seeds_and_error_codes(graph):
    start_server(graph, group_names=["arm"])
    home = stamped(HOME, "base_link")
    code, q = compute_ik(graph, pose_stamped=home, avoid_collisions=True)
    assert code == 1
    assert_allclose(q, Q, atol=1e-7)
    seed = RobotState(joint_state=state([-5], ["wrist_3_joint"]))
    _, q = compute_ik(graph, pose_stamped_vector=[home], ik_link_names=["tool0"], robot_state=seed)
    assert_allclose(q, Q - [0, 0, 0, 0, 0, 2 * np.pi], atol=1e-7)
    below = JointConstraint(joint_name="elbow_joint", position=0.0, tolerance_below=3.0)
    _, q = compute_ik(graph, pose_stamped=home, constraints=Constraints(joint_constraints=[below]))
    assert q[2] < 0
    assert_allclose(rk.forward_kinematics(UR, q), HOME, atol=1e-7)
    for fields, code in [
        ({"group_name": "gripper"}, -15),
        ({"constraints": Constraints(orientation_constraints=[OrientationConstraint()])}, -16),
        ({"robot_state": RobotState(joint_state=state([1, 2]))}, -17),
        ({"ik_link_name": "nowhere"}, -18),
        ({"pose_stamped_vector": [home, home]}, -18),
        ({"pose_stamped": stamped(HOME, "nowhere")}, -21),
        ({"pose_stamped": stamped(rk.transform((3, 0, 0)))}, -31),
    ]:
        assert compute_ik(graph, **{"pose_stamped": home, **fields})[0] == code
    assert compute_fk(graph, []).error_code.val == -18
    assert compute_fk(graph, ["tool0"], "nowhere").error_code.val == -21
    partial = compute_fk(graph, ["nowhere", "tool0"], "base_link")
    assert (partial.error_code.val, partial.fk_link_names) == (-18, ["tool0"])
    assert_allclose(read_pose(partial.pose_stamped[0].pose), HOME, atol=1e-12)


def test_an_empty_frame_is_the_root_and_not_the_base(graph):
    arm = random_arm(1)
    graph.add(IKServer, robot_description=random_urdf(1), base="base", tip="tip")
    q = random_states(arm, 1)[0]
    seed = RobotState(joint_state=state(q, arm.joint_names))
    (pose,) = compute_fk(graph, ["tip"], robot_state=seed).pose_stamped
    assert pose.header.frame_id == "world"
    T_base_world = rk.forward_kinematics(arm, q, "world")
    assert_allclose(T_base_world @ read_pose(pose.pose), rk.forward_kinematics(arm, q), atol=1e-12)
    pose.header.frame_id = ""
    assert_allclose(compute_ik(graph, pose_stamped=pose, robot_state=seed)[1], q, atol=1e-7)


def test_avoid_collisions_is_honoured(graph):
    pytest.importorskip("coal")
    start_server(graph, obstacles="{floor: 0.0}")
    low = stamped(HOME @ rk.transform((0, 0, HOME[2, 3] + 0.05)), "base_link")
    assert compute_ik(graph, pose_stamped=low)[0] == 1
    assert compute_ik(graph, pose_stamped=low, avoid_collisions=True)[0] == -31
