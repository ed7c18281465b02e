"""When commands go out and when they do not, with no ROS and no clock."""

import numpy as np
import pytest
from support.jogging import UR_READY, Y

import robot_kinematics as rk
from robot_kinematics.control.twist.teleoperation import Command, Teleoperation
from robot_kinematics.simulation.plant import Plant

ARM = rk.load("ur5e")
BOTH = pytest.mark.parametrize("velocity", [False, True])


class Lab:
    def __init__(self, velocity=False, period=0.01, **faults):
        self.session = Teleoperation(rk.TwistController(ARM, period), velocity)
        self.plant, self.velocity, self.now = Plant(ARM, UR_READY, **faults), velocity, 100.0
        self.period = period

    def run(self, seconds, twist=None, readings=True, jitter=lambda: 0.0):
        """Returns the steps that were sent."""
        sent = []
        for _ in range(round(seconds / self.period)):
            if twist is not None:
                self.session.command(Command(lambda c, q: c.step(q, twist), self.now, 0.2))
            step = self.session.cycle(self.now, self.plant.measure()[0] if readings else None)
            if step and self.velocity:
                self.plant.command_velocity(step.qd)
            elif step:
                self.plant.command_position(step.q)
            sent += [step] if step else []
            self.wait(self.period + jitter())
        return sent

    def wait(self, seconds):
        self.plant.advance(seconds)
        self.now += seconds

    def shift(self):
        return (rk.forward_kinematics(ARM, self.plant.q) - rk.forward_kinematics(ARM, UR_READY))[
            :3, 3
        ]


@BOTH
@pytest.mark.parametrize("period", [0.002, 0.01, 0.1])
@pytest.mark.parametrize("readings", [True, False])
def test_when_commands_or_readings_end_it_brakes_sends_the_stop_and_goes_quiet(
    velocity, period, readings
):
    lab = Lab(velocity, period)
    assert not lab.run(1)
    sent = lab.run(0.5, 0.2 * Y) + lab.run(1.5, None if readings else 0.2 * Y, readings)
    assert np.abs(np.diff([step.qd for step in sent], axis=0)).max() <= 4 * period
    assert not sent[-1].qd.any() and not lab.plant.qd.any()
    assert not lab.run(1, None if readings else 0.2 * Y, readings)


@pytest.mark.parametrize("faults", [{}, {"noise": 1e-3, "lag": 0.05, "publish_period": 1 / 30}])
@pytest.mark.parametrize("pause", [0.45, 0.6, 2])
def test_strokes_do_not_make_a_sagging_arm_sink(faults, pause):
    lab = Lab(sag=0.01, **faults)
    for twist in [Y, -Y] * 10:
        lab.run(0.3, 0.05 * twist)
        lab.run(pause)
    assert lab.plant.q == pytest.approx(UR_READY - 0.01, abs=0.004)


@BOTH
@pytest.mark.parametrize("shift", [0.003, 1.0])
def test_a_move_in_between_is_not_undone(velocity, shift):
    lab = Lab(velocity)
    lab.run(0.3, 0.1 * Y)
    lab.run(1)
    moved = lab.plant.q + shift
    lab.plant.place(moved)
    assert not lab.run(0.1)
    assert lab.run(0.1, 0.1 * Y)[0].q == pytest.approx(moved, abs=4e-4)


@BOTH
def test_after_a_protective_stop_a_held_command_moves_nothing_until_it_is_given_anew(velocity):
    lab = Lab(velocity)
    lab.run(0.5, 0.1 * Y)
    lab.plant.halted = True
    sent = lab.run(2, 0.1 * Y)
    assert lab.session.fault.status is rk.TwistStatus.NOT_FOLLOWING
    if velocity:
        assert min(step.qd[0] for step in sent) == 0 and not sent[-1].qd.any()
    else:
        assert sent[-1].q == pytest.approx(lab.plant.q, abs=3e-4)
    lab.plant.halted = False
    assert not lab.run(2, 0.1 * Y) and not lab.run(0.3)
    stopped = lab.plant.q
    assert lab.run(0.1, 0.1 * Y)[0].q == pytest.approx(stopped, abs=4e-4)


def test_a_wild_reading_is_never_sent_as_a_command():
    lab = Lab()
    lab.run(0.5, 0.1 * Y)
    assert lab.session.cycle(lab.now, np.zeros(6)) is None
    assert not lab.run(1, 0.1 * Y) and lab.session.fault.status is rk.TwistStatus.MOVED


def test_late_cycles_do_not_make_velocity_commands_drift():
    lab, random = Lab(velocity=True), np.random.default_rng(0)
    start = lab.now
    lab.run(1.5, 0.1 * Y, jitter=lambda: random.exponential(0.004))
    lab.run(0.01, 0.1 * Y)
    duration = lab.now - start
    lab.session.command(None)
    lab.run(1)
    assert not lab.session.fault
    assert lab.shift() == pytest.approx([0, 0.1 * duration, 0], abs=3e-4)


def test_after_a_long_stall_of_the_loop_positions_start_from_rest():
    lab = Lab()
    lab.run(0.5, 0.2 * Y)
    lab.wait(1)
    assert np.abs(lab.run(0.1, 0.2 * Y)[0].qd).max() <= 0.04


@BOTH
def test_a_command_from_before_a_jump_back_in_time_is_dead(velocity):
    lab = Lab(velocity)
    lab.run(0.5, 0.1 * Y)
    lab.now -= 0.3
    assert len(lab.run(2)) < 25 and not lab.plant.qd.any()
