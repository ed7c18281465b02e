"""Singular solutions: telling them, and sliding along a continuum of them towards a seed.

With a tiny damping d, the matrix N = I - J^T (J J^T + d I)^-1 J keeps the motions that do not move
the frame (singular values below sqrt(d)) and removes the rest.
"""

from ..ik.descent import factorise, least_step, task_motion
from ..ik.errors import linearise
from ..ik.nearest import squared_distance
from ..ik.problem import ACCURACY
from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, any_less, at, if_less, splat, sqrt, stack
from ..layout import DOF, LENGTH
from .sets import AT_LIMIT, fit_turns, short_way

_LEAST_DAMPING = 2e-12
_SLIDING = 50.0  # times the damping: a slide must not creep back to where rounding is met exactly
_LONGEST_STEP = 1.0
_STEPS = 60


@inline
def singular_damping(rounding: float) -> float:
    """d for a target that shows this much `rounding`, which lifts it off an exact singularity."""
    return max(_LEAST_DAMPING, 1e3 * rounding * rounding)


@inline
def allowed_error(model: Pointer) -> float:
    """The |e|^2 that keeps an answer within `ACCURACY`, in metres and in radians."""
    return (ACCURACY / max(model[LENGTH], 1.0)) ** 2


@kernel
def _factorised(
    model: Pointer,
    problem: Pointer,
    free: Pointer,
    q: Pointer,
    d: float,
    J: Pointer,
    e: Pointer,
    L: Pointer,
) -> Real:
    """`linearise` and `factorise`, with the columns of held joints cleared."""
    dof = int(model[DOF])
    error = linearise(model, problem, q, J, e)
    for i in range(6 * dof):
        J[i] = J[i] * free[i // 6]
    factorise(J, free, dof, d + 0.1 * error, L)
    return error


@kernel
def nullity(model: Pointer, problem: Pointer, free: Pointer, q: Pointer, d: float) -> Real:
    """The trace of N over the free joints: about the number of ways to move and stay on target.

    Away from a singularity it is about d over the square of the least singular value.
    """
    dof = int(model[DOF])
    J, e, L, dq = stack(q[0], 6 * dof), stack(q[0], 6), stack(q[0], 36), stack(q[0], dof)
    _factorised(model, problem, free, q, d, J, e, L)
    trace = splat(0.0, q[0])
    for k in range(dof):
        least_step(J, dof, L, at(J, 6 * k), dq)
        trace = trace + free[k] - dq[k]
    return trace


@inline
def _null_part(J: Pointer, dof: int, L: Pointer, v: Pointer, e: Pointer, dq: Pointer) -> Real:
    """Replace v by N v. Returns its length."""
    task_motion(J, dof, v, e)
    least_step(J, dof, L, e, dq)
    square = splat(0.0, v[0])
    for k in range(dof):
        v[k] = v[k] - dq[k]
        square = square + v[k] * v[k]
    return sqrt(square)


@kernel
def slide(
    model: Pointer,
    problem: Pointer,
    free: Pointer,
    seed: Pointer,
    home: Pointer,
    within_limits: bool,
    q: Pointer,
    share: Real,
    d: float,
) -> None:
    """Move q as near `seed` as it gets while on target and within bounds, where `share` is 1.

    Each step goes a share of the way along N and falls back onto the target. An isolated singular
    solution, such as a stretched elbow, stays where it is.
    """
    dof = int(model[DOF])
    J, e, L = stack(q[0], 6 * dof), stack(q[0], 6), stack(q[0], 36)
    trial, dq = stack(q[0], dof), stack(q[0], dof)
    for _ in range(_STEPS):
        error = after = _factorised(model, problem, free, q, _SLIDING * d, J, e, L)
        for k in range(dof):
            trial[k] = (seed[k] - q[k]) * free[k]
        length = _null_part(J, dof, L, trial, e, dq)
        if not any_less(1e-7, share * length):
            break
        share = if_less(_LONGEST_STEP, share * length, _LONGEST_STEP / length, share)
        for k in range(dof):
            trial[k] = q[k] + share * trial[k]
        for left in range(5, -1, -1):
            after = _factorised(model, problem, free, trial, _SLIDING * d, J, e, L)
            if left == 0 or not any_less(error + 1e-26, after):
                break
            least_step(J, dof, L, e, dq)
            for k in range(dof):
                trial[k] = trial[k] + dq[k]
        beyond = fit_turns(model, home, within_limits, trial)
        way = splat(0.0, q[0])
        for k in range(dof):
            way = way + abs(short_way(model, k, trial[k] - q[k]))
        # A short way proves nothing, as the error beside an isolated solution is small too.
        allowed = if_less(way, 0.02, 1.1 * error + 1e-25, d)
        allowed = if_less(allowed, allowed_error(model), allowed, allowed_error(model))
        gain = squared_distance(model, q, seed) - squared_distance(model, trial, seed)
        gain = if_less(after, allowed, if_less(beyond, AT_LIMIT, gain * share, 0.0), 0.0)
        for k in range(dof):
            q[k] = if_less(0.0, gain, trial[k], q[k])
        share = if_less(0.0, gain, if_less(share, 0.5, 2.0 * share, 1.0), 0.25 * share)
