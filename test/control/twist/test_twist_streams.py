"""Streams of poses and of joint positions, and a posture."""

import numpy as np
import pytest
from support.hands import QUICK, displaced, hand, stream, tracking
from support.jogging import PANDA_READY, PLANTS, STILL, UR_READY, Jog, X, Y, Z, reversals

import robot_kinematics as rk

S = rk.TwistStatus


def follow(jog, targets, method="step_to_pose"):
    for target in targets:
        jog.run(target, jog.dt, method)
    jog.assert_within_limits()
    return np.array(jog.commands)


@PLANTS
@pytest.mark.parametrize("settings", [{}, {"period": 0.002}, {"max_jerk": 100}, QUICK], ids=str)
def test_a_smooth_stream_is_followed_within_10_ms(faults, settings):
    jog = Jog("ur5e", UR_READY, faults, **settings)
    leader = hand(jog.pose(), 0.15)
    states = follow(jog, stream(leader, 5, 50, jog.dt))
    result = tracking(jog.arm, leader, states, jog.dt)
    assert abs(result.lag) <= 0.01 and result.error < 0.01 * 0.15
    assert jog.statuses == {"OK"}


def test_a_quick_noisy_hand_is_followed_closely_and_smoothly():
    jog = Jog("ur5e", UR_READY, period=0.002, **QUICK)
    leader = hand(jog.pose(), 1.0)
    states = follow(jog, stream(leader, 6, 90, jog.dt, 0.001))
    result = tracking(jog.arm, leader, states, jog.dt)
    assert abs(result.lag) < 0.011 and result.error < 0.0095 and result.acceleration < 7


@pytest.mark.parametrize("rate", [30, 90])
def test_a_still_noisy_hand_does_not_shake_the_tool(rate):
    jog = Jog("ur5e", UR_READY, period=0.002, **QUICK)
    leader = hand(jog.pose(), 0.0)
    states = follow(jog, stream(leader, 6, rate, jog.dt, 0.001))
    result = tracking(jog.arm, leader, states, jog.dt)
    assert result.error < 0.5 * np.sqrt(3) * 0.001 and result.acceleration < 0.5


def test_a_tool_that_cannot_keep_up_says_so():
    jog = Jog("ur5e", UR_READY, max_acceleration=0.5, max_linear_speed=2.0)
    follow(jog, stream(hand(jog.pose(), 0.5), 4, 50, jog.dt))
    assert np.mean([step.status is S.OK for step in jog.steps[150:]]) < 0.1


@PLANTS
@pytest.mark.parametrize("rate", [10, 30, 90])
def test_when_a_stream_stops_the_tool_brakes_within_three_intervals_and_ends_on_it(faults, rate):
    jog = Jog("ur5e", UR_READY, faults)
    start = jog.pose()
    poses = stream(lambda t: displaced(start, np.outer(t, 0.15 * Y)), 1.505, rate, jog.dt)
    held = (poses == poses[-1]).all(axis=(1, 2)).sum() * jog.dt
    follow(jog, poses)
    jog.run(poses[-1], 3 / rate - held + jog.dt, "step_to_pose")
    assert (jog.position() - jog.position(jog.commands[-2]))[1] / jog.dt < 0.14
    path = jog.position(jog.run(poses[-1], 1.5, "step_to_pose"))
    assert path[:, 1].max() - poses[-1][1, 3] < 0.15 * 3 / rate + 0.008  # the braking distance
    assert jog.pose() == pytest.approx(poses[-1], abs=1e-8) and not jog.last.qd.any()


@pytest.mark.parametrize("pause", [0.05, 0.3])
def test_separate_goals_are_not_overshot(pause):
    jog = Jog("ur5e", UR_READY, **QUICK)
    goals = displaced(jog.pose(), np.outer([0.01, 0.02], Y))
    jog.run(goals[0], pause, "step_to_pose")
    path = jog.position(jog.run(goals[1], 1, "step_to_pose"))
    assert path[:, 1].max() < goals[1][1, 3] + 1e-6
    assert jog.controller.target == pytest.approx(goals[1])


