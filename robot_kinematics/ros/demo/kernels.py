"""Compiles the kernels that the demo's tour needs, in that order, while the rest is installed.

It needs only Numba. A node that wants one meanwhile waits for it, and compiles any that is missing.
"""

import importlib
import os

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


def main() -> None:
    parent = os.getppid()
    for done, name in enumerate((*FOR_JOGGING, *FOR_LATER), 1):
        if os.getppid() != parent:  # The demo has ended.
            return
        prepare(name)
        if done <= len(FOR_JOGGING):
            print(f"  compiled {done} of {len(FOR_JOGGING)} kernels", flush=True)
        if done == len(FOR_JOGGING):
            os.nice(19)  # What the first motion waits for goes ahead.


if __name__ == "__main__":
    main()
