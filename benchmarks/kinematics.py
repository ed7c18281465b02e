"""Poses and Jacobians beside Pinocchio."""

import os

import numpy as np
import pinocchio as pin
from support.arms import random_states, random_urdf

import robot_kinematics as rk

from .timing import best_times, print_table, verdict

ALIGNED = pin.LOCAL_WORLD_ALIGNED


def models():
    for name in ("planar2", "ur5e", "panda"):
        urdf = rk.to_urdf(rk.load(name))
        yield name, urdf
    for dof in (12, 30):
        yield f"random, {dof} joints", random_urdf(dof, dof)


def rivals(urdf):
    """The arm, and {work: (our function, Pinocchio's quickest way to the same fresh array)}."""
    arm = rk.load(urdf, tip="tip" if '"tip"' in urdf else None)
    model = pin.buildModelFromXML(urdf)
    extra = [i for i, name in enumerate(model.names) if i and name not in arm.joint_names]
    model = pin.buildReducedModel(model, extra, pin.neutral(model))
    data, tip = model.createData(), model.getFrameId(arm.tip)

    def pose(q):
        pin.forwardKinematics(model, data, q)
        return pin.updateFramePlacement(model, data, tip).homogeneous

    def jacobian(q):
        return pin.computeFrameJacobian(model, data, q, tip, ALIGNED)

    return {
        "pose": (lambda q: rk.forward_kinematics(arm, q), pose),
        "Jacobian": (lambda q: rk.jacobian(arm, q), jacobian),
    }, arm


def race(ours, peer, given, count=1):
    times = best_times({"ours": lambda: ours(given), "peer": lambda: peer(given)})
    return times["ours"] * 1e6 / count, times["peer"] * 1e6 / count


def single_calls():
    for name, urdf in models():
        pairs, arm = rivals(urdf)
        q = random_states(arm, 1)[0]
        for work, (ours, peer) in pairs.items():
            times = race(ours, peer, q)
            yield name, work, *times, verdict(*times, 1)


def batches():
    """Pinocchio has no batch form of these, so it fills an array in a loop, 1,000 at most."""
    for name, urdf in list(models())[1:3]:
        pairs, arm = rivals(urdf)
        Q = random_states(arm, 1_000_000)
        forms = {"10": Q[:10], "1,000": Q[:1000], "1,000, strided": Q[:2000:2]}
        forms |= {"1,000, lists": Q[:1000].tolist(), "1,000,000": Q}
        for work, (ours, peer) in pairs.items():
            for form, given in forms.items():
                few = given[:1000]
                out = ours(few)

                def loop(peer=peer, few=few, out=out):
                    for k, q in enumerate(np.ascontiguousarray(few)):
                        out[k] = peer(q)

                calls = {"ours": lambda ours=ours, given=given: ours(given), "peer": loop}
                times = best_times(calls, rounds=5)
                each = times["ours"] * 1e6 / len(given), times["peer"] * 1e6 / len(few)
                yield name, work, form, *each, verdict(*each, 4)


def main():
    os.environ["ROBOT_KINEMATICS_THREADS"] = "1"
    times = ["Ours", "Pinocchio", "Ratio"]
    print_table("One call, µs", ["Arm", "Work", *times], single_calls())
    print_table("Batches on one thread, µs a state", ["Arm", "Work", "States", *times], batches())


if __name__ == "__main__":
    main()
