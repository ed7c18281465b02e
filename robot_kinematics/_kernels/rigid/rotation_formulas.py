"""The formulas between a rotation matrix, given as rows, and the other forms of a rotation.

They are plain Python, so that a model loads without Numba. `conversions` compiles them.
Shepperd, "Quaternion from rotation matrix" (1978); Shoemake, "Euler angle conversion" (1994).
"""

import math
from collections.abc import Iterable

from ..jit.primitives import Vector
from ..jit.records import Record

Rows = tuple[Vector, Vector, Vector]
Quaternion = tuple[float, float, float, float]  # x, y, z, w


class Form(Record):
    """Every Euler form is "sxyz" or "sxyx" with the axes renamed and the angles reordered."""

    x: int  # the axis that plays x
    y: int
    z: int
    repeats: bool  # whether the last turn is about the first axis again
    rotating: bool  # whether the axes move with the turns


ROLL_PITCH_YAW = Form(x=0, y=1, z=2)
_LOCKED = 1e-13  # the sine of the angle between the first and last axes, at gimbal lock


def near_unit(x: float, y: float, z: float, w: float) -> bool:
    return 0.9**2 < x * x + y * y + z * z + w * w < 1.1**2


def from_quaternion(x: float, y: float, z: float, w: float) -> Rows:
    k = 2.0 / (x * x + y * y + z * z + w * w)
    return (
        (1 - k * (y * y + z * z), k * (x * y - z * w), k * (x * z + y * w)),
        (k * (x * y + z * w), 1 - k * (x * x + z * z), k * (y * z - x * w)),
        (k * (x * z - y * w), k * (y * z + x * w), 1 - k * (x * x + y * y)),
    )


def to_quaternion(R: Rows) -> Quaternion:
    """The one with w >= 0."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = R
    # Each of these is the quaternion times four of one of its parts; take a large part.
    if xx + yy + zz > 0:
        x, y, z, w = zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz
    elif xx >= yy and xx >= zz:
        x, y, z, w = 1 + xx - yy - zz, xy + yx, xz + zx, zy - yz
    elif yy >= zz:
        x, y, z, w = xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx
    else:
        x, y, z, w = xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy
    length = math.copysign(math.sqrt(x * x + y * y + z * z + w * w), w)
    return x / length, y / length, z / length, w / length


def handedness(form: Form) -> float:
    """-1 if the form's renaming of the axes is a mirror, which reverses each turn."""
    return 1.0 if form.y == (form.x + 1) % 3 else -1.0


def from_sines(sines: Iterable[float], cosines: Iterable[float], repeats: bool) -> Rows:
    """Turns about the fixed x, y and then z, or x again if it `repeats`."""
    (sa, sb, sc), (ca, cb, cc) = sines, cosines
    if repeats:
        return (
            (cb, sb * sa, sb * ca),
            (sc * sb, cc * ca - sc * cb * sa, -cc * sa - sc * cb * ca),
            (-cc * sb, sc * ca + cc * cb * sa, cc * cb * ca - sc * sa),
        )
    return (
        (cc * cb, cc * sb * sa - sc * ca, cc * sb * ca + sc * sa),
        (sc * cb, sc * sb * sa + cc * ca, sc * sb * ca - cc * sa),
        (-sb, cb * sa, cb * ca),
    )


def renamed(R: Rows, i: int, j: int, k: int) -> Rows:
    """With the axes i, j and k as x, y and z."""
    a, b, c = R[i], R[j], R[k]
    return (a[i], a[j], a[k]), (b[i], b[j], b[k]), (c[i], c[j], c[k])


def to_euler(R: Rows, form: Form) -> tuple[float, float, float]:
    """The first angle comes from what is left after the last, which keeps R exact near the lock."""
    (x, y, z), repeats = renamed(R, form.x, form.y, form.z), form.repeats
    along, sin = (-z[0] if repeats else x[0]), y[0]
    level = math.sqrt(along * along + sin * sin)
    second = math.atan2(level, x[0]) if repeats else math.atan2(-z[0], level)
    third, cos, sin = (math.atan2(sin, along), along, sin) if level > _LOCKED else (0.0, 1.0, 0.0)
    other, sin = (z, sin) if repeats else (x, -sin)
    first = math.atan2(-(cos * y[2] + sin * other[2]), cos * y[1] + sin * other[1])
    if form.rotating:  # The same turns about static axes come in reverse order.
        first, third = third, first
    sign = handedness(form)
    return sign * first + 0.0, sign * second + 0.0, sign * third + 0.0
