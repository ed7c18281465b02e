"""MuJoCo as a position-controlled arm with a wrist sensor, a tool, and things to touch."""

from collections import deque

import numpy as np
import pytest
from support.mujoco_arm import MujocoArm

import robot_kinematics as rk

LENGTH, RADIUS, MASS, CENTRE = 0.15, 0.005, 2.0, (0.01, -0.02, 0.06)
BIAS = np.array([3.0, -2.0, 5.0, 0.2, -0.1, 0.05])
NOISE = np.repeat([0.1, 0.004], 3)
DOWN = np.array([0.3, -1.4, 1.7, -0.3 - np.pi / 2, -np.pi / 2, 0.2])  # the tool points down
UR = (
    rk.load("ur5e")
    .with_frame("ft_sensor", xyz=(0, 0, 0.02), rpy=(0, 0, 0.6))
    .with_frame("probe", "ft_sensor", xyz=(0, 0, LENGTH), rpy=(0, 0, -0.6), tip=True)
)
TIP = rk.forward_kinematics(UR, DOWN)[:3, 3]


def quat(R):
    return np.roll(rk.quaternion_from_rotation(R), 1)


def table(gap=0.005, tilt=0.0, stiffness=1e4):
    """A hard plate on a spring, `gap` under the tool, tilted about y."""

    def add(mujoco, spec):
        R = rk.rotation_from_vector([0, tilt, 0])
        body = spec.worldbody.add_body(pos=TIP - (0, 0, gap), quat=quat(R), gravcomp=1)
        body.add_joint(
            type=mujoco.mjtJoint.mjJNT_SLIDE, axis=(0, 0, 1), stiffness=stiffness, damping=20
        )
        plate = body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=(0.4, 0.4, 0.01), mass=0.3)
        plate.pos, plate.condim, plate.priority = (0, 0, -0.01), 1, 1  # `World` adds friction

    return add


def hole(offset, play=0.0005, chamfer=0.002, gap=0.005):
    """Round, of 16 sides, 30 mm deep, with a chamfer of 45 degrees. It gives at 30 N/mm."""

    def add(mujoco, spec):
        body = spec.worldbody.add_body(pos=TIP + (*offset, -gap), gravcomp=1)
        for axis in np.eye(3):
            body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis, stiffness=3e4, damping=60)
        r = RADIUS + play / 2
        section = [(r, -0.03), (r, -chamfer), (r + chamfer, 0), (0.03, 0), (0.03, -0.03)]
        for k in range(16):
            turns = (k + np.array([-0.5, 0.5])) * np.pi / 8
            corners = [
                (x * np.cos(a) / np.cos(np.pi / 16), x * np.sin(a) / np.cos(np.pi / 16), z)
                for a in turns
                for x, z in section
            ]
            spec.add_mesh(name=f"side{k}", uservert=np.ravel(corners))
            side = body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=f"side{k}", mass=0.02)
            side.friction[0] = 0.2

    return add


