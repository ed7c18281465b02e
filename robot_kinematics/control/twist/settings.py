"""Checks a twist controller's settings and lays them out for its kernel."""

import math
from collections.abc import Iterable

import numpy as np

from ..._kernels.twist import layout
from ...arrays import Array
from ...errors import KinematicsError, unknown_name
from ...joint_space import joint_units, sliders
from ...kinematics import jacobian
from ...model import Arm
from ...motion_limits import range_within
from .status import AXES

_LONGEST_WINDOW = 0.25  # s of averaging; a lower jerk limit lowers the acceleration instead
_INSIDE = 1 - 1e-6  # so that rounding never shows as a limit passed
_RANK_TOLERANCE = 2e-3  # a direction that is this weak nearly everywhere is a rounded angle


def planes_of(memory: Array) -> Array:
    """A view of the numbers that are kept for each joint."""
    return memory[layout.HEADER :].reshape(-1, int(memory[layout.JOINTS]))


def new_memory(
    arm: Arm,
    period: float,
    velocity: Array,
    acceleration: Array,
    jerk: Array,
    limit_margin: float,
) -> Array:
    """A kernel's memory with the joints' settings filled in."""
    # Averaging over a time T turns a reversal of the acceleration a into a jerk of 2 a / T.
    needed = min(float(np.max(2 * acceleration / jerk)), _LONGEST_WINDOW)
    window = max(1, math.ceil(needed / period - 1e-9))
    size = layout.HEADER + (layout.PLANES + window) * arm.dof
    memory = np.zeros(size)
    memory[[layout.JOINTS, layout.PERIOD, layout.WINDOW]] = arm.dof, period, window
    planes = planes_of(memory)
    planes[layout.UNIT] = joint_units(arm)
    planes[layout.LOWER], planes[layout.UPPER] = range_within(arm, limit_margin)
    planes[layout.VELOCITY] = velocity * _INSIDE
    planes[layout.ACCELERATION] = np.minimum(acceleration, jerk * window * period / 2) * _INSIDE
    return memory


def axis_tiers(free: Iterable[str], locked: Iterable[str]) -> list[int]:
    """The priority of each axis: locked ones, then position, then orientation."""
    tiers = [layout.LINEAR] * 3 + [layout.ANGULAR] * 3
    for tier, names in ((layout.FREE, free), (layout.LOCKED, locked)):
        if isinstance(names, str) or not isinstance(names, Iterable):
            names = str(names).replace(",", " ").split()
        for name in names:
            if name not in AXES:
                raise unknown_name("axis", name, AXES)
            if tiers[AXES.index(name)] == layout.FREE != tier:
                raise KinematicsError(f"the axis {name} is both free and locked; choose one")
            tiers[AXES.index(name)] = tier
    if not {layout.LINEAR, layout.ANGULAR} & set(tiers):
        raise KinematicsError("every axis is free or locked; leave at least one to command")
    return tiers


def tier_ranks(arm: Arm, tiers: list[int], point: str | None, axes: str | None) -> list[int]:
    """How many directions of each tier the arm can control, after the tiers before it."""
    slides = sliders(arm)
    span = np.where(slides, arm.length, math.pi)
    states = np.random.default_rng(0).uniform(-span, span, (40, arm.dof))
    J = jacobian(arm, states, point, axes) * joint_units(arm)
    J[:, :3] /= arm.length
    ranks = [0]
    for tier in range(layout.FREE):
        rows = J[:, np.array(tiers) <= tier]
        values = np.linalg.svd(rows, compute_uv=False) if rows.size else np.zeros((1, 1))
        ranks.append(int((np.quantile(values, 0.8, axis=0) > _RANK_TOLERANCE).sum()))
    return np.diff(ranks).tolist()
