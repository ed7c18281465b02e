"""The wall time of each command in a process of its own."""

import argparse
import subprocess
import sys
import tempfile
import time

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2, help="of each command")
    commands(parser.parse_args().runs)
    sampling()


if __name__ == "__main__":
    main()
