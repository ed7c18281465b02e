"""Brings a solution nearer to the seed: by whole turns, and by gradient projection.

    dq = J+ e + gain * p,    p = (I - J+ J)(seed - q)

p lies in the null space, so it moves the arm and not the frame. Distance is Euclidean, in radians
and arm lengths. Liegeois, "Automatic supervisory control of the configuration and behavior of
multibody mechanisms" (1977).
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.lanes import is_single
from ..jit.primitives import Real, Reals, any_less, if_less, splat, sqrt, stack
from ..linalg.arrays import clear, clip, copy, least
from ..linalg.ldl import factorise, least_norm, task_motion
from ..linalg.trigonometry import whole_turns
from .descent import CONVERGED, DAMPING, EXACT, descend, room_towards
from .problem import Problem, copy_within_bounds
from .residual import linearise

_LONGEST_STEP = 0.5  # along p
_PATIENCE = 3.0  # steps that neither move along p nor come nearer the target


@kernel
def unwind(problem: Problem, centre: Reals, q: Reals) -> None:
    """Add to each joint the whole turns that leave it nearest `centre` and within bounds."""
    margin = 1e-4 if is_single(q[0]) else 1e-9  # not worth a turn
    for k in range(problem.model.dof):
        if problem.model.variables[k].periodic:
            lower, upper = problem.lower[k], problem.upper[k]
            x = q[k] - whole_turns(q[k] - clip(centre[k], lower, upper))
            x = if_less(
                x, lower - margin, x + math.tau, if_less(upper + margin, x, x - math.tau, x)
            )
            q[k] = clip(x, lower, upper)


@inline
def _secant_gain(gain: Real, before: Real, overlap: Real) -> Real:
    """One over the curvature seen in the last step, from its |p|^2 and its p . (the new p)."""
    fall = before - overlap
    secant = gain * before / if_less(fall, 0.25 * before, 0.25 * before, fall)
    return if_less(0.0, before, clip(secant, 0.05, 4.0), 1.0)


@kernel
def approach_seed(problem: Problem, q: Reals, precision: float, steps: int) -> Real:
    """Minimise |q - seed| with the target held, from a q that comes near it. Returns |e|^2.

    A joint that pushes against its bound sits out the next step. It ends at |p| < `precision`. If
    it stalls or runs out of `steps`, the result is above `CONVERGED`.
    """
    dof, seed, weights = problem.model.dof, problem.seed, problem.weights
    J, e, factors = stack(q[0], 6 * dof), stack(q[0], 6), stack(q[0], 36)
    dq, free, drift = stack(q[0], dof), stack(q[0], dof), stack(q[0], 6)
    pull, last_pull, push = stack(q[0], dof), stack(q[0], dof), stack(q[0], dof)
    clear(last_pull, dof)
    copy(free, weights, dof)
    error = last_error = unsettled = splat(math.inf, q[0])
    idle = gain = before = splat(0.0, q[0])
    radius = splat(_LONGEST_STEP, q[0])  # of the trust region
    for _ in range(steps):
        error = linearise(problem, q, J, e)
        if not (any_less(precision * precision, unsettled) or any_less(CONVERGED, error)):
            return error
        stalled = if_less(error, 0.8 * last_error + CONVERGED, 0.0, 1.0)
        idle, last_error = if_less(0.0, before, 0.0, idle + stalled), error
        if not any_less(idle, _PATIENCE):
            break
        factorise(J, free, dof, DAMPING * error, factors)
        for k in range(dof):
            pull[k] = if_less(0.0, free[k], seed[k] - q[k], 0.0)
        task_motion(J, dof, pull, drift)
        least_norm(J, dof, factors, e, dq)
        least_norm(J, dof, factors, drift, push)
        overlap = square = splat(0.0, error)
        longest = splat(math.inf, error)
        for k in range(dof):
            p = seed[k] - q[k] - push[k] * weights[k]
            push[k] = p + dq[k] * weights[k]  # what the joint would do if it were free
            p, q[k] = if_less(0.0, free[k], p, 0.0), q[k] + dq[k] * free[k]
            pull[k], overlap, square = p, overlap + last_pull[k] * p, square + p * p
            room = room_towards(problem, k, q[k], p)  # End at the first bound.
            longest = least((if_less(room, 0.0, 0.0, room) + 1e-6) / (abs(p) + 1e-30), longest)
        # Beside a singularity the self-motion bends sharply: a step that overshot is halved.
        radius = if_less(overlap, 0.0, 0.5 * gain * sqrt(before), radius * 1.2)
        radius = clip(radius, 0.0, _LONGEST_STEP)
        gain = least(_secant_gain(gain, before, overlap), longest)
        gain = if_less(gain * gain * square, radius * radius, gain, radius / sqrt(square))
        gain = if_less(square, precision * precision, 0.0, gain)
        gain = if_less(error, precision, gain, 0.0)  # Far off the target, damping distorts p.
        before, unsettled = if_less(0.0, gain, square, 0.0), square
        for k in range(dof):
            last_pull[k] = if_less(0.0, gain, pull[k], 0.0)
            q[k] = clip(q[k] + gain * pull[k], problem.lower[k], problem.upper[k])
            still_free = if_less(0.0, room_towards(problem, k, q[k], push[k]), weights[k], 0.0)
            unsettled, free[k] = unsettled + abs(still_free - free[k]), still_free
    return error + 2.0 * CONVERGED


@kernel
def converge(problem: Problem, q: Reals, redundant: bool) -> float:
    """Descend from q and, if the arm is `redundant`, approach the seed. Returns |e|^2."""
    if not redundant:
        return descend(problem, q, CONVERGED, 100, 8.0, EXACT)
    nearer = stack(0.0, problem.model.dof)
    error = math.inf
    # Both start at once, to save steps. If that loses the target, start again from on it.
    for attempt in range(2):
        if attempt:
            error = descend(problem, q, CONVERGED, 100, 8.0, EXACT)
            if error >= CONVERGED:
                break
        copy_within_bounds(problem, q, nearer)
        left = approach_seed(problem, nearer, 1e-3, 40)
        if attempt and left > CONVERGED:
            left = descend(problem, nearer, CONVERGED, 40, 5.0, EXACT)
        if left < CONVERGED:
            copy_within_bounds(problem, nearer, q)
            return left
    return error
