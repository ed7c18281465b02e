"""What the IK entries read and write: flat batches, and a `Row` for each target.

`targets` is a stack of 4x4 matrices. `seeds` holds no state, one for all, or one for each.
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Floats, Matrix, at, pointer
from ..jit.records import Record
from ..linalg.arrays import clip
from ..linalg.checks import is_pose, usable
from ..linalg.vectors import load_matrix
from ..rigid.model import Model, PerJoint, Variable
from .problem import Problem, check_solution, copy_within_bounds, set_bound

SOLVED, OUT_OF_REACH, JOINT_LIMITS, TOO_FAR, COLLISION, TIMEOUT, SINGULARITY = range(7)
# Rows that are still open.
NEAR_SINGULARITY = -1  # solved near the seed, but where solutions lie close together
FAR_FROM_SEED = -2  # solved, but a nearer solution may be anywhere
UNSOLVED = -3

# Which bounds hold. Locks always do.
ALL_BOUNDS, LIMITS_ONLY, NO_BOUNDS = range(3)


class Row(Record):
    status: int
    position_error: float  # m
    orientation_error: float  # rad
    q: PerJoint  # in a table, cut to the arm's joints


@inline
def mid_range(variable: Variable) -> float:
    lower, upper = variable.lower, variable.upper
    return 0.5 * (lower + upper) if upper - lower < math.inf else clip(0.0, lower, upper)


@inline
def sizes_agree(model: Model, targets: Matrix, seeds: Floats, count: int) -> bool:
    seeded = len(seeds) == 0 or len(seeds) == model.dof or len(seeds) == count * model.dof
    return seeded and targets.shape == (4 * count, 4)


@kernel
def read_problem(problem: Problem, targets: Matrix, seeds: Floats, index: int) -> bool:
    """Set the target, the bounds and the seed, which is mid-range if none is given.

    False if the input is bad.
    """
    model, dof, matrix = problem.model, problem.model.dof, at(pointer(targets), 16 * index)
    problem.target = load_matrix(matrix)
    first = 0 if len(seeds) == dof else index * dof
    for k in range(dof):
        problem.seed[k] = seeds[first + k] if len(seeds) else mid_range(model.variables[k])
    set_bounds(problem, ALL_BOUNDS)
    return is_pose(matrix) and usable(problem.seed, dof)


@kernel
def set_bounds(problem: Problem, which: int) -> None:
    settings = problem.settings
    for k in range(problem.model.dof):
        variable, seed = problem.model.variables[k], problem.seed[k]
        lower, upper = variable.lower, variable.upper
        if settings.locked[k]:
            position = settings.lock_positions[k]
            lower = upper = clip(seed, lower, upper) if math.isnan(position) else position
        elif which == NO_BOUNDS:
            lower, upper = -math.inf, math.inf
        change = settings.max_change[k] if which == ALL_BOUNDS else math.inf
        set_bound(problem, k, clip(seed - change, lower, upper), clip(seed + change, lower, upper))


@kernel
def finish_row(problem: Problem, row: Row, failure: int) -> bool:
    """Check the row's q afresh, and write its errors and its status: `failure` if it misses.

    No row is SOLVED without passing here.
    """
    copy_within_bounds(problem, row.q, row.q)
    met, row.position_error, row.orientation_error = check_solution(problem, row.q)
    row.status = SOLVED if met else failure
    for k in range(problem.model.dof):  # A limit or a lock can force a joint too far.
        if met and abs(row.q[k] - problem.seed[k]) > problem.settings.max_change[k] + 1e-12:
            row.status = TOO_FAR
    return row.status == SOLVED
