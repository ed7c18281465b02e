"""The numerical IK peers with their best settings, and Pinocchio as the judge of every answer."""

import cartan
import numpy as np
import pinocchio as pin
import roboticstoolbox as rtb
from scipy.spatial.transform import Rotation

import robot_kinematics as rk
from robot_kinematics.joint_space import sampling_range
from robot_kinematics.spatial import z_onto

TOLERANCE = 1e-5


class Judge:
    def __init__(self, path, arm):
        self.arm, self.model = arm, pin.buildModelFromUrdf(str(path))
        self.data = self.model.createData()

    def poses(self, states):
        arm, model, data = self.arm, self.model, self.data
        full = np.tile(pin.neutral(model), (len(states), 1))
        for name, driver in arm.description.drivers.items():
            joint, position = model.joints[model.getJointId(name)], driver.offset
            if driver.joint in arm.joint_names:
                position += driver.multiplier * states[:, arm.joint_names.index(driver.joint)]
            parts = [position] if joint.nq == 1 else [np.cos(position), np.sin(position)]
            for k, part in enumerate(parts):
                full[:, joint.idx_q + k] = part
        base, tip = (model.getFrameId(link, pin.BODY) for link in (arm.base, arm.tip))
        poses = np.empty((len(states), 4, 4))
        for k, q in enumerate(full):
            pin.forwardKinematics(model, data, q)
            T_base = pin.updateFramePlacement(model, data, base)
            poses[k] = T_base.actInv(pin.updateFramePlacement(model, data, tip)).homogeneous
        return poses

    def right(self, targets, states):
        """Whether each state is within limits and at its target."""
        states = np.nan_to_num(states)
        poses = self.poses(states)
        distance = np.linalg.norm(poses[:, :3, 3] - targets[:, :3, 3], axis=1)
        angle = Rotation.from_matrix(poses[:, :3, :3].swapaxes(1, 2) @ targets[:, :3, :3])
        within = ((states >= self.arm.lower) & (states <= self.arm.upper)).all(1)
        return within & (distance < TOLERANCE) & (angle.magnitude() < TOLERANCE)


def peers(arm):
    """{name: (target converter, solve(target, seed) -> q)}. Neither peer takes mimic joints."""
    if len(arm.body_joints) > arm.dof:
        return {}
    zero, limits = np.zeros(arm.dof), list(zip(*sampling_range(arm)))
    links = [rk.forward_kinematics(arm, zero, joint.child) for joint in arm.joints]
    home = rk.forward_kinematics(arm, zero)
    steps, screws, before = [], [], np.eye(4)
    for joint, T, limit in zip(arm.joints, links, limits):
        placed = T @ z_onto(joint.axis)
        axis, point = placed[:3, 2].copy(), placed[:3, 3].copy()
        slides = joint.kind == "prismatic"
        motion = rtb.ET.tz if slides else rtb.ET.Rz
        steps += [rtb.ET.SE3(np.linalg.inv(before) @ placed), motion(qlim=limit)]
        screws.append(
            cartan.ScrewAxis.prismatic(axis) if slides else cartan.ScrewAxis.revolute(axis, point)
        )
        before = placed
    ets = rtb.ETS([*steps, rtb.ET.SE3(np.linalg.inv(before) @ home)])
    chain = cartan.KinematicChain(
        cartan.SE3.from_matrix(home), screws, [cartan.JointLimits(*limit) for limit in limits]
    )
    config = cartan.IkConfig(
        position_tol=5e-6,
        orientation_tol=5e-6,
        max_total_work_units=2000,
        max_total_iterations=2000,
    )
    return {
        "ik_LM": (np.asfortranarray, lambda T, seed: ets.ik_LM(T, seed, tol=5e-11, k=0.1).q),
        "cartan": (
            cartan.SE3.from_matrix,
            lambda T, seed: cartan.solve_ik_speed(chain, T, seed, config).q,
        ),
    }
