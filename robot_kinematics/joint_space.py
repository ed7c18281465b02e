"""The units and the extent of an arm's joints, for code that samples or compares states."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Array
from .errors import KinematicsError
from .model import Arm

_READING_SLACK = 0.01  # rad: a few counts of a coarse encoder


def sliders(arm: Arm) -> NDArray[np.bool_]:
    return np.array([joint.kind == "prismatic" for joint in arm.joints])


def periodic(arm: Arm) -> NDArray[np.bool_]:
    """For each joint, whether a whole turn of it moves nothing."""
    return np.array([variable.periodic for variable in arm.packed.variables[:]])


def joint_units(arm: Arm) -> Array:
    """What counts as a distance of 1 for each joint: a radian, or the arm's length."""
    return np.where(sliders(arm), arm.length, 1.0)


def radians(arm: Arm) -> Array:
    """What counts as a radian in a small margin: for a slider, a fifth of the arm up to 0.2 m."""
    return np.where(sliders(arm), 0.2 * min(arm.length, 1.0), 1.0)


def reading_slack(arm: Arm) -> Array:
    """How far a joint that stands at a limit, or where it was put, may read from there."""
    return np.maximum(_READING_SLACK * radians(arm), 1e-3)


def starting_at(arm: Arm, start: Array) -> Arm:
    """`arm` for a motion from `start`. A joint that reads just past a limit may go no further."""
    if not np.count_nonzero((start < arm.lower) | (start > arm.upper)):
        return arm
    for k in np.flatnonzero(np.maximum(arm.lower - start, start - arm.upper) > reading_slack(arm)):
        raise KinematicsError(
            f"the path starts with {arm.joint_names[k]} at {start[k]:.4g}, beyond its limits of "
            f"{arm.lower[k]:.4g} to {arm.upper[k]:.4g}; move the joint back first"
        )
    return arm.with_limits(lower=np.minimum(arm.lower, start), upper=np.maximum(arm.upper, start))


def joint_difference(arm: Arm, a: Array, b: Array) -> Array:
    """a − b, the short way round for a continuous joint."""
    change = a - b
    if np.count_nonzero(arm.continuous):
        change -= arm.continuous * (2 * np.pi * np.rint(change / (2 * np.pi)))
    return change


def sampling_range(arm: Arm) -> tuple[Array, Array]:
    """The limits, with half a turn or the arm's length each way where there are none."""
    half = np.where(sliders(arm), arm.length, np.pi)
    lower = np.where(np.isfinite(arm.lower), arm.lower, np.minimum(arm.upper, half) - 2 * half)
    return lower, np.where(np.isfinite(arm.upper), arm.upper, np.maximum(lower, -half) + 2 * half)


def joint_ranges(arm: Arm) -> tuple[Array, Array]:
    """`sampling_range`, cut so that it holds each posture once: one turn of each joint."""
    lower, upper = sampling_range(arm)
    excess = np.where(periodic(arm), np.maximum(upper - lower - 2 * np.pi, 0.0), 0.0)
    return lower + excess / 2, upper - excess / 2
