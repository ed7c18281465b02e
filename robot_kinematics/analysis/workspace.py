"""Where the tip can go, and how well it moves there.

Only joint limits count: the arm may pass through itself and its table.

The workspace is {p(q)} for q within limits, with p the tip's position in the base's frame, in
metres. It is found by Monte Carlo: uniform states are sorted into a grid of cubes by their p.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Array, checked
from ..errors import KinematicsError
from ..joint_space import joint_ranges
from ..kinematics import forward_kinematics
from ..model import Arm
from .mobility import Mobility, mobility, task_manipulability
from .sampling import Progress, maximise, no_progress, sample_states

MIN_SAMPLES, MAX_SAMPLES = 1000, 10**9
_CHUNK = 50_000
FLAT = 1e-3  #: arm lengths; a workspace thinner than this is a plane


class Extent(NamedTuple):
    """The box around all positions of the tip, in base axes, and its reach, in metres."""

    lower: Array
    upper: Array
    reach: float  #: from the base's origin
    radius: float  #: from the first joint's axis


def extent(arm: Arm) -> Extent:
    rest, first = np.zeros(arm.dof), arm.body_joints[0]
    T_base_first = forward_kinematics(arm, rest, first.child)
    axis = T_base_first[:3, :3] @ first.axis

    def distances(q: Array) -> Array:
        p = forward_kinematics(arm, q)[..., :3, 3]
        lengths = np.linalg.norm([p, np.cross(p - T_base_first[:3, 3], axis)], axis=-1)
        return np.concatenate([-p, p, np.moveaxis(lengths, 0, -1)], axis=-1)

    most = maximise(distances, *joint_ranges(arm), samples=5000)[0]
    return Extent(-most[:3], most[3:6], float(most[6]), float(most[7]))


@dataclass(frozen=True, eq=False)
class Workspace:
    """A grid of cubes. Cell (i, j, k) is centred at `origin + cell * (i, j, k)`, in base axes."""

    arm: Arm
    moves: Mobility
    extent: Extent
    origin: Array
    cell: float
    through: tuple[int, ...]  #: the cell that is centred on the point that was asked for
    manipulability: Array  #: the best among each cell's samples; NaN where there was none

    @property
    def spread(self) -> NDArray[np.bool_]:
        """Along which of x, y and z the tip moves."""
        return np.array(self.manipulability.shape) > 1

    @property
    def filled(self) -> bool:
        """Whether the tip fills a volume, or an area in a plane of the base's axes."""
        return self.moves.linear == self.spread.sum() > 1


def sample_workspace(
    arm: Arm,
    samples: int = 1_000_000,
    through: ArrayLike | None = None,
    progress: Progress = no_progress,
) -> Workspace:
    """Sort seeded random states into a grid that is as fine as their number can fill.

    One cell is centred on `through`, by default on the first axis at the height of the second.
    """
    if not isinstance(samples, int | np.integer) or not MIN_SAMPLES <= samples <= MAX_SAMPLES:
        raise KinematicsError(
            f"samples is {samples!r}; give a whole number from {MIN_SAMPLES} to {MAX_SAMPLES}"
        )
    moves, box = mobility(arm), extent(arm)
    spread = box.upper - box.lower > FLAT * arm.length
    across = (samples / 100) ** (1 / 2) if moves.linear < 3 else (samples / 12) ** (1 / 3)
    cell = max((box.upper - box.lower).max(), FLAT * arm.length) / min(max(across, 8), 160)
    point = _centre(arm, box) if through is None else checked("through", through, (3,))
    if (spread & ((point < box.lower) | (point > box.upper))).any():
        raise KinematicsError(
            f"the point {point.round(3).tolist()} is outside the workspace, which runs from "
            f"{box.lower.round(3).tolist()} to {box.upper.round(3).tolist()} m"
        )
    point = np.where(spread, point, (box.lower + box.upper) / 2)
    before, after = (np.ceil(spread * np.abs(end - point) / cell).astype(int) for end in box[:2])
    origin, shape = point - cell * before, tuple(before + after + 1)
    best = np.full(int(np.prod(shape)), -1.0)
    rng = np.random.default_rng(0)
    for done in range(0, samples, _CHUNK):
        q = sample_states(arm, min(_CHUNK, samples - done), rng)
        cells = ((forward_kinematics(arm, q)[:, :3, 3] - origin) / cell + 0.5).astype(np.intp)
        places = np.ravel_multi_index(tuple(cells.T), shape, mode="clip")
        np.maximum.at(best, places, task_manipulability(arm, q, moves))
        progress((done + len(q)) / samples)
    best[best < 0] = np.nan
    return Workspace(arm, moves, box, origin, cell, tuple(before.tolist()), best.reshape(shape))


def _centre(arm: Arm, box: Extent) -> Array:
    rest = np.clip(0.0, arm.lower, arm.upper)
    first, second = (arm.joints[min(i, arm.dof - 1)].child for i in (0, 1))
    point = forward_kinematics(arm, rest, first)[:3, 3]
    point[2] = forward_kinematics(arm, rest, second)[2, 3]
    inside = (box.lower < point) & (point < box.upper)
    return np.where(inside, point, (box.lower + box.upper) / 2)
