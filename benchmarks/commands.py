"""The wall time of each command in a process of its own, and the conversions beside their peers."""

import argparse
import subprocess
import sys
import tempfile
import time

import numpy as np

import robot_kinematics as rk
from robot_kinematics.analysis.workspace import sample_workspace

from .timing import best_times, print_table

STATE = "--q 0 -1.2 1.6 -2 -1.5 0"
LINES = [
    "--help",
    "workspace --help",
    "info ur5e",
    "check ur5e",
    f"fk ur5e {STATE}",
    f"jacobian ur5e {STATE}",
    f"torques ur5e {STATE} --payload 3",
    "ik ur5e --pose 0.45 0.15 0.3 pi 0 0",
    "convert ur5e --to standard",
    f"singularity ur5e {STATE}",
    "path ur5e --degrees --q 12 -70 100 -31 20 0 --to 0.53 0 0.3",
    "size ur5e --payload 5",
    "workspace ur5e",
    "workspace panda",
    "workspace ur5e --plot {folder}/workspace.png",
]


def wall_time(words, runs):
    """The best of `runs`. The first may have to compile."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = subprocess.run([sys.executable, *words], capture_output=True, text=True)
        times.append(time.perf_counter() - start)
        if result.returncode > 1 or "Traceback" in result.stderr:
            raise RuntimeError(result.stderr)
    return min(times)


def commands(runs):
    rows = [["(Python alone)", wall_time(["-c", "pass"], runs)]]
    with tempfile.TemporaryDirectory() as folder:
        for line in LINES:
            words = [word.format(folder=folder) for word in line.split()]
            seconds = wall_time(["-m", "robot_kinematics.cli.main", *words], runs)
            rows.append([" ".join(line.split()[:2]) + " --plot" * ("--plot" in line), seconds])
    print_table("Commands, with kernels cached", ["robot-kinematics", "s"], rows)


def sampling():
    arms = {name: rk.load(name) for name in ("ur5e", "panda", "scara")}
    times = best_times({n: lambda arm=arm: sample_workspace(arm) for n, arm in arms.items()}, 1)
    print_table("A million workspace samples, with manipulability", ["arm", "s"], times.items())


def orientations():
    from scipy.spatial.transform import Rotation

    rows = []
    for count in (1, 100_000):
        angles = np.random.default_rng(0).uniform(-1, 1, (count, 3)).squeeze()
        R = rk.rotation_from_euler(angles)
        xyzw = rk.quaternion_from_rotation(R)
        rivals = [
            (rk.rotation_from_euler, angles, lambda a: Rotation.from_euler("xyz", a).as_matrix()),
            (rk.euler_from_rotation, R, lambda R: Rotation.from_matrix(R).as_euler("xyz")),
            (rk.rotation_from_quaternion, xyzw, lambda q: Rotation.from_quat(q).as_matrix()),
            (rk.quaternion_from_rotation, R, lambda R: Rotation.from_matrix(R).as_quat()),
            (rk.rotation_from_vector, angles, lambda v: Rotation.from_rotvec(v).as_matrix()),
            (rk.vector_from_rotation, R, lambda R: Rotation.from_matrix(R).as_rotvec()),
        ]
        for ours, value, theirs in rivals:
            calls = {f: lambda f=f, value=value: f(value) for f in (ours, theirs)}
            own, peer = (1e6 * seconds / count for seconds in best_times(calls, 3).values())
            rows.append([ours.__name__, count, own, peer, f"{peer / own:.2f}x"])
    print_table("Orientations, us each", ["function", "batch", "ours", "scipy", "ratio"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2, help="of each command")
    commands(parser.parse_args().runs)
    sampling()
    orientations()


if __name__ == "__main__":
    main()
