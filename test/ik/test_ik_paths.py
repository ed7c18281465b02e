import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation, Slerp
from support.arms import each_shared, random_states, shared_arm, sweep

import robot_kinematics as rk
from robot_kinematics import IKStatus
from robot_kinematics._kernels.jit.compiler import COMPILED

UR = rk.load("ur5e")
Q = np.array([0.3, -1.3, 1.6, -1.9, -1.5, 0.5])
HOME = rk.forward_kinematics(UR, Q)


def moved(xyz=(0, 0, 0), rpy=(0, 0, 0), T=HOME):
    """T shifted along the base's axes and turned about its own."""
    return rk.transform(xyz) @ T @ rk.transform(rpy=rpy)


def assert_continuous(path):
    assert np.abs(np.diff(path.samples, axis=0)).max() <= 0.02 * max(1, path.arm.length)
    assert (path.samples >= path.arm.lower).all() and (path.samples <= path.arm.upper).all()


def test_a_straight_line_agrees_with_scipy():
    end = moved((0.1, -0.2, 0.3), (1.0, 2.0, -2.5))
    poses, parts = rk.straight_line(HOME, end, 9), np.linspace(0, 1, 9)
    slerp = Slerp([0, 1], Rotation.from_matrix([HOME[:3, :3], end[:3, :3]]))
    assert_allclose(poses[:, :3, :3], slerp(parts).as_matrix(), atol=1e-12)
    assert_allclose(poses[:, :3, 3], np.linspace(HOME[:3, 3], end[:3, 3], 9), atol=1e-12)


def test_a_path_from_a_state_keeps_to_the_lines():
    poses = [moved((0.2, 0, 0)), moved((0.2, 0.2, 0), (0.5, 0, 0))]
    path = rk.solve_path(UR, poses, start=Q)
    assert path.success and path.fraction == 1 and path.warnings == []
    assert_continuous(path)
    assert_allclose(path.samples[0], Q)
    assert_allclose(rk.forward_kinematics(UR, path.q), poses, atol=1e-8)
    corners = np.array([HOME, *poses])[:, :3, 3]
    line = np.column_stack([np.interp(path.progress, [-1, 0, 1], axis) for axis in corners.T])
    assert_allclose(rk.forward_kinematics(UR, path.samples)[:, :3, 3], line, atol=1e-8)


@each_shared()
@sweep
def test_poses_of_a_joint_motion_lead_back_to_it(name):
    arm = shared_arm(name)
    ends = random_states(arm, 40)
    for a, b in zip(ends[: 20 if COMPILED else 1], ends[20:]):
        states = np.linspace(a, a + 0.2 * (b - a), 200)
        if rk.singular_values(arm, states, dimensionless=True)[:, -1].min() < 0.01:
            continue
        poses = rk.forward_kinematics(arm, states)
        path = rk.solve_path(arm, poses, a)
        assert path.success, path.message
        assert_continuous(path)
        assert_allclose(rk.forward_kinematics(arm, path.q), poses, atol=1e-5)
        if arm.dof <= 6:
            assert_allclose(path.q, states, atol=1e-5)


def test_says_where_a_path_leaves_the_workspace():
    path = rk.solve_path(UR, [moved((0, 0, 0.1)), moved((0, 0, 2))], start=Q)
    assert path.status == IKStatus.OUT_OF_REACH and not path
    assert "from pose 0 to pose 1: the path leaves the workspace" in path.message
    assert len(path.q) == 1 and 0.5 < path.fraction < 0.8
    assert abs(path.samples[-1, 2]) < 0.02  # The elbow is straight.
    assert "near a singularity" in path.warnings[0]
    with pytest.raises(rk.KinematicsError, match="leaves the workspace"):
        rk.time_path(UR, path)


def test_says_which_joint_meets_its_limit():
    arm = UR.with_limits(upper={"wrist_3_joint": 1.0})
    path = rk.solve_path(arm, moved(rpy=(0, 0, 1)), start=Q)
    assert path.status == IKStatus.JOINT_LIMITS
    assert "50% of the way from the start to pose 0: wrist_3_joint" in path.message
    assert "wrist_3_joint" in path.warnings[0]


def test_chooses_a_start_that_lasts():
    poses = [moved(rpy=(0, 0, angle)) for angle in np.linspace(0, 8, 9)]
    assert rk.solve_path(UR, poses, start=Q).status == IKStatus.JOINT_LIMITS
    assert_allclose(rk.solve_path(UR, poses, Q).q[0], Q - [0, 0, 0, 0, 0, 2 * np.pi], atol=1e-6)
    narrow = UR.with_limits(lower={"wrist_3_joint": -3.0}, upper={"wrist_3_joint": 1.0})
    path = rk.solve_path(narrow, poses[:3], Q)
    assert path.success and path.q[0, 5] < -1  # another branch
    assert_continuous(path)


def test_an_unreachable_first_pose_gives_an_empty_path():
    path = rk.solve_path(UR, [moved((3, 0, 0)), HOME])
    assert (path.status, path.fraction, path.warnings) == (IKStatus.OUT_OF_REACH, 0, [])
    assert path.q.shape == (0, 6)


def past_the_wrist_singularity(miss):
    centre = rk.forward_kinematics(UR, [0.3, -1.3, 1.6, -1.0, 0.0, 0.5])
    ends = [centre @ rk.transform(rpy=(angle, miss, 0)) for angle in (-0.2, 0.2)]
    return rk.solve_path(UR, ends, [0.3, -1.3, 1.6, -1.0, 0.2, 0.5])


def test_passes_near_a_singularity_without_a_jump_and_slowly():
    path = past_the_wrist_singularity(0.004)
    assert path.success and "near a singularity" in path.warnings[0]
    assert_continuous(path)
    trajectory = rk.time_path(UR, path, max_acceleration=100)
    near = rk.singular_values(UR, trajectory.q, dimensionless=True)[:, -1] < 0.005
    assert near.any() and (np.abs(trajectory.qd[near]) <= 0.25 * UR.max_velocity + 1e-9).all()


def test_position_only_and_free_roll_paths():
    points = HOME[:3, 3] + [[0.1, 0, 0], [0.1, 0.1, -0.1]]
    path = rk.solve_path(UR, points, start=Q, position_only=True, locked="wrist_1_joint")
    assert_allclose(rk.forward_kinematics(UR, path.q)[:, :3, 3], points, atol=1e-8)
    assert (path.samples[:, 3] == Q[3]).all()
    goal = moved((0.1, 0, 0), (0.3, 0, 3))
    path = rk.solve_path(UR, goal, start=Q, free_roll="z")
    assert_allclose(rk.forward_kinematics(UR, path.q[0])[:3, 2:], goal[:3, 2:], atol=1e-8)
    assert abs(path.q[0, 5] - Q[5]) < 0.01


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rk.solve_path(UR, np.empty((0, 4, 4))), "1 to"),
        (lambda: rk.solve_path(UR, [HOME, 2 * HOME]), "last row"),
        (lambda: rk.solve_path(UR, HOME, Q, start=Q), "not both"),
        (lambda: rk.solve_path(UR, HOME, start=Q + 7), "beyond its limits"),
        (lambda: rk.solve_path(UR, HOME, start=Q, locked={"elbow_joint": 0}), "locked at 0"),
        (lambda: rk.straight_line(HOME, HOME, 1), "count"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(rk.KinematicsError, match=words):
        call()
