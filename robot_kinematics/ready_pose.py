"""A comfortable state of any arm, for a simulation to start from."""

import numpy as np

from .arrays import Array
from .joint_space import joint_ranges
from .kinematics import forward_kinematics
from .model import Arm
from .singularity import singular_values

_SAMPLES = 20_000


def ready_pose(arm: Arm) -> Array:
    """Of seeded samples, the one that best avoids singularities, limits and the base's floor."""
    lower, upper = joint_ranges(arm)
    offsets = np.random.default_rng(0).uniform(-0.35, 0.35, (_SAMPLES, arm.dof))
    offsets[:, 0] = 0.0  # The first joint only aims the arm.
    states = (lower + upper) / 2 + offsets * (upper - lower)
    score = singular_values(arm, states, dimensionless=True)[:, -1] + 1e-6
    score *= 1 - (offsets**2).mean(axis=1) * 4
    for link in [joint.child for joint in arm.joints[2:]] + [arm.tip]:
        height = forward_kinematics(arm, states, link)[:, 2, 3] / arm.length
        score *= np.clip(height / 0.25, 0.1, 1.0)
    return states[score.argmax()]
