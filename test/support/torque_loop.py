"""A torque controller in a loop with MuJoCo."""

from collections import deque

import numpy as np
from support.mujoco_arm import MujocoArm

import robot_kinematics as rk

PANDA = rk.load("panda")
HOME = np.array([0.2, -0.4, 0.1, -2.0, 0.1, 1.7, 0.6])
UR5E = rk.load("ur5e")
UR_HOME = np.array([0.3, -1.0, 1.2, -1.5, -1.0, 0.2])
WALL = '<link name="wall"/><joint name="mount" type="fixed"><parent link="wall"/>'

#: What the controller is not told. `friction` is a share of each effort limit, or N m for each
#: joint, and `rotors` kg m² for each N m of that limit. `delay` is in periods.
PLANTS = {
    "ideal": {},
    "friction": {"friction": 0.04},
    "geared": {"friction": 0.04, "rotors": 0.006, "viscous": 0.03},
    "noisy": {"friction": 0.03, "rotors": 0.006, "noise": 1e-4, "delay": 3},
}
_DRIVE = {"friction": 0.0, "rotors": 0.0, "viscous": 0.0, "noise": 0.0, "delay": 1, "creep": False}


class Loop:
    """`true` is the arm that MuJoCo moves. It starts held, and measures its efforts."""

    def __init__(self, arm=PANDA, q=HOME, true=None, firmware=False, period=0.002, **options):
        self.arm, self.period, self.firmware = arm, period, firmware
        self.drive = {key: options.pop(key, value) for key, value in _DRIVE.items()}
        self._build(options.pop("text", 0) or rk.to_urdf(true or arm), q)
        options.setdefault("firmware_cancels_gravity", firmware)
        self.controller = rk.TorqueController(arm, period, **options)
        self.effort = rk.gravity_torques(true or arm, q)
        self.tau = self.effort - firmware * rk.gravity_torques(arm, q)
        self._on_the_way = deque([self.tau] * self.drive["delay"])
        self.status, self.sent, self.statuses = None, [], set()
        self.random = np.random.default_rng(0)
        self.falsify = lambda q, qd: (q, qd)  #: what the driver makes of each reading

    def _build(self, text, q):
        drive, effort = self.drive, self.arm.max_effort
        friction = drive["friction"] * (effort if np.isscalar(drive["friction"]) else 1)
        self.plant = MujocoArm(
            text, self.arm, q, friction, drive["viscous"] * effort, drive["rotors"] * effort
        )
        if np.any(friction) and not drive["creep"]:  # MuJoCo's friction is soft by default.
            self.plant.model.dof_solimp[:, :2] = 0.9999
            self.plant.model.dof_solref[:, 0] = 0.002

    def swap(self, true):
        """From now on MuJoCo moves `true`."""
        qd = self.plant.qd
        self._build(rk.to_urdf(true), self.plant.q)
        self.plant.data.qvel[:] = qd

    def run(self, seconds, push=0.0, blind=False, clamped=False):
        """The joint positions on the way. Every command must be within the limits."""
        arm, path, first = self.arm, [], max(len(self.sent) - 1, 0)
        for _ in range(round(seconds / self.period)):
            path.append(self.plant.q)
            command = self.controller.step_blind() if blind else self._step()
            self.tau, self.status, _ = command
            self._on_the_way.append(self.tau)
            applied = self._on_the_way.popleft() + (push() if callable(push) else push)
            if not clamped:
                own = self.firmware * rk.gravity_torques(arm, self.plant.q)
                self.plant.advance(applied + own, self.period)
            self.sent.append(self.tau)
            self.statuses.add(self.status)
        sent = self.sent[first:]
        assert (np.abs(sent) <= arm.max_effort + 1e-9).all()
        assert (np.abs(np.diff(sent, axis=0)) <= 10.001 * arm.max_effort * self.period).all()
        return np.array(path)

    def _step(self):
        q, qd = self.plant.q, self.plant.qd
        if noise := self.drive["noise"]:
            q, qd = self.random.normal(q, noise), self.random.normal(qd, 100 * noise)
        return self.controller.step(*self.falsify(q, qd), None, self.effort)

    def move(self, change, seconds):
        """A position controller moves the arm with minimum jerk, and the torques do nothing."""
        start, data = self.plant.q, self.plant.data
        for s in np.linspace(0, 1, round(seconds / self.period) + 1)[1:]:
            data.qpos[:] = start + change * s**3 * (10 - 15 * s + 6 * s * s)
            data.qvel[:] = change * 30 * (s * (1 - s)) ** 2 / seconds
            self.run(self.period, clamped=True)

    def tips(self, path):
        return rk.forward_kinematics(self.arm, path)[..., :3, 3]

    def drift(self, seconds, **options):
        """How far the tip gets from where it is, in metres."""
        tips = self.tips(self.run(seconds, **options))
        return np.linalg.norm(tips - tips[0], axis=1).max()

    def settled(self):
        self.run(1.5)
        return self


def swing(seconds=2.0, count=101, size=0.5):
    times = np.linspace(0, seconds, count)
    return times, HOME + size * np.sin(np.pi * times / seconds)[:, None] ** 4
