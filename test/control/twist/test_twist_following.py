"""The twist controller on arms that lag, sag, wrap, stall or are moved."""

import numpy as np
import pytest
from support.arms import many, needs_shared, shared_arm, sweep
from support.jogging import RZ, STILL, UR_READY, Jog, X, Y, random_twists

import robot_kinematics as rk

S = rk.TwistStatus
FAULTS = [
    {"lag": 0.15},
    {"noise": 2e-3},
    {"sag": 0.02},
    {"publish_period": 1 / 30},
    {"lag": 0.06, "delay": 0.04, "noise": 5e-4, "sag": 0.005, "publish_period": 1 / 30},
]


@pytest.mark.parametrize("faults", FAULTS, ids=str)
@pytest.mark.parametrize("period", [0.01, 0.002])
@sweep
def test_faults_of_the_plant_do_not_reach_the_commands(faults, period):
    jog = Jog("ur5e", UR_READY, faults, period=period)
    perfect = Jog("ur5e", jog.q, period=period)
    for twist, duration in random_twists(jog.arm, many(15, 3), seed=3):
        assert np.array_equal(jog.run(twist, duration), perfect.run(twist, duration))


@pytest.mark.parametrize("sag", [1e-4, 0.005, 0.025])
@pytest.mark.parametrize(
    "faults", [{"lag": 0.05, "noise": 1e-4}, {"lag": 0.25}, {"noise": 1e-3, "publish_period": 0.2}]
)
def test_an_arm_that_settles_low_does_not_sink_at_rest_or_between_strokes(sag, faults):
    jog = Jog("ur5e", UR_READY, {"sag": sag, **faults})
    start = jog.q
    assert (jog.run(STILL, 20) == start).all()
    for twist in [Y, STILL, -Y, STILL] * 5:
        jog.run(0.05 * twist, 1)
    assert jog.q == pytest.approx(start, abs=1e-9)


@pytest.mark.parametrize("sag", [0.04, 0.1])
@pytest.mark.parametrize("faults", [{}, {"lag": 0.15, "publish_period": 1 / 30}])
@pytest.mark.parametrize("twist", [STILL, 0.05 * Y])
def test_an_arm_that_sags_past_the_tolerance_sinks_once_and_is_jogged_as_any(sag, faults, twist):
    jog, perfect = Jog("ur5e", UR_READY, {"sag": sag, **faults}), Jog("ur5e", UR_READY)
    for command in (twist, STILL, -twist, STILL):
        assert np.array_equal(jog.run(command, 3), perfect.run(command, 3))
    assert jog.plant.q == pytest.approx(UR_READY - sag, abs=1e-6)


@pytest.mark.parametrize("load", [0.01, 0.05])
def test_a_load_that_is_picked_up_at_rest_does_not_take_the_arm_down(load):
    jog = Jog("ur5e", UR_READY, {"lag": 0.05})
    jog.run(STILL, 2)
    jog.plant.sag = load
    assert np.abs(jog.run(STILL, 10) - UR_READY).max() < load


@pytest.mark.parametrize(("twist", "false"), [(STILL, 0), (0.1 * Y, 0), (0.1 * Y, 0.8)])
@pytest.mark.parametrize("count", [1, 5, 40])
def test_a_false_reading_is_never_sent_as_a_command(twist, false, count):
    jog = Jog("ur5e", UR_READY)
    jog.run(twist, 0.5)
    for _ in range(count):
        step = jog.controller.step(false * UR_READY, twist)
        jog.commands.append(step.q)
    assert step.status is S.NOT_FOLLOWING
    jog.run(twist, 0.5)
    assert jog.last.status in (S.OK, S.IDLE)
    jog.assert_within_limits()


