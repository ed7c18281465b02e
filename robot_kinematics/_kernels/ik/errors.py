"""The error of an `ik_problem` at a state, and its Jacobian.

The error e is the motion that takes the frame to the target: the offset of the origin in arm
lengths, then a rotation vector. To first order, J dq = e removes it.
"""

import math

import numpy as np

from ..branches.loops import move_point
from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, any_less, at, if_less, rint, splat, stack
from ..layout import (
    CHAIN,
    DOF,
    FRAME_PLACEMENT,
    LENGTH,
    MULTIPLIER,
    OFFSET,
    PARENT,
    PLACEMENT,
    SLIDES,
    VARIABLE,
)
from ..linalg.vectors import (
    ZERO,
    Transform,
    Vector,
    add,
    add_scaled,
    compose,
    cross,
    dot,
    load_transform,
    load_vector,
    rotate,
    scale,
    sincos,
    store_vector,
    subtract,
    unrotate,
)
from ..rigid.poses import body_record, frame_body
from .problem import FRAME, LOOSE, ROLL_AXIS, SLACK, TARGET, rotation_vector, turn_between

_SLACK_USED = 0.999  # aim just inside, which also covers the error of `rotation_vector`

# sin(x) / x and cos(x) to 1e-8 within half a turn, as polynomials in x^2, the highest power first.
_NODES = np.pi * np.cos(np.arange(0.5, 7) * np.pi / 14)
_ROUGH_SIN, _ROUGH_COS = (
    tuple(np.linalg.solve(np.vander(_NODES**2), values).tolist())
    for values in (np.sin(_NODES) / _NODES, np.cos(_NODES))
)


@inline
def is_single(like: Real) -> bool:
    """Whether `like` has single precision, as in a rough search. The compiler knows the answer."""
    one = splat(1.0, like)
    return not any_less(one, one + 1e-10)


@inline
def _sincos(angle: Real) -> tuple[Real, Real]:
    """As `sincos`, with half the work for singles."""
    if not is_single(angle):
        return sincos(angle)
    x = angle - math.tau * rint(angle * (1.0 / math.tau))
    square, sin, cos = x * x, splat(_ROUGH_SIN[0], x), splat(_ROUGH_COS[0], x)
    for k in range(1, 7):
        sin, cos = sin * square + _ROUGH_SIN[k], cos * square + _ROUGH_COS[k]
    return x * sin, cos


@inline
def _spun(v: Vector, sin: Real, cos: Real) -> Vector:
    return move_point(v, (cos, sin), False, 1.0)


@kernel
def linearise(model: Pointer, problem: Pointer, q: Pointer, J: Pointer, e: Pointer) -> Real:
    """Set J, one column of six after another, and e at q. Returns |e|^2.

    Both are in the frame's own axes. There, one pass from the frame back to the base gives each
    column from the pose so far, and no pose need be kept.
    """
    dof, frame, per_metre = int(model[DOF]), int(problem[FRAME]), 1.0 / model[LENGTH]
    index = frame_body(model, frame)
    summed = not index + 1 == dof == model[CHAIN]  # else each column has exactly one body
    for k in range(6 * dof if summed else 0):
        J[k] = 0.0
    motions = stack(splat(ZERO, q[0]), index + 1)
    for i in range(index + 1):  # A loop of their own lets the sines overlap.
        body = body_record(model, i)
        position = body[MULTIPLIER] * q[int(body[VARIABLE])] + body[OFFSET]
        motions[i] = (position,) + _sincos(position)
    x, y, z, p = splat(load_transform(model, frame + FRAME_PLACEMENT), q[0])
    while index >= 0:  # x, y, z and p are the frame's axes and origin in the body.
        body = body_record(model, index)
        position, sin, cos = motions[index]
        angular = x[2], y[2], z[2]
        if body[SLIDES]:
            linear, angular = scale(angular, per_metre), splat(ZERO, q[0])
            p = p[0], p[1], p[2] + position
        else:
            linear = scale((x[1], y[1], z[1]), p[0] * per_metre)
            linear = add_scaled(linear, (x[0], y[0], z[0]), p[1] * -per_metre)
            x, y, z = _spun(x, sin, cos), _spun(y, sin, cos), _spun(z, sin, cos)
            p = _spun(p, sin, cos)
        column = at(J, 6 * int(body[VARIABLE]))
        if summed or body[MULTIPLIER] != 1.0:
            linear, angular = scale(linear, body[MULTIPLIER]), scale(angular, body[MULTIPLIER])
        if summed:
            linear = add(linear, load_vector(column, 0))
            angular = add(angular, load_vector(column, 3))
        store_vector(column, 0, linear)
        store_vector(column, 3, angular)
        x, y, z, p = compose(load_transform(body, PLACEMENT), (x, y, z, p))
        index = int(body[PARENT])
    T = x, y, z, p
    target = load_transform(problem, TARGET)
    offset = scale(subtract(target[3], T[3]), per_metre)
    v, w = turn_between(T, target, int(problem[ROLL_AXIS]))
    store_vector(e, 3, rotation_vector(v, w))
    if problem[LOOSE]:
        store_vector(e, 0, unrotate(target, offset))
        _apply_slack(model, problem, T, J, e)
    else:
        store_vector(e, 0, unrotate(T, offset))
    offset, turn = load_vector(e, 0), load_vector(e, 3)
    return dot(offset, offset) + dot(turn, turn)


@kernel
def _apply_slack(model: Pointer, problem: Pointer, T: Transform, J: Pointer, e: Pointer) -> None:
    """Turn J into the target's axes, take the slack off e, and clear the rows that have room."""
    dof = int(model[DOF])
    target = load_transform(problem, TARGET)
    R = unrotate(target, T[0]), unrotate(target, T[1]), unrotate(target, T[2]), T[3]
    r = load_vector(e, 3)
    for column in range(0, 6 * dof, 6):
        store_vector(J, column, rotate(R, load_vector(J, column)))
        w = rotate(R, load_vector(J, column + 3))
        if problem[ROLL_AXIS] < 0:  # r may stay large, so its rate is not w: use log's Jacobian.
            rw = cross(r, w)
            w = add_scaled(add_scaled(w, rw, 0.5), cross(r, rw), 1 / 12 + dot(r, r) / 600)
        store_vector(J, column + 3, w)
    for row in range(6):
        slack = _SLACK_USED * problem[SLACK + row] / (model[LENGTH] if row < 3 else 1.0)
        held = if_less(abs(e[row]), 0.99 * slack, 0.0, 1.0)
        e[row] = if_less(abs(e[row]), slack, 0.0, e[row] - if_less(e[row], 0.0, -slack, slack))
        for k in range(row, 6 * dof, 6):
            J[k] = J[k] * held
