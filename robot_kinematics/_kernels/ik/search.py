"""IK from any seed or none: restarts until a target is solved, or its failure is explained."""

import math

from ..jit.clock import now
from ..jit.compiler import entry, kernel
from ..jit.primitives import Floats, Matrix, Reals, Table, row_of, stack
from ..rigid.model import Model
from .batches import (
    ALL_BOUNDS,
    JOINT_LIMITS,
    LIMITS_ONLY,
    NEAR_SINGULARITY,
    NO_BOUNDS,
    OUT_OF_REACH,
    TIMEOUT,
    TOO_FAR,
    UNSOLVED,
    Row,
    finish_row,
    read_problem,
    set_bounds,
    sizes_agree,
)
from .descent import CONVERGED, EXACT, descend
from .null_space import unwind
from .problem import Problem, Settings, copy_within_bounds, is_redundant, set_task
from .reach import beyond_reach
from .residual import error_at
from .restarts import GROUP, restart

# For the nearest solution. On a redundant arm, or with one close by, a `GROUP` of starts will do.
_COMPARED = 128
_USUAL_STARTS = 96  # before asking whether the target can be reached at all
_MOST_STARTS = 4096
_NEAR_MISS = 1e-8  # |e|^2 that may be a shallow local minimum at the edge of the workspace
_CLOSING_STEPS = 30  # for the closest state, whose error soon stops falling fast


@kernel
def _search(problem: Problem, q: Reals, error: float, compared: int) -> int:
    """Set q to a solution, or else to the closest state. Returns why it may be no solution.

    `error` and `compared` are as in `restart`.
    """
    if beyond_reach(problem):
        restart(problem, q, error, 0, GROUP, 0)
        descend(problem, q, 0.0, _CLOSING_STEPS, math.inf, EXACT)
        return OUT_OF_REACH
    usual = max(_USUAL_STARTS, compared)
    if restart(problem, q, error, 0, usual, compared):
        return OUT_OF_REACH
    # Lift the bounds in turn, to see which are in the way.
    other = stack(0.0, problem.model.dof)
    copy_within_bounds(problem, q, other)
    cause, error = OUT_OF_REACH, error_at(problem, q)
    set_bounds(problem, NO_BOUNDS)
    if restart(problem, other, error, 0, 2 * usual, 0):
        set_bounds(problem, LIMITS_ONLY)
        unwind(problem, problem.seed, other)
        copy_within_bounds(problem, other, other)
        possible = restart(problem, other, error_at(problem, other), 0, _MOST_STARTS, 0)
        cause = TOO_FAR if possible else JOINT_LIMITS
    set_bounds(problem, ALL_BOUNDS)
    if cause == TOO_FAR or (cause == OUT_OF_REACH and error < _NEAR_MISS):
        most = _MOST_STARTS if cause == TOO_FAR else _MOST_STARTS // 4
        restart(problem, q, error, usual, most, 0)
    descend(problem, q, CONVERGED, _CLOSING_STEPS, math.inf, EXACT)
    return TIMEOUT if now() > problem.settings.deadline else cause


@entry(nogil=True)
def search(
    model: Model, settings: Settings, targets: Matrix, seeds: Floats, rows: Table[Row]
) -> int:
    """With seeds, finish the rows that `solve_locally` left open. Without, fill all rows.

    Returns how many of those are not SOLVED, or -1 for bad input.
    """
    if not sizes_agree(model, targets, seeds, len(rows)):
        return -1
    problem, unsolved = Problem(), 0
    set_task(problem, model, settings)
    for index in range(len(rows)):
        row, compared = row_of(rows, index), 0
        if len(seeds) and row.status >= 0:
            continue
        if not read_problem(problem, targets, seeds, index):
            return -1
        if len(seeds):
            compared = (
                GROUP if is_redundant(problem) or row.status == NEAR_SINGULARITY else _COMPARED
            )
        else:
            row.status = UNSOLVED
            copy_within_bounds(problem, problem.seed, row.q)
        failure = TIMEOUT
        if index == 0 or settings.deadline == math.inf or now() < settings.deadline:
            error = math.inf if row.status == UNSOLVED else error_at(problem, row.q)
            failure = _search(problem, row.q, error, compared)
        unsolved += not finish_row(problem, row, failure)
    return unsolved
