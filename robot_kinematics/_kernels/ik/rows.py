"""What the IK entries read and write: settings, flat batches, and a result row for each target.

    settings: the start of an `ik_problem` | the fields below | a record for each joint
    row: q | status | position error | orientation error

`targets` has four rows for each target. `seeds` holds no state, one for all, or one for each.
"""

import math

import numpy as np

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, at, pointer
from ..jit.states import usable
from ..layout import DOF, LOWER, TIP, UPPER
from ..linalg.vectors import load_matrix
from ..rigid.poses import variable_record
from .descent import clamp
from .problem import FRAME, TARGET, is_pose, judge, lower_bounds, set_target, upper_bounds

SPARE = TARGET  # the arm has joints to spare if it has more than this many
DEADLINE = TARGET + 1  # on the monotonic clock
JOINTS = TARGET + 2

MAX_CHANGE = 0
LOCK = 1  # NaN if the joint is free, infinite if it stays at the anchor, else its position
JOINT_SIZE = 2

STATUS = 0
POSITION_ERROR = 1
ORIENTATION_ERROR = 2
ROW_EXTRA = 3

SOLVED, OUT_OF_REACH, JOINT_LIMITS, TOO_FAR, COLLISION, TIMEOUT, SINGULARITY = range(7)
# Rows that are still open.
DOUBTFUL = -1  # solved near the seed, but also near a singularity, where solutions crowd
UNSURE = -2  # solved far from the seed, so a nearer solution may be anywhere
UNSOLVED = -3

# Which bounds hold. Locks always do.
ALL_BOUNDS, LIMITS_ONLY, NO_BOUNDS = range(3)


@inline
def mid_range(model: Pointer, k: int) -> float:
    lower, upper = variable_record(model, k)[LOWER], variable_record(model, k)[UPPER]
    return 0.5 * (lower + upper) if upper - lower < math.inf else clamp(0.0, lower, upper)


@inline
def count_targets(model: Pointer, targets: np.ndarray, seeds: np.ndarray, rows: np.ndarray) -> int:
    """-1 if the arrays' sizes do not agree."""
    dof, count = int(model[DOF]), len(targets) // 4
    fits = targets.shape[1] == 4 and len(targets) == 4 * count
    seeded = len(seeds) == 0 or len(seeds) == dof or len(seeds) == count * dof
    return count if fits and seeded and len(rows) == count * (dof + ROW_EXTRA) else -1


@kernel
def read_row(
    model: Pointer,
    settings: Pointer,
    targets: np.ndarray,
    seeds: np.ndarray,
    index: int,
    problem: Pointer,
    anchor: Pointer,
) -> bool:
    """Set `problem`, and `anchor` to the seed or else mid-range. False if the input is bad."""
    dof = int(model[DOF])
    matrix = at(pointer(targets), 16 * index)
    for k in range(TARGET):
        problem[k] = settings[k]
    if settings[FRAME] < 0:
        problem[FRAME] = model[TIP]
    set_target(problem, load_matrix(matrix))
    for k in range(dof):
        first = 0 if len(seeds) == dof else index * dof
        anchor[k] = seeds[first + k] if len(seeds) else mid_range(model, k)
    set_bounds(model, settings, anchor, ALL_BOUNDS, problem)
    return is_pose(matrix) and usable(anchor, dof)


@kernel
def set_bounds(
    model: Pointer, settings: Pointer, anchor: Pointer, which: int, problem: Pointer
) -> None:
    for k in range(int(model[DOF])):
        lower, upper = variable_record(model, k)[LOWER], variable_record(model, k)[UPPER]
        joint = at(settings, JOINTS + k * JOINT_SIZE)
        if not math.isnan(joint[LOCK]):
            lower = upper = (
                clamp(anchor[k], lower, upper) if math.isinf(joint[LOCK]) else joint[LOCK]
            )
        elif which == NO_BOUNDS:
            lower, upper = -math.inf, math.inf
        change = joint[MAX_CHANGE] if which == ALL_BOUNDS else math.inf
        lower_bounds(problem)[k] = clamp(anchor[k] - change, lower, upper)
        upper_bounds(model, problem)[k] = clamp(anchor[k] + change, lower, upper)


@inline
def copy_within_bounds(model: Pointer, problem: Pointer, source: Pointer, q: Pointer) -> None:
    for k in range(int(model[DOF])):
        q[k] = clamp(source[k], lower_bounds(problem)[k], upper_bounds(model, problem)[k])


@kernel
def finish_row(
    model: Pointer, settings: Pointer, problem: Pointer, anchor: Pointer, row: Pointer, failure: int
) -> bool:
    """Judge the row's q afresh, and write its errors and its status: `failure` if it misses.

    This is the only place that says SOLVED.
    """
    dof = int(model[DOF])
    copy_within_bounds(model, problem, row, row)
    met, row[dof + POSITION_ERROR], row[dof + ORIENTATION_ERROR] = judge(model, problem, row)
    status = SOLVED if met else failure
    for k in range(dof):  # A limit or a lock can force a joint further than it may go.
        if met and abs(row[k] - anchor[k]) > settings[JOINTS + k * JOINT_SIZE + MAX_CHANGE] + 1e-12:
            status = TOO_FAR
    row[dof + STATUS] = status
    return status == SOLVED
