"""Euler angles in all 24 forms, with the conventions of tf_transformations.

`axes` is "s" for static (fixed) axes or "r" for rotating (moving) ones, then the axes in the order
of the turns. "sxyz" is URDF's roll, pitch and yaw. Each function also takes a batch.
"""

import itertools
import math
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, as_floats, checked
from .errors import unknown_name
from .spatial import check_rotation, check_transform

_LOCKED = 1e-13  # the sine of the angle between the first and last axes, at gimbal lock
# One set of formulas serves plain floats, which is quick for one rotation, and arrays.
_ON_ARRAYS = SimpleNamespace(sin=np.sin, cos=np.cos, atan2=np.arctan2, hypot=np.hypot)


class _Form(NamedTuple):
    """Every form is "sxyz" or "sxyx" once the axes are renamed and the angles reordered."""

    order: tuple[int, ...]  # the axes that play x, y and z
    inverse: tuple[int, ...]
    sign: float  # -1 if that renaming is a mirror, which reverses each turn
    repeats: bool
    step: int  # -1 for rotating axes: the same turns about static axes come in reverse order


def _make_form(axes: str) -> _Form:
    step = 1 if axes[0] == "s" else -1
    i, j, last = ["xyz".index(letter) for letter in axes[1:][::step]]
    order = (i, j, 3 - i - j)
    sign = 1.0 if j == (i + 1) % 3 else -1.0
    return _Form(order, tuple(map(order.index, range(3))), sign, last == i, step)


_FORMS = {
    "".join(letters): _make_form("".join(letters))
    for letters in itertools.product("sr", "xyz", "xyz", "xyz")
    if letters[1] != letters[2] != letters[3]
}
EULER_AXES = tuple(_FORMS)


def rotation_from_euler(angles: ArrayLike, axes: str = "sxyz") -> Array:
    """The 3x3 rotation of three angles in radians. "sxyz" gives Rz(third) Ry(second) Rx(first)."""
    form = _form(axes)
    (sa, sb, sc), (ca, cb, cc) = _sines_and_cosines(angles, form)
    if form.repeats:
        rows = (
            (cb, sb * sa, sb * ca),
            (sc * sb, cc * ca - sc * cb * sa, -cc * sa - sc * cb * ca),
            (-cc * sb, sc * ca + cc * cb * sa, cc * cb * ca - sc * sa),
        )
    else:
        rows = (
            (cc * cb, cc * sb * sa - sc * ca, cc * sb * ca + sc * sa),
            (sc * cb, sc * sb * sa + cc * ca, sc * sb * ca - cc * sa),
            (-sb, cb * sa, cb * ca),
        )
    return _batch_first([[rows[i][j] for j in form.inverse] for i in form.inverse], 2)


def euler_from_rotation(R: ArrayLike, axes: str = "sxyz") -> Array:
    """The three angles, each within [-pi, pi], of a 3x3 rotation or a 4x4 transform.

    At gimbal lock only the sum or difference of the outer angles is defined. Then the last angle
    is 0 for static axes and the first for rotating ones. The angles always give R back.
    """
    return euler_angles(rotation_part("R", R), axes)


def euler_angles(R: Array, axes: str = "sxyz") -> Array:
    """`euler_from_rotation` for a matrix that is already checked."""
    form = _form(axes)
    entries, on = _entries(R, 2)
    x, y, z = [[entries[i][j] for j in form.order] for i in form.order]
    # The first angle comes from what is left after the last, which keeps R exact near the lock.
    if form.repeats:
        level = on.hypot(y[0], z[0])
        second, third = on.atan2(level, x[0]), on.atan2(y[0], -z[0]) * (level > _LOCKED)
        other, sin = z, on.sin(third)
    else:
        level = on.hypot(x[0], y[0])
        second, third = on.atan2(-z[0], level), on.atan2(y[0], x[0]) * (level > _LOCKED)
        other, sin = x, -on.sin(third)
    cos = on.cos(third)
    first = on.atan2(-(cos * y[2] + sin * other[2]), cos * y[1] + sin * other[1])
    angles = [form.sign * angle + 0.0 for angle in (first, second, third)]
    return _batch_first(angles[:: form.step], 1)


def euler_rate_matrix(angles: ArrayLike, axes: str = "sxyz") -> Array:
    """E with w = E d(angles)/dt, for w in the reference's axes. It is singular at gimbal lock."""
    form = _form(axes)
    (_, sb, sc), (_, cb, cc) = _sines_and_cosines(angles, form)
    zero = 0.0 * sb
    if form.repeats:
        rows = ((cb, zero, zero + 1), (sc * sb, cc, zero), (-cc * sb, sc, zero))
    else:
        rows = ((cc * cb, -sc, zero), (sc * cb, cc, zero), (-sb, zero, zero + 1))
    return _batch_first([rows[i][:: form.step] for i in form.inverse], 2)


def rotation_part(name: str, value: ArrayLike) -> Array:
    """`value` as a checked 3x3 rotation or a batch of them, taken out of a 4x4 if need be."""
    matrix = as_floats(name, value)
    if matrix.shape[-2:] == (4, 4):
        return check_transform(name, matrix, batch=True)[..., :3, :3]
    return check_rotation(name, matrix, batch=True)


def _form(axes: str) -> _Form:
    try:
        return _FORMS[axes.lower()]
    except (KeyError, AttributeError):
        raise unknown_name("Euler axes (s: static, r: rotating)", axes, _FORMS) from None


def _sines_and_cosines(angles: ArrayLike, form: _Form) -> tuple[list[Any], list[Any]]:
    values, on = _entries(checked("angles", angles, (3,), batch=True), 1)
    values = values[:: form.step]
    return [form.sign * on.sin(value) for value in values], [on.cos(value) for value in values]


def _entries(array: Array, axes: int) -> tuple[Any, Any]:
    """`array` indexed by its last `axes` axes, and the functions that work on its entries."""
    if array.ndim == axes:
        return array.tolist(), math
    return np.moveaxis(array, range(-axes, 0), range(axes)), _ON_ARRAYS


def _batch_first(entries: list[Any], axes: int) -> Array:
    array = np.array(entries)
    if array.ndim == axes:
        return array
    return np.ascontiguousarray(np.moveaxis(array, range(axes), range(-axes, 0)))
