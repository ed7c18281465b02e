"""In how many directions an arm's tip can move, and how well it does so at a state.

With s_1 >= s_2 >= ... the singular values of the tip's Jacobian in base axes, and r its rank away
from singularities, manipulability is w = s_1 ... s_r. For r = 6 that is sqrt(det(J J^T)), from
Yoshikawa, "Manipulability of Robotic Mechanisms", 1985. Dimensionless figures count lengths in
units of `arm.length`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..joint_space import sliders
from ..kinematics import jacobian
from ..model import Arm
from ..singularity import singular_values
from ..statics import velocity_ellipsoid
from .sampling import sample_states

_ABSENT = 1e-3  # a dimensionless singular value that only a rounded pi in the model explains


class Mobility(NamedTuple):
    """The ranks, away from singularities, of the Jacobian and of its linear and angular rows."""

    rank: int
    linear: int
    angular: int

    @property
    def position_only(self) -> bool:
        """Whether the position takes up every joint, so that the orientation just follows."""
        return self.rank == self.linear

    @property
    def independent(self) -> bool:
        """Whether the arm can choose its orientations without regard to its position."""
        return self.rank == self.linear + self.angular


def mobility(arm: Arm) -> Mobility:
    J = scaled_jacobian(arm, sample_states(arm, 32))
    values = [np.linalg.svd(rows, compute_uv=False) for rows in (J, J[:, :3], J[:, 3:])]
    return Mobility(*(int((value.max(0) > _ABSENT).sum()) for value in values))


def scaled_jacobian(arm: Arm, q: ArrayLike, position_only: bool = False) -> Array:
    """The Jacobian with lengths in units of `arm.length`, and no angular part if so asked."""
    J = jacobian(arm, q)
    J[..., :3, :] /= np.where(sliders(arm), 1.0, arm.length)
    if position_only:
        J[..., 3:, :] = 0.0
    return J


def task_manipulability(arm: Arm, q: ArrayLike, moves: Mobility) -> Array:
    """The product of the singular values that the arm has: |L1 L2 sin q2| for two links.

    With six directions this is `rk.manipulability`.
    """
    if moves.position_only:
        return velocity_ellipsoid(arm, q).radii[..., : moves.rank].prod(-1)
    return singular_values(arm, q)[..., : moves.rank].prod(-1)


def least_singular_value(arm: Arm, q: ArrayLike, moves: Mobility) -> Array:
    """The smallest of those values, dimensionless: 0 at a singularity, about 0.1 far from one."""
    if moves.position_only:
        J = scaled_jacobian(arm, q, position_only=True)
        return np.asarray(np.linalg.svd(J, compute_uv=False)[..., moves.rank - 1], float)
    return singular_values(arm, q, dimensionless=True)[..., moves.rank - 1]