class World:
    """Servos of 100 rad/s, as an industrial arm's, and a sensor that is 10 ms late.

    `falsify` makes what the driver sends of each reading. `push` is a hand's force at the tip.
    """

    def __init__(self, *things, q=DOWN, period=0.002, peg=False, seed=0):
        self.mujoco = mujoco = pytest.importorskip("mujoco")
        spec = mujoco.MjSpec.from_string(MujocoArm.cleaned(rk.to_urdf(rk.load("ur5e")), UR))
        spec.compiler.fusestatic = False
        T = UR.description.pose("ft_sensor", "wrist_3_link", {})
        tool = spec.body("wrist_3_link").add_body(name="tool", pos=T[:3, 3], quat=quat(T))
        tool.mass, tool.ipos, tool.inertia, tool.explicitinertial = MASS, CENTRE, [0.004] * 3, True
        tool.add_site(name="sensor")
        end = tool.add_geom(size=(RADIUS, 0.02, 0), pos=(0, 0, LENGTH - (0.02 if peg else RADIUS)))
        end.type = mujoco.mjtGeom.mjGEOM_CYLINDER if peg else mujoco.mjtGeom.mjGEOM_SPHERE
        end.friction[0] = 0.0  # The larger of a pair counts.
        for kind in (mujoco.mjtSensor.mjSENS_FORCE, mujoco.mjtSensor.mjSENS_TORQUE):
            spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="sensor")
        for add in things:
            add(mujoco, spec)
        self.model = model = spec.compile()
        model.opt.timestep, model.opt.cone = 0.0005, mujoco.mjtCone.mjCONE_ELLIPTIC
        model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        model.geom_solref[:], model.geom_solimp[:, :2] = (0.002, 1), 0.99
        model.dof_armature[:6] = 0.02 * UR.max_effort + 0.5
        model.dof_damping[:6] = model.dof_frictionloss[:6] = 0
        self.data, self.period, self.now = mujoco.MjData(model), period, 0.0
        self._random, self._tool = np.random.default_rng(seed), model.body("tool").id
        self.falsify, self.push = lambda reading: reading, np.zeros(3)
        self._late = deque(maxlen=round(0.01 / period) + 1)
        self.sensor = rk.ForceSensor(UR, "ft_sensor", MASS, CENTRE)
        self.place(q)
        self.run(0.3)
        self.sensor.tare(self.now)

    @property
    def q(self):
        return self.data.qpos[:6].copy()

    @property
    def tip(self):
        return rk.forward_kinematics(UR, self.q)[:3, 3]

    def place(self, q):
        self.data.qpos[:6], self.data.qvel[:], self.command = q, 0, np.array(q)
        self.mujoco.mj_forward(self.model, self.data)
        inertia = rk.mass_matrix(UR.with_payload(MASS), q).diagonal() + self.model.dof_armature[:6]
        self._inertia, self._goal = inertia, self.command

    def advance(self):
        """One period. Returns the reading that arrives at its end."""
        mujoco, data, tool = self.mujoco, self.data, self._tool
        applied = self.push + self._friction()
        data.xfrc_applied[tool] = *applied, *np.cross(self.tip - data.xipos[tool], applied)
        count = round(self.period / self.model.opt.timestep)
        for goal in np.linspace(self._goal, self.command, count + 1)[1:]:
            wanted = 1e4 * (goal - data.qpos[:6]) - 160 * data.qvel[:6]
            data.qfrc_applied[:6] = data.qfrc_bias[:6] + self._inertia * wanted
            mujoco.mj_step(self.model, data)
        self.now, self._goal = self.now + self.period, self.command
        # MuJoCo's sensor gives what the wrist exerts on the tool, the opposite of a real one.
        self._late.append(BIAS - data.sensordata + NOISE * self._random.standard_normal(6))
        self.force = self._contact() + applied - self.push
        return self.falsify(self._late[0].copy())

    def run(self, seconds, law=None, until=lambda: False):
        """`law(q, wrench)` gives each step. Returns the steps; `forces` has the true contact."""
        steps, forces = [], []
        for _ in range(round(seconds / self.period)):
            if (reading := self.advance()) is not None:
                self.sensor.take(self.q, reading, self.now)
            forces.append(self.force)
            if law:
                steps.append(law(self.q, self.sensor.read(self.now)))
                self.command = steps[-1].q
            if until():
                break
        self.forces = np.array(forces)
        return steps

    def rewire(self, falsify):
        """A sensor that has always been like this, and was tared so."""
        self.falsify, self.sensor = falsify, rk.ForceSensor(UR, "ft_sensor", MASS, CENTRE)
        self.run(0.3)
        self.sensor.tare(self.now)

    def _friction(self):
        """Coulomb's, 0.3, on the table. MuJoCo's own makes a hard contact hop as it slides."""
        if not (self.data.ncon and self.data.contact[0].dim == 1):
            return np.zeros(3)
        normal, v = self.data.contact[0].frame[:3], rk.frame_twist(UR, self.q, self.data.qvel[:6])
        slip = v[:3] - normal * (normal @ v[:3])
        return -0.3 * np.linalg.norm(self._contact()) * slip / (np.linalg.norm(slip) + 0.002)

    def _contact(self):
        """The force on the tool, in the base's axes, from MuJoCo's contacts."""
        total, local = np.zeros(3), np.zeros(6)
        for k, contact in enumerate(self.data.contact):
            self.mujoco.mj_contactForce(self.model, self.data, k, local)
            sign = 1 if self.model.geom_bodyid[contact.geom2] == self._tool else -1
            total += sign * local[:3] @ contact.frame.reshape(3, 3)
        return total
