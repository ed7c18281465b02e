"""Two arms in one controller."""

import numpy as np
import pytest
from support.arms import needs_numba, needs_shared, shared_path
from support.hands import displaced
from support.jogging import PLANTS, RZ, STILL, UR_READY, Jog, X, Y, Z, random_twists
from support.mesh_arms import share
from support.two_arms import two_ur5e

import robot_kinematics as rk

S = rk.TwistStatus
FACING = np.tile(UR_READY - [0.21, 0, 0, 0, 0, 0], 2)


def poses(jog, q=None):
    """Each arm's T_base_tip."""
    return [np.linalg.solve(jog.pose(q, arm.base), jog.pose(q, arm.tip)) for arm in jog.arm.arms]


def grips(jog):
    left, right = (jog.pose(jog.commands, arm.tip) for arm in jog.arm.arms)
    return np.linalg.solve(left, right)


def test_each_arm_follows_its_own_twist_in_its_own_base():
    jog = Jog(two_ur5e(), FACING)
    starts = poses(jog)
    jog.run([0.1 * Y, -0.05 * X], 1)
    jog.run([None, 0.1 * Z], 0.5)
    jog.run([STILL, STILL], 0.5)
    shifts = [(end - start)[:3, 3] for end, start in zip(poses(jog), starts)]
    assert np.array(shifts) == pytest.approx(np.array([[0, 0.1, 0], [-0.05, 0, 0.05]]), abs=1e-8)
    assert jog.statuses == {"OK", "IDLE"}


def test_one_arm_out_of_reach_does_not_hold_up_the_other():
    jog = Jog(two_ur5e(), FACING)
    left, right = poses(jog)
    far = displaced(left, 2 * Y[None])[0]
    for pose in displaced(right, np.outer(np.arange(500) * jog.dt, 0.05 * Y)):
        jog.run([far, pose], jog.dt, "step_to_pose")
    assert poses(jog)[1] == pytest.approx(pose, abs=1e-3) and jog.last.status is S.SINGULARITY
    assert jog.controller.targets[0] == pytest.approx(far)


def test_an_arm_at_rest_does_not_hold_the_other_at_a_singularity():
    jog = Jog(two_ur5e(torso=True, apart=2), np.r_[0, FACING])
    jog.run([0.2 * Z, None], 6)
    height = poses(jog)[0][2, 3]
    assert jog.last.status is S.SINGULARITY
    jog.run([-0.2 * Z, None], 2)
    assert height - poses(jog)[0][2, 3] > 0.1


@pytest.mark.parametrize("rests", [False, True])
def test_one_arms_way_back_from_out_of_reach_does_not_move_the_other(rests):
    jog = Jog(two_ur5e(), FACING)
    left, right = poses(jog)
    far, right = displaced(left, 2 * Y[None])[0], displaced(right, 0.1 * Y[None])[0]
    jog.run([far, right], 5, "step_to_pose")
    states = jog.run([left, None if rests else right], 8, "step_to_pose")
    assert poses(jog)[0] == pytest.approx(left, abs=1e-4)
    assert np.ptp(states[:, 6:], axis=0).max() < 1e-3


@pytest.mark.parametrize("faults", [None, {"delay": 0.06, "lag": 0.03, "noise": 1e-4}], ids=str)
@pytest.mark.parametrize("both", [False, True])
def test_two_arms_that_meet_head_on_keep_the_margin(faults, both):
    pytest.importorskip("coal")
    arms = two_ur5e(apart=1.5)
    cell = rk.load_collision_model(None, list(arms))
    jog = Jog(arms, FACING, faults, collisions=cell)
    still = poses(jog)[1]
    states = jog.run([0.25 * X, 0.25 * X if both else STILL], 3)
    assert jog.last.status is S.COLLISION and not cell.in_collision(states, 0.02).any()
    assert both or poses(jog)[1] == pytest.approx(still, abs=1e-4)
    jog.assert_within_limits()


def test_an_arm_whose_twist_has_ended_is_not_pushed_away_by_the_other():
    pytest.importorskip("coal")
    arms = two_ur5e(apart=1.5)
    jog = Jog(arms, FACING, collisions=rk.load_collision_model(None, list(arms)))
    jog.run([0.01 * X, 0.05 * X], 0.5)
    jog.run([0.01 * X, None], 1)
    still = poses(jog)[1]
    jog.run([0.25 * X, None], 4)
    assert jog.last.status is S.COLLISION and poses(jog)[1] == pytest.approx(still, abs=1e-3)


