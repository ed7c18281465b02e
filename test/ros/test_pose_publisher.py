import functools
import math
import signal
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.arms import shared_path

import robot_kinematics as rk

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, TransformStamped, TwistStamped
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray, String

from robot_kinematics.ros.core.messages import read_pose, read_twist
from robot_kinematics.ros.core.qos import LATCHED, latched, sensor
from robot_kinematics.ros.pose_publisher import PosePublisher
from robot_kinematics.spatial import to_pose

UR = rk.load("ur5e")
Q = np.array([0.3, -1.1, 1.4, -0.8, 1.2, 0.5])
QD = np.array([0.1, -0.2, 0.3, 0.1, 0.2, -0.4])
DATA = Path(__file__).parents[1] / "data"
CALIBRATIONS = [str(DATA / "calibration_tool_v1.yaml"), str(DATA / "calibration_v1.yaml")]


def jacobian_of(message):
    return np.reshape(message.data, [dimension.size for dimension in message.layout.dim])


def test_publishes_pose_twist_jacobians_and_manipulability(graph):
    camera = {"frames.camera.parent": "wrist_1_link", "frames.camera.rpy": [0, 1, 2]}
    graph.add(PosePublisher, model="ur5e", sensor_frames=["camera", "tool0"], **camera)
    graph.drive(["extra", *UR.joint_names[::-1]], [9, *Q[::-1]], [9, *QD[::-1]], [math.nan] * 7)

    def latest(kind, topic):
        return graph.next(graph.collect(kind, f"pose_publisher/{topic}"))

    pose = latest(PoseStamped, "pose")
    assert pose.header.frame_id == "base_link"
    assert_allclose(read_pose(pose.pose), rk.forward_kinematics(UR, Q), atol=1e-12)
    assert_allclose(read_twist(latest(TwistStamped, "twist").twist), rk.frame_twist(UR, Q, QD))
    assert latest(Float64, "manipulability").data == pytest.approx(rk.manipulability(UR, Q))
    arm = UR.with_frame("camera", "wrist_1_link", rpy=(0, 1, 2))
    for topic, axes in (("", None), ("/camera", "camera"), ("/tool0", "tool0")):
        J = jacobian_of(latest(Float64MultiArray, f"jacobian{topic}"))
        assert_allclose(J, rk.jacobian(arm, Q, expressed_in=axes), atol=1e-12)


def test_says_what_it_waits_for_and_merges_partial_messages(graph):
    node = graph.add(PosePublisher, tip="pen", **{"frames.pen.xyz": [0.0, 0.0, 0.1]})
    poses = graph.collect(PoseStamped, "pose_publisher/pose")
    assert "robot_description" in node.waiting_for()
    description = graph.describe("ur5e")  # Text from a topic is never a name or a path.
    graph.wait(lambda: "broken XML" in node.waiting_for())
    description.publish(String(data=rk.to_urdf(UR)))
    graph.drive(UR.joint_names[:4], Q[:4])
    graph.wait(lambda: "positions of wrist_2_joint, wrist_3_joint on" in node.waiting_for())
    assert not poses
    graph.drive(UR.joint_names[4:], Q[4:])
    expected = rk.forward_kinematics(UR, Q) @ rk.transform((0, 0, 0.1))
    assert_allclose(read_pose(graph.next(poses).pose), expected, atol=1e-12)


def test_follows_a_changed_description_and_keeps_it_through_a_broken_one(graph):
    node = graph.add(PosePublisher)
    poses = graph.collect(PoseStamped, "pose_publisher/pose")
    description = graph.describe(rk.to_urdf(UR))
    graph.drive(UR.joint_names, Q)
    graph.next(poses)
    longer = UR.with_frame("tcp", xyz=(0, 0, 0.2), tip=True)
    description.publish(String(data=rk.to_urdf(longer)))
    graph.wait(lambda: np.allclose(read_pose(poses[-1].pose), rk.forward_kinematics(longer, Q)))
    description.publish(String(data="<robot"))
    for _ in range(20):
        graph.next(poses)
    assert node.ready and node.arm.tip == "tcp"


