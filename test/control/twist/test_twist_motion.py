"""The twist controller's limits and accuracy, judged by finite differences of its positions."""

import numpy as np
import pytest
from scipy.linalg import expm
from support.arms import each_shared, many, random_arm, random_states, shared_arm, sweep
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
    random_twists,
    turn_between,
)

import robot_kinematics as rk

ARMS = pytest.mark.parametrize(("arm", "q0"), [("ur5e", UR_READY), ("panda", PANDA_READY)])


def run_random(jog, seconds, seed):
    for twist, duration in random_twists(jog.arm, seconds, seed):
        jog.run(twist, duration)
    jog.run(STILL, 2)
    jog.assert_within_limits()
    assert jog.last.status is rk.TwistStatus.IDLE
    assert np.abs(jog.derivative(1) - [step.qd for step in jog.steps]).max() < 1e-9


@each_shared()
@sweep
def test_random_twists_pass_no_limit_on_vendor_arms(name):
    arm = shared_arm(name)
    run_random(Jog(arm, random_states(arm, 1)[0]), 20, seed=1)


@pytest.mark.parametrize("dof", [1, 2, 3, 5, 6, 7, 12])
@sweep
def test_random_twists_pass_no_limit_on_random_chains_with_jerk_limits(dof):
    arm = random_arm(dof, dof)
    settings = {"max_acceleration": np.linspace(1, 8, dof), "max_jerk": np.linspace(200, 15, dof)}
    run_random(Jog(arm, random_states(arm, 1)[0], period=0.004, **settings), 10, seed=dof)


def test_limits_are_the_lower_of_the_arms_and_the_given_ones_or_else_gentle():
    arm = random_arm(0, 2, prismatic=0).with_limits(max_velocity=[2, np.inf])
    controller = rk.TwistController(arm, max_acceleration={"to_link0": 9})
    assert controller.max_velocity.tolist() == [2, 1]
    assert controller.max_acceleration.tolist() == [9, 4]
    assert rk.TwistController(arm, max_velocity=3).max_velocity.tolist() == [2, 3]


@ARMS
def test_the_tool_moves_at_the_commanded_speed_and_stops_without_overshoot(arm, q0):
    jog = Jog(arm, q0)
    path = jog.position(np.vstack([jog.run(0.1 * Y, 1), jog.run(STILL, 0.3)[1:]])) - jog.position(
        q0
    )
    speed = np.diff(path[:, 1]) / jog.dt
    assert speed[15:100] == pytest.approx(0.1, rel=0.021)
    assert speed.min() > -1e-6 and not jog.last.qd.any()
    assert path[-1] == pytest.approx([0, 0.1, 0], abs=1e-9)
    assert np.abs(path[:, [0, 2]]).max() < 2e-5


def test_the_tools_speed_is_capped_without_a_change_of_direction():
    jog = Jog("ur5e", UR_READY)
    path = jog.position(jog.run(5 * (Y + Z) + RZ, 0.8))
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() / jog.dt == pytest.approx(
        0.2475, abs=0.0026
    )
    assert jog.last.status is rk.TwistStatus.TOOL_SPEED_LIMIT
    shift, turn = path[-1] - path[0], turn_between(jog.pose(UR_READY), jog.pose())
    assert shift == pytest.approx(5 * turn[2] * np.array([0, 1, 1]), abs=1e-4)


def test_a_reversal_at_the_cap_does_not_lengthen_the_next_stop():
    distances = []
    for strokes in ([Y], [-Y, Y]):
        jog = Jog("ur5e", UR_READY)
        for twist in strokes:
            jog.run(0.5 * twist, 0.6)
        distances.append(np.ptp(jog.position(jog.run(STILL, 1))[:, 1]))
    assert distances[1] < 1.3 * distances[0] < 0.025


def test_a_joints_speed_limit_slows_the_whole_motion_along_its_line():
    jog = Jog("ur5e", UR_READY, max_velocity={"elbow_joint": 0.1})
    path = jog.position(jog.run(-0.2 * X, 2)) - jog.position(UR_READY)
    assert jog.last[2:] == (rk.TwistStatus.VELOCITY_LIMIT, "elbow_joint")
    assert abs(jog.last.qd[2]) == pytest.approx(0.1, rel=0.03)
    assert np.abs(path[:, 1:]).max() < 1e-5
    assert np.abs(jog.position(jog.run(STILL, 1)) - jog.position()).max() < 0.002  # no wind-up
    jog.assert_within_limits()


def test_a_joint_at_its_top_speed_has_some_left_to_keep_the_line():
    jog = Jog("ur5e", UR_READY, max_velocity=0.1)
    path = jog.position(jog.run(0.25 * (Y - X), 1.5)) - jog.position(UR_READY)
    assert np.abs(path[:, 0] + path[:, 1]).max() < 5e-7