@PLANTS
def test_a_shared_torso_serves_both_arms(faults):
    jog = Jog(two_ur5e(torso=True, apart=2), np.r_[0, FACING], faults)
    assert jog.controller.joint_names.count("waist") == 1 and jog.arm.dof == 13
    goals = poses(jog, jog.q + 1.2 * np.eye(13)[0])  # which neither arm reaches alone
    jog.run(goals, 8, "step_to_pose")
    assert np.array(poses(jog)) == pytest.approx(np.array(goals), abs=1e-6) and jog.q[0] > 0.3
    jog.assert_within_limits()


@PLANTS
@pytest.mark.parametrize("torso", [False, True])
def test_locked_hands_keep_their_grip_whatever_is_commanded(faults, torso):
    jog = Jog(two_ur5e(torso, 1.5), np.r_[[0] * torso, FACING], faults)
    jog.controller.lock_hands()
    start = poses(jog)[0]
    jog.run([0.05 * Z + 0.2 * RZ, X], 1)
    jog.run([None, None], 0.5)
    assert poses(jog)[0] == pytest.approx(displaced(start, 0.05 * Z[None] + 0.2 * RZ)[0], abs=1e-6)
    jog.run([-0.1 * X, None], 5)  # until the other arm is stretched out
    jog.run([start, None], 4, "step_to_pose")
    assert poses(jog)[0] == pytest.approx(start, abs=1e-6)
    for twist, duration in random_twists(jog.arm, 15, seed=0):
        jog.run([twist, None], duration)
    assert np.abs(grips(jog) - grips(jog)[0]).max() < 0.002
    jog.assert_within_limits()
    with pytest.raises(rk.KinematicsError, match="lock_hands"):
        jog.controller.step_to_joints(jog.q, jog.q)


@needs_shared
def test_baxters_arms_pass_no_limit_under_random_twists():
    sides = ("left", "right")
    arms = [rk.load(shared_path("baxter"), base="base", tip=f"{side}_gripper") for side in sides]
    jog = Jog(arms, np.tile([0, -0.55, 0, 1.2, 0, 0.8, 0], 2))
    for (left, duration), (right, _) in zip(*(random_twists(jog.arm, 20, k) for k in (1, 2))):
        jog.run([left, right], duration)
    jog.run([None, None], 2)
    assert jog.last.status is S.IDLE
    jog.assert_within_limits()


@needs_numba
@PLANTS
def test_baxters_hands_meet_and_roam_without_touching(faults):
    pytest.importorskip("coal")
    urdf = share() / "example-robot-data/robots/baxter_description/urdf/baxter.urdf"
    arms = [rk.load(urdf, base="base", tip=f"{side}_gripper") for side in ("left", "right")]
    cell = rk.load_collision_model(urdf, arms, package_dirs=[share()])
    jog = Jog(
        arms,
        [-0.5, -0.55, 0, 1.2, 0, 0.9, 0, 0.5, -0.55, 0, 1.2, 0, 0.9, 0],
        faults,
        collisions=cell,
    )
    jog.run([-0.2 * Y, 0.2 * Y], 4)
    assert jog.last.status is S.COLLISION and "left" in jog.last.cause and "right" in jog.last.cause
    for (left, duration), (right, _) in zip(*(random_twists(jog.arm, 10, k) for k in (1, 2))):
        jog.run([left, right], duration)
    assert not cell.in_collision(jog.commands).any()
    jog.assert_within_limits()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.step(FACING, X), "one for each of the 2 arms"),
        (lambda c: c.step(FACING, [X, X[:3]]), r"twists\[1\] has shape"),
        (lambda c: c.step(UR_READY, [X, X]), "q_measured has shape"),
        (lambda c: c.step_to_pose(FACING, [np.eye(4), np.zeros((4, 4))]), r"poses\[1\]"),
        (lambda c: c.set_frames("world"), "one for each"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(rk.KinematicsError, match=message):
        call(rk.MultiArmController(two_ur5e()))
