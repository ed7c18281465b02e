"""Singular solutions: telling them, and moving along a continuum of them towards a seed.

With a tiny damping d, the matrix N = I - J^T (J J^T + d I)^-1 J keeps the motions that do not move
the frame (singular values below sqrt(d)) and removes the rest.
"""

from ..ik.problem import ACCURACY, Problem, squared_distance
from ..ik.residual import linearise
from ..jit.compiler import inline, kernel
from ..jit.primitives import Real, Reals, any_less, at, if_less, splat, sqrt, stack
from ..linalg.arrays import add_to, assign, least
from ..linalg.ldl import factorise, least_norm, task_motion
from ..rigid.model import Model
from .queries import AT_LIMIT, Query, fit_turns, short_way

_LEAST_DAMPING = 2e-12
_MOVING = 50.0  # times the damping: a move must not creep back to where rounding is met exactly
_LONGEST_STEP = 1.0
_STEPS = 60

Work = tuple[Reals, Reals, Reals]  # J, e and the factors of J J^T + d I


@inline
def singular_damping(query: Query) -> float:
    """d. It grows with the target's rounding, which lifts the target off an exact singularity."""
    return max(_LEAST_DAMPING, 1e3 * query.rounding**2)


@inline
def allowed_error(model: Model) -> float:
    """The |e|^2 that keeps an answer within `ACCURACY`, in metres and in radians."""
    return (ACCURACY / max(model.length, 1.0)) ** 2


@kernel
def _factorised(query: Query, problem: Problem, q: Reals, d: float, work: Work) -> Real:
    """`linearise` and `factorise`, with the columns of held joints cleared."""
    (J, e, L), dof = work, problem.model.dof
    error, free = linearise(problem, q, J, e), stack(q[0], dof)
    for k in range(dof):
        free[k] = 0.0 if query.plan.held[k] else 1.0
        assign(at(J, 6 * k), at(J, 6 * k), free[k], 6)
    factorise(J, free, dof, d + 0.1 * error, L)
    return error


@kernel
def nullity(query: Query, problem: Problem, q: Reals) -> Real:
    """The trace of N over the free joints: about the number of ways to move and stay on target.

    Away from a singularity it is about d over the square of the least singular value.
    """
    dof = problem.model.dof
    J, e, L, dq = stack(q[0], 6 * dof), stack(q[0], 6), stack(q[0], 36), stack(q[0], dof)
    _factorised(query, problem, q, singular_damping(query), (J, e, L))
    trace = splat(0.0, q[0])
    for k in range(dof):
        least_norm(J, dof, L, at(J, 6 * k), dq)
        trace = trace + (0.0 if query.plan.held[k] else 1.0) - dq[k]
    return trace


@inline
def _null_part(J: Reals, dof: int, L: Reals, v: Reals, e: Reals, dq: Reals) -> Real:
    """Replace v by N v. Returns its length."""
    task_motion(J, dof, v, e)
    least_norm(J, dof, L, e, dq)
    square = splat(0.0, v[0])
    for k in range(dof):
        v[k] -= dq[k]
        square += v[k] * v[k]
    return sqrt(square)


@kernel
def follow_continuum(query: Query, problem: Problem, q: Reals, share: Real) -> None:
    """Move q as near the seed as it gets while on target and within bounds, where `share` is 1.

    Each step goes a share of the way along N and falls back onto the target. An isolated singular
    solution, such as a stretched elbow, stays where it is.
    """
    model, dof, seed, d = problem.model, problem.model.dof, query.seed, singular_damping(query)
    J, e, L = stack(q[0], 6 * dof), stack(q[0], 6), stack(q[0], 36)
    trial, dq = stack(q[0], dof), stack(q[0], dof)
    for _ in range(_STEPS):
        error = after = _factorised(query, problem, q, _MOVING * d, (J, e, L))
        for k in range(dof):
            trial[k] = (seed[k] - q[k]) * (0.0 if query.plan.held[k] else 1.0)
        length = _null_part(J, dof, L, trial, e, dq)
        if not any_less(1e-7, share * length):
            break
        share = if_less(_LONGEST_STEP, share * length, _LONGEST_STEP / length, share)
        for k in range(dof):
            trial[k] = q[k] + share * trial[k]
        for left in range(5, -1, -1):
            after = _factorised(query, problem, trial, _MOVING * d, (J, e, L))
            if left == 0 or not any_less(error + 1e-26, after):
                break
            least_norm(J, dof, L, e, dq)
            add_to(trial, dq, 1.0, dof)
        beyond = fit_turns(query, query.within_limits, trial)
        way = splat(0.0, q[0])
        for k in range(dof):
            way += abs(short_way(model, k, trial[k] - q[k]))
        # A short way proves nothing, as the error beside an isolated solution is small too.
        allowed = least(if_less(way, 0.02, 1.1 * error + 1e-25, d), allowed_error(model))
        gain = squared_distance(model, q, seed) - squared_distance(model, trial, seed)
        gain = if_less(after, allowed, if_less(beyond, AT_LIMIT, gain * share, 0.0), 0.0)
        for k in range(dof):
            q[k] = if_less(0.0, gain, trial[k], q[k])
        share = if_less(0.0, gain, if_less(share, 0.5, 2.0 * share, 1.0), 0.25 * share)
