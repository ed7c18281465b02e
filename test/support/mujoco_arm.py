"""MuJoCo as the plant, so that our torques are not judged by our own dynamics."""

import re

import numpy as np
import pytest


class MujocoArm:
    """The URDF `text` with the joints of `arm` driven by torques, and its other joints fixed."""

    def __init__(self, text, arm, q, friction=0.0, damping=0.0, rotors=0.0):
        self.mujoco = pytest.importorskip("mujoco")
        self.model = self.mujoco.MjModel.from_xml_string(self.cleaned(text, arm))
        assert [self.model.joint(i).name for i in range(self.model.njnt)] == list(arm.joint_names)
        self.model.opt.timestep = 0.001
        self.model.opt.integrator = self.mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        self.model.dof_frictionloss[:], self.model.dof_damping[:] = friction, damping
        self.model.dof_armature[:] = rotors
        self.data = self.mujoco.MjData(self.model)
        self.data.qpos[:] = q

    @staticmethod
    def cleaned(text, arm):
        text = re.sub(r"<(visual|collision|transmission|gazebo)\b.*?</\1>", "", text, flags=re.S)
        for name, joint in arm.description.joints.items():
            if joint.moves and name not in arm.joint_names:
                text = re.sub(rf'(name="{name}" type=)"\w+"', r'\1"fixed"', text)
        return re.sub(r"<mimic[^>]*>", "", text)

    @property
    def q(self):
        return self.data.qpos.copy()

    @property
    def qd(self):
        return self.data.qvel.copy()

    def advance(self, tau, seconds):
        self.data.qfrc_applied[:] = tau
        self.mujoco.mj_step(self.model, self.data, round(seconds / self.model.opt.timestep))
        assert np.isfinite(self.data.qpos).all()
