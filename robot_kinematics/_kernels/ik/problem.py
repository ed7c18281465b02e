"""One IK problem as a flat array, and the judge of its answers.

header | lower bound of each joint | upper bound of each joint
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, at, if_less, sqrt, stack
from ..jit.states import usable
from ..layout import DOF, ROTATION_TOLERANCE
from ..linalg.vectors import (
    IDENTITY,
    Transform,
    Vector,
    add_scaled,
    cross,
    dot,
    is_rotation,
    load_matrix,
    load_transform,
    scale,
    store_vector,
    subtract,
    unrotate,
)
from ..rigid.poses import body_poses, frame_body, frame_pose

FRAME = 0
LOOSE = 1  # 1 if any axis has slack
ROLL_AXIS = 2  # the one axis of rotation that is free, or -1
SLACK = 3  # 6 numbers: the error allowed along and about the target's axes, in m and rad
TARGET = 9  # T_base_frame
BOUNDS = 21

#: An answer is within this many metres and radians of the target, beyond any slack.
ACCURACY = 0.99e-5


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
def is_pose(matrix: Pointer) -> bool:
    """Whether a row-major 4x4 matrix is a rigid transform, and usable."""
    last_row = abs(matrix[15] - 1.0) < ROTATION_TOLERANCE
    for i in range(12, 15):
        last_row &= abs(matrix[i]) < ROTATION_TOLERANCE
    return last_row and usable(matrix, 12) and is_rotation(load_matrix(matrix))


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
