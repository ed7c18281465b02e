"""Euler angles, quaternions, rotation vectors and the analytic Jacobian."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation
from support.arms import random_arm, random_states

import robot_kinematics as rk
from robot_kinematics.euler import EULER_AXES

ANGLES = np.random.default_rng(0).uniform(-np.pi, np.pi, (20, 3))
ROTATIONS = Rotation.from_rotvec(ANGLES).as_matrix()
each_form = pytest.mark.parametrize("axes", EULER_AXES)


def locks(axes):
    return (0.0, np.pi) if axes[1] == axes[3] else (np.pi / 2, -np.pi / 2)


def test_there_are_24_forms():
    assert len(set(EULER_AXES)) == 24


@each_form
def test_euler_angles_match_scipy(axes):
    sequence = axes[1:] if axes[0] == "s" else axes[1:].upper()
    expected = Rotation.from_euler(sequence, ANGLES).as_matrix()
    assert_allclose(rk.rotation_from_euler(ANGLES, axes), expected, atol=1e-14)
    assert_allclose(rk.rotation_from_euler(ANGLES[0], axes), expected[0], atol=1e-14)


@each_form
def test_euler_angles_match_transforms3d_at_gimbal_lock_too(axes):
    euler = pytest.importorskip("transforms3d.euler")
    locked = [euler.euler2mat(0.3, middle, -1.1, axes) for middle in locks(axes)]
    matrices = np.array([*ROTATIONS, *locked])
    expected = np.array([euler.mat2euler(R, axes) for R in matrices])
    singles = [rk.euler_from_rotation(R, axes) for R in matrices]
    assert_allclose(rk.euler_from_rotation(matrices, axes), expected, atol=1e-12)
    assert_allclose(singles, expected, atol=1e-12)


@each_form
def test_conventions_match_tf_transformations(axes):
    tf = pytest.importorskip("tf_transformations")
    for angles in ANGLES:
        T = tf.euler_matrix(*angles, axes)
        assert_allclose(rk.rotation_from_euler(angles, axes), T[:3, :3], atol=1e-14)
        assert_allclose(rk.euler_from_rotation(T, axes), tf.euler_from_matrix(T, axes), atol=1e-12)
        quaternion = tf.quaternion_from_euler(*angles, axes)
        assert_allclose(rk.rotation_from_quaternion(quaternion), T[:3, :3], atol=1e-14)


@each_form
def test_angles_give_the_rotation_back_near_gimbal_lock(axes):
    gaps = [0, *10.0 ** np.arange(-16, -2)]
    R = rk.rotation_from_euler([[0.7, m + gap, -2] for m in locks(axes) for gap in gaps], axes)
    R = ROTATIONS[0].T @ (ROTATIONS[0] @ R)  # with the rounding noise of a real pose
    assert_allclose(rk.rotation_from_euler(rk.euler_from_rotation(R, axes), axes), R, atol=1e-12)


@each_form
def test_analytic_jacobian_is_the_derivative_of_position_and_angles(axes):
    arm = random_arm(1)

    def coordinates(q):
        T = rk.forward_kinematics(arm, q)
        return np.concatenate([T[..., :3, 3], rk.euler_from_rotation(T, axes)], -1)

    states, step = random_states(arm, 3), 1e-6 * np.eye(6)
    expected = [(coordinates(q + step) - coordinates(q - step)).T / 2e-6 for q in states]
    assert_allclose(rk.analytic_jacobian(arm, states, axes=axes), expected, atol=1e-6)
    assert_allclose(rk.analytic_jacobian(arm, states[0], axes=axes), expected[0], atol=1e-6)


def test_analytic_jacobian_names_gimbal_lock():
    with pytest.raises(rk.KinematicsError, match="gimbal lock"):
        rk.analytic_jacobian(rk.load("planar2"), [0.1, 0.2], axes="rzyz")


def test_quaternions_and_vectors_round_trip():
    quaternions = rk.quaternion_from_rotation(ROTATIONS)
    assert (quaternions[:, 3] >= 0).all()
    assert_allclose([rk.quaternion_from_rotation(R) for R in ROTATIONS], quaternions, atol=1e-14)
    assert_allclose(rk.rotation_from_quaternion(1.01 * quaternions), ROTATIONS, atol=1e-14)
    assert_allclose(rk.rotation_from_quaternion(quaternions[3]), ROTATIONS[3], atol=1e-14)
    vectors = rk.vector_from_rotation(ROTATIONS)
    assert_allclose(rk.rotation_from_vector(vectors), ROTATIONS, atol=1e-14)
    quarter_turn = rk.transform(rpy=[0, 0, np.pi / 2])
    assert_allclose(rk.vector_from_rotation(quarter_turn), [0, 0, np.pi / 2], atol=1e-15)


@pytest.mark.parametrize("batch", [(), (0,), (2, 3)])
def test_batches_keep_their_shape(batch):
    R = rk.rotation_from_vector(np.ones((*batch, 3)))
    T = rk.transform_from_rotation(R, [1, 2, 3])
    assert_allclose(rk.inverse_transform(T) @ T, np.broadcast_to(np.eye(4), T.shape), atol=1e-14)
    assert rk.rotation_from_quaternion(rk.quaternion_from_rotation(T)).shape == (*batch, 3, 3)
    assert rk.rotation_from_euler(rk.euler_from_rotation(T)).shape == (*batch, 3, 3)
    assert rk.vector_from_rotation(R).shape == (*batch, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rk.rotation_from_euler([0, 0, 0], "xyz"), "sxyz"),
        (lambda: rk.rotation_from_euler([0, np.nan, 0]), "finite"),
        (lambda: rk.euler_from_rotation(np.diag([1, 1, -1])), "not a rotation"),
        (lambda: rk.rotation_from_quaternion([[0, 0, 0, 1], [0, 0, 0, 0]]), "row 1.*length 0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(rk.KinematicsError, match=message):
        call()


def test_models_load_without_scipy():
    code = (
        "import sys, robot_kinematics as rk;"
        "rk.to_urdf(rk.to_dh(rk.load('ur5e'), 'standard').arm());"
        "assert 'scipy' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
