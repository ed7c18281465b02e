"""The twist controller at singularities, and on arms with spare joints or too few."""

import numpy as np
import pytest
from support.arms import each_shared, needs_shared, shared_arm, sweep
from support.jogging import (
    PANDA_READY,
    RX,
    RY,
    RZ,
    STILL,
    UR_READY,
    Jog,
    X,
    Y,
    Z,
    most_reversals_in_a_second,
    reversals,
    singular_trial,
    turn_between,
)

import robot_kinematics as rk

S = rk.TwistStatus


def least(jog, q=None):
    return rk.singular_values(jog.arm, jog.q if q is None else q, dimensionless=True)[..., -1]


def scaled_ur(scale):
    d, a = np.array([0.1625, 0, 0, 0.1333, 0.0997, 0.0996]), np.array([0, -0.425, -0.3922, 0, 0, 0])
    alpha = np.pi / 2 * np.array([1, 0, 0, 1, -1, 0])
    return rk.from_dh(a=a * scale, d=d * scale, alpha=alpha, convention="standard")


@pytest.mark.parametrize("direction", [X, -X], ids=["elbow", "shoulder"])
@pytest.mark.parametrize("acceleration", [1.5, 4, 50])
@sweep
def test_it_enters_rests_at_and_leaves_an_edge_on_its_line(direction, acceleration):
    jog = Jog("ur5e", UR_READY, max_acceleration=acceleration)
    if direction[0] < 0:  # Aim just beside the base's axis.
        jog.run(-0.05 * Y, 1)
        jog.run(STILL, 0.5)
    start = jog.position()
    states = jog.run(0.15 * direction, 10)
    assert jog.last.status is S.SINGULARITY and least(jog) < 0.015
    assert np.abs(states[-100:] - states[-1]).max() < 1e-4
    assert reversals(states, jog.dt) <= 2
    assert np.abs(jog.position(states) - start)[:, 1:].max() < 0.002
    edge = jog.position()
    back = jog.position(jog.run(-0.15 * direction, 2))
    assert np.abs(back - start)[:, 1:].max() < 0.002
    assert back[-1, 1:] == pytest.approx(start[1:], abs=1e-4)
    assert (edge - jog.position()) @ direction[:3] > 0.08
    assert (np.array(jog.commands)[:, 2] > 0).all()  # The elbow never flipped.
    jog.assert_within_limits()


def test_it_passes_through_rests_at_and_leaves_a_straight_wrist():
    q0 = np.array([0, -1.2, 1.6, -1.0, -0.3, 0.2])
    jog = Jog("ur5e", q0)
    axis = rk.jacobian(jog.arm, q0)[3:, 4]
    for _ in range(100):
        jog.run(0.3 * rk.jacobian(jog.arm, jog.q)[:, 4], jog.dt)
    jog.run(STILL, 1)
    assert least(jog) < 1e-3 and jog.last.status is S.IDLE
    start = jog.pose()
    states = jog.run(np.r_[0, 0, 0, 0.3 * axis], 1)
    assert least(jog) > 0.03 and reversals(states, jog.dt, 0.01) <= 2
    assert turn_between(start, jog.pose()) == pytest.approx(0.3 * axis, abs=0.03)
    jog.assert_within_limits()


def test_a_turn_about_the_lost_axis_of_a_straight_wrist_is_followed():
    jog = Jog("puma560", [0, 0.3, 0.2, 0, 0, 0])
    jog = Jog(jog.arm.with_limits(lower=-3, upper=3), jog.q)
    J = rk.jacobian(jog.arm, jog.q)
    lost, start = np.cross(J[3:, 3], J[3:, 4]), jog.pose()
    jog.run(np.r_[0, 0, 0, 0.2 * lost], 2.5)  # The wrist needs a quarter turn, at 1 rad/s.
    turned = jog.pose()
    jog.run(np.r_[0, 0, 0, 0.2 * lost], 0.5)
    assert turn_between(turned, jog.pose()) @ lost == pytest.approx(0.1, rel=0.05)
    assert turn_between(start, jog.pose()) @ lost > 0.35
    assert jog.position() == pytest.approx(start[:3, 3], abs=0.005)


@needs_shared
def test_a_push_across_a_straight_wrist_waits_for_it_on_its_line_and_ends_untilted():
    jog = Jog(shared_arm("abb_irb2400"), np.zeros(6))
    start = jog.pose()
    poses = jog.pose(jog.run(0.1 * Y, 4))
    path = poses[:, :3, 3] - start[:3, 3]
    # The wrist needs 1.25 s for its quarter turn. To go on at full speed, the tool would tilt.
    assert path[100, 1] > 0.05 and path[-1, 1] > 0.36 and np.abs(path[:, [0, 2]]).max() < 0.002
    assert np.linalg.norm(turn_between(start, poses), axis=1).max() < 0.03
    jog.run(STILL, 1)
    assert jog.pose()[:3, :3] == pytest.approx(start[:3, :3], abs=1e-6)


