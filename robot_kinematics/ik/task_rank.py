"""The Jacobian of an IK task: only the axes that it fixes, and the joints that it may move."""

import weakref
from typing import Any

import numpy as np

from .._kernels.ik.rows import SPARE
from ..arrays import Array
from ..joint_space import joint_units, sampling_range
from ..kinematics import jacobian
from ..model import Arm
from ..singularity import singular_values
from .options import LOCKS, SLACK

_WEAK = 2e-3  # a direction that is this weak everywhere comes from a rounded angle
_ranks: "weakref.WeakKeyDictionary[Arm, dict[Any, int]]" = weakref.WeakKeyDictionary()


def task_singular_values(arm: Arm, settings: Array, frame: str | None, q: Array) -> Array:
    """Dimensionless, for a batch, without the directions that the arm lacks in every state."""
    rank = _rank(arm, settings, frame)
    return _values(arm, settings, frame, q)[:, :rank] if rank else np.ones((len(q), 1))


def with_true_spare(arm: Arm, settings: Array, frame: str | None) -> Array:
    """`settings`, corrected for an arm such as a planar one, which meets some axes for free."""
    if arm.dof > settings.item(SPARE):
        return settings
    needed = _rank(arm, settings, frame) + arm.dof - np.isnan(settings[LOCKS][: arm.dof]).sum()
    if arm.dof > needed:
        settings = settings.copy()
        settings[SPARE] = needed
    return settings


def _rank(arm: Arm, settings: Array, frame: str | None) -> int:
    key = frame, np.isfinite(settings[SLACK]).tobytes(), np.isnan(settings[LOCKS]).tobytes()
    known = _ranks.setdefault(arm, {})
    if key not in known:
        states = np.random.default_rng(0).uniform(*sampling_range(arm), (16, arm.dof))
        known[key] = int((_values(arm, settings, frame, states).max(0) > _WEAK).sum())
    return known[key]


def _values(arm: Arm, settings: Array, frame: str | None, q: Array) -> Array:
    axes, joints = np.isfinite(settings[SLACK]), np.isnan(settings[LOCKS][: arm.dof])
    if axes.all() and joints.all():
        return singular_values(arm, q, frame, dimensionless=True)
    if not (axes.any() and joints.any()):
        return np.zeros((len(q), 1))
    J = jacobian(arm, q, frame, frame or arm.tip) * joint_units(arm)
    J[:, :3] /= arm.length
    return np.linalg.svd(J[:, axes][:, :, joints], compute_uv=False).astype(float)
