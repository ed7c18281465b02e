"""All solutions of inverse kinematics: completeness, and speed beside ik-geo, EAIK and ssik.

    python -m benchmarks.ik_all [--count 10000] [--only completeness|closed|offset]

Targets are the poses of seeded random states within limits. A state counts as found if a row is
within 1e-4 of it, whole turns aside. Errors are by Pinocchio where the model has no mimic joint.
"""

import argparse
import importlib
import os
import time

import numpy as np
from support.arms import INDEX, random_arm, random_states, shared_arm

import robot_kinematics as rk

from .timing import best_times, print_table, verdict

SAMPLE = 200  # targets for the timing of single calls
IK_GEO_FAMILIES = {
    "ur5e": "three_parallel_two_intersecting",
    "abb_irb2400": "spherical_two_parallel",
    "fanuc_lrmate200id": "spherical_two_parallel",
    "puma560": "spherical_two_parallel",
    "mycobot280": "three_parallel_two_intersecting",
    "myarm_m": "spherical_two_parallel",
    "piper": "spherical_two_parallel",
}
SSIK_ARMS = (
    "fanuc.crx10ial",
    "kinova.jaco2",
    "ufactory.xarm6",
    "agilex.piper",
    "kinova.gen3_lite",
    "doosan.m1013",
    "yaskawa.hc10",
)


def wrapped(angles):
    return (angles + np.pi) % (2 * np.pi) - np.pi


def share_found(states, answers):
    """Percent of `states` that are among their `answers`."""
    found = [
        len(rows) > 0 and np.abs(wrapped(np.asarray(rows) - q)).max(axis=1).min() < 1e-4
        for q, rows in zip(states, answers)
    ]
    return f"{100 * np.mean(found):.2f}%"


def outside_poses(arm, states):
    """The tip's poses by Pinocchio, or by our own forward kinematics for mimic joints."""
    if len(arm.body_joints) > arm.dof:
        return rk.forward_kinematics(arm, states)
    import pinocchio as pin

    model = pin.buildModelFromXML(rk.to_urdf(arm.with_limits(lower=-9, upper=9)))
    data, poses, q = model.createData(), [], pin.neutral(model)
    joints = [model.joints[model.getJointId(name)] for name in arm.joint_names]
    places = [(joint.idx_q, joint.nq) for joint in joints]
    base, tip = model.getFrameId(arm.base, pin.BODY), model.getFrameId(arm.tip, pin.BODY)
    configurations = np.tile(q, (len(states), 1))
    for (start, size), column in zip(places, states.T):
        values = [column] if size == 1 else [np.cos(column), np.sin(column)]
        configurations[:, start : start + size] = np.transpose(values)
    for q in configurations:
        pin.forwardKinematics(model, data, q)
        T_base, T_tip = (pin.updateFramePlacement(model, data, i) for i in (base, tip))
        poses.append(T_base.actInv(T_tip).homogeneous)
    return np.array(poses)


def completeness(count):
    arms = {name: shared_arm(name) for name in INDEX if shared_arm(name).dof <= 6}
    for seed, sliders in enumerate((0, 0, 0, 0.2, 0.2, 0.2)):
        arm = random_arm(seed, 6, sliders)
        arms["random " + "".join(joint.kind[0] for joint in arm.joints).upper() + f" {seed}"] = arm
    rows = []
    for name, arm in arms.items():
        states = random_states(arm, count, seed=7)
        targets, method = outside_poses(arm, states), rk.ik_method(arm)
        start = time.process_time()
        found = rk.ik_branches(arm, targets)
        seconds = time.process_time() - start
        error = np.abs(outside_poses(arm, found.q) - np.repeat(targets, found.counts, 0)).max()
        share = share_found(states, found.split())
        cost = seconds / count * 1e6
        rows.append(
            [name, method.name, share, error, found.counts.mean(), found.counts.max(), cost]
        )
    header = ["Arm", "Method", "Found", "Worst error", "Mean rows", "Most rows", "CPU us a target"]
    print_table(f"Completeness on {count} targets, within limits", header, rows)


def axes_and_steps(arm):
    """The product-of-exponentials form that ik-geo and EAIK take, and the tip's rotation at 0.

    Both want the origins of axes that meet to be on the meeting point.
    """
    from eaik.IK_HP import HPRobot

    zero = np.zeros(6)
    home = rk.forward_kinematics(arm, zero)
    origins = [rk.forward_kinematics(arm, zero, joint.child)[:3, 3] for joint in arm.joints]
    steps = np.diff([np.zeros(3), *origins, home[:3, 3]], axis=0)
    eaik = HPRobot(rk.jacobian(arm, zero)[3:].T, steps)
    return eaik, eaik.getRemodeled_H().T, eaik.getRemodeled_P().T, home[:3, :3]


def nearest_by_eaik(eaik, arm, target, seed):
    """What a user of EAIK writes to get the solution within limits that is nearest a seed."""
    answer = eaik.IK(target)
    rows = seed + wrapped(answer.Q[~answer.is_LS] - seed)
    rows += 2 * np.pi * ((rows < arm.lower).astype(float) - (rows > arm.upper))
    rows = rows[((arm.lower <= rows) & (rows <= arm.upper)).all(axis=1)]
    return rows[((rows - seed) ** 2).sum(axis=1).argmin()] if len(rows) else None


