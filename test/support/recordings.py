"""Recordings to identify from: made by MuJoCo or by formula, and written as CSV or rosbag2."""

from pathlib import Path

import numpy as np
import pytest
from support.mujoco_arm import MujocoArm

import robot_kinematics as rk

VERSION_1 = Path(__file__).parents[1] / "data" / "identified_v1.yaml"
START = {"ur5e": [0.0, -1.4, 1.4, -1.6, -1.57, 0.0], "panda": [0, -0.3, 0, -1.9, 0, 1.9, 0.6]}
MASS, CENTRE = 1.5, (0.02, -0.03, 0.06)


def loaded(arm):
    return arm.with_payload(MASS, CENTRE, (0.004, 0.005, 0.003))


def drives(arm):
    """Coulomb friction, viscous friction and rotor inertia, as on a geared arm."""
    return 0.04 * arm.max_effort, 0.05 * arm.max_effort, 0.004 * arm.max_effort


def simulated(true_arm, plan, seed=0):
    """MuJoCo follows `plan` under PD control. It reports noisy positions and torques."""
    coulomb, viscous, rotors = drives(true_arm)
    plant = MujocoArm(rk.to_urdf(true_arm), true_arm, plan.q[0], coulomb, viscous, rotors)
    plant.model.dof_solimp[:, :2] = 0.999  # By default MuJoCo's dry friction lets a joint creep.
    plant.mujoco.mj_setConst(plant.model, plant.mujoco.MjData(plant.model))
    inertia = rk.mass_matrix(true_arm, plan.q[0]).diagonal() + rotors
    q, tau = np.empty((2, *plan.q.shape))
    for k, holding in enumerate(rk.gravity_torques(true_arm, plan.q)):
        q[k] = plant.q
        tau[k] = holding + inertia * (400 * (plan.q[k] - q[k]) + 30 * (plan.qd[k] - plant.qd))
        plant.advance(tau[k], plan.t[1])
    random = np.random.default_rng(seed)
    noise = random.normal(0, 0.005 * true_arm.max_effort, tau.shape)
    return rk.Recording(plan.t, q + random.normal(0, 2e-5, q.shape), tau + noise)


def computed(true_arm, t, q, qd, qdd, noise=0.05, seed=0):
    tau = rk.inverse_dynamics(true_arm, q, qd, qdd, friction=True, rotor_inertia=True)
    return rk.Recording(t, q, tau + np.random.default_rng(seed).normal(0, noise, q.shape), qd)


def write_csv(path, arm, recording, naming="{}.{}", time="time"):
    fields = {"position": recording.q, "velocity": recording.qd, "effort": recording.tau}
    fields = {field: values for field, values in fields.items() if values is not None}
    names = [naming.format(joint, field) for field in fields for joint in arm.joint_names]
    columns = list(fields.values())
    if recording.t is not None:
        names, columns = [time, *names], [recording.t, *columns]
    np.savetxt(path, np.column_stack(columns), "%.8f", ",", header=",".join(names), comments="")
    return path


def write_bag(path, messages, storage="SQLITE3", topic="/joint_states"):
    """`messages` gives the time, names, positions, velocities and efforts of each."""
    rosbag2 = pytest.importorskip("rosbags.rosbag2")
    from rosbags.typesys import Stores, get_typestore

    store, kind = get_typestore(Stores.ROS2_HUMBLE), "sensor_msgs/msg/JointState"
    Header, Time = store.types["std_msgs/msg/Header"], store.types["builtin_interfaces/msg/Time"]
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage]) as writer:
        connection = writer.add_connection(topic, kind, typestore=store)
        for t, names, *values in messages:
            stamp = 1_700_000_000 * 10**9 + round(t * 1e9)
            header = Header(Time(*divmod(stamp, 10**9)), "base")
            arrays = [np.ascontiguousarray(array, float) for array in values]
            message = store.types[kind](header, list(names), *arrays)
            writer.write(connection, stamp, store.serialize_cdr(message, kind))
    return path
