"""Arms that are off their model, and what an instrument would measure on them."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import robot_kinematics as rk
from robot_kinematics.calibration.chain import with_origins

T_TIP_CAMERA = rk.transform((0.05, -0.03, 0.08), (0.1, -0.2, 1.6))
T_TIP_MARKER = rk.transform((0.02, 0.04, 0.05), (0.2, 0.1, -2.0))


def miscalibrated(arm, seed=0, shift=0.001, tilt=0.002, offset=0.01):
    """`arm` with every origin from its first joint to its tip off by these deviations."""
    random, origins = np.random.default_rng(seed), {}
    path = arm.description.path_to(arm.tip)
    for joint in path[min(path.index(j) for j in arm.body_joints if j in path) :]:
        zero = joint.pose(random.normal(0, offset * (0.1 if joint.kind == "prismatic" else 1)))
        origins[joint.name] = zero @ rk.transform(*random.normal(0, [[shift], [tilt]], (2, 3)))
    return with_origins(arm, origins)


def noisy(poses, position, rotation, seed=0):
    """Each deviation is one number, or one for each of the sensor's axes."""
    random, result = np.random.default_rng(seed), poses.copy()
    result[:, :3, 3] += random.normal(0, position, (len(poses), 3))
    turns = Rotation.from_rotvec(random.normal(0, rotation, (len(poses), 3))).as_matrix()
    result[:, :3, :3] = turns @ poses[:, :3, :3]
    return result


def seen_by_camera(arm, states, mount, start):
    """T_camera_marker, and the camera's true pose on its link. At `start` it is 0.4 m away."""
    T, at_start = rk.forward_kinematics(arm, states), rk.forward_kinematics(arm, start)
    facing = rk.transform((0.01, -0.02, 0.4), (3.0, 0.1, 0.5))
    if mount == "wrist":
        return np.linalg.inv(T @ T_TIP_CAMERA) @ at_start @ T_TIP_CAMERA @ facing, T_TIP_CAMERA
    camera = at_start @ T_TIP_MARKER @ facing
    return np.linalg.inv(camera) @ T @ T_TIP_MARKER, camera


def pose_error(A, B):
    """The RMS distance and angle between two poses, or two batches."""
    D = (np.linalg.inv(A) @ B).reshape(-1, 4, 4)
    parts = D[:, :3, 3], Rotation.from_matrix(D[:, :3, :3]).as_rotvec()
    return np.array([np.sqrt((part**2).sum(axis=1).mean()) for part in parts])


def write_measurements(path, arm, states, measured=None):
    names, columns = list(arm.joint_names), [states]
    if measured is not None:
        names += ["x", "y", "z"]
        columns.append(measured if measured.ndim == 2 else measured[:, :3, 3])
        if measured.ndim == 3:
            names += ["qx", "qy", "qz", "qw"]
            columns.append(Rotation.from_matrix(measured[:, :3, :3]).as_quat())
    np.savetxt(path, np.column_stack(columns), "%.7f", ",", header=",".join(names), comments="")
    return path


def write_tour(path, arm, states, measure=None, kind="PoseStamped", hold=1.5):
    """A bag in which the arm stops at each state. `measure(q)` is published 80 ms late."""
    rosbag2 = pytest.importorskip("rosbags.rosbag2")
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)
    types = {name.rpartition("/")[2]: made for name, made in store.types.items()}
    knots = (np.arange(len(states))[:, None] * (hold + 1) + (0, hold)).ravel()

    def at(t):
        return np.transpose([np.interp(t, knots, column) for column in states.repeat(2, 0).T])

    def header(t, frame):
        return types["Header"](types["Time"](*divmod(10**18 + round(t * 1e9), 10**9)), frame)

    def measurement(t, T):
        if kind == "WrenchStamped":
            parts = (types["Vector3"](*part) for part in T.reshape(2, 3))
            return types[kind](header(t, "tool0"), types["Wrench"](*parts))
        xyz, turn = T[:3, 3], Rotation.from_matrix(T[:3, :3]).as_quat() * (-1) ** round(t * 10)
        head, turn = header(t, "optical"), types["Quaternion"](*turn)
        if kind == "PointStamped":
            return types[kind](head, types["Point"](*xyz))
        if kind == "PoseStamped":
            return types[kind](head, types["Pose"](types["Point"](*xyz), turn))
        edges = {"tag": xyz, "tag2": xyz + 1}.items()
        moves = {name: types["Transform"](types["Vector3"](*p), turn) for name, p in edges}
        return types[kind]([types["TransformStamped"](head, *edge) for edge in moves.items()])

    t, none = np.arange(0, knots[-1], 0.02), np.empty(0)
    names, messages = list(arm.joint_names), []
    for time, q in zip(t, np.ascontiguousarray(at(t))):
        messages.append(
            ("/joint_states", types["JointState"](header(time, ""), names, q, none, none))
        )
    if measure:
        topic = "/tf" if kind == "TFMessage" else "/marker"
        messages += [(topic, measurement(*p)) for p in zip(t[::5], measure(at(t[::5] - 0.08)))]
    with rosbag2.Writer(path, version=9) as writer:
        kinds = {topic: message.__msgtype__ for topic, message in messages}
        topics = {t: writer.add_connection(t, k, typestore=store) for t, k in kinds.items()}
        for number, (topic, message) in enumerate(messages):
            writer.write(topics[topic], number, store.serialize_cdr(message, kinds[topic]))
    return path
