import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from support.arms import each_shared, random_arm, random_states, random_urdf, reference, shared_arm

import robot_kinematics as rk
from robot_kinematics._kernels.linalg.trigonometry import sincos

UR = rk.load("ur5e")


def close(actual, expected, tolerance=1e-12):
    assert_allclose(actual, expected, rtol=0, atol=tolerance)


@each_shared()
def test_matches_the_references(name):
    arm, expected = shared_arm(name), reference(name)
    for function, key in ((rk.forward_kinematics, "pose"), (rk.jacobian, "jacobian")):
        close(function(arm, expected["q"]), expected[key], 1e-8)
        close([function(arm, q) for q in expected["q"]], expected[key], 1e-8)


@pytest.mark.parametrize("dof", [1, 2, 3, 6, 7, 12, 30])
def test_matches_pinocchio_on_random_chains(dof):
    pin = pytest.importorskip("pinocchio")
    arm, model = random_arm(dof, dof), pin.buildModelFromXML(random_urdf(dof, dof))
    data = model.createData()
    for q in random_states(arm, 5):
        pin.framesForwardKinematics(model, data, q)
        T_base_world = data.oMf[model.getFrameId("base")].inverse()
        for frame in arm.frame_names:
            index = model.getFrameId(frame)
            pose = (T_base_world * data.oMf[index]).homogeneous
            close(rk.forward_kinematics(arm, q, frame), pose, 1e-9)
            local = pin.computeFrameJacobian(model, data, q, index, pin.LOCAL).reshape(6, dof)
            close(rk.jacobian(arm, q, frame, expressed_in=frame), local, 1e-9)
            close(rk.jacobian(arm, q, frame), np.kron(np.eye(2), pose[:3, :3]) @ local, 1e-9)


@each_shared()
def test_every_frames_jacobian_matches_central_differences(name):
    arm, step = shared_arm(name), 1e-6
    q, qd = random_states(arm, 2)
    steps = step * np.eye(arm.dof)
    for frame, twist in zip(arm.frame_names, rk.link_velocities(arm, q, qd)):
        after, before = (rk.forward_kinematics(arm, q + s, frame) for s in (steps, -steps))
        turn = Rotation.from_matrix(after[:, :3, :3] @ before[:, :3, :3].swapaxes(1, 2))
        J = np.hstack([(after - before)[:, :3, 3], turn.as_rotvec()]).T / (2 * step)
        close(rk.jacobian(arm, q, frame), J, 1e-8)
        close(twist, rk.jacobian(arm, q, frame) @ qd)


def test_axes_of_any_frame_only_rotate_the_result():
    arm = random_arm(3)
    Q, QD = random_states(arm, 11), random_states(arm, 11, seed=1)
    J = rk.jacobian(arm, Q, "link3")
    for axes in ("world", "side", "tip"):
        R = rk.forward_kinematics(arm, Q, axes)[:, :3, :3].swapaxes(1, 2)
        expected = np.concatenate([R @ J[:, :3], R @ J[:, 3:]], axis=1)
        close(rk.jacobian(arm, Q, "link3", axes), expected)
        close(rk.reexpress_jacobian(J, R), expected)
        twists = np.einsum("kij,kj->ki", expected, QD)
        close(rk.frame_twist(arm, Q, QD, "link3", axes), twists)
        close(rk.reexpress_twist(rk.frame_twist(arm, Q, QD, "link3"), R), twists)


def test_shifting_gives_the_other_frames_jacobian_and_keeps_power():
    arm = UR.with_frame("pen", xyz=(0.1, -0.2, 0.3))
    q, qd, wrench = random_states(arm, 3)
    offset = (rk.forward_kinematics(arm, q, "pen") - rk.forward_kinematics(arm, q))[:3, 3]
    close(rk.shift_jacobian(rk.jacobian(arm, q), offset), rk.jacobian(arm, q, "pen"))
    twist, R = rk.frame_twist(arm, q, qd), rk.transform(rpy=(1, 2, 3))[:3, :3]
    close(rk.shift_twist(twist, offset), rk.frame_twist(arm, q, qd, "pen"))
    close(rk.shift_twist(twist, offset) @ rk.shift_wrench(wrench, offset), twist @ wrench)
    close(rk.reexpress_twist(twist, R) @ rk.reexpress_wrench(wrench, R), twist @ wrench)
    assert rk.shift_twist(np.ones((4, 1, 6)), np.ones((5, 3))).shape == (4, 5, 6)


def test_sine_and_cosine_are_exact_to_rounding():
    for angle in np.r_[np.linspace(-7, 7, 1001), np.arange(-8, 9) * np.pi / 2, 1e5, -3e7]:
        close(sincos(angle), (np.sin(angle), np.cos(angle)), 1e-15)


@pytest.mark.parametrize("count", [0, 1, 7, 8, 9, 50_001])
def test_a_batch_equals_its_single_calls(count):
    Q = random_states(UR, count)
    J = rk.jacobian(UR, Q)
    assert J.shape == (count, 6, 6)
    for k in {*range(0, count, 97), *range(count)[-9:]}:
        close(J[k], rk.jacobian(UR, Q[k]))


