"""How near a state is to a singularity, and joint velocities that stay bounded there."""

from numpy.typing import ArrayLike

from ._kernels.rigid import singularities
from .arrays import Array, positive
from .evaluation import evaluate, evaluate_several
from .model import Arm

#: The dimensionless singular value below which a direction counts as being lost.
SINGULAR_THRESHOLD = 0.03


def singular_values(
    arm: Arm, q: ArrayLike, frame: str | None = None, dimensionless: bool = False
) -> Array:
    """The min(6, dof) singular values of `frame`'s Jacobian, largest first.

    With `dimensionless`, lengths count in units of `arm.length`, so that a value means the same on
    a small arm and a large one.
    """
    options = (arm.frame_record(frame), bool(dimensionless))
    return evaluate(singularities.singular_values, arm, (min(6, arm.dof),), options, q)


def manipulability(
    arm: Arm, q: ArrayLike, frame: str | None = None, dimensionless: bool = False
) -> Array:
    """The product of the singular values: sqrt(det(J J^T)), or of J^T J below six joints."""
    return singular_values(arm, q, frame, dimensionless).prod(-1)


def damped_least_squares(
    arm: Arm,
    q: ArrayLike,
    twist: ArrayLike,
    frame: str | None = None,
    expressed_in: str | None = None,
    threshold: float = SINGULAR_THRESHOLD,
) -> Array:
    """Joint velocities for a twist (v, w) of `frame`, given in the axes of `expressed_in`.

    With the dimensionless Jacobian U S V^T, qd = sum_i v_i s_i / (s_i^2 + lambda_i^2) u_i . twist.
    lambda_i is 0 for s_i above `threshold` e, so the answer is exact there, and below it grows
    smoothly as e (1 - s_i^2 / e^2). Only a direction that is being lost is damped.
    """
    frames = (arm.frame_record(frame), arm.axes_record(expressed_in))
    options = (*frames, positive("threshold", threshold))
    return evaluate_several(singularities.damped_least_squares, arm, (arm.dof,), options, q, twist)
