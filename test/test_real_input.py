"""Input as programs and encoders really give it: batches, tensors, rounding and stray counts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from support.arms import random_states

import robot_kinematics as rk

UR = rk.load("ur5e")
Q = np.array([0.3, -1.3, 1.6, -1.9, -1.5, 0.5])
HOME = rk.forward_kinematics(UR, Q)
COUNT = 2 * np.pi / 4096  # of a 12-bit encoder


class Tensor:
    """As PyTorch's in bfloat16, which NumPy cannot read. With a gradient it is a RuntimeError."""

    def __init__(self, values, error=TypeError):
        bits = np.array(values, np.float32).view(np.uint32)
        self.values = ((bits + 0x8000) & 0xFFFF0000).astype(np.uint32).view(np.float32)
        self.error = error

    def __array__(self, *_, **__):
        raise self.error("Got unsupported ScalarType BFloat16")

    def tolist(self):
        return self.values.tolist()


def nearest_rigid(T):
    exact = np.array(T, float)
    u, _, vt = np.linalg.svd(exact[..., :3, :3])
    exact[..., :3, :3] = u @ vt
    return exact


def test_transform_takes_batches():
    xyz, rpy = np.random.default_rng(0).uniform(-3, 3, (2, 5, 3))
    T = rk.transform(xyz[:2, None], rpy)
    assert T.shape == (2, 5, 4, 4)
    assert_allclose(T[1, :, :3, :3], Rotation.from_euler("xyz", rpy).as_matrix(), atol=1e-14)
    assert_allclose(T[1, 3], rk.transform(xyz[1], rpy[3]), atol=1e-15)
    assert_array_equal(rk.transform(xyz)[:, :3, 3], xyz)
    with pytest.raises(rk.KinematicsError, match="batches differ"):
        rk.transform(xyz[:2], rpy)


@pytest.mark.parametrize("batch", [(), (0,), (3,), (2, 11)])
def test_forward_kinematics_gives_several_frames(batch):
    arm = UR
    for k in range(70):  # more than one kernel call can choose among
        arm = arm.with_frame(f"marker{k}", UR.frame_names[k % 8], xyz=(0.01 * k, 0, 0.1))
    q = np.random.default_rng(1).uniform(-3, 3, (*batch, 6))
    for frames in (arm.frame_names, [arm.tip], ["marker69", arm.base, "marker3", "marker69"]):
        each = [rk.forward_kinematics(arm, q, frame) for frame in frames]
        assert_allclose(rk.forward_kinematics(arm, q, frames), np.stack(each, -3), atol=1e-14)


@pytest.mark.parametrize("frames, words", [([], "empty"), (["tool0", "tol0"], "tol0"), (3, "3")])
def test_a_bad_list_of_frames_is_explained(frames, words):
    with pytest.raises(rk.KinematicsError, match=words):
        rk.forward_kinematics(UR, Q, frames)


@pytest.mark.parametrize("rounded", [lambda T: T.round(3), np.float16, lambda T: Tensor(T).values])
def test_a_rounded_rotation_counts_as_the_nearest_true_one(rounded):
    states = Q + np.random.default_rng(2).uniform(-0.3, 0.3, (500, 6))
    T = rk.forward_kinematics(UR, states)
    T[[7, 499]] = rounded(T[[7, 499]])
    given, exact = T.copy(), nearest_rigid(T)
    result = rk.solve_ik(UR, T, states)
    assert result.success.all()
    assert_allclose(rk.forward_kinematics(UR, result.q), exact, atol=2e-5)
    for q in (
        rk.solve_ik(UR, T[7]).q,
        rk.solve_ik_all(UR, T[7])[0],
        rk.solve_ik_all(UR, T)[7][0],
        rk.solve_path(UR, T[7], start=states[7]).samples[-1],
    ):
        assert_allclose(rk.forward_kinematics(UR, q), exact[7], atol=2e-5)
    assert_allclose(rk.inverse_transform(T), np.linalg.inv(exact), atol=1e-12)
    turned = rk.reexpress_twist([1, 2, 3, 0, 0, 0], T[:, :3, :3])
    assert_allclose(turned, rk.reexpress_twist([1, 2, 3, 0, 0, 0], exact[:, :3, :3]), atol=1e-12)
    assert_array_equal(T, given)


@pytest.mark.parametrize("solve", [rk.solve_ik, rk.solve_ik_all])
def test_a_matrix_that_is_no_rotation_is_named(solve):
    T = rk.forward_kinematics(UR, random_states(UR, 5000))
    T[3] = T[3].round(3)
    T[4500, :3, :3] *= 1.02
    with pytest.raises(rk.KinematicsError, match=r"\[4500\] is not a rotation"):
        solve(UR, T)


@pytest.mark.parametrize("error", [TypeError, RuntimeError])
def test_tensors_that_numpy_cannot_read(error):
    q, T = Tensor(Q, error), Tensor(HOME, error)
    assert_array_equal(rk.forward_kinematics(UR, q), rk.forward_kinematics(UR, q.values))
    assert_array_equal(rk.jacobian(UR, [q, q]), rk.jacobian(UR, [q.values] * 2))
    assert_array_equal(rk.frame_twist(UR, Q, q), rk.frame_twist(UR, Q, q.values))
    assert_allclose(rk.solve_ik(UR, T, q).q, Q, atol=0.02)
    assert len(rk.solve_ik_all(UR, T)) == 8


def test_the_twist_controller_takes_a_policys_tensors():
    controller, goal = rk.TwistController(UR), Tensor(rk.forward_kinematics(UR, Q + 0.02))
    q = controller.step(Tensor(Q), Tensor(np.zeros(6))).q
    for _ in range(150):
        q = controller.step_to_pose(q, goal).q
    assert_allclose(rk.forward_kinematics(UR, q), nearest_rigid(goal.values), atol=1e-5)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("make", ["line", "states", "plan"])
def test_a_path_starts_where_a_joint_reads_just_past_its_limit(make, side):
    name = UR.joint_names[0]
    arm = UR.with_limits(**{"upper" if side > 0 else "lower": {name: Q[0] - side * COUNT}})
    goal = Q - (0.2 * side, 0, 0, 0, 0, 0)
    path = {
        "line": lambda start: rk.solve_path(arm, rk.forward_kinematics(arm, goal), start=start),
        "states": lambda start: [start, goal],
        "plan": lambda start: rk.plan(arm, start, goal),
    }[make]
    trajectory = rk.time_path(arm, path(Q))
    q = trajectory.at(np.linspace(0, trajectory.duration, 500))[0]
    assert_array_equal(q[0], Q)
    assert_allclose(q[-1], goal, atol=1e-4)
    assert (side * (q[:, 0] - Q[0])).max() < 1e-12
    with pytest.raises(rk.KinematicsError, match="move the joint back first"):
        rk.time_path(arm, path(Q + (0.05 * side, 0, 0, 0, 0, 0)))


def test_a_taught_state_just_past_a_limit_is_taken_to_be_on_it():
    arm, start = UR.with_limits(upper={UR.joint_names[0]: Q[0] - COUNT}), Q - 0.1
    assert rk.time_path(arm, [start, Q]).q[:, 0].max() == pytest.approx(arm.upper[0], abs=1e-12)
    assert rk.plan(arm, start, Q).q[-1, 0] == arm.upper[0]


def test_a_locked_joint_may_read_a_count_off():
    locked = {UR.joint_names[5]: Q[5] + COUNT}
    path = rk.solve_path(UR, HOME[:3, 3] + 0.02, start=Q, position_only=True, locked=locked)
    assert path.success and (path.samples[:, 5] == Q[5]).all()
