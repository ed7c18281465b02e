"""When commands go out and when they do not, whatever the driver and the controller do."""

import itertools

import numpy as np
import pytest
from support.arms import many, needs_shared, shared_arm
from support.jogging import UR_READY, X, Y, Z, random_twists
from support.lab import UR, Lab
from support.two_arms import two_ur5e

import robot_kinematics as rk
from robot_kinematics.control.gate.law import Setpoint
from robot_kinematics.control.gate.readings import Readings
from robot_kinematics.control.gate.refusals import Refusal
from robot_kinematics.control.gate.watch import Watch
from robot_kinematics.control.twist.commands import Command
from robot_kinematics.model.group import ArmGroup
from robot_kinematics.ready_pose import ready_pose

BOTH = pytest.mark.parametrize("velocity", [False, True])
MANAGED = pytest.mark.parametrize("manager", [False, True])
SERVOS = [{}, {"lag": 0.02, "delay": 0.004, "noise": 1e-4, "sag": 0.005}]
HOBBY = {"sag": 0.035, "resolution": 2 * np.pi / 4096, "publish_period": 1 / 30, "delay": 0.1}
ZEROS = np.zeros(6)
ONE_CYCLE = 0.01 * UR.max_velocity.min()  # the most that the limits allow


def silent(q):
    return []


def faithful(q):
    return [q]


@BOTH
@pytest.mark.parametrize("period", [0.002, 0.01, 0.1])
@pytest.mark.parametrize("driver", [faithful, silent])
def test_when_commands_or_readings_end_it_brakes_sends_the_stop_and_goes_quiet(
    velocity, period, driver
):
    lab, twist = Lab(velocity, period), 0.2 * Y if driver is silent else None
    assert not lab.run(1)
    sent = lab.run(0.5, 0.2 * Y)
    lab.driver = driver
    sent += lab.run(1.5, twist)
    assert np.abs(np.diff([step.qd for step in sent], axis=0)).max() <= 4 * period
    assert not sent[-1].qd.any() and not lab.plant.qd.any()
    assert not lab.run(1, twist)


@MANAGED
@pytest.mark.parametrize("period", [0.002, 0.01])
@pytest.mark.parametrize(
    "faults",
    [
        {"lag": 0.15},
        {"noise": 2e-3},
        {"publish_period": 0.1, "delay": 0.05},
        {"lag": 0.06, "delay": 0.04, "noise": 5e-4, "sag": 0.005, "publish_period": 1 / 30},
        HOBBY,
    ],
    ids=str,
)
def test_a_slow_noisy_or_sagging_arm_is_never_stopped(manager, period, faults):
    lab = Lab(period=period, manager=manager, **faults)
    for twist, duration in random_twists(UR, many(12, 2), seed=5):
        for _ in range(round(duration / 0.02)):
            lab.run(0.02, twist if twist.any() else None)
            assert not lab.gate.refusal and not lab.gate.fault


@pytest.mark.parametrize("faults", [{}, {"noise": 1e-3, "lag": 0.05, "publish_period": 1 / 30}])
@pytest.mark.parametrize("pause", [0.45, 0.6, 2])
def test_strokes_do_not_make_a_sagging_arm_sink(faults, pause):
    lab = Lab(manager=True, sag=0.01, **faults)
    for twist in [Y, -Y] * 10:
        lab.run(0.3, 0.05 * twist)
        lab.run(pause)
    assert lab.plant.q == pytest.approx(UR_READY - 0.01, abs=0.004)


@needs_shared
@MANAGED
@pytest.mark.parametrize("faults", [{}, {"lag": 0.05, "noise": 5e-4}, {"sag": 0.08, "lag": 0.1}])
@pytest.mark.parametrize("pause", [0.4, 0.7, 3])
def test_a_hobby_arm_sinks_once_through_taps_new_settings_and_gaps(manager, faults, pause):
    arm = shared_arm("so101")
    lab, last = Lab(manager=manager, arm=arm, q=ready_pose(arm), **HOBBY | faults), None
    for tap in range(8):
        sent = lab.run(0.01, 0.05 * Z) + lab.run(pause)
        assert sent and (last is None or np.abs(sent[0].q - last).max() <= 4e-4)
        last = sent[-1].q
        if tap == 2:
            lab.session.replace(rk.TwistController(arm, max_linear_speed=0.1))
        if tap == 4:
            lab.driver = silent
            lab.run(1)
            lab.driver = faithful
            lab.run(1)
    assert (
        rk.forward_kinematics(arm, last)[2, 3] > rk.forward_kinematics(arm, lab.start)[2, 3] + 0.06
    )


