"""Wrenches (f, n), in N and N m. One that is "in" a frame is in its axes and about its origin."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, as_floats
from ...errors import KinematicsError
from ...frames import reexpress_wrench, shift_wrench
from ...kinematics import forward_kinematics
from ...model import Arm
from ...orientation import vector_from_rotation

_WILD = 1e7  # N or N m; drivers send such numbers in place of a reading


def norm(vector: Array) -> float:
    return math.hypot(*vector.tolist())


def finite_wrench(wrench: ArrayLike) -> Array | None:
    """Six numbers, or None if one is not finite: that is a sensor's fault, not the caller's."""
    numbers = as_floats("wrench", wrench)
    if numbers.shape != (6,):
        raise KinematicsError(f"wrench has shape {numbers.shape}; give 3 forces, then 3 moments")
    return numbers if norm(numbers) < _WILD else None


def transformed(wrench: Array, T_b_a: Array) -> Array:
    """A wrench in frame a, in frame b."""
    return shift_wrench(reexpress_wrench(wrench, T_b_a[:3, :3]), -T_b_a[:3, 3])


def at_point(
    arm: Arm, q: ArrayLike, wrench: Array, frame: str | None, point: str | None = None
) -> tuple[Array, Array]:
    """A wrench in `frame`, in the base's axes and about the frame `point`; and T_base_point."""
    T_base_point, T = forward_kinematics(arm, q, point), forward_kinematics(arm, q, frame)
    T[:3, 3] -= T_base_point[:3, 3]
    return transformed(wrench, T), T_base_point


def is_carried(arm: Arm, frame: str | None) -> bool:
    """Whether `frame` is fixed to the tip."""
    frames = arm.packed.frames
    return bool(frames[arm.frame_record(frame)].body == frames[arm.tip_record].body)


def weight_of(mass: float, centre: Array, gravity: Array) -> Array:
    """(m g, c x m g), in the frame that `centre` and `gravity` are given in."""
    return shift_wrench(np.concatenate([mass * gravity, (0.0, 0.0, 0.0)]), -centre)


def pose_difference(start: Array, end: Array, R: Array) -> Array:
    """The shift and the rotation vector from one pose to another, in the axes R."""
    turn = vector_from_rotation(end[:3, :3] @ start[:3, :3].T)
    return np.concatenate([(end[:3, 3] - start[:3, 3]) @ R, turn @ R])
