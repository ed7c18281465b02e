"""What `solve_path` returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..joint_space import joint_units
from ..model import Arm
from ..singularity import SINGULAR_THRESHOLD
from .options import Options
from .path_curve import MAX_DEVIATION
from .result import IKStatus
from .task_rank import task_singular_values

NEAR_LIMIT = 0.05  # rad, or arm lengths
_STRETCHES_NAMED = 5


@dataclass(frozen=True, repr=False, eq=False)
class JointPath:
    """The joints along a path of poses, as far as it could be followed."""

    arm: Arm
    frame: str | None
    status: IKStatus
    message: str  #: where and why the path ended
    samples: Array  #: states along the way, at most 0.02 rad apart on any joint
    progress: Array  #: each sample's place: 2.5 is halfway from pose 2 to 3, and -1 is `start`
    fraction: float  #: the part of the lines between poses that was followed
    _options: Options
    pair: tuple[str, str] | None = None  #: after `COLLISION`, the two bodies at fault
    _leeway: float = MAX_DEVIATION  # how far off its curve the path is known to be clear

    @property
    def success(self) -> bool:
        return self.status == IKStatus.SOLVED

    @cached_property
    def q(self) -> Array:
        """A state for each pose that was reached."""
        return self.samples[(self.progress % 1 == 0) & (self.progress >= 0)]

    @cached_property
    def singular_value(self) -> Array:
        """The Jacobian's least dimensionless singular value at each sample, over the fixed axes."""
        return task_singular_values(self._options, self.samples)[:, -1]

    @cached_property
    def limit_margin(self) -> Array:
        """Each sample's distance from the nearest joint limit, in rad or arm lengths."""
        return self._room.min(1)

    @cached_property
    def warnings(self) -> list[str]:
        """A sentence for each of the first few stretches near a singularity or a limit."""
        notes = [
            f"near a singularity {place(self.progress[i])}: the least singular value falls to "
            f"{self.singular_value[i]:.2g}"
            for i in _dips(self.singular_value, SINGULAR_THRESHOLD)
        ]
        for i in _dips(self.limit_margin, NEAR_LIMIT):
            k = self._room[i].argmin()
            notes.append(
                f"near a limit {place(self.progress[i])}: {self.arm.joint_names[k]} reaches "
                f"{self.samples[i, k]:.4g}, of {self.arm.lower[k]:.4g} to {self.arm.upper[k]:.4g}"
            )
        return notes

    @cached_property
    def _room(self) -> Array:
        room = np.minimum(self.samples - self.arm.lower, self.arm.upper - self.samples)
        return room / joint_units(self.arm)

    def __bool__(self) -> bool:
        return self.success

    def __repr__(self) -> str:
        return f"JointPath({self.status.name}, {len(self.samples)} samples: {self.message})"


def place(progress: float) -> str:
    """A value of `JointPath.progress` in words."""
    pose, part = divmod(float(progress), 1)
    here = "the start" if pose < 0 else f"pose {pose:.0f}"
    return f"{part:.0%} of the way from {here} to pose {pose + 1:.0f}" if part else f"at {here}"


def _dips(values: Array, threshold: float) -> list[int]:
    """Where each of the first stretches below `threshold` is lowest."""
    edges = np.flatnonzero(np.diff(values < threshold, prepend=False, append=False))
    return [a + int(values[a:b].argmin()) for a, b in edges.reshape(-1, 2)[:_STRETCHES_NAMED]]