def test_an_arm_whose_sag_changes_with_its_pose_is_never_stopped():
    lab = Lab(lag=0.03, delay=0.05)
    for twist in (X, Z, -X, -X, -Z, X):
        for _ in range(70):
            lab.plant.sag = 0.06 * rk.gravity_torques(UR, lab.plant.q) / 32.0
            lab.run(0.01, 0.25 * twist)
            assert not lab.gate.refusal and not lab.gate.fault
        lab.run(1)


@BOTH
@pytest.mark.parametrize("shift", [0.003, 1.0])
def test_a_move_in_between_is_not_undone(velocity, shift):
    lab = Lab(velocity)
    lab.run(0.3, 0.1 * Y)
    lab.run(1)
    for _ in lab.move_by_hand(shift, 0.5):
        assert not lab.run(0.01)
    moved = lab.plant.q
    assert lab.run(0.3, 0.1 * Y)[0].q == pytest.approx(moved, abs=4e-4)


@pytest.mark.parametrize("shift", [0.05, 0.5])
@pytest.mark.parametrize("pause", [0.0, 0.2])
def test_a_move_just_after_ours_is_not_taken_for_sag(shift, pause):
    lab = Lab(lag=0.02)
    lab.run(1, 0.1 * Y)
    lab.run(0.4 + pause)
    for _ in lab.move_by_hand(shift, 0.3):
        lab.run(0.01)
    lab.run(0.5)
    assert lab.run(0.3, 0.1 * Y) and max(lab.steps) < 0.004


def test_no_move_starts_while_something_else_moves_the_arm():
    lab = Lab(delay=0.05)
    lab.run(0.3)
    for cycle, _ in enumerate(lab.move_by_hand(0.3, 1)):
        assert not lab.run(0.01, 0.1 * Y if cycle > 10 else None)
    assert lab.gate.refusal.status == "MOVED"
    assert lab.run(1, 0.1 * Y) and max(lab.steps) < 0.003


@BOTH
@MANAGED
def test_after_a_protective_stop_a_held_command_moves_nothing_until_it_is_given_anew(
    velocity, manager
):
    lab = Lab(velocity, manager=manager)
    lab.run(0.5, 0.1 * Y)
    lab.plant.halted = True
    sent = lab.run(2, 0.1 * Y)
    assert lab.gate.fault.status == "NOT_FOLLOWING"
    if velocity:
        assert min(step.qd[0] for step in sent) == 0 and not sent[-1].qd.any()
    else:
        assert sent[-1].q == pytest.approx(lab.plant.q, abs=3e-4)
    lab.plant.halted = False
    assert not lab.run(2, 0.1 * Y) and not lab.run(0.3)
    stopped = lab.plant.q
    assert lab.run(0.1, 0.1 * Y)[0].q == pytest.approx(stopped, abs=4e-4)


@pytest.mark.parametrize("false", [ZEROS, UR_READY / 2])
@pytest.mark.parametrize(("count", "rate"), [(5, 100), (5, 10), (20, 100)])
def test_a_key_held_while_the_driver_restarts_moves_nothing(false, count, rate):
    lab = Lab()
    lab.run(0.5, 0.1 * Y)
    lab.driver = silent
    lab.run(1, 0.1 * Y)
    lab.plant.publish_period, first = 1 / rate, itertools.count()
    lab.driver = lambda q: [false if next(first) < count else q]
    assert not lab.run(3, 0.1 * Y)
    lab.run(0.5)
    assert lab.run(0.5, 0.1 * Y) and max(lab.steps) < 0.003


def test_zeros_are_not_believed_of_an_arm_that_was_elsewhere():
    lab = Lab()
    lab.driver = lambda q: [ZEROS]
    lab.run(5)
    assert lab.readings.placeholder and not lab.run(1, 0.1 * Y)
    assert not Lab(q=ZEROS).run(1, 0.1 * X) and Lab(q=ZEROS).run(2, 0.1 * X)


