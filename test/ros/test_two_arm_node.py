"""Two arms in one twist_controller, beside a simulated robot."""

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger
from support.jogging import RZ, UR_READY, X, Y, Z
from support.lockstep import ROUGH, Lockstep, joint_chunk, joints, pose, pose_chunk, twist
from support.mesh_arms import share
from support.two_arms import pair_parameters

import robot_kinematics as rk
from robot_kinematics.ros.core.messages import read_pose
from robot_kinematics.ros.twist_controller import TwistControllerNode

FACING = UR_READY - [0.27, 0, 0, 0, 0, 0]  # The tool is on the line between the two bases.
LATE = {**ROUGH, "delay": 0.06}
UNTUCKED = [-0.08, -1, -1.19, 1.94, 0.67, 1.03, -0.5, 0.08, -1, 1.19, 1.94, -0.67, 1.03, 0.5]


def controllers(*names, topic="position_commands"):
    return {f"controllers.{name}.topic": f"simulated_arm/{name}/{topic}" for name in names}


def pair(graph, torso=False, driver=ROUGH, **settings):
    start = np.r_[[0.0] * torso, FACING, FACING]
    return Lockstep(graph, pair_parameters(torso, apart=1.6), start, driver, 100, **settings)


def baxter(graph, driver=ROUGH, **settings):
    urdf = share() / "example-robot-data/robots/baxter_description/urdf/baxter.urdf"
    tips = {f"arms.{side}.tip": f"{side}_gripper" for side in ("left", "right")}
    model = {"model": str(urdf), "package_dirs": [str(share())], **tips}
    return Lockstep(graph, model, UNTUCKED, driver, 100, **settings)


def shifted(T, *xyz):
    return rk.transform(xyz) @ T


@pytest.mark.parametrize(
    "settings",
    [
        {},
        controllers("left", "right"),
        {"output": "velocity", **controllers("left", "right", topic="velocity_commands")},
        {"output": "trajectory", **controllers("left", "right", topic="joint_trajectory")},
    ],
    ids=["one controller", "position", "velocity", "trajectory"],
)
def test_each_arm_follows_its_own_topics_in_its_own_base(graph, settings):
    rig = pair(graph, **settings)
    left, right = rig.tip(), rig.tip(index=1)
    rig.run(1.0, right__twist=twist(0.1 * Y))
    rig.run(1.0)
    assert rig.tip() == pytest.approx(left, abs=0.001)
    assert rig.tip(index=1) == pytest.approx(shifted(right, 0, 0.118, 0), abs=0.003)
    rig.send("left/pose_chunk", pose_chunk([1.0], [shifted(left, 0, 0, 0.05)]))
    T_world_base = rk.transform((0.8, 0, 0), (0, 0, np.pi))
    seen = rig.collect(PoseStamped, "right/tracking/target")
    rig.run(2.0, right__target_pose=pose(T_world_base @ right, "world"))
    assert rig.tip() == pytest.approx(shifted(left, 0, 0, 0.05), abs=0.001)
    assert rig.tip(index=1) == pytest.approx(right, abs=0.001)
    rig.until(lambda: seen)
    rig.run(0.1, right__target_pose=pose(right))
    assert read_pose(seen[-1].pose) == pytest.approx(right, abs=1e-6)
    assert seen[-1].header.frame_id == "right_base_link"


@pytest.mark.parametrize("robot", ["ur5e", "baxter"])
@pytest.mark.parametrize("kind", ["twist", "target_pose"])
def test_the_margin_holds_head_on_with_states_60_ms_late(graph, robot, kind):
    quick = {"max_linear_speed": 0.6, **controllers("left", "right")}
    rig = (pair if robot == "ur5e" else baxter)(graph, driver=LATE, **quick)
    root = rig.node.arm.base
    a, b = (rig.node.frame_pose(arm.tip) for arm in rig.arms)
    if kind == "twist":
        way = np.r_[b[:3, 3] - a[:3, 3], 0, 0, 0]
        left, right = (twist(sign * 0.6 * way / np.linalg.norm(way), root) for sign in (1, -1))
    else:
        a[:3, 3], b[:3, 3] = b[:3, 3].copy(), a[:3, 3].copy()
        left, right = pose(a, root), pose(b, root)
    states = rig.run(3.0, **{f"left__{kind}": left, f"right__{kind}": right})
    model = rig.node.collisions.model
    assert not model.in_collision(states, 0.019).any()
    near = [model.colliding_pair(q, 0.04) for q in states[model.in_collision(states, 0.04)]]
    assert {"left", "right"} in [{name.split("_")[0] for name in names} for names in near]


def test_two_leader_arms_out_of_step_and_one_that_stops(graph):
    rig = pair(graph, max_linear_speed=1.0)
    names, start = [arm.joint_names for arm in rig.arms], rig.robot.plant.q
    states = []
    for k in range(250):
        lead = FACING - 0.1 * (1 - np.cos(0.02 * k))
        if k % 2:
            rig.send("right/target_joints", joints(names[1], lead))
        elif k < 100:
            rig.send("left/target_joints", joints(names[0], lead))
        rig.tick()
        states.append(rig.robot.plant.q - start)
    expected = -0.1 * (1 - np.cos(0.02 * (np.arange(250) - 1.5)))  # The plant lags.
    assert np.abs(np.array(states)[50:, 6:] - expected[50:, None]).max() < 0.003
    assert np.abs(np.array(states)[50:100, :6] - expected[50:100, None]).max() < 0.003
    assert np.diff(states, axis=0)[100:, :6].max() < 1e-4  # It stops, and does not come back.
    assert states[-1][:6] == pytest.approx(expected[102], abs=0.015)


