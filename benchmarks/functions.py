"""Each public function that has no benchmark of its own, on the UR5e, beside its fastest peer.

Peers give the same result in a fresh array, and check nothing. Pinocchio and transforms3d take one
state a call, so in a batch they are charged that time. Give names to time only those functions.
"""

import itertools
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pinocchio as pin
import transforms3d as t3d
from scipy.spatial.transform import Rotation
from support.arms import random_states
from support.measurements import miscalibrated, noisy, write_measurements
from support.recordings import START, computed, loaded, write_csv

import robot_kinematics as rk

from .timing import best_times, print_table, verdict

COUNT = 1000
ARM, ALIGNED = rk.load("ur5e"), pin.LOCAL_WORLD_ALIGNED
URDF = rk.to_urdf(ARM)
MODEL = pin.buildModelFromXML(URDF)
DATA, TIP = MODEL.createData(), MODEL.getFrameId(ARM.tip)
Q, V = random_states(ARM, COUNT), np.random.default_rng(1).uniform(-1, 1, (COUNT, 6))
T, J = rk.forward_kinematics(ARM, Q), rk.jacobian(ARM, Q)
R, P = T[:, :3, :3].copy(), T[:, :3, 3].copy()


def case(function, *rows, arm=False, **peers):
    """`rows` are batches of the arguments. Peers named numpy and scipy take a batch too."""
    ours, first = partial(function, ARM) if arm else function, [row[0] for row in rows]
    singles = {name: partial(peer, *first) for name, peer in peers.items()}
    batches = {name: partial(peers[name], *rows) for name in peers.keys() & {"numpy", "scipy"}}
    return function.__name__, (partial(ours, *first), singles), (partial(ours, *rows), batches)


def job(function, *arguments, **peers):
    """For a function that takes no batch."""
    return function.__name__, (partial(function, *arguments), peers), None


def rotations():
    xyzw, matrix = rk.quaternion_from_rotation(R), Rotation.from_matrix
    yield case(
        rk.rotation_from_euler,
        P,
        pinocchio=pin.rpy.rpyToMatrix,
        transforms3d=lambda a: t3d.euler.euler2mat(*a.tolist()),
        scipy=lambda a: Rotation.from_euler("xyz", a).as_matrix(),
    )
    yield case(
        rk.euler_from_rotation,
        R,
        pinocchio=pin.rpy.matrixToRpy,
        transforms3d=lambda R: np.array(t3d.euler.mat2euler(R)),
        scipy=lambda R: matrix(R).as_euler("xyz"),
    )
    yield case(
        rk.rotation_from_quaternion,
        xyzw,
        pinocchio=lambda q: pin.Quaternion(q).matrix(),
        transforms3d=t3d.quaternions.quat2mat,
        scipy=lambda q: Rotation.from_quat(q).as_matrix(),
    )
    yield case(
        rk.quaternion_from_rotation,
        R,
        pinocchio=lambda R: pin.Quaternion(R).coeffs().copy(),
        scipy=lambda R: matrix(R).as_quat(),
    )
    exp, log = lambda v: Rotation.from_rotvec(v).as_matrix(), lambda R: matrix(R).as_rotvec()
    yield case(rk.rotation_from_vector, P, pinocchio=pin.exp3, scipy=exp)
    yield case(rk.vector_from_rotation, R, pinocchio=pin.log3, scipy=log)
    yield case(rk.transform_from_rotation, R, P, pinocchio=lambda R, p: pin.SE3(R, p).homogeneous)
    inverse = {"pinocchio": lambda T: pin.SE3(T).inverse().homogeneous, "numpy": np.linalg.inv}
    yield case(rk.inverse_transform, T, **inverse)
    p = P[0]
    yield job(rk.transform, p, p, pinocchio=lambda: pin.SE3(pin.rpy.rpyToMatrix(p), p).homogeneous)


def screws():
    def turn(V, R):
        return (V.reshape(*V.shape[:-1], 2, 3) @ R.swapaxes(-1, -2)).reshape(V.shape)

    def turn_columns(J, R):
        return (R[..., None, :, :] @ J.reshape(*J.shape[:-2], 2, 3, -1)).reshape(J.shape)

    def moved(kind):
        return lambda V, p: pin.SE3(eye, p).actInv(kind(V)).vector

    eye = np.eye(3)
    yield case(rk.reexpress_twist, V, R, numpy=turn)
    yield case(rk.reexpress_wrench, V, R, numpy=turn)
    yield case(rk.reexpress_jacobian, J, R, numpy=turn_columns)
    yield case(rk.shift_twist, V, P, pinocchio=moved(pin.Motion))
    yield case(rk.shift_wrench, V, P, pinocchio=moved(pin.Force))
    yield case(rk.shift_jacobian, J, P, pinocchio=lambda J, p: pin.SE3(eye, p).actionInverse @ J)


