"""A torque controller in a loop with MuJoCo."""

import numpy as np
from support.mujoco_arm import MujocoArm

import robot_kinematics as rk

PANDA = rk.load("panda")
HOME = np.array([0.2, -0.4, 0.1, -2.0, 0.1, 1.7, 0.6])
WALL = '<link name="wall"/><joint name="mount" type="fixed"><parent link="wall"/>'


class Loop:
    """`true` is the arm that MuJoCo moves. It starts held, and measures its efforts."""

    def __init__(self, arm=PANDA, q=HOME, true=None, firmware=False, period=0.002, **options):
        self.arm, self.period, self.firmware = arm, period, firmware
        self.plant = MujocoArm(options.pop("text", 0) or rk.to_urdf(true or arm), arm, q)
        options.setdefault("firmware_cancels_gravity", firmware)
        self.controller = rk.TorqueController(arm, period, **options)
        self.effort = rk.gravity_torques(true or arm, q)
        self.tau = self.effort - firmware * rk.gravity_torques(arm, q)
        self.status, self.sent = None, []

    def run(self, seconds, push=0.0, blind=False, clamped=False):
        """The joint positions on the way. Every command must be within the limits."""
        plant, arm, path = self.plant, self.arm, []
        for _ in range(round(seconds / self.period)):
            path.append(plant.q)
            step = self.controller.step
            tau, self.status, _ = (
                self.controller.step_blind()
                if blind
                else step(plant.q, plant.qd, None, self.effort)
            )
            own = self.firmware * rk.gravity_torques(arm, plant.q)
            if not clamped:
                plant.advance(self.tau + own + push, self.period)
            self.tau = tau
            self.sent.append(tau)
        assert (np.abs(self.sent) <= arm.max_effort + 1e-9).all()
        assert (np.abs(np.diff(self.sent, axis=0)) <= 10.001 * arm.max_effort * self.period).all()
        return np.array(path)

    def drift(self, seconds, **options):
        """How far the tip gets from where it is, in metres."""
        tips = rk.forward_kinematics(self.arm, self.run(seconds, **options))[:, :3, 3]
        return np.linalg.norm(tips - tips[0], axis=1).max()

    def settled(self):
        self.run(1.5)
        return self


def swing(seconds=2.0, count=101, size=0.5):
    times = np.linspace(0, seconds, count)
    return times, HOME + size * np.sin(np.pi * times / seconds)[:, None] ** 4
