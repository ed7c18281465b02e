"""Poses and joint trajectories as CSV.

A trajectory has "time" in seconds, and a column of positions named after each joint.
Columns "NAME.velocity" and "NAME.acceleration" are used where they exist, and otherwise come from
finite differences.
"""

import logging
import re
from collections.abc import Iterable

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..euler import rotation_from_euler
from ..loaders.csv_files import read_columns
from ..loaders.files import PathLike
from ..loaders.slips import check_radians, misspelt
from ..model import Arm
from ..orientation import rotation_from_quaternion
from ..trajectories.trajectory import Trajectory

_ANGLES, _QUATERNION = ("roll", "pitch", "yaw"), ("qx", "qy", "qz", "qw")
_SUFFIXES = ("", ".velocity", ".acceleration")
_UNIT_HINT = "angles are in radians, unless --degrees is given"
_LARGEST_STEP = 0.5  # rad or m between rows; beyond it, differences say nothing about the motion
_SHORTEST_STEP = 1e-9  # s
_BEYOND = 0.25  # rad or m past a limit that neither a sensor's error nor a soft limit explains
# What other programs call the parts of an orientation, and columns that surely are none.
_TURN = re.compile(
    r"(r_?[xyz]|q_?[0-4xyzw]|[rm]\d\d)$"
    r"|(?!grip)(.*[\W_])?(roll|pitch|yaw|quat|ori|rot|euler|ang|alpha|beta|gamma|phi|theta|psi|rpy)"
)
_TURN_LETTERS = ("abc", "wpr", "rp", "ijk", "uvw", "oat")
_LABEL = re.compile(r"[tn]$|time|stamp|index|id$|name|label|comment|note|point|step|frame|unnamed")


def read_poses(path: PathLike, angle_unit: float, others: Iterable[str] = ()) -> tuple[Array, bool]:
    """A transform for each row, and whether the file gives orientations.

    `others` are the columns that the caller reads.
    """
    unread: list[str] = []
    columns = read_columns(path, list("xyz"), _ANGLES + _QUATERNION, unread=unread.extend)
    expected = {name.casefold() for name in others}
    unread = [name for name in unread if name not in expected]
    given = tuple(name for name in _ANGLES + _QUATERNION if name in columns)
    bare = [re.split(r" *[(\[]", name)[0] for name in unread]  # without a unit
    letters = {letter for word in _TURN_LETTERS if set(word) <= set(bare) for letter in word}
    turns = [
        name for name in bare if name in letters or _TURN.match(name) or misspelt(name, _ANGLES)
    ]
    if given not in (_ANGLES, _QUATERNION) and (given or turns):
        raise KinematicsError(
            f"{path} has the columns {', '.join([*given, *turns]):.200}; give an orientation as "
            "roll, pitch and yaw, or qx, qy, qz and qw, or not at all"
        )
    _mention(path, unread)
    values = np.transpose([columns[name] for name in given])
    poses = np.tile(np.eye(4), (len(columns["x"]), 1, 1))
    poses[:, :3, 3] = np.transpose([columns[name] for name in "xyz"])
    if given == _ANGLES:
        check_radians(str(path), values * angle_unit, _UNIT_HINT)
        poses[:, :3, :3] = rotation_from_euler(values * angle_unit)
    elif given:
        poses[:, :3, :3] = rotation_from_quaternion(values)
    return poses, bool(given)


def trajectory_columns(arm: Arm, t: Array, *motion: Array) -> dict[str, Array]:
    """A file's columns, for the positions, velocities and accelerations in `motion`."""
    columns = {"time": t}
    for suffix, values in zip(_SUFFIXES, motion):
        columns |= {name + suffix: column for name, column in zip(arm.joint_names, values.T)}
    return columns


def read_trajectory(
    arm: Arm, path: PathLike, scales: Array, window: float | None = None
) -> Trajectory:
    """With `window`, in seconds, derivatives are those of cubics fitted over that time."""
    rates = [name + suffix for suffix in _SUFFIXES[1:] for name in arm.joint_names]
    columns = read_columns(
        path, ["time", *arm.joint_names], rates, unread=lambda names: _mention(path, names)
    )
    t = columns["time"] - columns["time"][0]
    if len(t) < 3:
        raise KinematicsError(f"{path} has {len(t)} rows; a trajectory needs at least 3")
    for row in np.flatnonzero(np.diff(t) < _SHORTEST_STEP)[:1]:
        before, after = columns["time"][row : row + 2]
        raise KinematicsError(
            f"{path}: the time {after:g} follows {before:g}; times must rise, by 1 ns or more"
        )
    histories = []
    for name, scale, joint, endless in zip(arm.joint_names, scales, arm.joints, arm.continuous):
        qd, qdd = (columns.get(name + suffix) for suffix in _SUFFIXES[1:])
        q = columns[name] * scale
        if q.min() < joint.lower - _BEYOND or q.max() > joint.upper + _BEYOND:
            raise KinematicsError(
                f"{path}: {name} runs from {q.min() / scale:g} to {q.max() / scale:g}, beyond its "
                f"limits of {joint.lower / scale:g} and {joint.upper / scale:g}; {_UNIT_HINT}"
            )
        if endless:
            q = np.unwrap(q)
        if qdd is None and (step := np.abs(np.diff(q)).max()) > _LARGEST_STEP:
            raise KinematicsError(
                f"{path}: {name} moves by {step / scale:.3g} between two rows, too far to tell its "
                "acceleration; give more rows, or --degrees if it is in degrees"
            )
        qdd = None if qdd is None else qdd * scale
        if qd is None:
            qd = _derivative(t, q, 1, window)
            qdd = _derivative(t, q, 2, window) if qdd is None else qdd
        else:
            qd = qd * scale
            qdd = _derivative(t, qd, 1, window) if qdd is None else qdd
        histories.append((q, qd, qdd))
    return Trajectory(t, *np.transpose(histories, (1, 2, 0)))


def is_noisy(motion: Trajectory) -> bool:
    """Whether most of the acceleration changes from one row to the next, as noise does."""
    return bool((np.diff(motion.qdd, axis=0) ** 2).sum() > (motion.qdd**2).sum() + 1e-6)


def _mention(path: PathLike, unread: list[str]) -> None:
    if names := ", ".join(name for name in unread if not _LABEL.match(name)):
        logging.getLogger("robot_kinematics").warning("%s: columns not used: %.500s", path, names)


def _derivative(t: Array, values: Array, order: int, window: float | None) -> Array:
    if window:
        from scipy.signal import savgol_filter

        even, step = np.linspace(0, t[-1], len(t), retstep=True)
        count = round(window / step) | 1
        if not 5 <= count <= len(t):
            raise KinematicsError(
                f"a window of {window:g} s holds {count} rows; it must hold 5 to {len(t)}"
            )
        fitted = savgol_filter(np.interp(even, t, values), count, 3, order, step)
        return np.interp(t, even, fitted)
    if order == 1:
        return np.gradient(values, t, edge_order=2)
    return np.pad(2 * np.diff(np.diff(values) / np.diff(t)) / (t[2:] - t[:-2]), 1, "edge")