def jacobian(q):
    return pin.computeFrameJacobian(MODEL, DATA, q, TIP, ALIGNED)


def velocities():
    def values(q):
        return np.linalg.svd(jacobian(q), compute_uv=False)

    def damped(q, twist):
        J = jacobian(q)
        return J.T @ np.linalg.solve(J @ J.T + damping, twist)

    def analytic(q):
        J = jacobian(q)
        rpy = pin.rpy.matrixToRpy(pin.updateFramePlacement(MODEL, DATA, TIP).rotation)
        J[3:] = pin.rpy.computeRpyJacobianInverse(rpy, ALIGNED) @ J[3:]
        return J

    def twists(frames, q, qd):
        pin.forwardKinematics(MODEL, DATA, q, qd)
        return np.array([pin.getFrameVelocity(MODEL, DATA, k, ALIGNED).vector for k in frames])

    def bias(q, qd):
        pin.forwardKinematics(MODEL, DATA, q, qd, rest)
        return pin.getFrameClassicalAcceleration(MODEL, DATA, TIP, ALIGNED).vector

    damping, rest = 1e-4 * np.eye(6), np.zeros(6)
    links = [MODEL.getFrameId(name, pin.BODY) for name in ARM.frame_names]
    yield case(rk.singular_values, Q, arm=True, pinocchio=values)
    yield case(rk.manipulability, Q, arm=True, pinocchio=lambda q: abs(np.linalg.det(jacobian(q))))
    yield case(rk.damped_least_squares, Q, V, arm=True, pinocchio=damped)
    yield case(rk.analytic_jacobian, Q, arm=True, pinocchio=analytic)
    yield case(rk.frame_twist, Q, V, arm=True, pinocchio=lambda q, qd: jacobian(q).dot(qd))
    yield case(rk.link_velocities, Q, V, arm=True, pinocchio=partial(twists, links))
    yield case(rk.bias_acceleration, Q, V, arm=True, pinocchio=bias)


def forces():
    def wrench(q, tau):
        return np.linalg.solve(jacobian(q).T, weight(q) - tau)

    def ellipsoid(q):
        return np.linalg.svd(jacobian(q)[:3], full_matrices=False)

    def capacity(q, force=(0, 0, 9.81)):
        load = np.dot(force, jacobian(q)[:3]) + 1e-300
        return ((np.copysign(ARM.max_effort, load) - weight(q)) / load).min()

    weight = partial(pin.computeGeneralizedGravity, MODEL, DATA)
    yield case(rk.wrench_torques, Q, V, arm=True, pinocchio=lambda q, F: F.dot(jacobian(q)))
    yield case(rk.estimate_wrench, Q, V, arm=True, pinocchio=wrench)
    yield case(rk.velocity_ellipsoid, Q, arm=True, pinocchio=ellipsoid)
    yield case(rk.force_ellipsoid, Q, arm=True, pinocchio=ellipsoid)
    yield case(rk.max_force, Q, P, arm=True, pinocchio=capacity)
    yield case(rk.max_payload, Q, arm=True, pinocchio=capacity)
    kinetic, potential = pin.computeKineticEnergy, pin.computePotentialEnergy
    yield case(rk.kinetic_energy, Q, V, arm=True, pinocchio=partial(kinetic, MODEL, DATA))
    yield case(rk.potential_energy, Q, arm=True, pinocchio=partial(potential, MODEL, DATA))
    yield case(rk.friction_torques, V, arm=True)


def models(folder):
    table = rk.to_dh(ARM, "standard")
    columns = [table.column(name) for name in ("a", "alpha", "d", "theta")]
    limits = folder / "joint_limits.yaml"
    entries = [f"  {name}: {{max_velocity: 1.0}}\n" for name in ARM.joint_names]
    limits.write_text("joint_limits:\n" + "".join(entries))
    yield job(rk.load, URDF, pinocchio=partial(pin.buildModelFromXML, URDF))
    yield job(rk.built_in_arms)
    yield job(rk.from_dh, *columns, None, "standard")
    yield job(rk.to_dh, ARM, "standard")
    yield job(rk.to_yaml, table)
    yield job(rk.to_urdf, ARM)
    yield job(rk.load_joint_limits, limits, ARM)
    yield job(rk.load_collision_model, None, ARM)
    yield job(rk.ik_method, ARM)


