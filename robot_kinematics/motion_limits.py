"""The limits that a motion keeps to, with cautious defaults where the model has none."""

import math

import numpy as np

from .arrays import Array
from .joint_space import radians, sliders
from .model import Arm
from .model.arm import PerJoint

#: For a joint whose limit is unknown: (turning, sliding), in radians or metres and seconds.
DEFAULT_LIMITS = {"max_velocity": (1.0, 0.25), "max_acceleration": (4.0, 1.0)}


def lowered_limit(arm: Arm, name: str, given: PerJoint | None) -> Array:
    """The lower of the arm's limit and the given one."""
    limit = getattr(arm, name)
    if given is None:
        return limit
    return np.minimum(limit, getattr(arm.with_limits(**{name: given}), name))


def motion_limit(arm: Arm, name: str, given: PerJoint | None = None) -> Array:
    """`lowered_limit`; where neither is known, the default."""
    limit = lowered_limit(arm, name, given)
    turning, sliding = DEFAULT_LIMITS.get(name, (math.inf, math.inf))
    return np.where(np.isfinite(limit), limit, np.where(sliders(arm), sliding, turning))


def range_within(arm: Arm, margin: float) -> tuple[Array, Array]:
    """The position limits, moved inward by `margin` rad or at most a twentieth of the range."""
    each = np.minimum(margin * radians(arm), 0.05 * (arm.upper - arm.lower))
    return arm.lower + each, arm.upper - each
