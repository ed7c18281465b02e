"""Forces and the joint torques that balance them. Each takes one state or a batch."""

from numpy.typing import ArrayLike

from ._kernels import wrenches
from .arrays import Array
from .evaluation import evaluate_several
from .model import Arm


def wrench_torques(
    arm: Arm,
    q: ArrayLike,
    wrench: ArrayLike,
    frame: str | None = None,
    expressed_in: str | None = None,
) -> Array:
    """tau = J^T F: the torques with which the arm exerts the wrench F = (f, n), gravity aside.

    F is in N and N m, about `frame`'s origin (the tip's by default), in the axes of `expressed_in`
    (the base's by default).
    """
    frames = (arm.frame_record(frame), arm.axes_record(expressed_in))
    return evaluate_several(wrenches.wrench_torques, arm, (arm.dof,), frames, q, wrench)
