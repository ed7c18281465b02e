"""Levenberg-Marquardt on an `ik_problem`: dq = J^T (J J^T + lambda I)^-1 e, lambda ~ |e|^2.

That damping keeps far steps short and still converges quadratically. A joint that pushes against
its bound is taken out of the step. All serve one state or a vector of them.
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, any_less, at, if_less, rint, splat, sqrt, stack
from ..layout import DOF, PERIODIC
from ..linalg.svd import joint_unit, row_dot
from ..linalg.vectors import ZERO, add_scaled, load_vector, store_vector
from ..rigid.poses import variable_record
from .errors import is_single, linearise
from .problem import lower_bounds, upper_bounds

CONVERGED = 1e-18  # |e|^2
TURN = 2.0 * math.pi
DAMPING = 0.1

# How `descend` works. In all but the first, a joint may pass its bound and come back by a turn.
EXACT = 0
ROUGH = 1
RACE = 2  # one state at the goal stops all
ONWARD = 3  # the last step is kept without a look, for a caller who goes on from there


@inline
def least_damping(like: Real) -> float:
    """Enough to drown the rounding of `like`'s type."""
    return 1e-6 if is_single(like) else 1e-14


@kernel
def factorise(J: Pointer, free: Pointer, dof: int, damping: Real, factors: Pointer) -> None:
    """J diag(free) J^T + damping I = L D L^T: L below the diagonal of `factors`, 1 / D on it."""
    A, floor = stack(damping, 36), least_damping(damping)
    for i in range(6):
        for j in range(6):
            A[6 * i + j] = damping + floor if i == j else 0.0
    for k in range(dof):
        for i in range(6):
            scaled = J[6 * k + i] * free[k]
            for j in range(6):
                if j <= i:
                    A[6 * i + j] = A[6 * i + j] + scaled * J[6 * k + j]
    for k in range(6):
        inverse = 1.0 / if_less(A[7 * k], floor, floor, A[7 * k])
        factors[7 * k] = inverse
        for i in range(6):
            if i > k:
                ratio = A[6 * i + k] * inverse
                factors[6 * i + k] = ratio
                for j in range(6):
                    if k < j <= i:
                        A[6 * i + j] = A[6 * i + j] - ratio * A[6 * j + k]


@kernel
def least_step(J: Pointer, dof: int, factors: Pointer, e: Pointer, dq: Pointer) -> None:
    """dq = J^T (L D L^T)^-1 e. The caller multiplies it by `free`."""
    f = factors
    y0 = e[0]
    y1 = e[1] - f[6] * y0
    y2 = e[2] - f[12] * y0 - f[13] * y1
    y3 = e[3] - f[18] * y0 - f[19] * y1 - f[20] * y2
    y4 = e[4] - f[24] * y0 - f[25] * y1 - f[26] * y2 - f[27] * y3
    y5 = (e[5] - f[30] * y0 - f[31] * y1 - f[32] * y2 - f[33] * y3 - f[34] * y4) * f[35]
    y4 = y4 * f[28] - f[34] * y5
    y3 = y3 * f[21] - f[33] * y5 - f[27] * y4
    y2 = y2 * f[14] - f[32] * y5 - f[26] * y4 - f[20] * y3
    y1 = y1 * f[7] - f[31] * y5 - f[25] * y4 - f[19] * y3 - f[13] * y2
    y0 = y0 * f[0] - f[30] * y5 - f[24] * y4 - f[18] * y3 - f[12] * y2 - f[6] * y1
    for k in range(dof):
        c = at(J, 6 * k)
        dq[k] = (c[5] * y5 + c[4] * y4 + c[3] * y3) + (c[2] * y2 + c[1] * y1 + c[0] * y0)


@inline
def task_motion(J: Pointer, dof: int, dq: Pointer, e: Pointer) -> None:
    """e = J dq."""
    linear = angular = splat(ZERO, dq[0])
    for k in range(dof):
        linear = add_scaled(linear, load_vector(J, 6 * k), dq[k])
        angular = add_scaled(angular, load_vector(J, 6 * k + 3), dq[k])
    store_vector(e, 0, linear)
    store_vector(e, 3, angular)


