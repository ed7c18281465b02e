"""Joint states over time, from a CSV file or a rosbag2."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..loaders.csv_files import open_csv, read_columns
from ..loaders.files import PathLike
from ..model import Arm
from .bags import bag_path, read_bag

Progress = Callable[[float], None]

MAX_CSV_BYTES = 2**31
_HEAD = 2**16  # characters in which the columns' naming is looked for
_TIMES = ("time", "t", "timestamp", "stamp", "__time")
_NAMINGS = ("{topic}/{joint}/{field}", "{joint}/{field}", "{joint}_{field}", "{joint}.{field}")


class Recording(NamedTuple):
    """One row for each sample, and one column for each of the arm's joints.

    `t` is in seconds; None means that each row is a pose held still. `qd` may be left out.
    """

    t: Array | None
    q: Array
    tau: Array
    qd: Array | None = None


def read_recording(
    path: PathLike, arm: Arm, topic: str | None = None, progress: Progress = lambda _: None
) -> Recording:
    """The arm's joints from a rosbag2 (its folder, .db3 or .mcap) or a CSV file.

    The CSV has the columns time, JOINT.position, JOINT.effort and, if known, JOINT.velocity.
    `topic` picks among several JointState topics. `progress` is told the fraction read.
    """
    if bag := bag_path(path):
        return Recording(*read_bag(bag, arm.joint_names, topic, progress))
    return _read_csv(path, arm.joint_names, topic, progress)


def joint_columns(
    path: PathLike, joints: Sequence[str], topic: str | None, otherwise: str = _NAMINGS[-1]
) -> list[list[str]]:
    """What a CSV file calls the joints' positions, efforts and velocities."""
    topic = topic or "/joint_states"
    with open_csv(path) as file:
        head = file.read(_HEAD).casefold()

    def names(naming: str, field: str) -> list[str]:
        return [naming.format(topic=topic, joint=joint, field=field) for joint in joints]

    used = (n for n in _NAMINGS if any(name.casefold() in head for name in names(n, "position")))
    naming = next(used, otherwise)
    return [names(naming, field) for field in ("position", "effort", "velocity")]


def _read_csv(
    path: PathLike, joints: Sequence[str], topic: str | None, progress: Progress
) -> Recording:
    q, tau, qd = joint_columns(path, joints, topic)
    table = read_columns(
        path, q + tau, [*_TIMES, *qd], limit=MAX_CSV_BYTES, gaps=True, progress=progress
    )

    def gather(group: list[str]) -> Array:
        return np.column_stack([table.pop(name) for name in group])

    t = next((table[name] for name in _TIMES if name in table), None)
    return Recording(t, gather(q), gather(tau), gather(qd) if set(qd) <= set(table) else None)


def check_units(arm: Arm, q: Array) -> None:
    """Refuse positions that lie so far outside the limits that they cannot be in SI units."""
    room = 0.2 * (arm.upper - arm.lower)
    for k, name in enumerate(arm.joint_names):
        low, high = q[:, k].min(), q[:, k].max()
        if low < arm.lower[k] - room[k] or high > arm.upper[k] + room[k]:
            raise KinematicsError(
                f"{name} runs from {low:.4g} to {high:.4g} in the recording, but its limits are "
                f"{arm.lower[k]:.4g} to {arm.upper[k]:.4g}; give positions in radians and metres, "
                "from the arm that the model describes"
            )
