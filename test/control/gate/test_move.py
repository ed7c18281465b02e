"""A planned move behind the gate, on a plant with lag, sag and noise, in simulated time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.jogging import UR_READY, Z

import robot_kinematics as rk
from robot_kinematics.control.gate.gate import Access, Gate
from robot_kinematics.control.gate.move import Move
from robot_kinematics.control.gate.readings import Readings
from robot_kinematics.control.gate.refusals import Refusal
from robot_kinematics.control.twist.commands import Command
from robot_kinematics.control.twist.teleoperation import Teleoperation
from robot_kinematics.simulation.plant import Plant
from robot_kinematics.trajectories.playback import Playback

PERIOD = 0.004
GOAL = UR_READY + [1.0, 0.2, -0.5, 0.3, 0.4, -1.0]
OPEN = Access(active=True, reported=True)


class Loop:
    def __init__(self, velocity=False, jerk=np.inf, start=UR_READY):
        self.arm = arm = rk.load("ur5e").with_limits(max_jerk=jerk)
        self.plant = Plant(arm, start, lag=0.02, noise=1e-5, sag=0.0 if velocity else 0.002)
        self.readings, self.velocity, self.now, self.sent = Readings(arm, 0.2), velocity, 0.0, []
        gate = Gate(arm, self.readings, velocity)
        self.session = Teleoperation(rk.TwistController(arm, PERIOD), gate)
        self.random = np.random.default_rng(0)
        self.session.move = self.move = Move()
        self.run(lambda: self.move.q is not None)
        self.follow()

    def follow(self):
        arm, law, start = self.arm, self.session.controller, self.move.q
        timed = rk.time_path(arm, [start.clip(arm.lower, arm.upper), GOAL], max_tool_speed=1)
        self.move.follow(Playback(timed, PERIOD, law.max_acceleration, law.max_jerk))

    def run(self, until, access=OPEN):
        for _ in range(5000):
            if until():
                return
            dt = PERIOD * (self.random.choice([0.7, 1, 1.3, 3], p=[0.1, 0.78, 0.1, 0.02]))
            self.plant.advance(dt := dt if self.velocity else PERIOD)
            self.now += dt
            self.readings.take(self.plant.measure()[0], self.now)
            for step in self.session.cycle(self.now, access):
                self.sent.append(step)
                if self.velocity:
                    self.plant.command_velocity(step.qd)
                else:
                    self.plant.command_position(step.q)
        raise TimeoutError(self.session.gate.fault or self.session.gate.refusal)

    def assert_smooth(self):
        law, qd = self.session.controller, np.array([step.qd for step in self.sent])
        assert not self.session.gate.fault
        for order, limit in enumerate((law.max_velocity, law.max_acceleration, law.max_jerk)):
            assert (np.abs(np.diff(qd, order, axis=0)) <= 1.001 * limit * PERIOD**order).all()


@pytest.mark.parametrize("velocity", [False, True])
def test_it_arrives_even_if_cycles_come_late(velocity):
    loop = Loop(velocity)
    loop.run(lambda: loop.move.arrived)
    end = loop.now + 0.3
    loop.run(lambda: loop.now > end)
    loop.assert_smooth()
    assert_allclose(loop.move.q, GOAL, atol=1e-4)
    assert_allclose(loop.plant.q, GOAL, atol=1e-3 if velocity else 2.1e-3)


@pytest.mark.parametrize("jerk", [np.inf, 30.0])
@pytest.mark.parametrize("when", [0.05, 0.3, 0.6, 1.0])
def test_a_jog_brakes_it_and_takes_over_from_rest(jerk, when):
    loop = Loop(jerk=jerk)
    loop.run(lambda: loop.move.playback.time > when)
    loop.session.command(Command(lambda law, q: law.step(q, 0.1 * Z), loop.now, 9.0))
    loop.run(lambda: not loop.session.move)
    assert loop.move.ending.status == "jogged" and not loop.sent[-1].qd.any()
    height = rk.forward_kinematics(loop.arm, loop.sent[-1].q)[2, 3]
    loop.run(lambda: rk.forward_kinematics(loop.arm, loop.sent[-1].q)[2, 3] > height + 0.02)
    loop.assert_smooth()


def test_it_brakes_for_a_passing_refusal_and_can_go_on():
    loop = Loop(jerk=30.0)
    loop.run(lambda: loop.move.playback.time > 0.5)
    loop.run(lambda: loop.move.q is None, Access(Refusal("WAITING", "", "", latches=False)))
    loop.run(lambda: loop.move.q is not None)
    assert not loop.move.arrived and not loop.move.ending
    loop.follow()
    loop.run(lambda: loop.move.arrived)
    loop.assert_smooth()


def test_an_arm_that_stops_dead_ends_it():
    loop = Loop()
    loop.run(lambda: loop.move.playback.time > 0.5)
    loop.plant.halted = True
    loop.run(lambda: not loop.session.move)
    assert loop.move.ending.status == "not_following" and not loop.move.arrived


def test_a_joint_just_beyond_its_limit_comes_back_first():
    start = UR_READY.copy()
    start[5] = rk.load("ur5e").lower[5] - 0.005
    loop = Loop(start=start)
    loop.run(lambda: loop.move.arrived)
    loop.assert_smooth()
