"""Force control behind the gate at 500 Hz, with MuJoCo as the world."""

import numpy as np
import pytest
from support.contact_world import TIP, UR, World, table

import robot_kinematics as rk
from robot_kinematics.control.force.guard import Guard
from robot_kinematics.control.gate.gate import Access, Gate
from robot_kinematics.control.gate.readings import Readings
from robot_kinematics.control.gate.refusals import Refusal
from robot_kinematics.control.touch import Touch
from robot_kinematics.control.twist.commands import Command
from robot_kinematics.control.twist.teleoperation import Teleoperation


class Cell:
    def __init__(self, *things):
        self.world, self.readings, self.stops = World(*things), Readings(UR, 0.2), []
        gate = Gate(UR, self.readings, velocity=False)
        self.session = Teleoperation(rk.TwistController(UR, 0.002), gate)
        self.touch = Touch(self.world.sensor, lambda refusal, T: self.stops.append(refusal.status))
        self.session.overlay, self.access = self.touch, Access(active=True)
        self.run(0.5)

    def admit(self, **settings):
        controller = self.session.controller
        admittance = rk.AdmittanceController(
            UR, 0.002, "ft_sensor", controller=controller, **settings
        )
        self.touch.yield_by(admittance, self.world.q, self.world.now)

    def run(self, seconds, apply=None):
        """For each cycle: the contact that had arrived, and whether a motion was sent."""
        world, log = self.world, []

        def cycle():
            self.readings.take(world.q, world.now)
            if apply:
                self.session.command(Command(apply, world.now, 0.1))
            steps = self.session.cycle(world.now, self.access)
            world.command = steps[-1].q if steps else world.command
            log.append((np.linalg.norm(world.sensor.contact[:3]), any(s.qd.any() for s in steps)))

        world.run(seconds, until=cycle)
        return np.array(log)


def along(twist, frame=None):
    def apply(controller, q):
        controller.set_frames(frame, None)
        return controller.step(q, np.array(twist, float))

    return apply


def test_from_a_wrench_to_a_command_takes_one_cycle():
    cell = Cell()
    cell.admit()
    assert not cell.run(1.0)[:, 1].any()
    cell.world.push = np.array([10.0, 0, 0])
    forces, moved = cell.run(0.1).T
    assert moved.argmax() == (forces > 2).argmax() > 0


def test_it_finds_a_table_and_wipes_it_by_twists_in_the_tools_axes():
    cell = Cell(table(tilt=0.05))
    cell.touch.guard = Guard(5.0)
    cell.run(1.0, along([0, 0, 0.02, 0, 0, 0], UR.tip))
    assert cell.stops == ["CONTACT"] and cell.world.forces[:, 2].max() < 20
    cell.run(0.5)
    cell.touch.limit(30.0, 0.0)
    cell.admit(force=(0, 0, 10))
    cell.run(0.5)
    cell.run(2.0, along([0.03, 0, 0, 0, 0, 0], UR.tip))
    assert cell.stops == ["CONTACT"]
    assert np.sqrt(np.mean((cell.world.forces[:, 2] - 10) ** 2)) < 1.0
    assert np.linalg.norm(cell.world.tip - TIP) == pytest.approx(0.06, abs=3e-3)


@pytest.mark.parametrize("max_force", [0.0, 30.0])
def test_a_hand_may_set_the_tool_on_a_table(max_force):
    cell = Cell(table(gap=0.02))
    cell.touch.limit(max_force, 0.0)
    cell.admit()
    cell.world.push = np.array([0, 0, -10.0])
    cell.run(2.0)
    assert not cell.stops and cell.world.forces[-1, 2] == pytest.approx(10, abs=2.5)


@pytest.mark.parametrize("latches", [True, False])
def test_admittance_does_not_outlast_a_closed_gate(latches):
    cell = Cell()
    cell.admit(force=(0, 0, 10))
    cell.run(0.3)
    cell.access = Access(Refusal("WAITING", "", "", latches=latches))
    cell.run(1.2)
    cell.access = Access(active=True)
    assert not cell.run(0.5)[:, 1].any()


def test_a_wrong_sign_is_remembered_until_a_tare():
    cell = Cell(table())
    cell.world.rewire(lambda reading: -reading)
    cell.touch.sensor = cell.world.sensor
    cell.admit(force=(0, 0, 10))
    cell.run(1.5)
    assert cell.stops == ["WRONG_SIGN"]
    with pytest.raises(rk.KinematicsError, match="wrong sign"):
        cell.admit(force=(0, 0, 10))
    cell.run(0.5, along([0, 0, 0.02, 0, 0, 0]))
    assert not cell.world.forces[-1].any()
