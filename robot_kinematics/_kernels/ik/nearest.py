"""Brings a solution nearer to an anchor state: by whole turns, and along the arm's self-motion.

Distance is Euclidean, in radians and arm lengths.
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, any_less, if_less, rint, splat, sqrt, stack
from ..layout import DOF, PERIODIC
from ..linalg.svd import joint_unit
from ..rigid.poses import variable_record
from .descent import CONVERGED, DAMPING, TURN, clamp, factorise, least_step, mobilities, task_motion
from .errors import is_single, linearise
from .problem import lower_bounds, upper_bounds

_LONGEST_SLIDE = 0.5  # in one step
_PATIENCE = 3.0  # steps that neither slide nor come nearer the target


@inline
def squared_distance(model: Pointer, q: Pointer, anchor: Pointer) -> Real:
    total = splat(0.0, q[0])
    for k in range(int(model[DOF])):
        gap = (q[k] - anchor[k]) * (1.0 / joint_unit(model, k))
        total = total + gap * gap
    return total


@kernel
def unwind(model: Pointer, problem: Pointer, anchor: Pointer, q: Pointer) -> None:
    """Add to each joint the whole turns that leave it nearest the anchor and within bounds."""
    lower, upper = lower_bounds(problem), upper_bounds(model, problem)
    blur = 1e-4 if is_single(q[0]) else 1e-9  # not worth a turn
    for k in range(int(model[DOF])):
        if variable_record(model, k)[PERIODIC]:
            x = q[k] - TURN * rint((q[k] - clamp(anchor[k], lower[k], upper[k])) * (1.0 / TURN))
            x = if_less(x, lower[k] - blur, x + TURN, if_less(upper[k] + blur, x, x - TURN, x))
            q[k] = clamp(x, lower[k], upper[k])


@inline
def _next_gain(gain: Real, before: Real, overlap: Real) -> Real:
    """One over the curvature seen in the last slide, from its |p|^2 and its p . (the new p)."""
    fall = before - overlap
    secant = gain * before / if_less(fall, 0.25 * before, 0.25 * before, fall)
    return if_less(0.0, before, clamp(secant, 0.05, 4.0), 1.0)


@kernel
def slide(
    model: Pointer, problem: Pointer, anchor: Pointer, q: Pointer, precision: float, steps: int
) -> Real:
    """Minimise |q - anchor| with the target held, from a q that comes near it. Returns |e|^2.

    Each step is J^+ e + gain * p, where p = (I - J^+ J)(anchor - q) is the pull along the
    self-motion. A joint that pushes against its bound sits out the next step. It ends at
    |p| < `precision`. If it stalls or runs out of `steps`, the result is above `CONVERGED`.
    """
    dof = int(model[DOF])
    lower, upper = lower_bounds(problem), upper_bounds(model, problem)
    J, e, factors = stack(q[0], 6 * dof), stack(q[0], 6), stack(q[0], 36)
    dq, free, drift = stack(q[0], dof), stack(q[0], dof), stack(q[0], 6)
    pull, last_pull, push = stack(q[0], dof), stack(q[0], dof), stack(q[0], dof)
    weights = mobilities(model, problem, stack(0.0, dof))
    for k in range(dof):
        last_pull[k], free[k] = 0.0, weights[k]
    error = last_error = unrest = splat(math.inf, q[0])
    idle = gain = before = splat(0.0, q[0])
    radius = splat(_LONGEST_SLIDE, q[0])
    for _ in range(steps):
        error = linearise(model, problem, q, J, e)
        if not (any_less(precision * precision, unrest) or any_less(CONVERGED, error)):
            return error
        stalled = if_less(error, 0.8 * last_error + CONVERGED, 0.0, 1.0)
        idle, last_error = if_less(0.0, before, 0.0, idle + stalled), error
        if not any_less(idle, _PATIENCE):
            break
        factorise(J, free, dof, DAMPING * error, factors)
        for k in range(dof):
            pull[k] = if_less(0.0, free[k], anchor[k] - q[k], 0.0)
        task_motion(J, dof, pull, drift)
        least_step(J, dof, factors, e, dq)
        least_step(J, dof, factors, drift, push)
        overlap = strength = splat(0.0, error)
        longest = splat(math.inf, error)
        for k in range(dof):
            p = anchor[k] - q[k] - push[k] * weights[k]
            push[k] = p + dq[k] * weights[k]  # what the joint would do if it were free
            p, q[k] = if_less(0.0, free[k], p, 0.0), q[k] + dq[k] * free[k]
            pull[k], overlap, strength = p, overlap + last_pull[k] * p, strength + p * p
            room = if_less(p, 0.0, q[k] - lower[k], upper[k] - q[k])
            reach = (if_less(room, 0.0, 0.0, room) + 1e-6) / (abs(p) + 1e-30)
            longest = if_less(reach, longest, reach, longest)  # End at the first bound.
        # Beside a singularity the self-motion bends sharply: a slide that overshot is halved.
        radius = if_less(overlap, 0.0, 0.5 * gain * sqrt(before), radius * 1.2)
        radius = clamp(radius, 0.0, _LONGEST_SLIDE)
        gain = _next_gain(gain, before, overlap)
        gain = if_less(gain, longest, gain, longest)
        gain = if_less(gain * gain * strength, radius * radius, gain, radius / sqrt(strength))
        gain = if_less(strength, precision * precision, 0.0, gain)
        gain = if_less(error, precision, gain, 0.0)  # Far off the target, damping distorts p.
        before, unrest = if_less(0.0, gain, strength, 0.0), strength
        for k in range(dof):
            last_pull[k] = if_less(0.0, gain, pull[k], 0.0)
            q[k] = clamp(q[k] + gain * pull[k], lower[k], upper[k])
            room = if_less(push[k], 0.0, q[k] - lower[k], upper[k] - q[k])
            still_free = if_less(0.0, room, weights[k], 0.0)
            unrest, free[k] = unrest + abs(still_free - free[k]), still_free
    return error + 2.0 * CONVERGED
