"""One IK problem as a flat array, and its error and Jacobian at a state.

    header | lower bound of each joint | upper bound of each joint

The error e is the motion that takes the frame to the target: the offset of the origin in arm
lengths, then a rotation vector. To first order, J dq = e removes it.
"""

import math

import numpy as np

from .compiler import inline, kernel
from .layout import (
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
from .poses import body_poses, body_record, frame_body, frame_pose
from .primitives import Pointer, Real, any_less, at, if_less, rint, splat, sqrt, stack
from .vectors import (
    IDENTITY,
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

FRAME = 0
LOOSE = 1  # 1 if any axis has slack
ROLL_AXIS = 2  # the one axis of rotation that is free, or -1
SLACK = 3  # 6 numbers: the error allowed along and about the target's axes, in m and rad
TARGET = 9  # T_base_frame
BOUNDS = 21

#: An answer is within this many metres and radians of the target, beyond any slack.
ACCURACY = 0.99e-5
_SLACK_USED = 0.999  # aim just inside, which also covers the error of `rotation_vector`

# sin(x) / x and cos(x) to 1e-8 within half a turn, as polynomials in x^2, the highest power first.
_NODES = np.pi * np.cos(np.arange(0.5, 7) * np.pi / 14)
_ROUGH_SIN, _ROUGH_COS = (
    tuple(np.linalg.solve(np.vander(_NODES**2), values).tolist())
    for values in (np.sin(_NODES) / _NODES, np.cos(_NODES))
)


@inline
def problem_size(model: Pointer) -> int:
    return BOUNDS + 2 * int(model[DOF])


@inline
def lower_bounds(problem: Pointer) -> Pointer:
    return at(problem, BOUNDS)


@inline
def upper_bounds(model: Pointer, problem: Pointer) -> Pointer:
    return at(problem, BOUNDS + int(model[DOF]))


@inline
def set_target(problem: Pointer, target: Transform) -> None:
    for column in range(4):
        store_vector(problem, TARGET + 3 * column, target[column])


@inline
def turn_between(T: Transform, target: Transform, roll_axis: int) -> tuple[Vector, Real]:
    """A multiple of the quaternion, in the target's axes and with w >= 0, from T to `target`.

    With a `roll_axis`, it is the shortest turn that lines up that one axis.
    """
    x, y, z = unrotate(target, T[0]), unrotate(target, T[1]), unrotate(target, T[2])
    if roll_axis >= 0:
        own = x if roll_axis == 0 else y if roll_axis == 1 else z
        axis = IDENTITY[roll_axis]
        half_turn = IDENTITY[(roll_axis + 1) % 3]  # any will do for opposite axes
        w = 1.0 + dot(own, axis)
        return add_scaled(cross(own, axis), half_turn, if_less(w, 1e-15, 1.0, 0.0)), abs(w)
    # Each of four candidates is the quaternion times one of its parts. Keep the largest.
    v = (z[1] - y[2], x[2] - z[0], y[0] - x[1])
    xy, xz, yz = x[1] + y[0], x[2] + z[0], y[2] + z[1]
    w = 1.0 + x[0] + y[1] + z[2]
    others = (
        (1.0 + x[0] - y[1] - z[2], xy, xz),
        (xy, 1.0 - x[0] + y[1] - z[2], yz),
        (xz, yz, 1.0 - x[0] - y[1] + z[2]),
    )
    a, b, c, largest = v[0], v[1], v[2], w
    for i in range(3):
        other = others[i]
        part = other[i]
        a = if_less(largest, part, other[0], a)
        b = if_less(largest, part, other[1], b)
        c = if_less(largest, part, other[2], c)
        w = if_less(largest, part, v[i], w)
        largest = if_less(largest, part, part, largest)
    return scale((a, b, c), if_less(w, 0.0, -1.0, 1.0)), abs(w)


@inline
def rotation_vector(v: Vector, w: Real) -> Vector:
    """Axis times angle, by a Pade form of atan: exact for small turns, within 0.03% for any."""
    square = dot(v, v)
    k = 1.0 / (w + sqrt(square + w * w))
    t = square * k * k  # tan(angle / 4)^2
    return scale(v, 4.0 * k * (945.0 + t * (735.0 + t * 64.0)) / (945.0 + t * (1050.0 + t * 225.0)))


@inline
def exact_turn(T: Transform, target: Transform, roll_axis: int) -> Vector:
    """The rotation vector from T to `target`, in the target's axes. Floats only."""
    v, w = turn_between(T, target, roll_axis)
    sine = math.sqrt(dot(v, v))
    return scale(v, 2.0 * math.atan2(sine, w) / (sine + 1e-300))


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
    """v turned about z."""
    return cos * v[0] - sin * v[1], sin * v[0] + cos * v[1], v[2]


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


@kernel
def judge(model: Pointer, problem: Pointer, q: Pointer) -> tuple[bool, float, float]:
    """Whether q meets the target, and its errors in m and rad over the axes that are not free."""
    frame = int(problem[FRAME])
    count = frame_body(model, frame) + 1
    poses = stack(IDENTITY, count)
    body_poses(model, q, count, poses)
    T = frame_pose(model, poses, frame)
    target = load_transform(problem, TARGET)
    turn = exact_turn(T, target, int(problem[ROLL_AXIS]))
    near, distance = _within(unrotate(target, subtract(target[3], T[3])), at(problem, SLACK))
    aligned, angle = _within(turn, at(problem, SLACK + 3))
    return near and aligned, distance, angle


@inline
def _within(error: Vector, slack: Pointer) -> tuple[bool, float]:
    exact, total, inside = 0.0, 0.0, True
    for i in range(3):
        square = error[i] * error[i]
        total += square if slack[i] < math.inf else 0.0
        exact += square if slack[i] == 0.0 else 0.0
        inside &= slack[i] == 0.0 or abs(error[i]) <= slack[i]
    return inside and exact < ACCURACY * ACCURACY, math.sqrt(total)
