"""Velocity controllers to compare with. Each is made from (arm, q0, period, max_acceleration) and
has `step(q, twist, target)`, where `target` is the pose that the twists add up to.

placo needs an older Pinocchio than the other benchmarks, so it needs an environment of its own:
pip install placo pin-pink mink daqp numba scipy pyyaml pytest
"""

import importlib.util
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio

import robot_kinematics as rk


def chain_urdf(arm):
    """The arm's URDF with no shapes, and with the joints off the chain fixed."""
    robot = ElementTree.fromstring(rk.to_urdf(arm))
    for link in robot.iter("link"):
        link[:] = link.findall("inertial")
    for joint in robot.findall("joint"):
        if joint.get("name") not in arm.joint_names:
            joint.set("type", "fixed")
            joint[:] = [part for part in joint if part.tag != "mimic"]
    return ElementTree.tostring(robot, "unicode")


class Ours:
    def __init__(self, arm, q0, period, max_acceleration):
        self.controller = rk.TwistController(arm, period, max_acceleration)

    def step(self, q, twist, target):
        return self.controller.step(q, twist).q


class PlainDls:
    """qd = J^T (J J^T + 0.01^2 I)^-1 twist, scaled to the speed limits."""

    def __init__(self, arm, q0, period, max_acceleration):
        self.arm, self.period, self.damping = arm, period, 1e-4 * np.eye(6)
        self.model = pinocchio.buildModelFromXML(chain_urdf(arm))
        self.data, self.frame = self.model.createData(), self.model.getFrameId(arm.tip)

    def step(self, q, twist, target):
        axes = pinocchio.LOCAL_WORLD_ALIGNED
        J = pinocchio.computeFrameJacobian(self.model, self.data, q, self.frame, axes)
        qd = J.T @ np.linalg.solve(J @ J.T + self.damping, twist)
        return q + qd * self.period / max(1.0, (np.abs(qd) / self.arm.max_velocity).max())


class Pink:
    """A frame task with position and velocity limits."""

    def __init__(self, arm, q0, period, max_acceleration):
        import pink

        model = pinocchio.buildModelFromXML(chain_urdf(arm))
        self.configuration = pink.Configuration(model, model.createData(), q0)
        self.task = pink.tasks.FrameTask(arm.tip, 1.0, 1.0, lm_damping=1.0)
        self.solve, self.period = pink.solve_ik, period

    def step(self, q, twist, target):
        self.configuration.update(q)
        self.task.set_target(pinocchio.SE3(target))
        qd = self.solve(self.configuration, [self.task], self.period, "daqp", safety_break=False)
        return q + qd * self.period


class Placo:
    """A frame task with position and velocity limits. It keeps the state itself."""

    def __init__(self, arm, q0, period, max_acceleration):
        import placo

        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "robot.urdf").write_text(chain_urdf(arm))
            self.robot = placo.RobotWrapper(folder, placo.Flags.ignore_collisions)
        for name, position in zip(arm.joint_names, q0):
            self.robot.set_joint(name, position)
        self.robot.update_kinematics()
        self.solver = placo.KinematicsSolver(self.robot)
        self.solver.mask_fbase(True)
        self.solver.dt = period
        self.solver.enable_velocity_limits(True)
        self.solver.enable_joint_limits(True)
        self.task = self.solver.add_frame_task(arm.tip, rk.forward_kinematics(arm, q0))
        self.task.configure("tip", "soft", 1.0, 1.0)
        self.solver.add_regularization_task(1e-6)

    def step(self, q, twist, target):
        self.task.T_world_frame = target
        self.solver.solve(True)
        self.robot.update_kinematics()
        return self.robot.state.q[7:].copy()


def available():
    peers = {"ours": Ours, "plain DLS": PlainDls}
    for name, peer in (("pink", Pink), ("placo", Placo)):
        if importlib.util.find_spec(name):
            peers[name] = peer
        else:
            print(f"{name} is not installed here; see benchmarks/twist_peers.py")
    return peers
