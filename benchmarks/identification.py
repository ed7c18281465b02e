"""`robot-kinematics identify` on an hour of a Panda at 500 Hz, and its accuracy under MuJoCo.

By default the recordings are six minutes long. `--full` makes them an hour, which takes 1.5 GB of
temporary files and a few minutes to write.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from support.recordings import (
    CENTRE,
    MASS,
    START,
    computed,
    drives,
    loaded,
    simulated,
    write_bag,
    write_csv,
)

import robot_kinematics as rk

from .timing import print_table


def accuracy(name):
    arm = rk.load(name)
    plan = rk.propose_trajectory(arm, START[name], period=0.002)
    payload = rk.identify(arm, simulated(loaded(arm), plan)).parameters["payload"]
    off = np.linalg.norm(np.subtract(payload["centre"], CENTRE))
    return [name, f"{abs(payload['mass'] / MASS - 1):.2%}", off * 1e3]


def write_recordings(folder, minutes):
    arm = rk.load("panda")
    plan = rk.propose_trajectory(arm, START["panda"], period=0.002)
    q, qd, qdd = (np.tile(values[:-1], (minutes, 1)) for values in plan[1:])
    true = loaded(arm).with_friction(*drives(arm)[:2])
    recording = computed(true, np.arange(len(q)) * 0.002, q, qd, qdd, noise=0.3)
    write_csv(folder / "run.csv", arm, recording)
    for storage in ("SQLITE3", "MCAP"):
        messages = ((t, arm.joint_names, q, qd, tau) for t, q, tau, qd in zip(*recording))
        write_bag(folder / storage, messages, storage)


def time_command(path, fit):
    command = [sys.executable, "-m", "robot_kinematics.cli.main", "identify", "panda", str(path)]
    start = time.perf_counter()
    with subprocess.Popen([*command, "--fit", fit, "--json"], stdout=subprocess.PIPE) as process:
        errors = json.loads(process.stdout.read())["held_out_error"]
        usage = os.wait4(process.pid, 0)[2]
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return [path.name, fit, seconds, cpu, usage.ru_maxrss / 1024, max(errors.values())]


def main():
    minutes = 60 if "--full" in sys.argv else 6
    with tempfile.TemporaryDirectory() as folder:
        # A child inherits its parent's peak memory, so the writing is done in another process.
        subprocess.run(
            [sys.executable, "-m", __spec__.name, "write", folder, str(minutes)], check=True
        )
        rows = [time_command(Path(folder, name), "full") for name in ("run.csv", "SQLITE3", "MCAP")]
    header = ["Recording", "Fit", "Seconds", "CPU seconds", "Peak MB", "Held-out error, N m"]
    print_table(
        f"identify on {minutes} minutes at 500 Hz (an hour's target: 60 s, 1 GB)", header, rows
    )
    header = ["Arm", "Mass error (target 2%)", "Centre error, mm (target 3)"]
    print_table(
        "A 1.5 kg payload from a minute in MuJoCo", header, [accuracy(name) for name in START]
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["write"]:
        write_recordings(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main()
