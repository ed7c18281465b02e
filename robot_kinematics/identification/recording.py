"""Joint states over time, from a CSV file or a rosbag2."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..arrays import Array
from ..errors import KinematicsError
from ..loaders.files import PathLike
from ..model import Arm
from .bags import read_bag
from .tables import read_table

Progress = Callable[[float], None]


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
    file = Path(path).expanduser()
    if file.name == "metadata.yaml":
        file = file.parent
    if file.is_dir() or file.suffix in (".db3", ".mcap"):
        return Recording(*read_bag(file, arm.joint_names, topic, progress))
    return Recording(*read_table(file, arm.joint_names, topic, progress))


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