@needs_shared
def test_rounding_in_a_twist_commands_no_other_axis():
    jog = Jog(shared_arm("abb_irb2400"), np.zeros(6))
    start = jog.pose()
    jog.run(0.1 * Y + 1e-12, 3)
    jog.run(STILL, 1.5)
    assert jog.pose()[[0, 2]] == pytest.approx(start[[0, 2]], abs=1e-6)


@each_shared()
@sweep
def test_pushes_from_singular_starts_neither_shake_the_arm_nor_tilt_the_tool(name):
    arm = shared_arm(name)
    for seed in range(8):
        jog, twist = singular_trial(arm, seed)
        twist[3:] = 0
        states = jog.run(twist, 4)
        jog.assert_within_limits()
        assert most_reversals_in_a_second(states, jog.dt) < 8
        if arm.dof >= 6:
            assert np.linalg.norm(turn_between(jog.pose(states[0]), jog.pose())) < 0.05


@each_shared(lambda entry: entry["name"] in ("ur5e", "iiwa14", "gen3_7dof", "abb_irb2400", "xarm6"))
@pytest.mark.parametrize("noise", [0, 1e-4])
@sweep
def test_from_all_zeros_each_axis_moves_one_way_or_the_other(name, noise):
    arm = shared_arm(name)
    q0 = np.random.default_rng(0).normal(0, noise, arm.dof)
    for axis, speed in enumerate([0.05 * arm.length] * 3 + [0.2] * 3):
        progress = []
        for sign in (1, -1):
            jog = Jog(arm, q0)
            states = jog.run(sign * speed * np.eye(6)[axis], 2)
            motion = np.r_[
                jog.position() - jog.position(q0), turn_between(jog.pose(q0), jog.pose())
            ]
            progress.append(sign * motion[axis] / (2 * speed))
            assert reversals(states, jog.dt, 0.01) <= 4
            jog.assert_within_limits()
        # A straight wrist needs a quarter turn before the tool can turn about its lost axis, x
        # here. At 4 rad/s² that takes 1.25 s of the 2, and the tool never outruns its twist.
        assert max(progress) > (0.3 if axis == 3 else 0.4) and min(progress) > -0.01, axis


def test_a_straight_arm_pushed_outward_stays_still_and_says_why():
    jog = Jog("planar2", [0, 0])
    assert not jog.run(0.1 * X, 1).any() and jog.last.status is S.SINGULARITY
    jog.run(-0.1 * X, 1)
    assert jog.position([0, 0])[0] - jog.position()[0] > 0.03


def test_a_long_tool_is_not_tilted_to_reach_past_the_edge():
    arm = rk.load("ur5e").with_frame("tcp", xyz=(0, 0, 0.5), tip=True)
    jog = Jog(arm, [0, -0.1, 0.06, -1.53, -1.57, 0])
    start = jog.pose()
    jog.run(0.1 * X, 2)
    assert jog.last.status is S.SINGULARITY
    assert np.linalg.norm(turn_between(start, jog.pose())) < 0.02


@needs_shared
def test_a_push_into_two_singularities_at_once_does_not_sway_the_arm():
    jog = Jog(shared_arm("mycobot280"), np.zeros(6))
    assert reversals(jog.run(0.05 * Z, 6)[200:], jog.dt) <= 1


def test_only_the_lost_direction_is_damped():
    jog = Jog("ur5e", [0, -0.6, 0.03, -1, -1.57, 0])
    J = rk.jacobian(jog.arm, jog.q) / np.repeat([jog.arm.length, 1], 3)[:, None]
    U, q0 = np.linalg.svd(J)[0], jog.q
    outward = U[:, 5] * np.sign(U[:3, 5] @ jog.position())
    for free in U.T[:5]:
        jog = Jog("ur5e", q0)
        # More of `outward` would cancel `free` in an axis, which then must not move at all.
        jog.run(0.05 * (free + 0.05 * outward) * np.repeat([jog.arm.length, 1], 3), 0.3)
        assert (J @ jog.last.qd) @ free == pytest.approx(0.05, rel=0.1)


def test_thresholds_mean_the_same_on_a_small_arm_and_a_large_one():
    runs = []
    for scale in (0.3, 3.0):
        jog = Jog(scaled_ur(scale), UR_READY)
        jog.run(-0.06 * scale * X, 8)
        runs.append(jog)
    assert np.array(runs[0].commands) == pytest.approx(np.array(runs[1].commands), abs=1e-6)
    assert runs[0].last.status is runs[1].last.status is S.SINGULARITY


def test_spare_motion_leaves_a_limit_without_moving_the_tool_and_only_on_command():
    q0 = PANDA_READY + np.array([2.7, 0.6, -1, 0, 0, 0, 0])
    jog = Jog("panda", q0)
    assert (jog.run(STILL, 2) == q0).all()
    for twist in [Z, -Z] * 5:
        jog.run(0.05 * twist, 1)
    jog.run(STILL, 0.5)
    assert jog.q[0] < q0[0] - 0.2
    assert jog.pose() == pytest.approx(jog.pose(q0), abs=1e-6)
    assert np.abs(jog.position(jog.commands) - jog.position(q0))[:, :2].max() < 1e-4
    assert np.ptp(jog.run(STILL, 2), axis=0).max() == 0


