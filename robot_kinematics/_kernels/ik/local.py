"""IK by one `descent`, with no restarts: the whole job when the seed is near."""

from ..jit.compiler import entry, inline, kernel
from ..jit.primitives import Floats, Matrix, Reals, Table, at, row_of, stack
from ..linalg.arrays import inner
from ..rigid.model import Model
from .batches import (
    FAR_FROM_SEED,
    NEAR_SINGULARITY,
    SOLVED,
    UNSOLVED,
    Row,
    finish_row,
    mid_range,
    read_problem,
    sizes_agree,
)
from .descent import CONVERGED, EXACT, descend
from .null_space import converge, unwind
from .problem import Problem, Settings, copy_within_bounds, is_redundant, set_task, squared_distance
from .residual import linearise

FROM_SEED, FROM_ROW, CENTRED = range(3)

_TRUSTED = 0.4  # within this distance of the seed, the solution that is found counts as the nearest
_EASY = 4  # steps; a descent that needs more has met a singularity


@kernel
def _may_be_near(problem: Problem, q: Reals) -> bool:
    """Whether a solution may lie within `_TRUSTED` of q, so that a descent is worth its time.

    To first order none is nearer than |e|^2 / |J^T e|. That says nothing where e is small, since
    at a singularity the second order can remove it.
    """
    J, e = stack(0.0, 6 * problem.model.dof), stack(0.0, 6)
    error, slope = linearise(problem, q, J, e), 0.0
    for k in range(problem.model.dof):
        slope += (inner(at(J, 6 * k), e, 6) * problem.model.variables[k].unit) ** 2
    return error < 0.1 or (error < 1.0 and error * error < (1.25 * _TRUSTED) ** 2 * slope)


@inline
def _solve_row(problem: Problem, row: Row, mode: int) -> int:
    """Returns the status."""
    model, q, from_seed = problem.model, row.q, mode == FROM_SEED
    copy_within_bounds(problem, problem.seed if from_seed else q, q)
    if from_seed and not _may_be_near(problem, q):
        return UNSOLVED
    redundant = from_seed and is_redundant(problem)
    easy = redundant or descend(problem, q, CONVERGED, _EASY, 5.0, EXACT) < CONVERGED
    if redundant or not easy:
        converge(problem, q, redundant)
    if not from_seed:
        centre = stack(0.0, model.dof)
        for k in range(model.dof):
            centre[k] = mid_range(model.variables[k]) if mode == CENTRED else problem.seed[k]
        unwind(problem, centre, q)
    if not finish_row(problem, row, UNSOLVED):
        return UNSOLVED
    if from_seed and squared_distance(model, q, problem.seed) > _TRUSTED**2:
        return FAR_FROM_SEED
    return NEAR_SINGULARITY if from_seed and not easy else SOLVED


@entry(nogil=True)
def solve_locally(
    model: Model, settings: Settings, targets: Matrix, seeds: Floats, rows: Table[Row], mode: int
) -> int:
    """Fill `rows`. Returns how many are not SOLVED, or -1 for bad input.

    FROM_SEED leaves a row open unless it is plainly the nearest. The other modes start from the q
    in each row, and end on the turns nearest the seed or, if CENTRED, mid-range.
    """
    if not sizes_agree(model, targets, seeds, len(rows)):
        return -1
    problem, unsolved = Problem(), 0
    set_task(problem, model, settings)
    for index in range(len(rows)):
        if not read_problem(problem, targets, seeds, index):
            return -1
        row = row_of(rows, index)
        row.status = _solve_row(problem, row, mode)
        unsolved += row.status != SOLVED
    return unsolved
