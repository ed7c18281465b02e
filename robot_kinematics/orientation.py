"""Quaternions (x, y, z, w), rotation vectors and transforms. Each function also takes a batch.

A function of a rotation also takes a 4x4 transform. Euler angles are in `euler`.
"""

import numpy as np
from numpy import empty
from numpy.typing import ArrayLike

from ._kernels.rigid.conversions import INVERSE, MATRIX, QUATERNION, TRANSFORM, VECTOR, convert
from ._kernels.rigid.rotation_formulas import ROLL_PITCH_YAW, Form
from .arrays import Array, as_floats, batch_shape, checked
from .spatial import check_quaternion, check_rotation, check_transform

_SHAPES = ((3, 3), (4, 4), (4,), (3,), (3,), (4, 4))  # of each of the kernel's forms


def rotation_from_quaternion(quaternion: ArrayLike) -> Array:
    """The 3x3 rotation of a quaternion, which is normalised if its length is within 10% of 1."""
    return converted("the quaternion", quaternion, QUATERNION, MATRIX)


def quaternion_from_rotation(R: ArrayLike) -> Array:
    """The unit quaternion of a rotation. Of the two, it is the one with w >= 0."""
    return converted("R", R, MATRIX, QUATERNION)


def rotation_from_vector(vector: ArrayLike) -> Array:
    """exp([vector]x): the turn about `vector` by its length in radians."""
    return converted("the rotation vector", vector, VECTOR, MATRIX)


def vector_from_rotation(R: ArrayLike) -> Array:
    """log(R): the axis times the angle, which is within [0, pi]."""
    return converted("R", R, MATRIX, VECTOR)


def transform_from_rotation(R: ArrayLike, xyz: ArrayLike = (0, 0, 0)) -> Array:
    """The 4x4 transform [R xyz; 0 1]."""
    T, xyz = converted("R", R, MATRIX, TRANSFORM), checked("xyz", xyz, (3,), batch=True)
    if xyz.ndim > 1 and xyz.shape[:-1] != T.shape[:-2]:
        leading = batch_shape({"R": T.shape[:-2], "xyz": xyz.shape[:-1]})
        T = np.broadcast_to(T, (*leading, 4, 4)).copy()
    T[..., :3, 3] = xyz
    return T


def inverse_transform(T_a_b: ArrayLike) -> Array:
    """T_b_a = [R^T, -R^T p; 0 1]."""
    return converted("T_a_b", T_a_b, TRANSFORM, INVERSE)


def converted(
    name: str, value: ArrayLike, source: int, target: int, form: Form = ROLL_PITCH_YAW
) -> Array:
    """`value` in another of the kernel's forms. A TRANSFORM serves as a MATRIX."""
    given, item = as_floats(name, value), _SHAPES[source]
    shape, result = given.shape, _SHAPES[target]
    if shape != item:
        if source == MATRIX and shape[-2:] == (4, 4):
            source, item = TRANSFORM, (4, 4)
        if shape[-len(item) :] != item:
            checked(name, given, item, batch=True)
        result = shape[: -len(item)] + result
    out = empty(result)
    if (row := convert.call(given.ravel(), source, out.ravel(), target, form)) < 0:
        return out
    checked(name, given, item, batch=True)
    if source == QUATERNION:
        check_quaternion(f"row {row}: {name}" if shape != item else name, given.reshape(-1, 4)[row])
    else:
        check = check_transform if source == TRANSFORM else check_rotation
        if (mended := check(name, given, batch=True)) is not given:
            return converted(name, mended, source, target, form)
    raise AssertionError("a kernel refused valid input")
