"""Poses, Jacobians and velocities. Each takes one state, or a batch in the leading axes."""

from numpy.typing import ArrayLike

from ._kernels.rigid import jacobians, poses, velocities
from ._kernels.rigid.model import BASE_AXES
from .arrays import Array
from .evaluation import evaluate, evaluate_several
from .model import Arm


def forward_kinematics(arm: Arm, q: ArrayLike, frame: str | None = None) -> Array:
    """T_base_frame, 4x4: the pose of any link or added frame, the tip by default."""
    record = arm.tip_record if frame is None else arm.frame_record(frame)
    return evaluate(poses.pose, arm, (4, 4), (record,), q)


def jacobian(
    arm: Arm, q: ArrayLike, frame: str | None = None, expressed_in: str | None = None
) -> Array:
    """The geometric Jacobian J, 6 x dof, with (v, w) = J qd.

    v is the velocity of `frame`'s origin (the tip's by default) and w its angular velocity, both
    relative to the base. `expressed_in` picks the axes, the base's by default, and nothing else.
    """
    record = arm.tip_record if frame is None else arm.frame_record(frame)
    axes = BASE_AXES if expressed_in is None else arm.frame_record(expressed_in)
    return evaluate(jacobians.jacobian, arm, (6, arm.dof), (record, axes), q)


def frame_twist(
    arm: Arm,
    q: ArrayLike,
    qd: ArrayLike,
    frame: str | None = None,
    expressed_in: str | None = None,
) -> Array:
    """The twist (v, w) = J qd of one frame, in m/s and rad/s. Frames are as in `jacobian`."""
    options = (arm.frame_record(frame), 1, arm.axes_record(expressed_in))
    return evaluate_several(velocities.frame_twists, arm, (1, 6), options, q, qd)[..., 0, :]


def link_velocities(
    arm: Arm, q: ArrayLike, qd: ArrayLike, expressed_in: str | None = None
) -> Array:
    """`frame_twist` of every frame: one row for each of `arm.frame_names`."""
    count = len(arm.frame_names)
    options = (arm.frame_record(arm.frame_names[0]), count, arm.axes_record(expressed_in))
    return evaluate_several(velocities.frame_twists, arm, (count, 6), options, q, qd)