def test_goals_that_come_a_few_times_a_second_are_no_stream():
    jog = Jog("ur5e", UR_READY, **QUICK)
    for goal in displaced(jog.pose(), np.outer(0.02 * np.arange(1, 6), Y)):
        assert jog.position(jog.run(goal, 0.3, "step_to_pose"))[:, 1].max() < goal[1, 3] + 1e-6


@pytest.mark.parametrize("rate", [90, 500])
def test_a_stream_that_pauses_and_turns_back_has_lost_its_old_velocity(rate):
    jog = Jog("ur5e", UR_READY, period=0.002, **QUICK)
    out = stream(lambda t: displaced(jog.pose(), np.outer(t, 0.1 * Y)), 1, rate, jog.dt)
    back = stream(lambda t: displaced(out[-1], np.outer(t, -0.1 * Y)), 0.5, rate, jog.dt)
    states = follow(jog, [*out, *[out[-1]] * 60, *back])[-len(back) :]
    assert np.abs(jog.position(states) - back[:, :3, 3]).max() < 0.004


def test_a_few_late_samples_do_not_count_as_the_streams_end():
    jog, cycles = Jog("ur5e", UR_READY, period=0.002, **QUICK), np.arange(1000)
    newest = np.maximum.accumulate(cycles * ((cycles % 100 >= 5) | (cycles < 100)))
    states = follow(jog, displaced(jog.pose(), np.outer(newest * jog.dt, 0.1 * Y)))
    assert np.abs(np.diff(states[400:], 2, axis=0)).max() / jog.dt**2 < 15


@pytest.mark.parametrize("rate", [30, 90, 250])
def test_the_first_samples_of_a_noisy_hand_do_not_kick_the_tool(rate):
    jog = Jog("ur5e", UR_READY, period=0.002, **QUICK)
    start = jog.pose()
    states = follow(jog, stream(hand(start, 0.0), 0.6, rate, jog.dt, 0.001))
    assert np.linalg.norm(jog.position(states) - start[:3, 3], axis=1).max() < 0.0045


def test_a_given_velocity_is_used_from_the_first_pose():
    controller, q = rk.TwistController(rk.load("ur5e"), **QUICK), UR_READY
    start = rk.forward_kinematics(controller.arm, q)
    for cycle in range(30):
        pose = displaced(start, 0.1 * Y[None] * (cycle // 10) * 0.1)[0]
        q = controller.step_to_pose(q, pose, 0.1 * Y).q
    shift = rk.forward_kinematics(controller.arm, q)[:3, 3] - start[:3, 3]
    assert shift == pytest.approx([0, 0.03, 0], abs=1e-4)


@PLANTS
def test_a_leader_arms_joints_are_followed_without_lag(faults):
    jog = Jog("ur5e", UR_READY, faults, **QUICK)
    start, sway = jog.q, np.linspace(0.1, 0.2, 6)
    times = np.arange(400) * jog.dt
    states = follow(
        jog, start + np.outer(1 - np.cos(2 * (times // 0.02) * 0.02), sway), "step_to_joints"
    )
    assert (
        np.abs(states[100:-1] - start - np.outer(1 - np.cos(2 * times), sway)[100:]).max() < 0.004
    )


def test_an_elbow_that_is_at_its_posture_does_not_shake_about_it():
    jog = Jog("panda", PANDA_READY, posture=PANDA_READY)
    assert reversals(jog.run(0.1 * Y, 2), jog.dt) <= 2


def test_a_posture_gives_way_when_a_joint_limit_needs_the_spare_joint():
    arm = rk.load("panda").with_limits(upper={"panda_joint1": 0.05})
    jog = Jog(arm, PANDA_READY, posture=PANDA_READY)
    jog.run(0.1 * Y, 2)
    assert jog.position() - jog.position(PANDA_READY) == pytest.approx([0, 0.2, 0], abs=0.01)


def test_a_posture_brings_the_elbow_back():
    drifts = []
    for posture in (None, PANDA_READY):
        jog = Jog("panda", PANDA_READY, posture=posture)
        for twist in (Y, Z, X, -Y, -Z, -X) * 3:
            jog.run(0.15 * twist, 1)
        jog.run(STILL, 1)
        assert jog.pose() == pytest.approx(jog.pose(PANDA_READY), abs=1e-6)
        drifts.append(np.abs(jog.q - PANDA_READY).max())
    assert drifts[1] < 0.01 < drifts[0]