@pytest.mark.parametrize("speed", [0.005, 0.05, 0.5])
@pytest.mark.parametrize("pause", [0.0, 0.2, 3.0])
def test_after_a_slow_move_by_hand_the_next_command_does_not_jump(speed, pause):
    controller, q = rk.TwistController(rk.load("ur5e")), UR_READY.copy()
    for cycle in range(330 + round(100 * pause)):
        q[2] += 0.01 * speed * (100 <= cycle < 330)
        controller.step(q, STILL)
    assert np.abs(controller.step(q, 0.1 * X).q - q).max() < 0.005


@pytest.mark.parametrize("shift", [0.01, 0.5])
def test_after_a_move_by_something_else_it_starts_from_the_measured_joints(shift):
    jog = Jog("ur5e", UR_READY, {})
    jog.run(0.1 * Y, 0.5)
    jog.run(STILL, 1)
    moved = jog.q + shift * np.array([0, 0, 1, 0, 0, 0])
    jog.plant.place(moved)
    jog.plant.advance(jog.dt)
    states = jog.run(0.1 * X, 0.5)
    assert np.array_equal(states[1], moved) and jog.steps[150][2:] == (S.MOVED, "elbow_joint")
    assert np.abs(np.diff(states[1:], 2, axis=0)).max() <= 4 * jog.dt**2
    assert jog.last.status is S.OK


def test_moves_to_and_fro_are_not_taken_for_noise():
    controller = rk.TwistController(rk.load("ur5e"))
    for shift in (0.0, 0.5, 0.0, 0.05, 0.0, 0.01):
        steps = [controller.step(UR_READY + shift, STILL) for _ in range(200)]
        assert np.array_equal(steps[0].q, UR_READY + shift)


def test_a_reset_in_mid_motion_starts_at_rest_from_the_readings():
    jog = Jog("ur5e", UR_READY)
    jog.run(0.2 * Y, 0.5)
    jog.controller.reset()
    assert jog.controller.step(UR_READY, 0.2 * Y).q == pytest.approx(UR_READY, abs=4 * jog.dt**2)


@pytest.mark.parametrize("speed", [0.02, 0.25])
def test_a_protective_stop_ends_the_commands_and_the_restart_has_no_jump(speed):
    jog = Jog("ur5e", UR_READY, {"lag": 0.02})
    jog.run(speed * Y, 0.5)
    jog.plant.halted = True
    states = jog.run(speed * Y, 4)
    assert jog.last.status is S.NOT_FOLLOWING and jog.last.cause in jog.arm.joint_names
    assert np.abs(states - jog.plant.q).max() < 0.15
    assert np.ptp(states[-100:], axis=0).max() == 0
    assert jog.q == pytest.approx(jog.plant.q, abs=3e-4)
    jog.plant.halted = False
    jog.run(speed * Y, 0.5)
    assert jog.last.status is S.OK
    jog.assert_within_limits()


def test_an_arm_that_never_moves_is_not_run_away_from():
    controller = rk.TwistController(rk.load("ur5e"))
    steps = [controller.step(UR_READY, 0.1 * X) for _ in range(1000)]
    assert np.abs([step.q - UR_READY for step in steps]).max() < 0.12
    assert {step.status for step in steps[100:]} == {S.NOT_FOLLOWING}


@needs_shared
@pytest.mark.parametrize("faults", [{}, {"publish_period": 1 / 30, "noise": 1e-3}])
def test_readings_that_wrap_move_the_short_way(faults):
    q0 = [0, 0.3, 3.1, -2.2, 0, 1, 3.1]
    jog = Jog(
        shared_arm("gen3_7dof"), q0, {"wrap": True, **faults}, expressed_in="end_effector_link"
    )
    states = jog.run(0.9 * RZ, 16)
    assert np.abs(states[-1] - q0).max() > 2 * np.pi
    assert jog.statuses == {"OK"}
    jog.assert_within_limits()


def test_without_readings_it_can_still_brake():
    jog = Jog("ur5e", UR_READY)
    jog.run(0.2 * Y, 0.5)
    jog.commands += [jog.controller.brake().q for _ in range(50)]
    assert np.array_equal(jog.commands[-1], jog.commands[-2])
    jog.assert_within_limits()
