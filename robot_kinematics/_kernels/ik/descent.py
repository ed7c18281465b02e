"""Levenberg-Marquardt on the `residual`: dq = W J^T (J W J^T + lambda I)^-1 e, lambda ~ |e|^2.

That damping keeps far steps short and still converges quadratically. W is the problem's weights,
less any joint that pushes against its bound. Sugihara, "Solvability-unconcerned inverse kinematics
by the Levenberg-Marquardt method" (2011).
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Real, Reals, any_less, at, if_less, splat, sqrt, stack
from ..linalg.arrays import clip, copy, inner, least
from ..linalg.ldl import factorise, least_norm
from ..linalg.trigonometry import whole_turns
from .problem import Problem
from .residual import linearise

CONVERGED = 1e-18  # |e|^2
DAMPING = 0.1  # the least lambda / |e|^2

# How `descend` works. In all but the first, a joint may pass its bound and come back by a turn.
EXACT = 0
ROUGH = 1
FIRST_ONLY = 2  # one state at the goal stops all
UNCHECKED = 3  # the last step is kept without a look, for a caller who goes on from there


@inline
def room_towards(problem: Problem, k: int, position: Real, direction: Real) -> Real:
    """How far joint k is from the bound that `direction` points to."""
    return if_less(direction, 0.0, position - problem.lower[k], problem.upper[k] - position)


@inline
def _hold_blocked(problem: Problem, q: Reals, dq: Reals, free: Reals) -> bool:
    """Clear `free` where dq pushes a joint against its bound. Returns whether that changed it."""
    changes = splat(0.0, q[0])
    for k in range(problem.model.dof):
        still_free = if_less(0.0, room_towards(problem, k, q[k], dq[k]), free[k], 0.0)
        changes += free[k] - still_free
        free[k] = still_free
    return any_less(0.0, changes)


@inline
def _step(problem: Problem, q: Reals, J: Reals, e: Reals, damping: Real, rough: bool) -> None:
    dof, lower, upper = problem.model.dof, problem.lower, problem.upper
    dq, free, factors = stack(q[0], dof), stack(q[0], dof), stack(q[0], 36)
    copy(free, problem.weights, dof)
    if rough:  # The gradient tells well enough which joints are blocked.
        for k in range(dof):
            dq[k] = inner(at(J, 6 * k), e, 6)
        _hold_blocked(problem, q, dq, free)
    for _ in range(3):
        factorise(J, free, dof, damping, factors)
        least_norm(J, dof, factors, e, dq)
        if rough or not _hold_blocked(problem, q, dq, free):
            break
    for k in range(dof):
        x = q[k] + dq[k] * free[k]
        if rough and upper[k] - lower[k] < math.inf and problem.model.variables[k].periodic:
            x -= whole_turns(x - 0.5 * (lower[k] + upper[k]))
        q[k] = clip(x, lower[k], upper[k])


@kernel
def descend(
    problem: Problem, best: Reals, goal: float, iterations: int, patience: float, mode: int
) -> Real:
    """Move the state `best`, which is within bounds, towards the target. Returns its |e|^2.

    It stops at |e|^2 < `goal`, or after `patience` steps with little gain.
    """
    dof = problem.model.dof
    J, e, q = stack(best[0], 6 * dof), stack(best[0], 6), stack(best[0], dof)
    copy(q, best, dof)
    lowest = last = splat(math.inf, q[0])
    idle, ratio = splat(0.0, q[0]), splat(DAMPING, q[0])
    for left in range(iterations, -1, -1):
        if left == 0 and mode == UNCHECKED:
            copy(best, q, dof)
            break
        error = linearise(problem, q, J, e)
        for k in range(dof):
            best[k] = if_less(error, lowest, q[k], best[k])
        idle, lowest = if_less(error, 0.8 * lowest, 0.0, idle + 1.0), least(error, lowest)
        busy = any_less(if_less(lowest, goal, patience, idle), patience)
        if left == 0 or not busy or (mode == FIRST_ONLY and any_less(lowest, goal)):
            break
        # More damping after a step that made things worse, as happens out of reach.
        ratio, last = if_less(error, last, clip(0.5 * ratio, DAMPING, math.inf), 4.0 * ratio), error
        _step(
            problem, q, J, e, ratio * if_less(error, 9.0, error, 3.0 * sqrt(error)), mode != EXACT
        )
    return lowest