@pytest.mark.parametrize("false", [ZEROS, UR_READY + 0.3])
@pytest.mark.parametrize("every", [1, 10, 100])
def test_a_second_source_of_readings_is_refused_until_it_stops(false, every):
    lab, cycles = Lab(), itertools.count()
    lab.driver = lambda q: [q] if next(cycles) % every else [q, false]
    lab.run(2)
    for _ in range(10):
        assert not lab.run(0.07, 0.1 * Y) + lab.run(0.3)
        assert lab.gate.refusal.status == "CONFLICT"
    lab.driver = faithful
    lab.run(3)
    assert lab.run(0.5, 0.1 * Y) and max(lab.steps) < 0.003


def test_one_wild_reading_changes_nothing():
    lab, perfect = Lab(), Lab()
    for each in (lab, perfect):
        each.run(0.5, 0.1 * Y)
    lab.readings.take(ZEROS, lab.now)
    assert np.array_equal(lab.run(1, 0.1 * Y), perfect.run(1, 0.1 * Y))


@MANAGED
@pytest.mark.parametrize("faults", SERVOS, ids=str)
@pytest.mark.parametrize("period", [0.002, 0.01])
@pytest.mark.parametrize("inactive", [0.1, 0.2, 0.45, 2])
@pytest.mark.parametrize("after", [0, 0.2, 0.7])
def test_a_controller_that_is_inactive_for_a_while_gets_no_jump(
    manager, faults, period, inactive, after
):
    lab = Lab(period=period, manager=manager, **faults)
    lab.run(after, 0.25 * Y)
    lab.controllers.switch("none")
    lab.run(inactive, 0.25 * Y)
    lab.controllers.switch("position")
    lab.run(0.6, 0.25 * Y)
    lab.run(1)
    before = lab.shift()[1]
    lab.run(0.5, -0.1 * Y)
    assert lab.shift()[1] < before - 0.03
    assert max(lab.steps) < 0.008 + faults.get("sag", 0)  # A cycle of this jog is 0.005 rad.


def test_one_of_two_arms_that_stalls_is_noticed_while_the_other_moves():
    both, q = ArmGroup(two_ur5e()), np.tile(UR_READY, 2)
    readings = Readings(both, 0.2, agreement=0.0)
    watch, refusals = Watch(both, readings), []
    for cycle in range(3, 120):
        sent = q + 0.005 * max(cycle - 20, 0)
        measured = np.minimum(sent, q + np.repeat([np.inf, 0.3], 6))  # from cycle 80 on
        readings.take(measured, 0.01 * cycle)
        refusals += [cycle] if watch.compare(0.01 * cycle, sent, True, 0.005) else []
    assert 80 < refusals[0] <= 85


def test_taps_on_an_inactive_controller_do_not_add_up():
    lab = Lab()
    lab.controllers.switch("none")
    for _ in range(20):
        lab.run(0.01, 0.005 * Y)
        lab.run(1)
    lab.controllers.switch("position")
    assert lab.run(0.5, 0.1 * Y) and max(lab.steps) < 0.003


def test_after_a_hiccup_of_the_driver_the_move_goes_on():
    lab, held = Lab(), []
    lab.run(0.5, 0.25 * Y)
    lab.driver = lambda q: (held.append(q), held[:1])[1]
    lab.run(0.1, 0.25 * Y)
    lab.driver = faithful
    lab.run(1, 0.25 * Y)
    assert lab.plant.qd.any() and not lab.gate.fault and max(lab.steps) < 0.008


@BOTH
def test_a_rival_ends_the_move_at_once_and_a_held_command_does_not_fight_it(velocity):
    lab = Lab(velocity)
    lab.run(0.5, 0.1 * Y)
    lab.refusal = Refusal("GOAL_RUNNING", "", "", at_once=True)
    sent = lab.run(0.5, 0.1 * Y)
    assert bool(sent) == velocity and not lab.plant.qd.any()
    lab.refusal = None
    assert not lab.run(1, 0.1 * Y) + lab.run(0.3) and lab.run(0.1, 0.1 * Y)


