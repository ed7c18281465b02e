"""Brings a solution nearer to an anchor state: by whole turns, and along the arm's self-motion.

Distance is Euclidean, in radians and arm lengths.
"""

import math

from .compiler import inline, kernel
from .descent import (
    CONVERGED,
    LEAST_DAMPING,
    TURN,
    clamp,
    factorise,
    hold_blocked,
    least_step,
    mobility,
)
from .ik_problem import linearise, lower_bounds, upper_bounds
from .layout import DOF, PERIODIC
from .poses import variable_record
from .primitives import Pointer, Real, any_less, at, if_less, rint, splat, sqrt, stack
from .svd import joint_unit, row_dot

_LONGEST_SLIDE = 0.5  # in one step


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
    for k in range(int(model[DOF])):
        if variable_record(model, k)[PERIODIC]:
            x = q[k] - TURN * rint((q[k] - clamp(anchor[k], lower[k], upper[k])) * (1.0 / TURN))
            x = if_less(x, lower[k] - 1e-9, x + TURN, if_less(upper[k] + 1e-9, x, x - TURN, x))
            q[k] = clamp(x, lower[k], upper[k])


@kernel
def slide(
    model: Pointer,
    problem: Pointer,
    anchor: Pointer,
    q: Pointer,
    precision: float,
    iterations: int,
    passes: int,
) -> Real:
    """Minimise |q - anchor| with the target held, from a q that nearly meets it. Returns |e|^2.

    Each step is J^+ e + gain * p, where p = (I - J^+ J)(anchor - q) is the pull along the
    self-motion, and 1 / gain the curvature seen over the last step. It ends at |p| < `precision`.
    """
    dof = int(model[DOF])
    lower, upper = lower_bounds(problem), upper_bounds(model, problem)
    J, e, factors = stack(q[0], 6 * dof), stack(q[0], 6), stack(q[0], 36)
    dq, free, drift = stack(q[0], dof), stack(q[0], dof), stack(q[0], 6)
    pull, last_pull, spare = stack(q[0], dof), stack(q[0], dof), stack(q[0], dof)
    for k in range(dof):
        last_pull[k] = 0.0
    gain = splat(1.0, q[0])
    error = strength = splat(math.inf, q[0])
    for left in range(iterations, -1, -1):
        error = linearise(model, problem, q, J, e)
        unsettled = any_less(precision * precision, if_less(error, 0.01, strength, 0.0))
        if left == 0 or not (unsettled or any_less(CONVERGED, if_less(error, 0.01, error, 0.0))):
            break
        for k in range(dof):
            free[k] = mobility(model, problem, k)
        for _ in range(passes):
            factorise(J, free, dof, 0.1 * error + LEAST_DAMPING, factors)
            least_step(J, dof, factors, e, dq)
            for k in range(dof):
                pull[k] = if_less(0.0, free[k], anchor[k] - q[k], 0.0)
            for row in range(6):
                drift[row] = row_dot(at(J, row * dof), pull, dof)
            least_step(J, dof, factors, drift, spare)
            for k in range(dof):
                dq[k] = dq[k] * free[k]
                pull[k] = pull[k] - spare[k] * free[k]
                spare[k] = dq[k] + gain * pull[k]
            if not hold_blocked(model, problem, q, spare, free):
                break
        before, overlap = row_dot(last_pull, last_pull, dof), row_dot(last_pull, pull, dof)
        secant = (
            gain
            * before
            / if_less(before - overlap, 0.25 * before, 0.25 * before, before - overlap)
        )
        gain = if_less(0.0, before, clamp(secant, 0.05, 4.0), 1.0)
        strength = row_dot(pull, pull, dof)
        longest = _LONGEST_SLIDE / sqrt(strength + 1e-300)
        for k in range(dof):  # End the slide at the first bound that it meets.
            room = if_less(pull[k], 0.0, q[k] + dq[k] - lower[k], upper[k] - q[k] - dq[k])
            reach = (if_less(room, 0.0, 0.0, room) + 1e-12) / (abs(pull[k]) + 1e-300)
            longest = if_less(reach, longest, reach, longest)
        gain = if_less(gain, longest, gain, longest)
        used = if_less(strength, precision * precision, 0.0, gain)
        used = if_less(error, precision, used, 0.0)  # Far off the target, damping distorts p.
        for k in range(dof):
            last_pull[k] = if_less(0.0, used, pull[k], 0.0)
            q[k] = clamp(q[k] + dq[k] + used * pull[k], lower[k], upper[k])
    return error
