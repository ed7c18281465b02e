"""The Jacobian of an IK task: only the axes that it fixes, and the joints that it may move."""

import weakref
from typing import Any

import numpy as np

from ..arrays import Array
from ..joint_space import joint_units, sampling_range
from ..kinematics import jacobian
from ..model import Arm
from ..singularity import singular_values
from .options import Options

_WEAK = 2e-3  # a direction that is this weak everywhere comes from a rounded angle
_ranks: "weakref.WeakKeyDictionary[Arm, dict[Any, int]]" = weakref.WeakKeyDictionary()


def task_singular_values(options: Options, q: Array) -> Array:
    """Dimensionless, for a batch, without the directions that the arm lacks in every state."""
    rank = _rank(options)
    return _values(options, q)[:, :rank] if rank else np.ones((len(q), 1))


def true_constraints(options: Options) -> int:
    """`Settings.constraints`, less the axes that an arm such as a planar one meets for free."""
    if options.arm.dof > options.settings.constraints:
        return options.settings.constraints
    return _rank(options) + options.arm.dof - int(options.free_joints.sum())


def _rank(options: Options) -> int:
    arm, axes = options.arm, np.isfinite(options.settings.slack[:])
    key = options.frame, axes.tobytes(), options.free_joints.tobytes()
    known = _ranks.setdefault(arm, {})
    if key not in known:
        states = np.random.default_rng(0).uniform(*sampling_range(arm), (16, arm.dof))
        known[key] = int((_values(options, states).max(0) > _WEAK).sum())
    return known[key]


def _values(options: Options, q: Array) -> Array:
    arm, frame = options.arm, options.frame
    axes, joints = np.isfinite(options.settings.slack[:]), options.free_joints
    if axes.all() and joints.all():
        return singular_values(arm, q, frame, dimensionless=True)
    if not (axes.any() and joints.any()):
        return np.zeros((len(q), 1))
    J = jacobian(arm, q, frame, frame or arm.tip) * joint_units(arm)
    J[:, :3] /= arm.length
    return np.linalg.svd(J[:, axes][:, :, joints], compute_uv=False).astype(float)
