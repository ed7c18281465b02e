"""Rotations and homogeneous transforms. `T_a_b` is the pose of b in a; quaternions are x y z w."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ._kernels.rigid import rotation_formulas
from ._kernels.tolerances import ROTATION_TOLERANCE
from .arrays import Array, batch_shape, checked
from .errors import KinematicsError

_EXACT = 0.99 * ROTATION_TOLERANCE  # which every kernel takes as it is
ROUNDING = 0.01  #: how far off a rotation may be, as in bfloat16 or with three digits


def check_rotation(name: str, value: ArrayLike, batch: bool = False) -> Array:
    """`value` as a 3x3 rotation, or a batch. If rounding has skewed one, a copy has the nearest."""
    R = checked(name, value, (3, 3), batch)
    # The same sums serve plain floats, which are far quicker for one matrix, and arrays.
    rows = R.tolist() if R.ndim == 2 else np.moveaxis(R, (-2, -1), (0, 1))
    (a, b, c), (d, e, f), (g, h, i) = rows
    errors = [
        abs(a * a + d * d + g * g - 1),
        abs(b * b + e * e + h * h - 1),
        abs(a * b + d * e + g * h),
        ((d * h - g * e - c) ** 2 + (g * b - a * h - f) ** 2 + (a * e - d * b - i) ** 2) ** 0.5,
    ]
    if (max(errors) if R.ndim == 2 else np.max(errors, initial=0)) < _EXACT:
        return R
    error = np.max(errors, axis=0)
    if error.max() >= ROUNDING:
        where = "".join(f"[{k}]" for k in np.unravel_index(error.argmax(), error.shape))
        raise KinematicsError(
            f"{name}{where} is not a rotation: its columns must be right-handed unit vectors at "
            f"right angles, to {ROUNDING:g}, but are off by {error.max():.3g}. "
            "Give more digits, or build it from angles or a quaternion"
        )
    R, skewed = R.copy(), error >= _EXACT
    near = R[skewed]
    for _ in range(3):  # Newton-Schulz steps to the polar factor; each squares the error.
        near = 1.5 * near - 0.5 * near @ near.swapaxes(-1, -2) @ near
    R[skewed] = near
    return R


def check_transform(name: str, value: ArrayLike, batch: bool = False) -> Array:
    """`value` as a 4x4 rigid transform, or a batch, with rotations as from `check_rotation`."""
    T = checked(name, value, (4, 4), batch)
    if (np.abs(T[..., 3, :] - (0, 0, 0, 1)) >= ROTATION_TOLERANCE).any():
        raise KinematicsError(f"the last row of {name} must be 0 0 0 1; is it transposed?")
    given = np.ascontiguousarray(T[..., :3, :3])
    if (R := check_rotation(f"the upper left 3x3 of {name}", given, batch)) is not given:
        T = T.copy()
        T[..., :3, :3] = R
    return T


def transform(xyz: ArrayLike = (0, 0, 0), rpy: ArrayLike = (0, 0, 0)) -> Array:
    """The transform of a URDF origin: roll, pitch and yaw about the fixed x, y and z, then xyz.

    Either or both may be a batch.
    """
    xyz, rpy = checked("xyz", xyz, (3,), True), checked("rpy", rpy, (3,), True)
    if xyz.ndim == 1 == rpy.ndim:
        return origin_matrix(xyz.tolist(), rpy.tolist())
    T = np.zeros((*batch_shape({"xyz": xyz.shape[:-1], "rpy": rpy.shape[:-1]}), 4, 4))
    angles = np.moveaxis(rpy, -1, 0)
    for i, row in enumerate(rotation_formulas.from_sines(np.sin(angles), np.cos(angles), False)):
        T[..., i, 0], T[..., i, 1], T[..., i, 2] = row
    T[..., :3, 3], T[..., 3, 3] = xyz, 1.0
    return T


def origin_matrix(xyz: list[float], rpy: list[float]) -> Array:
    """`transform` for numbers that are already checked."""
    return _matrix(rotation_formulas.from_sines(map(math.sin, rpy), map(math.cos, rpy), False), xyz)


def invert(T_a_b: Array) -> Array:
    """T_b_a, for one transform or a batch."""
    T_b_a = np.zeros(T_a_b.shape)
    R = T_a_b[..., :3, :3].swapaxes(-1, -2)
    T_b_a[..., :3, :3] = R
    T_b_a[..., :3, 3:] = -R @ T_a_b[..., :3, 3:]
    T_b_a[..., 3, 3] = 1.0
    return T_b_a


def z_onto(axis: ArrayLike) -> Array:
    """A transform with no translation whose z is the unit vector `axis`. Exact for x, y and z."""
    x, y, z = np.asarray(axis, float).tolist()
    sign = math.copysign(1.0, z)
    a = -1.0 / (sign + z)
    return np.array(
        [
            [1.0 + sign * x * x * a, x * y * a, x, 0.0],
            [sign * x * y * a, sign + y * y * a, y, 0.0],
            [-sign * x, -y, z, 0.0],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def check_quaternion(name: str, value: ArrayLike) -> list[float]:
    """`value` as one quaternion whose length is within 10% of 1."""
    parts = x, y, z, w = checked(name, value, (4,)).tolist()
    if not rotation_formulas.near_unit(*parts):
        raise KinematicsError(
            f"{name} ({x:g}, {y:g}, {z:g}, {w:g}) has length {math.hypot(*parts):.3g}; it "
            "must have length 1 (no rotation is x = y = z = 0, w = 1)"
        )
    return parts


def from_pose(xyz: ArrayLike, quaternion: ArrayLike) -> Array:
    """The transform of a position and a quaternion, which is normalised. One pose, quickly."""
    position = checked("the position", xyz, (3,)).tolist()
    return _matrix(
        rotation_formulas.from_quaternion(*check_quaternion("the quaternion", quaternion)), position
    )


def to_pose(T: Array) -> tuple[list[float], list[float]]:
    """The position and the quaternion, with w >= 0, of one valid transform, quickly."""
    x, y, z, _ = T.tolist()
    return [x.pop(), y.pop(), z.pop()], list(rotation_formulas.to_quaternion((x, y, z)))


def to_rpy(T: Array) -> tuple[float, float, float]:
    """The roll, pitch and yaw of one valid transform."""
    return rotation_formulas.to_euler(T.tolist(), rotation_formulas.ROLL_PITCH_YAW)


def _matrix(R: rotation_formulas.Rows, xyz: list[float]) -> Array:
    rows = (*R[0], xyz[0], *R[1], xyz[1], *R[2], xyz[2], 0.0, 0.0, 0.0, 1.0)
    return np.array(rows).reshape(4, 4)