def test_takes_lists_views_and_other_number_types():
    Q = np.arange(24).reshape(4, 6)
    expected = rk.forward_kinematics(UR, Q.astype(float))
    wide = np.repeat(Q, 2, axis=1).astype(float)
    for given in (
        Q,
        Q.tolist(),
        Q.astype("f4"),
        Q.astype(">f8"),
        np.asfortranarray(Q),
        wide[:, ::2],
    ):
        close(rk.forward_kinematics(UR, given), expected)
        close(rk.forward_kinematics(UR, given[1]), expected[1])
    close(rk.forward_kinematics(UR, Q.reshape(2, 2, 6)), expected.reshape(2, 2, 4, 4))
    close(rk.frame_twist(UR, Q[0], Q), Q @ rk.jacobian(UR, Q[0]).T)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rk.jacobian(UR, [0] * 5), "needs 6 values.*shoulder_pan_joint"),
        (lambda: rk.jacobian(UR, np.zeros((3, 7))), r"shape \(3, 7\)"),
        (lambda: rk.jacobian(UR, [0, 0, np.nan, 0, 0, 0]), r"q\[2\] is nan"),
        (lambda: rk.jacobian(UR, [[0] * 6, [np.inf] * 6]), r"q\[1, 0\] is inf"),
        (lambda: rk.jacobian(UR, None), "needs 6 values"),
        (lambda: rk.jacobian(UR, "home"), "must be numbers"),
        (lambda: rk.jacobian(UR, [[0] * 6, [0]]), "rows of equal length"),
        (lambda: rk.jacobian(UR, [0] * 6, "hand"), "unknown frame 'hand'.*tool0"),
        (lambda: rk.forward_kinematics(UR, [0] * 6, ["a"]), "unknown frame"),
        (lambda: rk.frame_twist(UR, np.zeros((2, 6)), np.zeros((3, 6))), "batches differ"),
        (lambda: rk.damped_least_squares(UR, [0] * 6, [0] * 3), "twist has shape"),
        (lambda: rk.reexpress_twist([0] * 6, np.diag([1, 1, -1])), "not a rotation"),
        (lambda: rk.reexpress_twist([0] * 6, np.eye(4)), r"needs \(3, 3\)"),
        (lambda: rk.shift_wrench([np.nan] * 6, [0] * 3), r"wrench\[0\] is nan"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(rk.KinematicsError, match=message):
        call()


def test_arms_are_immutable_and_serve_threads_and_pickles():
    Q = random_states(UR, 200)
    with ThreadPoolExecutor(4) as pool:
        close(list(pool.map(lambda q: rk.jacobian(UR, q), Q)), rk.jacobian(UR, Q))
    arm = UR.with_frame("pen", xyz=(0, 0, 0.1), tip=True).with_limits(max_velocity=1)
    copy = pickle.loads(pickle.dumps(arm))
    assert_array_equal(rk.jacobian(copy, Q), rk.jacobian(arm, Q))
    assert_array_equal(copy.max_velocity, [1] * 6)
    with pytest.raises(AttributeError):
        arm.tip = "tool0"
    with pytest.raises(ValueError, match="read-only"):
        arm.lower[0] = 0


@pytest.mark.parametrize("dof", [1, 2, 4, 6, 7, 20])
def test_singular_values_match_lapack(dof):
    arm = random_arm(dof, dof)
    Q = random_states(arm, 20)
    expected = np.linalg.svd(rk.jacobian(arm, Q), compute_uv=False)
    close(rk.singular_values(arm, Q), expected)
    close(rk.singular_values(arm, Q[0]), expected[0])
    assert_allclose(rk.manipulability(arm, Q), expected.prod(1), rtol=1e-9)


def test_singular_values_are_accurate_at_a_singularity():
    for q in (np.zeros(6), np.full(6, 1e-9)):
        close(rk.singular_values(UR, q), np.linalg.svd(rk.jacobian(UR, q))[1], 1e-14)
    assert_array_equal(rk.singular_values(UR, np.zeros(6), "base_link"), np.zeros(6))


@pytest.mark.parametrize("dof", [6, 7])
def test_damping_is_zero_away_from_singularities(dof):
    arm = random_arm(1, dof)
    Q = random_states(arm, 200)
    Q = Q[rk.singular_values(arm, Q, dimensionless=True)[:, -1] > 0.03]
    twist = np.array([0.1, -0.2, 0.3, 0.4, 0.1, -0.5])
    assert len(Q) > 10
    qd = rk.damped_least_squares(arm, Q, twist, expressed_in="side")
    close(rk.frame_twist(arm, Q, qd, expressed_in="side"), np.tile(twist, (len(Q), 1)))


def test_damping_grows_smoothly_and_bounds_the_speed():
    Q = np.tile([0.0, -1.0, 0.0, -1.0, 1.0, 0.0], (2001, 1))
    Q[:, 2] = np.linspace(-0.6, 0.6, len(Q))  # through the stretched elbow
    qd = rk.damped_least_squares(UR, Q, [0.1, 0, 0.1, 0, 0, 0])
    assert np.linalg.norm(qd, axis=1).max() < 1.2 / 0.03 * np.hypot(0.1, 0.1) / UR.length
    assert np.abs(np.diff(qd, 2, axis=0)).max() < 1e-3