def test_a_pose_that_is_reached_is_not_sent_again_and_again():
    lab, goal = Lab(), rk.forward_kinematics(UR, UR_READY + 0.02)
    lab.session.command(Command(lambda c, q: c.step_to_pose(q, goal), lab.now, 60))
    assert lab.run(3) and not lab.run(1)


def test_a_step_past_the_limits_is_not_sent():
    lab = Lab()
    lab.run(0.5, 0.1 * Y)
    lab.session.step = lambda go, late: Setpoint(lab.applied + 0.1, np.zeros(6))
    assert not lab.run(1, 0.1 * Y) and lab.gate.fault.status == "REFUSED"


@pytest.mark.parametrize(("late", "made_up"), [(0.002, True), (0.03, False)])
def test_a_late_loop_keeps_the_speed_or_says_what_it_lost(late, made_up):
    lab = Lab(period=0.002, manager=True)
    start = lab.now
    lab.run(0.002 / (0.002 + late) * 1.5, 0.1 * Y, jitter=lambda: late)
    share = lab.shift()[1] / (0.1 * (lab.now - start))
    assert (share > 0.95) == made_up and lab.gate.lost == pytest.approx(1 - share, abs=0.1)
    assert max(lab.steps) <= 0.002 * UR.max_velocity.min()


def test_late_cycles_do_not_make_velocity_commands_drift():
    lab, random = Lab(velocity=True), np.random.default_rng(0)
    start = lab.now
    lab.run(1.5, 0.1 * Y, jitter=lambda: random.exponential(0.004))
    lab.run(0.01, 0.1 * Y)
    duration = lab.now - start
    lab.session.command(None)
    lab.run(1)
    assert not lab.gate.fault
    assert lab.shift() == pytest.approx([0, 0.1 * duration, 0], abs=3e-4)


def test_after_a_long_stall_of_the_loop_positions_start_from_rest():
    lab = Lab()
    lab.run(0.5, 0.2 * Y)
    lab.wait(1)
    assert np.abs(lab.run(1, 0.2 * Y)[0].qd).max() <= 0.04


@BOTH
def test_a_command_from_before_a_jump_back_in_time_is_dead(velocity):
    lab = Lab(velocity)
    lab.run(0.5, 0.1 * Y)
    lab.now -= 0.3
    assert len(lab.run(2)) < 25 and not lab.plant.qd.any()


@pytest.mark.parametrize("seed", range(many(30, 1)))
def test_whatever_goes_wrong_no_command_is_further_than_the_limits_allow(seed):
    random = np.random.default_rng(seed)
    faults = {"lag": 0.02, "noise": 2e-4, "sag": 0.01, "delay": 0.01}
    lab = Lab(
        manager=seed % 2 == 1, **{name: most * random.random() for name, most in faults.items()}
    )

    def restarting():
        cycles, gap = itertools.count(), random.integers(5, 60)
        return lambda q: [] if (k := next(cycles)) < gap else [ZEROS if k < gap + 5 else q]

    drivers = [
        restarting,
        lambda: silent,
        lambda: lambda q: [q, ZEROS] if random.random() < 0.1 else [q],
        lambda: lambda q: [q + random.normal(size=6)] if random.random() < 0.02 else [q],
        lambda: lambda q: [q] if random.random() < 0.5 else [],
    ]
    moves = 0
    for _ in range(25):
        twist = random.normal(size=6) * [0.1, 0.1, 0.1, 0.2, 0.2, 0.2]
        lab.run(random.uniform(0, 0.6), twist)
        fault = random.integers(len(drivers) + 3)
        if fault < len(drivers):
            lab.driver = drivers[fault]()
        elif fault < len(drivers) + 2:
            lab.controllers.switch("none")
        lab.run(random.uniform(0.1, 0.8), twist if random.random() < 0.8 else None)
        if random.random() < 0.3 and not lab.gate.sending:  # The pendant takes it back.
            for _ in lab.move_by_hand(UR_READY - lab.plant.q, 1):
                lab.run(0.01)
        lab.driver = faithful
        lab.controllers.switch("position")
        moves += bool(lab.run(random.uniform(0, 0.5), twist))
        lab.run(random.choice([0, 0.3, 3]))
    assert moves > 2 and max(lab.steps) < ONE_CYCLE
