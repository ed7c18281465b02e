"""Quaternions (x, y, z, w), rotation vectors and transforms. Each function also takes a batch.

A function of a rotation also takes a 4x4 transform. Euler angles are in `euler`.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from .arrays import Array, batch_shape, checked
from .errors import KinematicsError
from .euler import rotation_part
from .spatial import check_transform, from_pose, invert, to_pose


def rotation_from_quaternion(quaternion: ArrayLike) -> Array:
    """The 3x3 rotation of a quaternion, which is normalised if its length is within 10% of 1."""
    values = checked("the quaternion", quaternion, (4,), batch=True)
    if values.ndim == 1:
        return from_pose((0.0, 0.0, 0.0), values)[:3, :3].copy()
    rows = values.reshape(-1, 4)
    if not len(rows):
        return np.empty((*values.shape[:-1], 3, 3))
    worst = np.abs(np.linalg.norm(rows, axis=1) - 1).argmax()
    try:
        rotation_from_quaternion(rows[worst])
    except KinematicsError as error:
        raise KinematicsError(f"row {worst}: {error}") from None
    return Rotation.from_quat(rows.copy()).as_matrix().reshape(*values.shape[:-1], 3, 3)


def quaternion_from_rotation(R: ArrayLike) -> Array:
    """The unit quaternion of a rotation. Of the two, it is the one with w >= 0."""
    R = rotation_part("R", R)
    if R.ndim == 2:
        return np.array(to_pose(_transform(R, np.zeros(3), ()))[1])
    rows = Rotation.from_matrix(R.reshape(-1, 3, 3).copy()).as_quat() if R.size else np.ones((0, 4))
    return (rows * np.copysign(1.0, rows[:, 3:])).reshape(*R.shape[:-2], 4)


def rotation_from_vector(vector: ArrayLike) -> Array:
    """exp([vector]x): the turn about `vector` by its length in radians."""
    values = checked("the rotation vector", vector, (3,), batch=True)
    rows = values.reshape(-1, 3).copy()
    matrices = Rotation.from_rotvec(rows).as_matrix() if len(rows) else rows
    return matrices.reshape(*values.shape[:-1], 3, 3)


def vector_from_rotation(R: ArrayLike) -> Array:
    """log(R): the axis times the angle, which is within [0, pi]."""
    quaternions = quaternion_from_rotation(R)
    rows = quaternions.reshape(-1, 4)
    vectors = Rotation.from_quat(rows).as_rotvec() if len(rows) else rows
    return vectors.reshape(*quaternions.shape[:-1], 3)


def transform_from_rotation(R: ArrayLike, xyz: ArrayLike = (0, 0, 0)) -> Array:
    """The 4x4 transform [R xyz; 0 1]."""
    R, xyz = rotation_part("R", R), checked("xyz", xyz, (3,), batch=True)
    return _transform(R, xyz, batch_shape({"R": R.shape[:-2], "xyz": xyz.shape[:-1]}))


def inverse_transform(T_a_b: ArrayLike) -> Array:
    """T_b_a = [R^T, -R^T p; 0 1]."""
    return invert(check_transform("T_a_b", T_a_b, batch=True))


def _transform(R: Array, xyz: Array, batch: tuple[int, ...]) -> Array:
    T = np.zeros((*batch, 4, 4))
    T[..., :3, :3], T[..., :3, 3], T[..., 3, 3] = R, xyz, 1.0
    return T
