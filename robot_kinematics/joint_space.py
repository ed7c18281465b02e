"""The units and the extent of an arm's joints, for code that samples or compares states."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Array
from .model import Arm


def sliders(arm: Arm) -> NDArray[np.bool_]:
    return np.array([joint.kind == "prismatic" for joint in arm.joints])


def joint_units(arm: Arm) -> Array:
    """What counts as a distance of 1 for each joint: a radian, or the arm's length."""
    return np.where(sliders(arm), arm.length, 1.0)


def sampling_range(arm: Arm) -> tuple[Array, Array]:
    """The limits, with half a turn or the arm's length each way where there are none."""
    half = np.where(sliders(arm), arm.length, np.pi)
    lower = np.where(np.isfinite(arm.lower), arm.lower, np.minimum(arm.upper, half) - 2 * half)
    return lower, np.where(np.isfinite(arm.upper), arm.upper, np.maximum(lower, -half) + 2 * half)


def joint_ranges(arm: Arm) -> tuple[Array, Array]:
    """`sampling_range`, cut so that it holds each posture once: one turn of each joint."""
    lower, upper = sampling_range(arm)
    drivers = [arm.description.drivers[joint.name] for joint in arm.body_joints]
    geared = {driver.joint for driver in drivers if driver.multiplier % 1}
    repeats = ~sliders(arm) & [name not in geared for name in arm.joint_names]
    excess = np.where(repeats, np.maximum(upper - lower - 2 * np.pi, 0.0), 0.0)
    return lower + excess / 2, upper - excess / 2
