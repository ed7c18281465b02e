"""Whole processes: import, load a URDF and give a first result, from a cold cache and a warm."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import robot_kinematics as rk

from .timing import print_table

URDF = str(Path(rk.__file__).with_name("loaders") / "arms" / "ur5e.urdf")
LOAD = f"import robot_kinematics as rk; arm = rk.load({URDF!r}); q = [0.5] * 6; "
POSE = LOAD + "T = rk.forward_kinematics(arm, q); "
OURS = {
    "load": LOAD,
    "load and pose": POSE,
    "load, pose and IK": POSE + "rk.solve_ik(arm, T)",
    "load, pose and all IK solutions": POSE + "rk.solve_ik_all(arm, T)",
    "load and inverse dynamics": LOAD + "rk.inverse_dynamics(arm, q, q, q)",
    "load and a twist step": LOAD + "rk.TwistController(arm, period=0.01).step(q, q)",
}
PEERS = {
    "Pinocchio, load": f"import pinocchio; pinocchio.buildModelFromUrdf({URDF!r})",
    "pink, load": f"import pink, pinocchio; pinocchio.buildModelFromUrdf({URDF!r})",
    "roboticstoolbox, import": "import roboticstoolbox",
}


def seconds(code, cache):
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", code], env={**os.environ, "NUMBA_CACHE_DIR": cache}, check=True
    )
    return time.perf_counter() - start


def rows():
    for name, code in (OURS | PEERS).items():
        with tempfile.TemporaryDirectory() as cache:
            cold = seconds(code, cache)
            yield name, cold if name in OURS else "", min(seconds(code, cache) for _ in range(3))


def main():
    print_table("Start-up, seconds", ["Process", "First run", "Later runs"], rows())


if __name__ == "__main__":
    main()