@inline
def clamp(x: Real, lower: float, upper: float) -> Real:
    return if_less(x, lower, lower, if_less(upper, x, upper, x))


@inline
def mobilities(model: Pointer, problem: Pointer, weights: Pointer) -> Pointer:
    """Set and return each joint's weight in a step: 0 if it is locked, else its unit squared."""
    for k in range(int(model[DOF])):
        locked = lower_bounds(problem)[k] >= upper_bounds(model, problem)[k]
        weights[k] = 0.0 if locked else joint_unit(model, k) ** 2
    return weights


@inline
def hold_blocked(model: Pointer, problem: Pointer, q: Pointer, dq: Pointer, free: Pointer) -> bool:
    """Clear `free` where dq pushes a joint against its bound. Returns whether that changed it."""
    lower, upper = lower_bounds(problem), upper_bounds(model, problem)
    changes = splat(0.0, q[0])
    for k in range(int(model[DOF])):
        room = if_less(dq[k], 0.0, q[k] - lower[k], upper[k] - q[k])
        still_free = if_less(0.0, room, free[k], 0.0)
        changes = changes + (free[k] - still_free)
        free[k] = still_free
    return any_less(0.0, changes)


@kernel
def descend(
    model: Pointer,
    problem: Pointer,
    best: Pointer,
    goal: float,
    iterations: int,
    patience: float,
    mode: int,
) -> Real:
    """Move the state `best`, which is within bounds, towards the target. Returns its |e|^2.

    It stops at |e|^2 < `goal`, or after `patience` steps with little gain.
    """
    dof = int(model[DOF])
    lower, upper = lower_bounds(problem), upper_bounds(model, problem)
    J, e, factors = stack(best[0], 6 * dof), stack(best[0], 6), stack(best[0], 36)
    q, dq, free = stack(best[0], dof), stack(best[0], dof), stack(best[0], dof)
    weights = mobilities(model, problem, stack(0.0, dof))
    for k in range(dof):
        q[k] = best[k]
    least = last = splat(math.inf, q[0])
    idle, caution = splat(0.0, q[0]), splat(DAMPING, q[0])
    wrap = mode != EXACT
    for left in range(iterations, -1, -1):
        if left == 0 and mode == ONWARD:
            for k in range(dof):
                best[k] = q[k]
            break
        error = linearise(model, problem, q, J, e)
        for k in range(dof):
            best[k] = if_less(error, least, q[k], best[k])
            free[k] = weights[k]
        idle = if_less(error, 0.8 * least, 0.0, idle + 1.0)
        least = if_less(error, least, error, least)
        busy = any_less(if_less(least, goal, patience, idle), patience)
        if left == 0 or not busy or (mode == RACE and any_less(least, goal)):
            break
        # More damping after a step that made things worse, as happens out of reach.
        caution = if_less(error, last, clamp(0.5 * caution, DAMPING, math.inf), 4.0 * caution)
        last = error
        damping = caution * if_less(error, 9.0, error, 3.0 * sqrt(error))
        if wrap:  # For a rough search the gradient tells well enough which joints are blocked.
            for k in range(dof):
                dq[k] = row_dot(at(J, 6 * k), e, 6)
            hold_blocked(model, problem, q, dq, free)
        for _ in range(3):
            factorise(J, free, dof, damping, factors)
            least_step(J, dof, factors, e, dq)
            if wrap or not hold_blocked(model, problem, q, dq, free):
                break
        for k in range(dof):
            x = q[k] + dq[k] * free[k]
            if wrap and upper[k] - lower[k] < math.inf and variable_record(model, k)[PERIODIC]:
                x = x - TURN * rint((x - 0.5 * (lower[k] + upper[k])) * (1.0 / TURN))
            q[k] = clamp(x, lower[k], upper[k])
    return least


@kernel
def error_at(model: Pointer, problem: Pointer, q: Pointer) -> float:
    """|e|^2."""
    return linearise(model, problem, q, stack(0.0, 6 * int(model[DOF])), stack(0.0, 6))
