"""The turn from one pose to another as a rotation vector: log(R_target R^T), in the target's axes.

It goes by way of the quaternion, which Shepperd's method takes from the matrix with no loss of
digits. Shepperd, "Quaternion from rotation matrix" (1978).
"""

import math

from ..jit.compiler import inline
from ..jit.primitives import Real, Transform, Vector, if_less, sqrt
from ..linalg.vectors import IDENTITY, add_scaled, cross, dot, norm, scale, unrotate

NO_ROLL = -1  # in place of an axis about which any turn will do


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
    sine = norm(v)
    return scale(v, 2.0 * math.atan2(sine, w) / (sine + 1e-300))
