"""Cartesian impedance, on MuJoCo."""

import numpy as np
import pytest
from support.torque_loop import HOME, PANDA, PLANTS, UR5E, UR_HOME, Loop

import robot_kinematics as rk
from robot_kinematics import TorqueStatus

SPRINGY = {TorqueStatus.COMPLIANT, TorqueStatus.SOFTENED}


def compliant(*arguments, stiffness=500.0, frame=None, **options):
    loop = Loop(*arguments, mode="impedance", **options)
    loop.controller.impedance.set(stiffness, frame)
    loop.run(2.0)
    assert loop.status in SPRINGY
    loop.statuses.clear()
    return loop


def pushed(loop, wrench, seconds=2.0):
    """The shift and the turn of the tip under a wrench, by MuJoCo's own Jacobian."""
    plant, before = loop.plant, rk.forward_kinematics(loop.arm, loop.plant.q)

    def torques():
        tau, point = np.zeros(loop.arm.dof), loop.tips(plant.q)
        force, moment = np.array(wrench, float).reshape(2, 3)
        body = plant.model.nbody - 1
        plant.mujoco.mj_applyFT(plant.model, plant.data, force, moment, point, body, tau)
        return tau

    after = rk.forward_kinematics(loop.arm, loop.run(seconds, push=torques)[-1])
    turn = rk.vector_from_rotation(after[:3, :3] @ before[:3, :3].T)
    return np.r_[after[:3, 3] - before[:3, 3], turn]


@pytest.mark.parametrize("axis", range(6))
def test_a_pandas_measured_stiffness_is_within_a_tenth_of_the_setting(axis):
    stiffness = np.array([300.0, 600.0, 1200.0, 15.0, 25.0, 20.0])
    loop, load = compliant(stiffness=stiffness), 15.0 if axis < 3 else 2.0
    moved = pushed(loop, load * np.eye(6)[axis])
    assert load / moved[axis] == pytest.approx(stiffness[axis], rel=0.1)
    assert np.abs(np.delete(moved, axis)).max() < 1e-3
    assert loop.statuses == {TorqueStatus.COMPLIANT}
    assert np.abs(loop.run(3.0)[-1] - HOME).max() < 2e-3  # The elbow comes back too.


def test_the_stiffness_is_along_the_chosen_frames_axes():
    loop = compliant(stiffness=[1000, 1000, 200, 20, 20, 20], frame=PANDA.tip)
    z = rk.forward_kinematics(PANDA, HOME)[:3, 2]
    np.testing.assert_allclose(pushed(loop, np.r_[10 * z, 0, 0, 0])[:3], z / 20, atol=2e-3)


@pytest.mark.parametrize("plant", PLANTS)
@pytest.mark.parametrize(("arm", "q"), [(PANDA, HOME), (UR5E, UR_HOME)])
def test_untouched_it_stays_and_it_reaches_a_target(arm, q, plant):
    loop = compliant(arm, q, stiffness=2000, **PLANTS[plant])
    assert loop.drift(1.0) < 5e-4
    target = rk.forward_kinematics(arm, q)
    target[:3, 3] += (0.1, -0.1, 0.05)
    loop.controller.impedance.move_to(target)
    tips = loop.tips(loop.run(2.5))
    assert np.linalg.norm(np.diff(tips, axis=0), axis=1).max() / loop.period < 0.35
    friction = loop.drive["friction"] * arm.max_effort  # The spring stops where that holds it.
    held = np.abs(np.linalg.pinv(rk.jacobian(arm, loop.plant.q).T))[:3] @ friction
    assert np.linalg.norm(tips[-1] - target[:3, 3]) < 1e-3 + np.linalg.norm(held) / 2000
    assert loop.statuses <= SPRINGY


def test_a_twist_moves_the_target_for_as_long_as_it_lasts():
    loop = compliant()
    loop.controller.impedance.jog([0, 0.1, 0, 0, 0, 0], 0.5)
    tips = loop.tips(loop.run(2.5))
    np.testing.assert_allclose(tips[-1] - tips[0], [0, 0.05, 0], atol=1e-3)


def test_the_elbow_leans_to_a_posture_as_the_tip_moves():
    ends = []
    for posture in (None, {"panda_joint3": 0.8}):
        loop = compliant()
        loop.controller.impedance.set(posture=posture)
        assert np.abs(loop.run(0.5)[-1] - HOME).max() < 1e-3
        loop.controller.impedance.jog([0, 0, 0.05, 0, 0, 0], 2.0)
        ends.append(loop.run(3.5)[-1])
    assert ends[1][2] > ends[0][2] + 0.1
    np.testing.assert_allclose(*rk.forward_kinematics(PANDA, ends), atol=2e-3)


def test_contact_is_not_taken_for_a_dropped_payload():
    """A table that bears just the payload's weight is what a drop would feel like."""
    loop = Loop(true=PANDA.with_payload(2.0), mode="impedance")
    loop.controller.set_payload(2.0)
    loop.run(2.0)
    loop.statuses.clear()
    for force in (19.62, 0.0, 40.0):
        pushed(loop, [0, 0, force, 0, 0, 0], 1.5)
    assert loop.statuses <= SPRINGY
    assert loop.controller.loaded.moving_mass == pytest.approx(PANDA.moving_mass + 2.0)


def test_a_payload_that_does_drop_only_stretches_the_spring():
    loop = Loop(true=PANDA.with_payload(2.0), mode="impedance")
    loop.controller.set_payload(2.0)
    loop.run(2.0)
    loop.swap(PANDA)
    assert loop.drift(2.0) < 0.06


@pytest.mark.parametrize(("joint", "torque"), [(3, -15.0), (5, 2.0)])
def test_a_joint_limit_pushes_back(joint, torque):
    q, limit = HOME.copy(), (PANDA.upper if torque > 0 else PANDA.lower)[joint]
    q[joint] = limit - 0.2 * np.sign(torque)
    loop = compliant(PANDA, q, stiffness=[20, 1])
    loop.plant.model.jnt_limited[:] = 0
    ramp = iter(np.minimum(np.arange(2000) / 1000, 1))
    path = loop.run(4.0, push=lambda: next(ramp) * torque * np.eye(7)[joint])
    room = (limit - path[:, joint]) * np.sign(torque)
    assert 0 < room.min() < 0.12
    assert loop.statuses <= SPRINGY


def test_a_stiffness_beyond_the_loops_rate_is_softened_and_named():
    loop = compliant(stiffness=[1e5, 1e4], period=0.01)
    pushed(loop, [20, 0, 0, 0, 0, 0], 0.5)
    loop.run(2.0)
    assert loop.drift(0.5) < 1e-4
    assert loop.statuses == {TorqueStatus.SOFTENED}


def test_a_target_needs_the_mode_and_a_stop_drops_it():
    with pytest.raises(rk.KinematicsError, match="impedance"):
        Loop(mode="pd").settled().controller.impedance.jog([0.1, 0, 0, 0, 0, 0])
    loop = compliant()
    loop.controller.impedance.jog([0, 0.05, 0, 0, 0, 0], 60)
    loop.run(0.5)
    loop.run(0.3, blind=True)
    loop.run(2.0)
    assert loop.status is TorqueStatus.COMPLIANT
    assert loop.drift(1.0) < 1e-3


def test_an_arm_out_of_balance_is_not_made_compliant():
    loop = Loop(true=PANDA.with_payload(2.0), mode="impedance")
    loop.run(3.0)
    assert not loop.statuses & SPRINGY
