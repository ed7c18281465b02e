"""The gate and a twist controller before a simulated driver, with no ROS and no clock."""

import numpy as np
from support.jogging import UR_READY

import robot_kinematics as rk
from robot_kinematics.control.gate.gate import Access, Gate
from robot_kinematics.control.gate.readings import Readings
from robot_kinematics.control.gate.refusals import Refusal
from robot_kinematics.control.twist.commands import Command
from robot_kinematics.control.twist.teleoperation import Teleoperation
from robot_kinematics.simulation.controllers import Controllers
from robot_kinematics.simulation.plant import Plant

UR = rk.load("ur5e")
INACTIVE = Refusal("INACTIVE", "", "inactive", at_once=True)


class Lab:
    """With `manager`, the gate is told whether the controller is active.

    `driver(q)` gives the readings that arrive for a true one. `steps` holds how far each position
    that the controller applied was from the one before it.
    """

    def __init__(self, velocity=False, period=0.01, manager=False, arm=UR, q=UR_READY, **faults):
        self.arm, self.period, self.manager, self.now = arm, period, manager, 100.0
        self.kind, self.start = "velocity" if velocity else "position", np.array(q)
        self.readings = Readings(arm, 0.2)
        self.gate = Gate(arm, self.readings, velocity)
        self.session = Teleoperation(rk.TwistController(arm, period), self.gate)
        self.plant = Plant(arm, q, **faults)
        self.controllers = Controllers(self.plant, self.kind)
        self.driver, self.refusal = lambda q: [q], None
        self.applied, self.steps, self._heard = self.start, [0.0], 0
        self.run(0.5)

    def run(self, seconds, twist=None, jitter=lambda: 0.0):
        """Returns the steps that were sent."""
        sent = []
        for _ in range(round(seconds / self.period)):
            if self._heard != self.plant.readings:
                self._heard = self.plant.readings
                for q in self.driver(self.plant.measure()[0]):
                    self.readings.take(q, self.now)
            if twist is not None:
                self.session.command(Command(lambda c, q: c.step(q, twist), self.now, 0.2))
            active = self.controllers.active == self.kind
            refusal = INACTIVE if self.manager and not active else self.refusal
            for step in self.session.cycle(self.now, Access(refusal, self.manager, self.manager)):
                self.controllers.command(self.kind, step.qd if self.kind == "velocity" else step.q)
                sent.append(step)
                if active:
                    self.steps.append(np.abs(step.q - self.applied).max())
                    self.applied = step.q
            self.wait(self.period + jitter())
        return sent

    def wait(self, seconds):
        self.controllers.advance(seconds)
        self.now += seconds

    def move_by_hand(self, change, seconds):
        for _ in range(count := round(seconds / self.period)):
            self.plant.place(self.plant.q + change / count)
            self.applied = self.plant.q
            yield

    def shift(self):
        poses = rk.forward_kinematics(self.arm, [self.start, self.plant.q])
        return poses[1, :3, 3] - poses[0, :3, 3]
