"""Compiles the demo's kernels ahead: those for jogging during the install, the rest during the jog.

It needs only Numba. A node that wants one meanwhile waits for it, and compiles any that is missing.
"""

import contextlib
import importlib
import os
import subprocess
import sys
from collections.abc import Iterator

#: As "folder.file.name" under `_kernels`.
FOR_JOGGING = (
    "twist.step.step",
    "collision.broad_phase.search",
    "collision.lines.judge",
    "rigid.conversions.convert",
    "rigid.poses.pose.single",
    "rigid.singularities.singular_values.batch",
    "rigid.jacobians.jacobian.single",
    "rigid.jacobians.jacobian.batch",
    "rigid.singularities.singular_values.single",
    "rigid.mass_matrices.mass_matrix.single",
    "rigid.mass_matrices.forward_dynamics.single",
    "rigid.newton_euler.gravity_torques.single",
    "rigid.wrenches.wrench_from_torques.single",
)
FOR_LATER = (
    "ik.local.solve_locally",
    "planning.search.find_path",
    "branches.correction.solve_closed",
    "branches.nearest.nearest_closed",
    "ik.paths.follow",
    "planning.path_speeds.limit_acceleration",
    "planning.stopping.stop_times",
)


def prepare(name: str) -> None:
    folder, file, *attributes = name.split(".")
    entry = importlib.import_module(f"..._kernels.{folder}.{file}", __package__)
    for attribute in attributes:
        entry = getattr(entry, attribute)
    entry.prepare()


@contextlib.contextmanager
def compiling_the_rest() -> Iterator[None]:
    command = [sys.executable, "-m", __name__, "--rest"]
    with subprocess.Popen(command, stdout=2) as process:  # Progress goes to stderr.
        try:
            yield
        finally:
            process.kill()


def main() -> None:
    parent, rest = os.getppid(), "--rest" in sys.argv
    os.nice(19 if rest else 0)  # The control loop goes first.
    names, use = (FOR_LATER, "IK and the grasp") if rest else (FOR_JOGGING, "jogging")
    for done, name in enumerate(names, 1):
        if os.getppid() != parent:  # The demo has ended.
            return
        prepare(name)
        print(f"  compiled {done} of {len(names)} kernels for {use}", flush=True)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):  # The demo reports that.
        main()