def test_survives_bad_messages_from_a_best_effort_driver(graph):
    graph.add(PosePublisher, model="ur5e")
    poses = graph.collect(PoseStamped, "pose_publisher/pose")
    publisher = graph.publisher(JointState, "joint_states", sensor(10))
    names = list(UR.joint_names)
    messages = [
        JointState(),
        JointState(name=names),
        JointState(name=names, position=[1.0]),
        JointState(name=names, position=[math.nan] * 6),
        JointState(name=names, position=[math.inf] * 6),
        JointState(name=names, position=Q.tolist(), velocity=[1.0]),
    ]

    def publish():
        messages.append(messages.pop(0))
        publisher.publish(messages[-1])

    graph.node.create_timer(0.005, publish)
    graph.wait(lambda: len(poses) > 10)
    for pose in poses:
        assert_allclose(read_pose(pose.pose), rk.forward_kinematics(UR, Q), atol=1e-12)


def test_runs_on_sim_time_and_forgets_states_when_it_jumps_back(graph):
    node = graph.add(PosePublisher, model="ur5e", use_sim_time=True)
    assert "/clock" in node.waiting_for()
    clock = Clock()
    clock.clock.sec = 100
    publisher = graph.publisher(Clock, "/clock")
    graph.node.create_timer(0.01, lambda: publisher.publish(clock))
    driver = graph.drive(UR.joint_names, Q)
    graph.wait(lambda: not node.waiting_for())
    driver.cancel()
    clock.clock.sec = 5
    graph.wait(lambda: node.now() == 5)
    assert "is the driver running" in node.waiting_for()
    driver.reset()
    graph.next(graph.collect(PoseStamped, "pose_publisher/pose"))


def test_a_frame_off_the_chain_needs_and_follows_its_own_joint(graph):
    path = str(shared_path("baxter"))
    node = graph.add(PosePublisher, model=path, tip="left_gripper", sensor_frames=["head_camera"])
    graph.drive(node.arm.joint_names, [0.3] * 7)
    graph.wait(lambda: "head_pan" in node.waiting_for())
    graph.drive(["head_pan"], [0.7])
    J = graph.next(graph.collect(Float64MultiArray, "pose_publisher/jacobian/head_camera"))
    turned = node.arm.replace(held={"head_pan": 0.7})
    assert_allclose(jacobian_of(J), rk.jacobian(turned, [0.3] * 7, None, "head_camera"), atol=1e-12)
    graph.wait(lambda: node.current_arm().held == {"head_pan": 0.7})


def test_frames_go_to_and_come_from_tf(graph):
    tf2_ros = pytest.importorskip("tf2_ros")
    from rclpy.time import Time
    from tf2_msgs.msg import TFMessage

    def edge(parent, child, T):
        message = TransformStamped(child_frame_id=child)
        message.header.frame_id = parent
        p, r = message.transform.translation, message.transform.rotation
        (p.x, p.y, p.z), (r.x, r.y, r.z, r.w) = to_pose(T)
        return message

    A, B, C = (rk.transform((0.1, k, 0.3), (k, 0.5, -k)) for k in (0.2, 0.9, 1.7))
    static = graph.node.create_publisher(TFMessage, "/tf_static", latched(1))
    static.publish(TFMessage(transforms=[edge("tool0", "lens", A), edge("room", "base_link", B)]))
    moving = graph.node.create_publisher(TFMessage, "/tf", 10)
    message = TFMessage(transforms=[edge("room", "drone", C)])
    timer = graph.node.create_timer(0.02, lambda: moving.publish(message))
    settings = {"frames.pen.xyz": [0.0, 0.0, 0.1], "sensor_frames": ["lens", "drone"]}
    node = graph.add(PosePublisher, model="ur5e", **settings)
    graph.drive(UR.joint_names, Q)
    graph.wait(lambda: not node.waiting_for())
    assert_allclose(node.frame_pose("lens"), rk.forward_kinematics(UR, Q) @ A, atol=1e-12)
    assert_allclose(node.frame_pose("drone"), np.linalg.inv(B) @ C, atol=1e-12)
    timer.cancel()
    graph.wait(lambda: "has not updated frame 'drone'" in node.waiting_for())

    buffer = tf2_ros.Buffer()
    listener = tf2_ros.TransformListener(buffer, graph.node)
    graph.wait(lambda: buffer.can_transform("tool0", "pen", Time()))
    assert buffer.lookup_transform("tool0", "pen", Time()).transform.translation.z == 0.1
    listener.unregister()


