"""Joins waypoints to the present reference, and checks the trajectory against every limit.

Velocities that are not given are those of parabolas through each three points, cut to three times
the smaller slope beside them, which keeps each cubic monotonic (Fritsch and Carlson, 1980).
Units are seconds, and radians or metres.
"""

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, as_floats, checked
from ...dynamics import inverse_dynamics
from ...errors import KinematicsError
from ...joint_space import joint_difference
from ...kinematics import frame_twist
from ...model import Arm
from ...motion_limits import range_within
from ...trajectories.trajectory import MAX_POINTS, State, Trajectory
from .limits import TaskLimits

_START_TOLERANCE = 0.02  # rad or m between the arm and a point that is due at once
_START_SPEED_TOLERANCE = 0.2  # rad/s or m/s
_SLACK = 1e-3  # for rounding at a limit: rad or m, or a share of a rate
_SAMPLES = 2000  # at which limits are checked; at least 3 in each piece


def trajectory_from(
    arm: Arm,
    start: State,
    times: ArrayLike,
    q: ArrayLike,
    qd: ArrayLike | None = None,
    qdd: ArrayLike | None = None,
) -> Trajectory:
    """The trajectory from `start` through the points, to rest."""
    count = len(as_floats("times", times))
    if not 0 < count <= MAX_POINTS:
        raise KinematicsError(f"the trajectory has {count} points; it needs 1 to {MAX_POINTS}")
    t, shape = checked("times", times, (count,)), (count, arm.dof)
    if t[0] < 0 or (np.diff(t) < 1e-6).any():
        raise KinematicsError("a trajectory's times must start at 0 or later, and rise")
    if qd is None and qdd is not None:
        raise KinematicsError("a trajectory with accelerations needs velocities too")
    given = zip(("positions", "velocities", "accelerations"), (q, qd, qdd))
    rows = [checked(name, value, shape) for name, value in given if value is not None]
    start = (rows[0][0] - joint_difference(arm, rows[0][0], start[0]), *start[1:])
    if t[0] >= 1e-6:
        t = np.concatenate([[0.0], t])
        rows = [np.vstack([first, rest]) for first, rest in zip(start, rows)]
    elif count == 1:
        raise KinematicsError("the trajectory's one point is due at time 0; give it time to arrive")
    if qd is None:
        rows.append(_monotonic_velocities(t, rows[0], start[1]))
    _check_ends(arm, start, rows[0], rows[1])
    return Trajectory.through(t, *rows)


def check_limits(arm: Arm, limits: TaskLimits, trajectory: Trajectory, since: float = 0.0) -> None:
    """Raise unless the arm can follow `trajectory` from the time `since` on."""
    steps = np.linspace(0, 1 - 1e-9, max(3, _SAMPLES // len(trajectory.t) | 1))
    times = (trajectory.t[:-1, None] + np.diff(trajectory.t)[:, None] * steps).ravel().clip(since)
    q, qd, qdd = trajectory.at(times)
    lower, upper = range_within(arm, limits.limit_margin)
    lower, upper = np.minimum(lower, q[0]), np.maximum(upper, q[0])  # It may come back.
    outside = np.argwhere((q < lower - _SLACK) | (q > upper + _SLACK))
    for row, k in outside[:1]:
        raise KinematicsError(
            f"at {times[row]:.3g} s the trajectory takes the position of {arm.joint_names[k]} "
            f"beyond its limits, {lower[k]:.3g} to {upper[k]:.3g}; keep within them"
        )
    speeds = np.linalg.norm(frame_twist(arm, q, qd).reshape(-1, 2, 3), axis=2)
    for what, values, limit in (
        ("max_velocity", qd, arm.max_velocity),
        ("max_acceleration", qdd, arm.max_acceleration),
        ("max_jerk", trajectory.polynomial(times, 3), arm.max_jerk),
        ("max_effort", inverse_dynamics(arm, q, qd, qdd, rotor_inertia=True), arm.max_effort),
        ("max_linear_speed", speeds[:, :1], np.array([limits.max_linear_speed])),
        ("max_angular_speed", speeds[:, 1:], np.array([limits.max_angular_speed])),
    ):
        for row, k in np.argwhere(np.abs(values) > limit * (1 + _SLACK))[:1]:
            who = "the tip" if what.endswith("speed") else arm.joint_names[k]
            raise KinematicsError(
                f"at {times[row]:.3g} s the trajectory takes {who} beyond its {what}, "
                f"{limit[k]:.3g}; slow it down"
            )


def _monotonic_velocities(times: Array, q: Array, first: Array) -> Array:
    h = np.diff(times)[:, None]
    slopes = np.diff(q, axis=0) / h
    before, after = slopes[:-1], slopes[1:]
    most = np.where(before * after > 0, 3 * np.minimum(np.abs(before), np.abs(after)), 0.0)
    inner = np.clip((before * h[1:] + after * h[:-1]) / (h[1:] + h[:-1]), -most, most)
    return np.vstack([first, inner, 0 * first])


def _check_ends(arm: Arm, start: State, q: Array, qd: Array) -> None:
    for gaps, tolerance, what, fix in (
        (q[0] - start[0], _START_TOLERANCE, "starts {} from its position", "give it time"),
        (qd[0] - start[1], _START_SPEED_TOLERANCE, "starts {} from its velocity", "give it time"),
        (qd[-1], _SLACK, "ends at the velocity {}", "end at rest"),
    ):
        k = int(np.abs(gaps).argmax())
        if abs(gaps[k]) > tolerance:
            what = what.format(f"{gaps[k]:.3g}")
            raise KinematicsError(f"in the trajectory, {arm.joint_names[k]} {what}; {fix}")
