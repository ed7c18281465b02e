"""What the arm does when a command begins, changes or ends."""

import numpy as np
import pytest
from support.hands import QUICK, displaced
from support.jogging import STILL, UR_READY, Jog, X, Y, Z

import robot_kinematics as rk

S = rk.TwistStatus


def test_a_pose_that_is_let_go_brakes_and_does_not_go_back():
    jog = Jog("ur5e", UR_READY)
    jog.run(displaced(jog.pose(), 0.3 * Y[None])[0], 0.5, "step_to_pose")
    path = jog.position(jog.run(STILL, 1))[:, 1]
    assert path.max() - path[-1] < 1e-5 < path[-1] - path[0]


def test_the_tool_does_not_outrun_its_twist_to_catch_up():
    jog = Jog("ur5e", UR_READY)
    for twist in (0.1 * Y, -0.1 * Y, 0.1 * Z, 0.02 * X):
        steps = np.diff(jog.position(jog.run(twist, 0.6)), axis=0)
        assert (steps @ twist[:3]).max() / jog.dt < 1.03 * twist @ twist


def test_an_arm_with_weak_motors_is_kept_slow_enough_to_stop_soon():
    jog = Jog("ur5e", UR_READY, max_acceleration=0.2)
    jog.run(0.25 * Y, 3)
    assert jog.last.status is S.ACCELERATION_LIMIT
    jog.run(STILL, 1.5)
    assert np.ptp(jog.run(STILL, 2), axis=0).max() < 1e-3


def test_strokes_of_unequal_speed_and_length_that_are_retraced_close():
    closed = 0
    for seed in range(50):
        rng = np.random.default_rng(seed)
        jog = Jog("ur5e", UR_READY, max_acceleration=rng.choice([1.5, 4, 20]))
        twists = rng.normal(size=(3, 6)) * np.repeat([0.05, 0.2], 3) * rng.choice([0.1, 1], (3, 1))
        strokes = list(zip(twists, rng.choice([0.05, 0.2, 0.6], 3)))
        for twist, seconds in strokes + [(-twist, seconds) for twist, seconds in strokes[::-1]]:
            jog.run(twist, seconds)
        jog.run(STILL, 2)
        closes = np.abs(jog.pose() - jog.pose(UR_READY)).max() < 1e-5
        assert closes or jog.statuses > {"OK", "IDLE"}, seed
        closed += closes
    assert closed >= 45


@pytest.mark.parametrize("method", ["step_to_pose", "step_to_joints"])
def test_a_step_of_half_a_milliradian_is_not_taken_at_full_acceleration(method):
    jog, goal = Jog("ur5e", UR_READY, period=0.002, **QUICK), UR_READY + 5e-4
    jog.run(jog.pose(goal) if method == "step_to_pose" else goal, 1, method)
    assert jog.q == pytest.approx(goal, abs=1e-6) and jog.worst_ratios()[1] < 0.5


def test_a_tool_that_is_still_speeding_up_toward_a_pose_says_so():
    jog = Jog("ur5e", UR_READY, max_acceleration=1.0)
    jog.run(displaced(jog.pose(), 0.02 * Y[None])[0], 0.1, "step_to_pose")
    assert jog.statuses == {"ACCELERATION_LIMIT"}


def test_a_pose_out_of_reach_that_jumps_is_approached_with_no_detour_to_a_waypoint():
    jog, rng = Jog("ur5e", UR_READY), np.random.default_rng(1)
    for pose in displaced(jog.pose(), np.c_[rng.normal(size=(2, 3)), np.zeros((2, 3))]):
        states = jog.run(pose, 4, "step_to_pose")
    gaps = np.linalg.norm(jog.position(states) - pose[:3, 3], axis=1)
    assert (gaps - np.minimum.accumulate(gaps)).max() < 0.02
