"""Converts rotations from one form to another, a flat batch at a time. Angles are in radians.

Each is read into a matrix and written from it, by the `rotation_formulas`.
"""

import math
from typing import Any

from ..jit.compiler import entry, inline
from ..jit.primitives import Floats, Reals, Vector, at, pointer
from ..linalg.checks import is_pose, is_rotation, usable
from ..linalg.trigonometry import sincos
from ..linalg.vectors import (
    ZERO,
    cross,
    dot,
    inverse,
    load_matrix,
    load_vector,
    norm,
    scale,
    store_matrix,
    store_vector,
    transposed,
    unrotate,
)
from .rotation_formulas import (
    Form,
    Rows,
    from_quaternion,
    from_sines,
    handedness,
    near_unit,
    renamed,
    to_euler,
    to_quaternion,
)

_PLAIN: Any = (from_quaternion, from_sines, handedness, near_unit, renamed, to_euler, to_quaternion)
for _function in _PLAIN:
    inline(_function)

MATRIX, TRANSFORM, QUATERNION, VECTOR, EULER, INVERSE = range(6)
SIZES = (9, 16, 4, 3, 3, 16)
_GIMBAL_LOCK = 1e-8  # |det E|; nearer than this, the rates keep under half of their digits


@inline
def _sines(angles: Vector, form: Form) -> tuple[Vector, Vector]:
    """With the cosines, as turns about the form's renamed static axes."""
    first, third = (angles[2], angles[0]) if form.rotating else (angles[0], angles[2])
    (sa, ca), (sb, cb), (sc, cc) = sincos(first), sincos(angles[1]), sincos(third)
    return scale((sa, sb, sc), handedness(form)), (ca, cb, cc)


@inline
def _roles(form: Form) -> tuple[int, int, int]:
    """Which of x, y and z each true axis plays."""
    j, k = form.y, form.z
    return (j == 0) + 2 * (k == 0), (j == 1) + 2 * (k == 1), (j == 2) + 2 * (k == 2)


@inline
def _read(kind: int, form: Form, given: Reals) -> tuple[Rows, bool]:
    """The rotation of finite numbers, and whether they are one."""
    if kind == QUATERNION:
        x, y, z, w = given[0], given[1], given[2], given[3]
        return from_quaternion(x, y, z, w), near_unit(x, y, z, w)
    if kind == VECTOR:
        v = load_vector(given, 0)
        angle = norm(v) + 1e-100
        sin, cos = sincos(0.5 * angle)
        x, y, z = scale(v, sin / angle)
        return from_quaternion(x, y, z, cos), True
    if kind == EULER:
        sines, cosines = _sines(load_vector(given, 0), form)
        i, j, k = _roles(form)
        return renamed(from_sines(sines, cosines, form.repeats), i, j, k), True
    if kind == TRANSFORM:
        return transposed(load_matrix(given)), is_pose(given)
    R = load_vector(given, 0), load_vector(given, 3), load_vector(given, 6)
    return R, is_rotation(transposed(R))


@inline
def _write(kind: int, form: Form, R: Rows, out: Reals) -> None:
    if kind == MATRIX:
        for row in range(3):
            store_vector(out, 3 * row, R[row])
    elif kind == TRANSFORM:
        x, y, z = transposed(R)
        store_matrix(out, (x, y, z, ZERO))
    elif kind == EULER:
        store_vector(out, 0, to_euler(R, form))
    else:
        a, b, c, w = to_quaternion(R)
        if kind == QUATERNION:
            out[0], out[1], out[2], out[3] = a, b, c, w
        else:
            sine = norm((a, b, c)) + 1e-100
            store_vector(out, 0, scale((a, b, c), 2.0 * math.atan2(sine, w) / sine))


@entry()
def convert(given: Floats, source: int, out: Floats, target: int, form: Form) -> int:
    """Returns the first row that is not valid, or -1. INVERSE is a target for a TRANSFORM."""
    width, size = SIZES[source], SIZES[target]
    for row in range(len(given) // width):
        numbers, result = at(pointer(given), row * width), at(pointer(out), row * size)
        if not usable(numbers, width):
            return row
        R, good = _read(source, form, numbers)
        if not good:
            return row
        if target == INVERSE:
            store_matrix(result, inverse(load_matrix(numbers)))
        else:
            _write(target, form, R, result)
    return -1


@entry()
def to_euler_rates(poses: Floats, jacobians: Floats, dof: int, form: Form) -> int:
    """Multiply the angular rows by E^-1, where w = E d(angles)/dt.

    Returns the first state that is at gimbal lock, or -1.
    """
    for row in range(len(poses) // 16):
        R = transposed(load_matrix(at(pointer(poses), 16 * row)))
        (_, sb, sc), (_, cb, cc) = _sines(to_euler(R, form), form)
        if form.repeats:
            a, b, c = (cb, sc * sb, -cc * sb), (0.0, cc, sc), (1.0, 0.0, 0.0)
        else:
            a, b, c = (cc * cb, sc * cb, -sb), (-sc, cc, 0.0), (0.0, 0.0, 1.0)
        if form.rotating:
            a, c = c, a
        adjugate = cross(b, c), cross(c, a), cross(a, b)  # as rows
        determinant = dot(a, adjugate[0])
        if abs(determinant) < _GIMBAL_LOCK:
            return row
        J = at(pointer(jacobians), (6 * row + 3) * dof)
        for column in range(dof):
            w = load_vector(J, column, dof)
            rates = unrotate(adjugate, (w[form.x], w[form.y], w[form.z]))
            store_vector(J, column, scale(rates, 1.0 / determinant), dof)
    return -1