def test_a_policy_commands_every_joint_and_arms_take_one_kind_of_command_at_a_time(graph):
    rig = pair(graph)
    names, goal = rig.node.arm.joint_names, rig.robot.plant.q - 0.1
    rig.send("joint_chunk", joint_chunk(names, [1.0], [goal]))
    assert rig.run(2.0)[-1] == pytest.approx(goal, abs=0.001)
    right, push = rig.tip(index=1), lambda: rig.send("left/twist", twist(0.001 * Z))
    rig.run(0.1, left__twist=twist(0.001 * Z))
    both = lambda: (push(), rig.send("right/target_pose", pose(shifted(right, 0, 0, 0.1))))  # noqa: E731
    assert "left is following twists" in rig.wait_for("REFUSED", both).message
    assert rig.tip(index=1) == pytest.approx(right, abs=1e-4)
    wrong = lambda: rig.send("left/joint_velocities", JointState(name=names[-1:], velocity=[1.0]))  # noqa: E731
    rig.until(lambda: "right_wrist_3_joint" in rig.statuses[-1].message, wrong)


def test_a_pause_ends_every_arms_command(graph):
    rig = pair(graph)
    left, right = rig.tip(), rig.tip(index=1)
    rig.send("left/pose_chunk", pose_chunk([0.5, 5.0], [left, shifted(left, 0, 0, 0.2)]))
    rig.run(0.1)
    rig.call(Trigger, "pause")
    rig.call(Trigger, "resume")
    rig.run(2.0, right__target_pose=pose(right))
    assert rig.tip() == pytest.approx(left, abs=0.001)


def test_a_shared_torso_serves_one_hand_while_the_other_stays(graph):
    torso = {"controllers.shared.joints": ["waist"], **controllers("left", "right", "shared")}
    rig = pair(graph, torso=True, **torso)
    left, right = rig.tip(), rig.tip(index=1)
    hand = lambda t: pose(rk.transform((0, 0.1 * (1 - np.cos(np.pi * min(t / 2, 1))), 0)))  # noqa: E731
    states = rig.run(3.0, left__clutch=Bool(data=True), left__relative_pose=hand)
    assert rig.tip() == pytest.approx(shifted(left, 0, 0.2, 0), abs=0.001)
    assert np.abs(rig.tip(states, 1) - right).max() < 0.002 and abs(states[-1, 0]) > 0.02


@pytest.mark.parametrize("robot", [pair, baxter])
def test_locked_hands_carry_one_object(graph, robot):
    rig = robot(graph)
    group, tips = rig.node.arm, [arm.tip for arm in rig.arms]
    assert rig.call(SetBool, "lock_hands", data=True).success
    carry = twist(0.05 * Z + 0.03 * X + 0.1 * RZ)
    states = [rig.run(1.5, twist=carry)]
    assert "come to rest" in rig.call(SetBool, "lock_hands", data=False).message
    assert graph.set_parameters("twist_controller", max_linear_speed=0.2).successful
    states += [rig.run(1.5, left__twist=carry), rig.run(1.0)]
    a, b = (rk.forward_kinematics(group, np.vstack(states), tip) for tip in tips)
    grips = np.linalg.inv(a) @ b
    assert np.abs(grips - grips[0]).max() < 0.002 and b[-1, 2, 3] - b[0, 2, 3] > 0.1
    push = lambda: rig.send("right/twist", twist(0.05 * Z))  # noqa: E731
    assert "locked together" in rig.wait_for("REFUSED", push).message
    assert rig.call(SetBool, "lock_hands", data=False).success
    left, right = rig.tip(), rig.tip(index=1)
    rig.run(0.5, right__twist=twist(-0.05 * Z))
    assert (
        rig.tip() == pytest.approx(left, abs=1e-3) and rig.tip(index=1)[2, 3] < right[2, 3] - 0.01
    )


def test_a_joint_with_no_controller_or_a_half_dry_run_is_refused(graph):
    model = pair_parameters(torso=True)
    node = graph.add(
        TwistControllerNode,
        **model,
        **{"controllers.left.topic": "", "controllers.right.topic": ""},
    )
    graph.drive(node.arm.joint_names, np.r_[0, FACING, FACING])
    graph.wait(lambda: "to hold each of waist" in node.waiting_for())
    with pytest.raises(rk.KinematicsError, match="a topic of its own, or none"):
        graph.add(
            TwistControllerNode, **model, **controllers("left"), **{"controllers.right.topic": ""}
        )


def test_the_move_action_takes_either_arm_unless_the_hands_are_locked(graph, interfaces):
    from robot_kinematics_interfaces.action import Move

    rig, client = pair(graph), ActionClient(graph.node, Move, "twist_controller/move")

    def move(**goal):
        rig.until(client.server_is_ready)
        sent = client.send_goal_async(Move.Goal(**goal))
        rig.until(sent.done)
        ended = sent.result().get_result_async()
        rig.until(ended.done)
        return ended.result().result

    start, turn = rig.robot.plant.q, joints(["right_shoulder_pan_joint"], [FACING[0] + 0.2])
    assert rig.call(SetBool, "lock_hands", data=True).success
    assert "locked together" in move(joints=turn).message
    assert rig.call(SetBool, "lock_hands", data=False).success
    assert move(joints=turn).status == "arrived"
    assert rig.robot.plant.q == pytest.approx(start + 0.2 * np.eye(12)[6], abs=0.003)
