"""Reads and writes a JointTrajectory, and reads how a request wants one timed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ...arrays import Array, checked
from ...errors import KinematicsError
from ...model import Arm
from ...motion_limits import motion_limit
from ...trajectories.trajectory import MAX_POINTS, Trajectory
from ..core.messages import doubles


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


def write_trajectory(arm: Arm, timed: Trajectory, rows: Any = slice(None)) -> JointTrajectory:
    points = map(_point, timed.t[rows], timed.q[rows], timed.qd[rows], timed.qdd[rows])
    return JointTrajectory(joint_names=arm.joint_names, points=list(points))


def _point(t: float, q: Any, qd: Any, qdd: Any) -> JointTrajectoryPoint:
    point = JointTrajectoryPoint(
        positions=doubles(q), velocities=doubles(qd), accelerations=doubles(qdd)
    )
    point.time_from_start.sec, point.time_from_start.nanosec = divmod(round(float(t) * 1e9), 10**9)
    return point


def timing_limits(
    settings: Mapping[str, Any], arm: Arm, request: Any, warnings: list[str]
) -> dict[str, Any]:
    """The arguments of `time_path`. A request may lower the node's limits, never raise them."""
    limits = {"speed_scale": request.speed_scale or 1.0}
    for field, name, most in (
        ("max_tool_speed", "max_linear_speed", settings["max_linear_speed"]),
        ("max_tool_turn_rate", "max_angular_speed", settings["max_angular_speed"]),
        ("max_acceleration", "max_acceleration", motion_limit(arm, "max_acceleration")),
    ):
        asked = getattr(request, field) or most
        if field == "max_acceleration":
            asked = list(arm.per_joint(field, asked).values())
        if np.greater(asked, most).any():
            warnings.append(f"{field} was lowered to the server's limit, {name}: {most}")
        limits[field] = np.minimum(asked, most)
    if request.options.frame:
        limits["max_tip_speeds"] = [settings[f"max_{k}_speed"] for k in ("linear", "angular")]
    return limits
