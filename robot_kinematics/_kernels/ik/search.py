"""IK from any seed or none: restarts until a target is solved, or its failure is explained."""

import math

import numpy as np

from ..jit.clock import now
from ..jit.compiler import COMPILED, entry, kernel
from ..jit.primitives import Pointer, at, pointer, stack
from ..layout import DOF
from .descent import CONVERGED, EXACT, descend, error_at
from .nearest import unwind
from .problem import problem_size
from .reach import beyond_reach
from .restarts import GROUP, explore
from .rows import (
    ALL_BOUNDS,
    DEADLINE,
    DOUBTFUL,
    JOINT_LIMITS,
    LIMITS_ONLY,
    NO_BOUNDS,
    OUT_OF_REACH,
    ROW_EXTRA,
    SPARE,
    STATUS,
    TIMEOUT,
    TOO_FAR,
    UNSOLVED,
    copy_within_bounds,
    count_targets,
    finish_row,
    read_row,
    set_bounds,
)

# For the nearest solution. With joints to spare, or one close by, a `GROUP` of starts will do.
_COMPARED = 128
_USUAL_STARTS = 96  # before asking whether the target can be reached at all
_MOST_STARTS = 4096 if COMPILED else 512
_NEAR_MISS = 1e-8  # |e|^2 that may be a shallow local minimum at the edge of the workspace
_CLOSING_STEPS = 30  # for the closest state, whose error soon stops falling fast


@kernel
def _search(
    model: Pointer,
    settings: Pointer,
    problem: Pointer,
    anchor: Pointer,
    q: Pointer,
    error: float,
    compared: int,
) -> int:
    """Set q to a solution, or else to the closest state. Returns why it may be no solution.

    `error` and `compared` are as in `explore`.
    """
    if beyond_reach(model, problem):
        explore(model, settings, problem, anchor, q, error, 0, GROUP, 0)
        descend(model, problem, q, 0.0, _CLOSING_STEPS, math.inf, EXACT)
        return OUT_OF_REACH
    usual = max(_USUAL_STARTS, compared)
    if explore(model, settings, problem, anchor, q, error, 0, usual, compared):
        return OUT_OF_REACH
    # Lift the bounds in turn, to see which are in the way.
    other = stack(0.0, int(model[DOF]))
    copy_within_bounds(model, problem, q, other)
    cause, error = OUT_OF_REACH, error_at(model, problem, q)
    set_bounds(model, settings, anchor, NO_BOUNDS, problem)
    if explore(model, settings, problem, anchor, other, error, 0, 2 * usual, 0):
        set_bounds(model, settings, anchor, LIMITS_ONLY, problem)
        unwind(model, problem, anchor, other)
        left = error_at(model, problem, other)
        possible = explore(model, settings, problem, anchor, other, left, 0, _MOST_STARTS, 0)
        cause = TOO_FAR if possible else JOINT_LIMITS
    set_bounds(model, settings, anchor, ALL_BOUNDS, problem)
    if cause == TOO_FAR or (cause == OUT_OF_REACH and error < _NEAR_MISS):
        most = _MOST_STARTS if cause == TOO_FAR else _MOST_STARTS // 4
        explore(model, settings, problem, anchor, q, error, usual, most, 0)
    descend(model, problem, q, CONVERGED, _CLOSING_STEPS, math.inf, EXACT)
    return TIMEOUT if now() > settings[DEADLINE] else cause


@entry("f8[::1], f8[::1], f8[:, ::1], f8[::1], f8[::1]", nogil=True)
def search(
    packed: np.ndarray,
    options: np.ndarray,
    targets: np.ndarray,
    seeds: np.ndarray,
    rows: np.ndarray,
) -> int:
    """With seeds, finish the rows that `solve_locally` left open. Without, fill all rows.

    Returns how many of those are not SOLVED, or -1 for bad input.
    """
    model, settings = pointer(packed), pointer(options)
    dof, count = int(model[DOF]), count_targets(model, targets, seeds, rows)
    problem, anchor = stack(0.0, problem_size(model)), stack(0.0, dof)
    unsolved = 0
    for index in range(count):
        row = at(pointer(rows), index * (dof + ROW_EXTRA))
        if len(seeds) and row[dof + STATUS] >= 0:
            continue
        starts = 0
        if len(seeds):
            starts = GROUP if dof > settings[SPARE] or row[dof + STATUS] == DOUBTFUL else _COMPARED
        if not read_row(model, settings, targets, seeds, index, problem, anchor):
            return -1
        if not len(seeds):
            copy_within_bounds(model, problem, anchor, row)
        failure = TIMEOUT
        if index == 0 or settings[DEADLINE] == math.inf or now() < settings[DEADLINE]:
            known = len(seeds) and row[dof + STATUS] != UNSOLVED
            error = error_at(model, problem, row) if known else math.inf
            failure = _search(model, settings, problem, anchor, row, error, starts)
        unsolved += not finish_row(model, settings, problem, anchor, row, failure)
    return unsolved if count >= 0 else -1
