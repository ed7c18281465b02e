"""The residual of a `Problem` at a state, and its Jacobian: to first order, J dq = e removes it.

e is the motion that takes the frame to the target: the offset of the origin in arm lengths, then a
rotation vector in radians. Both are in the frame's own axes or, if there is slack, the target's.
J is stored column after column.
"""

from ..jit.compiler import inline, kernel
from ..jit.lanes import is_single
from ..jit.primitives import Real, Reals, Transform, at, if_less, splat, stack
from ..linalg.arrays import clear
from ..linalg.trigonometry import rough_sincos, sincos
from ..linalg.vectors import (
    ZERO,
    add,
    add_scaled,
    compose,
    cross,
    dot,
    load_vector,
    relative,
    rotate,
    scale,
    spin,
    store_vector,
    subtract,
    unrotate,
)
from ..rigid.logarithm import rotation_vector, turn_between
from ..rigid.model import Model
from ..rigid.poses import joint_position
from .problem import Problem

_SLACK_USED = 0.999  # aim just inside, which also covers the error of `rotation_vector`


@inline
def _pose_and_jacobian(model: Model, frame: int, q: Reals, J: Reals) -> Transform:
    """In the frame's own axes, one pass back to the base gives each column from the pose so far."""
    index, per_metre = model.frames[frame].body, 1.0 / model.length
    summed = not index + 1 == model.dof == model.chain_count  # else each column has one body
    clear(J, 6 * model.dof if summed else 0)
    motions = stack(splat(ZERO, q[0]), index + 1)
    for i in range(index + 1):  # A loop of their own lets the sines overlap.
        position = joint_position(model.bodies[i], q)
        motions[i] = (position,) + (rough_sincos(position) if is_single(q[0]) else sincos(position))
    x, y, z, p = splat(model.frames[frame].placement, q[0])
    while index >= 0:  # x, y, z and p are the frame's axes and origin in the body.
        body = model.bodies[index]
        position, sin, cos = motions[index]
        angular = x[2], y[2], z[2]
        if body.slides:
            linear, angular = scale(angular, per_metre), splat(ZERO, q[0])
            p = p[0], p[1], p[2] + position
        else:
            linear = scale((x[1], y[1], z[1]), p[0] * per_metre)
            linear = add_scaled(linear, (x[0], y[0], z[0]), p[1] * -per_metre)
            x, y, z, p = spin(x, sin, cos), spin(y, sin, cos), spin(z, sin, cos), spin(p, sin, cos)
        column = at(J, 6 * body.variable)
        if summed or body.multiplier != 1.0:
            linear, angular = scale(linear, body.multiplier), scale(angular, body.multiplier)
        if summed:
            linear = add(linear, load_vector(column, 0))
            angular = add(angular, load_vector(column, 3))
        store_vector(column, 0, linear)
        store_vector(column, 3, angular)
        x, y, z, p = compose(body.placement, (x, y, z, p))
        index = body.parent
    return x, y, z, p


@kernel
def linearise(problem: Problem, q: Reals, J: Reals, e: Reals) -> Real:
    """Set J and e at q. Returns |e|^2."""
    T = _pose_and_jacobian(problem.model, problem.frame, q, J)
    target = problem.target
    offset = scale(subtract(target[3], T[3]), 1.0 / problem.model.length)
    v, w = turn_between(T, target, problem.settings.roll_axis)
    store_vector(e, 3, rotation_vector(v, w))
    if problem.settings.has_slack:
        store_vector(e, 0, unrotate(target, offset))
        _apply_slack(problem, T, J, e)
    else:
        store_vector(e, 0, unrotate(T, offset))
    offset, turn = load_vector(e, 0), load_vector(e, 3)
    return dot(offset, offset) + dot(turn, turn)


@kernel
def _apply_slack(problem: Problem, T: Transform, J: Reals, e: Reals) -> None:
    """Turn J into the target's axes, take the slack off e, and clear the rows that have room."""
    model, settings = problem.model, problem.settings
    R, r = relative(problem.target, T), load_vector(e, 3)
    for column in range(0, 6 * model.dof, 6):
        store_vector(J, column, rotate(R, load_vector(J, column)))
        w = rotate(R, load_vector(J, column + 3))
        if settings.roll_axis < 0:  # r may stay large, so its rate is not w: use log's Jacobian.
            rw = cross(r, w)
            w = add_scaled(add_scaled(w, rw, 0.5), cross(r, rw), 1 / 12 + dot(r, r) / 600)
        store_vector(J, column + 3, w)
    for row in range(6):
        slack = _SLACK_USED * settings.slack[row] / (model.length if row < 3 else 1.0)
        held = if_less(abs(e[row]), 0.99 * slack, 0.0, 1.0)
        e[row] = if_less(abs(e[row]), slack, 0.0, e[row] - if_less(e[row], 0.0, -slack, slack))
        for k in range(row, 6 * model.dof, 6):
            J[k] *= held


@kernel
def error_at(problem: Problem, q: Reals) -> float:
    """|e|^2."""
    return linearise(problem, q, stack(0.0, 6 * problem.model.dof), stack(0.0, 6))