def motions(folder):
    start = START["ur5e"]
    ends = rk.forward_kinematics(ARM, [start, np.add(start, 0.3)])
    yield job(rk.straight_line, *ends)
    yield job(rk.solve_path, ARM, rk.straight_line(*ends), start)
    yield job(rk.time_path, ARM, rk.solve_path(ARM, rk.straight_line(*ends), start))
    yield job(rk.propose_poses, ARM, start)
    yield job(rk.propose_trajectory, ARM, start)
    plan = rk.propose_trajectory(ARM, start)
    recording = computed(loaded(ARM), plan.t, plan.q, plan.qd, plan.qdd)
    path = write_csv(folder / "run.csv", ARM, recording)
    yield job(
        rk.read_recording, path, ARM, numpy=lambda: np.loadtxt(path, delimiter=",", skiprows=1)
    )
    yield job(rk.identify, ARM, recording)
    rk.identify(ARM, recording).save(folder / "fit.yaml")
    yield job(rk.load_identified, ARM, folder / "fit.yaml")
    yield job(rk.propose_calibration, ARM, start)
    states = rk.propose_calibration(ARM, start)
    poses = noisy(rk.forward_kinematics(miscalibrated(ARM), states), 1e-4, 3e-4)
    yield job(rk.read_measurements, write_measurements(folder / "m.csv", ARM, states, poses), ARM)
    yield job(rk.calibrate, ARM, states, poses)
    yield job(rk.calibrate_camera, ARM, states, poses, "beside")
    yield job(rk.calibrate_tool, ARM, rk.propose_calibration(ARM, start, "tool"))
    rk.calibrate(ARM, states, poses).save(folder / "geometry.yaml")
    yield job(rk.load_calibration, ARM, folder / "geometry.yaml")


def touch():
    """A cycle of each, with a force that keeps the arm moving."""
    q, wrenches = np.array(START["ur5e"]), np.random.default_rng(0).normal(0, 0.1, (COUNT, 6))
    sensor, clock = rk.ForceSensor(ARM, mass=2.0), itertools.count(0, 0.002)
    for wrench in wrenches[:200]:
        sensor.take(q, wrench, now := next(clock))
    sensor.tare(now)
    readings = itertools.cycle(wrenches)
    yield "ForceSensor", (lambda: sensor.take(q, next(readings), next(clock)), {}), None
    compliant = rk.AdmittanceController(ARM, 0.002)

    def cycle():
        q[:] = compliant.step(q, (10 * np.sin(3 * next(clock)), 0, 0, 0, 0, 0)).q

    yield "AdmittanceController", (cycle, {}), None
    weights = np.c_[2 * ARM.gravity_in_base @ R[:10], np.zeros((10, 3))]
    yield job(rk.identify_sensor, ARM, Q[:10], weights)


def race(ours, peers, count=1):
    """Microseconds a state: ours, and each peer's."""
    slow = best_times({"": ours}, 1, 0)[""] > 0.01
    times = best_times({"": ours, **peers}, 2 if slow else 15, seconds=0.002)
    times = {name: 1e6 * seconds / count for name, seconds in times.items()}
    return times.pop(""), times


def cells(ours, peers, target):
    best = min(peers, key=peers.get, default="")
    return [ours, best, peers[best], verdict(ours, peers[best], target)] if best else [ours, *"---"]


def rows(cases):
    for name, single, batch in cases:
        if name in sys.argv[1:] or not sys.argv[1:]:
            ours, peers = race(*single)
            row = [name, *cells(ours, peers, 1)]
            if batch:
                ours, batched = race(*batch, COUNT)
                row += cells(ours, peers | batched, 2)
            yield row + [""] * (9 - len(row))


def main():
    os.environ["ROBOT_KINEMATICS_THREADS"] = "1"
    peer = ["Fastest peer", "Its time", "Ratio"]
    header = ["Function", "One call", *peer, f"Of {COUNT:,}", *peer]
    with tempfile.TemporaryDirectory() as name:
        groups = (
            rotations(),
            screws(),
            velocities(),
            forces(),
            touch(),
            models(Path(name)),
            motions(Path(name)),
        )
        print_table("µs a state", header, (row for group in groups for row in rows(group)))


if __name__ == "__main__":
    main()
