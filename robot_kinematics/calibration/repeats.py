"""Measurements that repeat a pose. They share its error, so they count as one."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array
from ..joint_space import joint_units
from ..model import Arm
from ..orientation import (
    quaternion_from_rotation,
    rotation_from_quaternion,
    transform_from_rotation,
)

SAME_POSE = 0.01  # rad or arm lengths
_SAME_STATE = 2e-4


def pose_numbers(arm: Arm, states: Array, within: float = SAME_POSE) -> NDArray[np.intp]:
    """A number for each row, from 0 in order. Rows share one if each joint is `within` reach."""
    scaled, numbers, count = states / joint_units(arm), np.full(len(states), -1), 0
    sums = scaled.sum(axis=1)
    order = np.argsort(sums)  # Only rows with nearly the same sum need be compared.
    first, end = np.searchsorted(sums[order], sums + within * arm.dof * np.c_[[-1, 1]])
    for row in range(len(states)):
        if numbers[row] < 0:
            near = order[first[row] : end[row]]
            same = (numbers[near] < 0) & (np.abs(scaled[near] - scaled[row]).max(axis=1) < within)
            numbers[near[same]] = numbers[row] = count
            count += 1
    return numbers


def merge_repeats(
    arm: Arm, states: Array, measured: Array
) -> tuple[Array, Array, NDArray[np.intp]]:
    """One state and one measurement for all rows that repeat a state, and where each row went."""
    numbers = pose_numbers(arm, states, _SAME_STATE)
    if numbers[-1] == len(numbers) - 1:
        return states, measured, numbers
    groups = np.split(np.argsort(numbers), np.cumsum(np.bincount(numbers))[:-1])
    merged = [np.median(states[rows], axis=0) for rows in groups]
    return np.array(merged), np.array([median(measured[rows]) for rows in groups]), numbers


def median(measured: Array) -> Array:
    """Of some points or poses."""
    if measured.ndim == 2:
        return np.median(measured, axis=0)
    turns = quaternion_from_rotation(measured)
    main = np.linalg.eigh(turns.T @ turns)[1][:, -1]  # q and -q are one rotation.
    turn = np.median(turns * np.where(turns @ main < 0, -1, 1)[:, None], axis=0)
    R = rotation_from_quaternion(turn / np.linalg.norm(turn) if turn.any() else main)
    return transform_from_rotation(R, median(measured[:, :3, 3]))
