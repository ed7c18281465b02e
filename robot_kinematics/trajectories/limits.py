"""What a timed path keeps to, and how near a motion comes to that."""

from typing import NamedTuple

import numpy as np

from .._kernels.planning.path_speeds import greatest_shares
from ..arrays import Array
from ..dynamics import inverse_dynamics
from ..errors import KinematicsError
from ..kinematics import frame_twist
from ..model import Arm


class Limits(NamedTuple):
    arm: Arm
    velocity: Array
    acceleration: Array
    jerk: Array
    tools: list[tuple[str, Array]]  #: frames, each with its greatest m/s and rad/s
    effort: Array | None = None

    def tool_share(self, q: Array, qd: Array) -> Array:
        """For each state, the greatest of the tools' speeds over their limits."""
        share = np.zeros(len(q))
        for frame, most in self.tools:
            squares = frame_twist(self.arm, q, qd, frame) ** 2 @ np.diag(most**-2).repeat(3, 0)
            share = np.maximum(share, np.maximum(*squares.T))
        return np.sqrt(share)

    def effort_shares(self, q: Array, qd: Array, qdd: Array) -> Array:
        """The efforts that a motion takes, over what gravity leaves of each joint's limit."""
        assert self.effort is not None
        weight = inverse_dynamics(self.arm, q, 0 * q, 0 * q)
        room = self.effort - np.abs(weight)
        for row, k in np.argwhere(room <= 0)[:1]:
            raise KinematicsError(
                f"on this path, {self.arm.joint_names[k]} needs {abs(weight[row, k]):.4g} just to "
                f"hold the arm, and its effort limit is {abs(weight[row, k]) + room[row, k]:.4g}"
            )
        motion = inverse_dynamics(self.arm, q, qd, qdd, rotor_inertia=True) - weight
        return np.abs(motion) / (self.effort - np.sign(motion) * weight)


def greatest_share(values: Array, limits: Array) -> Array:
    """For each row, the greatest size of a value over its limit."""
    shares = np.empty(len(values))
    greatest_shares.call(np.ascontiguousarray(values), 1 / limits, shares)
    return shares