@needs_shared
def test_spare_motion_leads_away_from_a_singularity():
    q0 = np.array([0, 0.15, 1.45, -1.2, 0, 0.8, 0])  # With joint 2 at 0 and 3 at 90°, rank is lost.
    jog = Jog(shared_arm("iiwa14"), q0)
    for twist in [Z, -Z] * 10:
        jog.run(0.05 * twist, 0.5)
    jog.run(STILL, 1)
    assert rk.manipulability(jog.arm, jog.q) > 1.2 * rk.manipulability(jog.arm, q0)
    assert jog.pose() == pytest.approx(jog.pose(q0), abs=1e-6)


def test_other_joints_take_over_from_one_at_its_limit():
    jog = Jog(rk.load("panda").with_limits(upper={"panda_joint1": 0.05}), PANDA_READY)
    jog.run(0.1 * Y, 2)
    assert jog.position() - jog.position(PANDA_READY) == pytest.approx([0, 0.2, 0], abs=0.01)
    jog.assert_within_limits()


@each_shared(lambda entry: entry["name"] in ("so101", "open_manipulator_x"))
def test_a_sideways_push_moves_a_small_arm_sideways_and_the_yaw_is_reported(name):
    arm = shared_arm(name)
    jog = Jog(arm, np.zeros(arm.dof))
    start = jog.position()
    path = jog.position(jog.run(0.05 * Y, 2)) - start
    assert jog.last[2:] == (S.UNREACHABLE, "rz")
    jog.run(STILL, 0.5)
    assert jog.position() - start == pytest.approx([0, 0.1, 0], abs=1e-6)
    assert np.abs(path[:, [0, 2]]).max() < 1e-4

    jog = Jog(arm, np.zeros(arm.dof))
    jog.run(0.3 * RY, 1)
    assert jog.last.status is S.OK
    jog.run(0.3 * RZ, 1)
    assert jog.last[2:] == (S.UNREACHABLE, "rz")
    assert np.abs(jog.position(jog.commands) - start).max() < 1e-4

    freed = Jog(arm, np.zeros(arm.dof), free=["rz"])
    freed.run(0.05 * Y, 1)
    assert freed.statuses == {"OK"}


@needs_shared
def test_a_locked_axis_outranks_position():
    jog = Jog(shared_arm("open_manipulator_x"), np.zeros(4), locked=["rz"])
    assert np.abs(jog.run(0.05 * Y, 1)).max() < 1e-3
    assert jog.last[2:] == (S.UNREACHABLE, "y")


def test_a_locked_axis_ignores_its_command_and_a_free_one_saves_motion():
    jog = Jog("ur5e", UR_READY, locked=["z", "rx"])
    jog.run(0.05 * (Y + Z) + 0.3 * RX, 1)
    jog.run(STILL, 0.5)
    assert jog.pose() == pytest.approx(rk.transform((0, 0.05, 0)) @ jog.pose(UR_READY), abs=1e-9)

    free = Jog("ur5e", UR_READY, free=["rz"], axes_frame=jog.arm.tip)
    free.run(0.05 * Y, 1)
    free.run(STILL, 0.5)
    assert free.pose()[:, 2:] == pytest.approx(jog.pose()[:, 2:], abs=1e-4)
    assert abs(free.q[5]) < 1e-3 < abs(jog.q[5])


def test_a_singularity_that_lies_wholly_in_locked_axes_leaves_the_others_free():
    arm = rk.load("scara")
    q0 = np.array([0, 0, (arm.lower[2] + arm.upper[2]) / 2, 0])
    jog = Jog(arm, q0, locked=["x", "y", "rz"])
    jog.run(0.03 * Z, 1)
    assert jog.position() - jog.position(q0) == pytest.approx([0, 0, 0.03], abs=0.002)


@each_shared(lambda entry: entry["name"] in ("so101", "open_manipulator_x"))
def test_a_pose_that_a_small_arm_misses_only_by_rounding_counts_as_reached(name):
    arm = shared_arm(name)
    jog = Jog(arm, np.zeros(arm.dof))
    jog.run(
        jog.pose(np.full(arm.dof, 0.1)) @ rk.transform(rpy=(1e-4, 1e-4, 1e-4)), 3, "step_to_pose"
    )
    assert jog.last.status is S.OK


def test_a_scara_follows_its_four_axes_and_reports_the_others():
    arm = rk.load("scara")
    q0 = np.array([0.3, 1.2, (arm.lower[2] + arm.upper[2]) / 2, 0])
    jog = Jog(arm, q0)
    jog.run(0.03 * (Y - X + Z) + 0.2 * RZ, 1)
    jog.run(STILL, 0.5)
    assert jog.statuses == {"OK", "IDLE"}
    assert jog.position() - jog.position(q0) == pytest.approx([-0.03, 0.03, 0.03], abs=1e-9)
    assert np.ptp(jog.run(RX, 0.2), axis=0).max() < 1e-9
    assert jog.last[2:] == (S.UNREACHABLE, "rx")