def closed_form_rows(name, count):
    import ik_geo

    arm = shared_arm(name)
    rk.ik_method(arm)
    eaik, axes, steps, home = axes_and_steps(arm)
    geo = getattr(ik_geo.Robot, IK_GEO_FAMILIES[name])(axes.tolist(), steps.tolist())
    states, seeds = random_states(arm, count, seed=7), random_states(arm, SAMPLE, seed=8)
    targets = rk.forward_kinematics(arm, states)
    turned = targets.copy()
    turned[:, :3, :3] = targets[:, :3, :3] @ home.T
    ours, theirs, batch = list(targets[:SAMPLE]), list(turned[:SAMPLE]), list(turned)
    lists = [(T[:3, :3].T.tolist(), T[:3, 3].tolist()) for T in theirs]  # its fastest input
    solve, threads = rk.solve_ik_all, len(os.sched_getaffinity(0))
    calls = {
        "ours": lambda: [solve(arm, T, False) for T in ours],
        "ik-geo": lambda: [geo.get_ik(R, p) for R, p in lists],
    }
    if eaik.hasKnownDecomposition():
        calls |= {
            "EAIK": lambda: [eaik.IK(T).Q for T in theirs],
            "our choice": lambda: [solve(arm, T, seed=q)[:1] for T, q in zip(ours, seeds)],
            "its choice": lambda: [
                nearest_by_eaik(eaik, arm, *both) for both in zip(theirs, seeds)
            ],
        }
    us = {key: seconds / SAMPLE * 1e6 for key, seconds in best_times(calls).items()}
    geo_found = share_found(states, [[q for q, _ in rows] for rows in calls["ik-geo"]()])
    peer = min(us["ik-geo"], us.get("EAIK", np.inf))
    single = [
        name,
        us["ours"],
        us["ik-geo"],
        us.get("EAIK", "refuses"),
        verdict(us["ours"], peer, 1),
    ]
    single += [share_found(states, calls["ours"]()), geo_found]
    if "EAIK" not in us:
        return single, None
    calls = {
        "batch": lambda: rk.ik_branches(arm, targets, False),
        "list": lambda: solve(arm, targets, False),
        "its batch": lambda: eaik.IK_batched(batch, threads),
    }
    us |= {key: seconds / count * 1e6 for key, seconds in best_times(calls, 5).items()}
    peer = min(peer, us["its batch"])
    choice = us["our choice"], us["its choice"]
    several = [name, us["batch"], us["list"], us["its batch"], verdict(us["list"], peer, 2)]
    return single, [*several, *choice, verdict(*choice, 4)]


def closed_forms(count):
    singles, batches = zip(*(closed_form_rows(name, count) for name in IK_GEO_FAMILIES))
    header = ["Arm", "Ours", "ik-geo", "EAIK", "Speed", "We find", "ik-geo finds"]
    print_table("All solutions in closed form, us a call", header, singles)
    header = ["Arm", "ik_branches", "solve_ik_all", "EAIK batch", "Speed over the best peer"]
    header += ["Nearest within limits", "EAIK and numpy", "Speed"]
    print_table("Batches, us a target; and one choice, us a call", header, filter(None, batches))


def arm_like(prebuilt):
    """Our arm with the geometry of one of ssik's, from its forward kinematics alone."""
    home, parts, last = prebuilt.fk(np.zeros(6)), ['<link name="l0"/>'], np.zeros(3)

    def words(values):
        return " ".join(map(repr, np.asarray(values).tolist()))

    for k in range(6):
        turn = prebuilt.fk(np.pi / 2 * np.eye(6)[k]) @ np.linalg.inv(home)
        R = turn[:3, :3]
        axis = np.array([R[2, 1] - R[1, 2], R[0, 2] - R[2, 0], R[1, 0] - R[0, 1]]) / 2
        point = (turn[:3, 3] + np.cross(axis, turn[:3, 3])) / 2
        point += axis * (axis @ (last - point))
        parts.append(
            f'<link name="l{k + 1}"/><joint name="j{k}" type="continuous"><parent link="l{k}"/>'
            f'<child link="l{k + 1}"/><origin xyz="{words(point - last)}"/>'
            f'<axis xyz="{words(axis)}"/></joint>'
        )
        last = point
    arm = rk.load(f'<robot name="copy">{"".join(parts)}</robot>', base="l0", tip="l6")
    return arm.with_frame("tool", offset=rk.transform(-last) @ home, tip=True)


def offset_wrist_row(name):
    prebuilt = importlib.import_module(f"ssik.prebuilt.{name}_ik")
    arm = arm_like(prebuilt)
    method, states = rk.ik_method(arm), random_states(arm, SAMPLE, seed=7)
    targets = [prebuilt.fk(q) for q in states]
    options = {"respect_limits": False, "enumerate_windings": False}
    calls = {
        "ours": lambda: [rk.solve_ik_all(arm, T, False) for T in targets],
        "ssik": lambda: [prebuilt.solve(T, **options) for T in targets],
    }
    ours, theirs = (seconds / SAMPLE * 1e6 for seconds in best_times(calls, 5).values())
    answers = calls["ours"](), [[answer.q for answer in rows] for rows in calls["ssik"]()]
    shares = [share_found(states, rows) for rows in answers]
    return [name, method.name, ours, theirs, verdict(ours, theirs, 3), *shares]


def offset_wrists(count):
    header = ["Arm", "Method", "Ours", "ssik, prebuilt", "Speed", "We find", "ssik finds"]
    print_table("Offset wrists, us a call", header, map(offset_wrist_row, SSIK_ARMS))


def main():
    parts = {"completeness": completeness, "closed": closed_forms, "offset": offset_wrists}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000, help="targets for each arm")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name, part in parts.items():
        if arguments.only in (None, name):
            part(max(arguments.count, SAMPLE))


if __name__ == "__main__":
    main()