@pytest.mark.parametrize("settings", [{}, {"max_acceleration": 1}, {"max_jerk": 40}])
def test_it_brakes_on_its_line_for_a_position_limit_and_the_reverse_frees_it(settings):
    jog = Jog(rk.load("ur5e").with_limits(upper={"shoulder_pan_joint": 0.4}), UR_READY, **settings)
    path = jog.position(jog.run(0.2 * Y, 10)) - jog.position(UR_READY)
    assert jog.last[2:] == (rk.TwistStatus.JOINT_LIMIT, "shoulder_pan_joint")
    assert "shoulder_pan_joint" in jog.last.message
    assert jog.q[0] == pytest.approx(0.39, abs=1e-6) and np.abs(jog.last.qd).max() < 1e-6
    assert np.abs(path[:, [0, 2]]).max() < 5e-4
    assert jog.run(-0.2 * Y, 0.02)[1, 0] < 0.39 - 1e-7
    jog.run(-0.2 * Y, 0.5)
    assert jog.position()[1] - jog.position(UR_READY)[1] < path[-1, 1] - 0.04
    jog.assert_within_limits()


def test_a_joint_outside_its_range_goes_no_further_but_can_come_back():
    jog = Jog(rk.load("ur5e").with_limits(upper={"shoulder_pan_joint": -0.1}), UR_READY)
    assert np.abs(jog.run(0.1 * Y, 1) - UR_READY).max() < 1e-12
    assert jog.last.status is rk.TwistStatus.JOINT_LIMIT
    jog.run(RZ * 0.3, 0.5)  # which does not need that joint
    assert abs(jog.q[5]) > 0.1
    assert jog.run(-0.1 * Y, 2)[-1, 0] < -0.2
    jog.assert_within_limits()


@ARMS
def test_a_minute_of_rotation_leaves_the_tool_point_in_place(arm, q0):
    jog = Jog(arm, q0)
    for axis in [RX, -RX, RY, -RY, RZ, -RZ, RX + RY, -RX - RY] * many(8, 1):
        jog.run(0.5 * axis, 1)
    assert np.linalg.norm(jog.position(jog.commands) - jog.position(q0), axis=1).max() < 1e-4


@ARMS
@pytest.mark.parametrize("settings", [{}, {"max_jerk": 50}, {"period": 0.002}, {"period": 0.04}])
@sweep
def test_closed_paths_close(arm, q0, settings):
    jog = Jog(arm, q0, **settings)
    for twist in (X, Y, -X, -Y, Z + 3 * RX, -Z - 3 * RX):
        jog.run(0.1 * twist, 1)
    for angle in np.arange(100) * 2 * np.pi / 100:
        jog.run(0.1 * (np.cos(angle) * Y + np.sin(angle) * Z), 0.04)
    jog.run(STILL, 1)
    assert jog.pose() == pytest.approx(jog.pose(q0), abs=1e-6)


@each_shared(lambda entry: entry["name"] in ("ur5e", "piper", "baxter", "fanuc_crx10ia_l"))
@pytest.mark.parametrize("acceleration", [1, 4])
@sweep
def test_strokes_back_and_forth_return_exactly_or_the_status_says_why_not(name, acceleration):
    arm, rng, closed = shared_arm(name), np.random.default_rng(0), 0
    for q0 in random_states(arm, 10):
        jog = Jog(arm, q0, max_acceleration=acceleration)
        for twist in rng.normal(size=(3, 6)) * np.repeat([0.04 * arm.length, 0.1], 3):
            jog.run(twist, 0.6)
            jog.run(-twist, 0.6)
        jog.run(STILL, 2)
        if jog.statuses == {"OK", "IDLE"}:
            assert jog.pose() == pytest.approx(jog.pose(q0), abs=1e-5)
            closed += 1
    assert closed


def test_the_axes_and_the_pivot_are_separate_choices():
    arm = rk.load("ur5e").with_frame("tcp", xyz=(0.05, 0, 0.2), rpy=(0.3, 0, 1))
    start = rk.forward_kinematics(arm, UR_READY, "tcp")
    for axes, R in ((None, np.eye(3)), ("tcp", start[:3, :3])):
        for about in (arm.tip, "tcp"):
            jog = Jog(arm, UR_READY, expressed_in=axes, about=about)
            jog.run(0.4 * RX, 1)
            jog.run(STILL, 0.5)
            assert turn_between(start, jog.pose(frame="tcp")) == pytest.approx(
                0.4 * R[:, 0], abs=1e-6
            )
            pivot = jog.position(jog.commands, about)
            assert np.abs(pivot - pivot[0]).max() < 1e-4


