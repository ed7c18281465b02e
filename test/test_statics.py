"""Statics against the Jacobian, numpy's SVD and the definitions of the limits."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.arms import each_shared, random_arm, random_states, shared_arm

import robot_kinematics as rk
from robot_kinematics import plausibility
from robot_kinematics.model import Description

WRENCH = np.array([10.0, -4.0, 7.0, 0.5, -1.0, 2.0])


def test_torques_are_the_transposed_jacobian():
    arm = random_arm(1, 7)
    q = random_states(arm, 9)
    expected = WRENCH @ rk.jacobian(arm, q, "side", "tip")
    assert_allclose(rk.wrench_torques(arm, q, WRENCH, "side", "tip"), expected, atol=1e-12)
    assert_allclose(rk.wrench_torques(arm, q[0], WRENCH, "side", "tip"), expected[0], atol=1e-12)


@pytest.mark.parametrize("dof", [3, 6, 8])
def test_a_wrench_is_found_but_for_its_hidden_part(dof):
    arm = random_arm(dof, dof).with_friction(1, 1)
    q, qd, qdd = (random_states(arm, 20, seed) for seed in range(3))
    tau = rk.inverse_dynamics(arm, q, qd, qdd, {"tip": WRENCH}, "side", friction=True)
    found = rk.estimate_wrench(arm, q, tau, qd, qdd, expressed_in="side", friction=True)
    assert (found.rank == (rk.singular_values(arm, q, dimensionless=True) > 0.03).sum(1)).all()
    assert found.rank.max() == min(dof, 6)
    for wrench, rank, directions in zip(*found):
        hidden, missed = directions[rank:].T, WRENCH - wrench
        assert_allclose(hidden @ (np.linalg.pinv(hidden) @ missed), missed, atol=1e-8)


def test_a_stretched_arm_hides_a_pull_along_itself():
    arm, q = rk.load("ur5e"), [0, 0, 0, -1, 1, 0]
    found = rk.estimate_wrench(arm, q, rk.gravity_torques(arm, q))
    assert found.rank == 5 and not found.wrench.any()
    assert abs(found.hidden[0, 0]) > 0.9
    assert_allclose(rk.wrench_torques(arm, q, found.hidden), 0, atol=1e-9)


@pytest.mark.parametrize("angular", [False, True])
def test_ellipsoids_are_the_singular_vectors(angular):
    arm = random_arm(4, prismatic=0)
    q = random_states(arm, 9)
    J = rk.jacobian(arm, q, None, "side")[:, 3 * angular :][:, :3]
    axes, radii = rk.velocity_ellipsoid(arm, q, None, "side", angular)
    assert_allclose(radii, np.linalg.svd(J)[1], atol=1e-12)
    assert_allclose(axes * radii[:, None] ** 2 @ axes.swapaxes(1, 2), J @ J.swapaxes(1, 2))
    assert_allclose(np.linalg.det(axes), 1)
    force = rk.force_ellipsoid(arm, q[0], None, "side", angular)
    assert_allclose(force.radii * radii[0], 1)
    assert_allclose(np.abs(force.axes.T @ axes[0]), np.eye(3), atol=1e-9)


def test_a_planar_arm_bears_any_force_across_its_plane():
    assert rk.force_ellipsoid(rk.load("planar2"), [0.3, 1.0]).radii[2] == np.inf


def test_the_largest_force_and_payload_just_reach_a_limit():
    arm, centre = rk.load("panda"), (0.02, -0.03, 0.1)
    q = random_states(arm, 9)
    force, payload = rk.max_force(arm, q, (0, 3, 4), None, arm.tip), rk.max_payload(arm, q, centre)
    for k, state in enumerate(q):
        wrench = force.value[k] * np.array([0, 0.6, 0.8, 0, 0, 0])
        push = rk.gravity_torques(arm, state) + rk.wrench_torques(arm, state, wrench, None, arm.tip)
        hold = rk.gravity_torques(arm.with_payload(payload.value[k], centre), state)
        for tau, joint in ((push, force.joint[k]), (hold, payload.joint[k])):
            used = np.abs(tau) / arm.max_effort
            assert used.max() == pytest.approx(1) and used.argmax() == joint
    assert rk.max_payload(arm, q[0], centre) == pytest.approx((payload.value[0], payload.joint[0]))


def test_capacities_at_their_edges():
    arm, q = rk.load("ur5e"), np.zeros(6)
    assert rk.max_payload(arm.with_payload(100), q).value == 0
    assert rk.max_force(arm, q, (1, 0, 0), frame=arm.base) == (np.inf, -1)
    with pytest.raises(rk.KinematicsError, match="no effort limit: elbow_joint"):
        rk.max_payload(arm.with_limits(max_effort={"elbow_joint": np.inf}), q)
    with pytest.raises(rk.KinematicsError, match="not all zero"):
        rk.max_force(arm, q, (0, 0, 0))


def in_millimetres(arm):
    robot, stretch = arm.description, np.ones((4, 4))
    stretch[:3, 3] = 1000
    joints = [replace(joint, origin=joint.origin * stretch) for joint in robot.joints.values()]
    return arm.replace(description=Description(robot.name, robot.links.values(), joints))


@each_shared()
def test_real_arms_are_plausible_and_their_wrong_units_are_not(name):
    arm = shared_arm(name)
    assert plausibility.implausibilities(arm) == []
    assert "millimetres" in plausibility.millimetres(in_millimetres(arm))
    if arm.moving_mass:
        heavy = arm.with_inertial_parameters(1000 * arm.inertial_parameters)
        assert "grams" in plausibility.grams(heavy)
        far = arm.with_inertial_parameters(arm.inertial_parameters * ([1] + [1000] * 9))
        assert "millimetres" in plausibility.millimetres(far)


def test_a_weight_beyond_an_effort_limit_names_the_joint():
    arm = rk.load("ur5e").with_limits(max_effort={"elbow_joint": 5})
    assert "'elbow_joint' needs up to" in plausibility.overweight(arm)