def test_parameters_are_checked(graph):
    with pytest.raises(rk.KinematicsError, match="gravity needs 3 values"):
        graph.add(PosePublisher, model="ur5e", gravity=[1.0])
    with pytest.raises(rk.KinematicsError, match="tip must be text"):
        graph.add(PosePublisher, model="ur5e", tip=3)
    graph.add(PosePublisher, model="ur5e")
    assert "restart" in graph.set_parameters("pose_publisher", tip="wrist_1_link").reason


def test_processes_work_together_and_end_on_a_signal(graph, tmp_path):
    arm = graph.spawn("simulated_arm", model="ur5e", initial_positions=Q.tolist())
    node = graph.spawn("pose_publisher")
    with (tmp_path / "log").open("w") as log:
        wrong = graph.spawn("pose_publisher", "/other", log, model="ur5e", tip="hand")
    assert "ur5e" in graph.next(graph.collect(String, "robot_description", LATCHED)).data
    pose = graph.next(graph.collect(PoseStamped, "pose_publisher/pose"))
    assert_allclose(read_pose(pose.pose), rk.forward_kinematics(UR, Q), atol=1e-12)
    arm.send_signal(signal.SIGINT)
    node.terminate()
    assert (arm.wait(60), node.wait(60), wrong.wait(60)) == (0, 0, 2)
    assert "unknown link 'hand'; choose one of: base_link" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("frame", ["camera", "lens"])
def test_a_sensor_frame_has_its_own_jacobian(graph, frame):
    """Against differences of the frame's pose, for an added frame and for one that TF holds."""
    if frame == "lens":
        TFMessage = pytest.importorskip("tf2_msgs.msg").TFMessage
        edge = TransformStamped(child_frame_id="lens")
        edge.header.frame_id, edge.transform.translation.y = "camera", 0.2
        static = graph.node.create_publisher(TFMessage, "/tf_static", latched(1))
        static.publish(TFMessage(transforms=[edge]))
    camera = {"parent": "wrist_1_link", "xyz": [0.1, 0.0, 0.05], "rpy": [0.0, 1.0, 2.0]}
    settings = {f"frames.camera.{key}": value for key, value in camera.items()}
    graph.add(PosePublisher, model="ur5e", sensor_frames=[frame], **settings)
    graph.drive(UR.joint_names, Q)
    arm = UR.with_frame("camera", **camera).with_frame("lens", "camera", (0, 0.2, 0))
    heard = graph.collect(Float64MultiArray, f"pose_publisher/frame_jacobian/{frame}")
    here, moved = (rk.forward_kinematics(arm, q, frame) for q in (Q, Q + 1e-7 * np.eye(6)))
    steps = np.linalg.inv(here) @ moved
    expected = np.c_[steps[:, :3, 3], rk.vector_from_rotation(steps)].T / 1e-7
    assert_allclose(jacobian_of(graph.next(heard)), expected, atol=1e-6)


@pytest.mark.parametrize("tip", ["", "tcp", "nib", "tool0"])
def test_loads_calibrations(graph, tip):
    nib = {"frames.nib.parent": "tcp", "frames.nib.xyz": [0.0, 0.0, 0.01]}
    graph.add(PosePublisher, model="ur5e", calibration=CALIBRATIONS, tip=tip, **nib)
    graph.drive(UR.joint_names, Q)
    arm = functools.reduce(rk.load_calibration, CALIBRATIONS, UR)
    expected = rk.forward_kinematics(arm.with_frame("nib", "tcp", (0, 0, 0.01)), Q, tip or "tcp")
    pose = graph.next(graph.collect(PoseStamped, "pose_publisher/pose")).pose
    assert_allclose(read_pose(pose), expected, atol=1e-12)


def test_calibrated_frames_go_to_tf(graph):
    TFMessage = pytest.importorskip("tf2_msgs.msg").TFMessage
    graph.add(PosePublisher, model="ur5e", calibration=CALIBRATIONS)
    heard, added = graph.collect(TFMessage, "/tf_static", latched(10)), {"tcp", "tracker", "target"}
    graph.wait(lambda: any({t.child_frame_id for t in m.transforms} == added for m in heard))