def test_a_steady_twist_in_the_tools_axes_is_a_screw_motion():
    jog = Jog("ur5e", UR_READY, expressed_in="tool0")
    start, screw = jog.pose(), np.zeros((4, 4))
    screw[0, 1], screw[1, 0], screw[0, 3] = -0.8, 0.8, 0.05
    jog.run(0.05 * X + 0.8 * RZ, 2)
    jog.run(STILL, 1)
    assert jog.pose() == pytest.approx(start @ expm(2 * screw), abs=1e-6)


def test_a_turn_about_the_base_swings_the_whole_arm():
    jog = Jog("ur5e", UR_READY, about=rk.load("ur5e").base)
    jog.run(0.2 * RZ, 2)
    jog.run(STILL, 0.5)
    assert jog.q - UR_READY == pytest.approx([0.4, 0, 0, 0, 0, 0], abs=1e-6)


@ARMS
def test_a_pose_is_reached_along_a_straight_line(arm, q0):
    jog = Jog(arm, q0)
    goal = rk.transform((-0.1, 0.2, 0.05)) @ jog.pose() @ rk.transform(rpy=(0.3, -0.2, 0.5))
    path = jog.position(jog.run(goal, 3, "step_to_pose")) - jog.position(q0)
    assert jog.pose() == pytest.approx(goal, abs=1e-6)
    line = path[-1] / np.linalg.norm(path[-1])
    assert np.linalg.norm(np.cross(path, line), axis=1).max() < 5e-4
    assert np.diff(path @ line).min() > -1e-9
    jog.assert_within_limits()


@each_shared()
@sweep
def test_poses_out_of_reach_end_at_rest_within_limits(name):
    arm = shared_arm(name)
    jog = Jog(arm, random_states(arm, 1, seed=2)[0] * 0.5 + 0.5 * random_states(arm, 1, seed=3)[0])
    goal = rk.transform(arm.length * np.array([2, 0.5, 1])) @ jog.pose()
    jog.run(goal, 3, "step_to_pose")
    jog.run(STILL, 2)
    assert jog.last.status is rk.TwistStatus.IDLE
    jog.assert_within_limits()


def test_joints_are_jogged_up_to_their_limits_and_commands_can_be_mixed():
    jog = Jog("panda", PANDA_READY)
    states = jog.run([0, 0, 0, 0, 0, 0, 0.8], 4, "step_joints")
    assert np.abs(states[:, :6] - PANDA_READY[:6]).max() == 0
    assert jog.q[6] == pytest.approx(jog.arm.upper[6] - 0.01, abs=1e-6)
    assert jog.last.status is rk.TwistStatus.JOINT_LIMIT
    goal = jog.pose(PANDA_READY)
    for _ in range(5):
        jog.run(0.2 * Z, 0.15)
        jog.run(-np.ones(7), 0.15, "step_joints")
        jog.run(goal, 0.15, "step_to_pose")
    jog.assert_within_limits()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.step(UR_READY, [0, 0, np.nan, 0, 0, 0]), r"twist\[2\] is nan"),
        (lambda c: c.step(UR_READY, [1, 2, 3]), r"twist has shape \(3,\)"),
        (lambda c: c.step(UR_READY, "up"), "twist must be numbers"),
        (lambda c: c.step(UR_READY, None), "twist has shape"),
        (lambda c: c.step(UR_READY[:5], X), r"q_measured has shape \(5,\)"),
        (lambda c: c.step([UR_READY], X), r"q_measured has shape \(1, 6\)"),
        (lambda c: c.step(UR_READY * np.inf, X), r"q_measured\[0\]"),
        (lambda c: c.step_joints(UR_READY, [1]), "qd has shape"),
        (lambda c: c.step_to_pose(UR_READY, 2 * np.eye(4)), "last row"),
        (lambda c: c.step_to_pose(UR_READY, np.eye(4).ravel()), "T_base_tip has shape"),
        (lambda c: c.set_frames("nowhere"), "unknown frame 'nowhere'"),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_bad_input_is_named_and_changes_nothing(call, message):
    jog, twin = Jog("ur5e", UR_READY), Jog("ur5e", UR_READY)
    jog.run(0.1 * Y, 0.1)
    with pytest.raises(rk.KinematicsError, match=message):
        call(jog.controller)
    assert np.array_equal(jog.run(0.1 * Y, 0.1)[-1], twin.run(0.1 * Y, 0.2)[-1])


@pytest.mark.parametrize(
    "settings",
    [
        {"period": 0},
        {"period": 10},
        {"max_acceleration": -1},
        {"max_acceleration": np.nan},
        {"max_jerk": [1, 2]},
        {"max_linear_speed": 0},
        {"free": ["up"]},
        {"free": "x", "locked": "x"},
        {"about": "nowhere"},
        {"collisions": "robot.urdf"},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(rk.KinematicsError):
        rk.TwistController(rk.load("ur5e"), **settings)
