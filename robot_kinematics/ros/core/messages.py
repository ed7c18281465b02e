"""Converts between arrays and the standard messages. Reading checks the numbers."""

import re
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, Transform, Twist, Wrench
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from ...arrays import Array, checked
from ...errors import KinematicsError
from ...orientation import rotation_from_quaternion, transform_from_rotation
from ...spatial import from_pose, to_pose


def doubles(values: Array) -> "array[float]":
    """For a float64[] field, which takes this type without checking each item."""
    return array("d", values.tobytes())


def read_pose(pose: Pose) -> Array:
    p, r = pose.position, pose.orientation
    return from_pose((p.x, p.y, p.z), (r.x, r.y, r.z, r.w))


def read_transform(transform: Transform) -> Array:
    p, r = transform.translation, transform.rotation
    return from_pose((p.x, p.y, p.z), (r.x, r.y, r.z, r.w))


def read_poses(poses: Sequence[Pose]) -> Array:
    return _matrices([(pose.position, pose.orientation) for pose in poses])


def read_transforms(transforms: Sequence[Transform]) -> Array:
    return _matrices([(each.translation, each.rotation) for each in transforms])


def _matrices(parts: list[tuple[Any, Any]]) -> Array:
    rows = np.array([(p.x, p.y, p.z, r.x, r.y, r.z, r.w) for p, r in parts])
    return transform_from_rotation(rotation_from_quaternion(rows[:, 3:]), rows[:, :3])


def write_pose(T: Array, pose: Pose) -> Pose:
    """Fill `pose` and return it."""
    p, r = pose.position, pose.orientation
    (p.x, p.y, p.z), (r.x, r.y, r.z, r.w) = to_pose(T)
    return pose


def read_twist(twist: Twist) -> Array:
    v, w = twist.linear, twist.angular
    return checked("the twist", (v.x, v.y, v.z, w.x, w.y, w.z), (6,))


def write_twist(values: Array, twist: Twist) -> Twist:
    """Fill `twist` and return it."""
    v, w = twist.linear, twist.angular
    v.x, v.y, v.z, w.x, w.y, w.z = values.tolist()
    return twist


def read_wrench(wrench: Wrench) -> Array:
    """Unchecked: a sensor's NaN is a fault to be named."""
    f, n = wrench.force, wrench.torque
    return np.array((f.x, f.y, f.z, n.x, n.y, n.z))


def write_wrench(values: Array, wrench: Wrench) -> None:
    f, n = wrench.force, wrench.torque
    f.x, f.y, f.z, n.x, n.y, n.z = values.tolist()


def topic_words(frames: Sequence[str]) -> dict[str, str]:
    """For each of `sensor_frames`, the word that stands for it in a topic's name."""
    words = {frame: re.sub("[^A-Za-z0-9]+", "_", frame).strip("_") for frame in frames}
    words = {frame: w if w[:1].isalpha() else f"frame{w}" for frame, w in words.items()}
    if len(set(words.values())) < len(words):
        raise KinematicsError(f"two sensor_frames would share a topic: {words}; rename one")
    return words


def jacobian_message(dof: int) -> Float64MultiArray:
    """A message laid out for a row-major 6 x dof Jacobian, with no data yet."""
    message = Float64MultiArray()
    message.layout.dim = [
        MultiArrayDimension(label="twist", size=6, stride=6 * dof),
        MultiArrayDimension(label="joint", size=dof, stride=dof),
    ]
    return message
