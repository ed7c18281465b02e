"""Reads a JointTrajectory, and the order in which a message or a controller lists joints."""

from collections.abc import Sequence
from typing import Any

from ...arrays import Array, checked
from ...errors import KinematicsError
from ...model import Arm
from ...trajectories.trajectory import MAX_POINTS


def joint_columns(
    arm: Arm, names: Sequence[str], what: str, joints: Sequence[str] = ()
) -> list[int]:
    """Where each joint of the chain, or else each of `joints`, is among `names`."""
    joints = joints or arm.joint_names
    if sorted(names) != sorted(joints):
        wanted = ", ".join(joints)
        raise KinematicsError(f"{what} must be {wanted}, in any order; got {list(names)!r:.500}")
    return [list(names).index(name) for name in joints]


def read_trajectory(
    arm: Arm, message: Any, joints: Sequence[str] = ()
) -> tuple[Array, Array, Array | None, Array | None]:
    """Times from the start, positions, and the velocities and accelerations if it has them."""
    points = message.points
    if not 0 < len(points) <= MAX_POINTS:
        raise KinematicsError(f"the trajectory has {len(points)} points; give 1 to {MAX_POINTS}")
    columns = joint_columns(arm, message.joint_names, "a trajectory's joint_names", joints)

    def read(field: str) -> Array:
        rows = [getattr(point, field) for point in points]
        if any(len(row) != len(columns) for row in rows):
            raise KinematicsError(f"each point of this trajectory needs {len(columns)} {field}")
        return checked(field, rows, (len(points), len(columns)))[:, columns]

    qd, qdd = (
        read(field) if any(len(getattr(point, field)) for point in points) else None
        for field in ("velocities", "accelerations")
    )
    times = [p.time_from_start.sec + 1e-9 * p.time_from_start.nanosec for p in points]
    return checked("time_from_start", times, (len(points),)), read("positions"), qd, qdd
