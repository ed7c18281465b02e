"""Dynamics beside Pinocchio, in the quickest form that it has for each job."""

import os
from functools import partial

import numpy as np
import pinocchio as pin
from support.arms import random_states
from support.torque_loop import WALL, Loop, swing

import robot_kinematics as rk
from robot_kinematics.ready_pose import ready_pose

from .kinematics import models
from .timing import best_times, print_table, verdict

CONVENTIONS = (pin.Convention.LOCAL, pin.Convention.WORLD)


def load(urdf, count):
    """The arm, the same for Pinocchio, and `count` rows each of q, qd and qdd or tau."""
    arm = rk.load(urdf, tip="tip" if '"tip"' in urdf else None)
    model = pin.buildModelFromXML(urdf)
    extra = [i for i, name in enumerate(model.names) if i and name not in arm.joint_names]
    model = pin.buildReducedModel(model, extra, pin.neutral(model))
    rates = np.random.default_rng(1).uniform(-1, 1, (2, count, arm.dof))
    return arm, model, (random_states(arm, count), *rates)


def rivals(model):
    """{work: (our function, how many inputs, Pinocchio's forms)}. All give fresh arrays."""

    def forms(function, *conventions):
        return [(partial(function, model, model.createData()), extra) for extra in conventions]

    both = [(convention,) for convention in CONVENTIONS]
    return {
        "gravity": (rk.gravity_torques, 1, forms(pin.computeGeneralizedGravity, ())),
        "inverse dynamics": (rk.inverse_dynamics, 3, forms(pin.rnea, ())),
        "mass matrix": (rk.mass_matrix, 1, forms(pin.crba, (), *both)),
        "forward dynamics": (rk.forward_dynamics, 3, forms(pin.aba, (), *both)),
        "Coriolis matrix": (rk.coriolis_matrix, 2, forms(pin.computeCoriolisMatrix, ())),
        "regressor": (rk.regressor, 3, forms(pin.computeJointTorqueRegressor, ())),
    }


def race(ours, peers, count=1, peer_count=1, rounds=15):
    """Microseconds a state: ours, and that of the best peer."""
    times = best_times({"ours": ours, **dict(enumerate(peers))}, rounds, seconds=0.001)
    return times.pop("ours") * 1e6 / count, min(times.values()) * 1e6 / peer_count


def single_calls():
    for name, urdf in models():
        arm, model, states = load(urdf, 1)
        for work, (function, arity, forms) in rivals(model).items():
            given = [rows[0] for rows in states[:arity]]
            ours = partial(function, arm, *given)
            peers = [partial(peer, *given, *extra) for peer, extra in forms]
            if work != "regressor":  # whose columns are in another order
                np.testing.assert_allclose(ours(), peers[0](), rtol=1e-7, atol=1e-8)
            times = race(ours, peers)
            yield name, work, *times, verdict(*times, 1)


def looped(peer, extra, given, out):
    for k, state in enumerate(zip(*given)):
        out[k] = peer(*state, *extra)


def batches(threads, counts):
    """Pinocchio has a threaded batch for two of these. For the rest it loops, on one thread."""
    os.environ["ROBOT_KINEMATICS_THREADS"] = str(threads)
    parallel = {"inverse dynamics": pin.rneaInParallel, "forward dynamics": pin.abaInParallel}
    for name, urdf in models():
        sizes = (
            counts if name in ("ur5e", "panda") else [count for count in counts if count == 1000]
        )
        arm, model, states = load(urdf, max(sizes, default=1))
        pool = pin.ModelPool(model, threads)
        for work, (function, arity, forms) in list(rivals(model).items())[:4]:
            for count in sizes:
                given = [rows[:count] for rows in states[:arity]]
                if work in parallel:
                    few = [rows[:20_000].T for rows in given]
                    peers, few_count = (
                        [partial(parallel[work], threads, pool, *few)],
                        few[0].shape[1],
                    )
                elif threads == 1:
                    few = [rows[:1000] for rows in given]
                    out = function(arm, *few)
                    peers, few_count = (
                        [partial(looped, *form, few, out) for form in forms],
                        len(out),
                    )
                else:
                    continue
                rounds = 3 if count > 10_000 else 7
                times = race(partial(function, arm, *given), peers, count, few_count, rounds)
                yield name, work, f"{count:,}", *times, verdict(*times, 2)


def torque_steps():
    arm = rk.load("panda")
    start, goal = random_states(arm, 2)
    for mode in ("gravity", "pd", "feedforward"):
        controller = rk.TorqueController(arm, 1e-3, firmware_cancels_gravity=False, mode=mode)
        controller.set_payload(1.0)
        step = partial(controller.step, start, np.zeros(arm.dof))
        for _ in range(2000):
            step()
        if mode == "feedforward":
            controller.follow([1e6], [goal])
        yield mode, best_times({mode: step})[mode] * 1e6


def against_mujoco():
    """With MuJoCo as the plant at 500 Hz, and each command one period late."""
    ur5e = rk.load("ur5e")
    text = rk.to_urdf(ur5e).replace("</robot>", WALL.format(ur5e.description.root))
    wall = rk.load(text.replace('"world"', '"plate"'), base=ur5e.base, tip=ur5e.tip)
    for name, loop in (("Panda", Loop()), ("UR5e on a wall", Loop(wall, ready_pose(wall)))):
        yield f"{name}: the tip's drift in 10 s of gravity mode, mm", 1e3 * loop.settled().drift(10)
    for mode in ("pd", "feedforward"):
        loop = Loop(mode=mode).settled()
        loop.controller.follow(*swing())
        error = loop.run(2.0) - swing(count=1001)[1][1:]
        yield f"Panda: RMS tracking error in {mode} mode, mrad", 1e3 * np.sqrt(np.mean(error**2))


def main():
    times = ["Ours", "Pinocchio", "Ratio"]
    print_table("Dynamics, one call, µs", ["Arm", "Work", *times], single_calls())
    header = ["Arm", "Work", "States", *times]
    print_table("Dynamics on two threads, µs a state", header, batches(2, [1000, 100_000]))
    print_table("Dynamics on one thread, µs a state", header, batches(1, [10, 1000, 1_000_000]))
    print_table("TorqueController.step, Panda with a payload", ["Mode", "µs"], torque_steps())
    print_table("Torque control, in simulation", ["Measure", "Value"], against_mujoco())


if __name__ == "__main__":
    main()
