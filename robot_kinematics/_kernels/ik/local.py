"""IK by descent from a seed, with no restarts: the whole job when the seed is near."""

import math

import numpy as np

from ..jit.compiler import entry, kernel
from ..jit.primitives import Pointer, at, pointer, stack
from ..layout import DOF
from ..linalg.svd import joint_unit, row_dot
from .descent import CONVERGED, EXACT, descend
from .errors import linearise
from .nearest import slide, squared_distance, unwind
from .problem import problem_size
from .rows import (
    DOUBTFUL,
    ROW_EXTRA,
    SOLVED,
    SPARE,
    STATUS,
    UNSOLVED,
    UNSURE,
    copy_within_bounds,
    count_targets,
    finish_row,
    mid_range,
    read_row,
)

FROM_SEED, FROM_ROW, CENTRED = range(3)

#: Within this distance of the seed, the solution that a descent finds counts as the nearest.
TRUSTED = 0.4
_EASY = 4  # steps; a descent that needs more has met a singularity


@kernel
def _may_be_near(model: Pointer, problem: Pointer, q: Pointer) -> bool:
    """Whether a solution may lie within `TRUSTED` of q, so that a descent is worth its time.

    To first order none is nearer than |e|^2 / |J^T e|. That says nothing where e is small, since
    at a singularity the second order can remove it.
    """
    dof = int(model[DOF])
    J, e = stack(0.0, 6 * dof), stack(0.0, 6)
    error, slope = linearise(model, problem, q, J, e), 0.0
    for k in range(dof):
        slope += (row_dot(at(J, 6 * k), e, 6) * joint_unit(model, k)) ** 2
    return error < 0.1 or (error < 1.0 and error * error < (1.25 * TRUSTED) ** 2 * slope)


@kernel
def settle(model: Pointer, problem: Pointer, anchor: Pointer, q: Pointer, spare: bool) -> float:
    """Descend from q and, with `spare` joints, slide towards the anchor. Returns |e|^2."""
    if not spare:
        return descend(model, problem, q, CONVERGED, 100, 8.0, EXACT)
    slid = stack(0.0, int(model[DOF]))
    error = math.inf
    # The slide starts at once, to save steps. If it loses the target, it starts again from on it.
    for attempt in range(2):
        if attempt:
            error = descend(model, problem, q, CONVERGED, 100, 8.0, EXACT)
            if error >= CONVERGED:
                break
        copy_within_bounds(model, problem, q, slid)
        left = slide(model, problem, anchor, slid, 1e-3, 40)
        if attempt and left > CONVERGED:
            left = descend(model, problem, slid, CONVERGED, 40, 5.0, EXACT)
        if left < CONVERGED:
            copy_within_bounds(model, problem, slid, q)
            return left
    return error


@entry("f8[::1], f8[::1], f8[:, ::1], f8[::1], f8[::1], i8", nogil=True)
def solve_locally(
    packed: np.ndarray,
    options: np.ndarray,
    targets: np.ndarray,
    seeds: np.ndarray,
    rows: np.ndarray,
    mode: int,
) -> int:
    """Fill `rows`. Returns how many are not SOLVED, or -1 for bad input.

    FROM_SEED leaves a row open unless it is plainly the nearest. The other modes start from the q
    in each row, and end on the turns nearest the seed or, if CENTRED, mid-range.
    """
    model, settings = pointer(packed), pointer(options)
    dof, count = int(model[DOF]), count_targets(model, targets, seeds, rows)
    problem, anchor = stack(0.0, problem_size(model)), stack(0.0, dof)
    centre = stack(0.0, dof)
    unsolved = 0
    for index in range(count):
        row = at(pointer(rows), index * (dof + ROW_EXTRA))
        if not read_row(model, settings, targets, seeds, index, problem, anchor):
            return -1
        copy_within_bounds(model, problem, anchor if mode == FROM_SEED else row, row)
        status = UNSOLVED
        if mode != FROM_SEED or _may_be_near(model, problem, row):
            spare = mode == FROM_SEED and dof > settings[SPARE]
            easy = spare or descend(model, problem, row, CONVERGED, _EASY, 5.0, EXACT) < CONVERGED
            if spare or not easy:
                settle(model, problem, anchor, row, spare)
            if mode != FROM_SEED:
                for k in range(dof):
                    centre[k] = mid_range(model, k) if mode == CENTRED else anchor[k]
                unwind(model, problem, centre, row)
            if finish_row(model, settings, problem, anchor, row, UNSOLVED):
                status = SOLVED
                if mode == FROM_SEED and squared_distance(model, row, anchor) > TRUSTED**2:
                    status = UNSURE
                elif mode == FROM_SEED and not easy:
                    status = DOUBTFUL
        row[dof + STATUS] = status
        unsolved += status != SOLVED
    return unsolved if count >= 0 else -1
