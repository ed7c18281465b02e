"""Poses, Jacobians and velocities. Each takes one state, or a batch in the leading axes."""

import functools
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._kernels.rigid import jacobians, poses, velocities
from ._kernels.rigid.frame_poses import SPAN, chosen_poses
from ._kernels.rigid.model import BASE_AXES
from .arrays import Array
from .errors import KinematicsError
from .evaluation import evaluate, evaluate_several
from .model import Arm


def forward_kinematics(arm: Arm, q: ArrayLike, frame: str | Iterable[str] | None = None) -> Array:
    """T_base_frame, 4x4: the pose of any link or added frame, the tip by default.

    A list of frames, such as `arm.frame_names`, gives (frames, 4, 4) for each state.
    """
    if frame is None:
        record = arm.tip_record
    elif isinstance(frame, str) or not isinstance(frame, Iterable):
        record = arm.frame_record(frame)
    else:
        return _several_poses(arm, q, tuple(frame))
    return evaluate(poses.pose, arm, (4, 4), (record,), q)


def _several_poses(arm: Arm, q: ArrayLike, frames: tuple[str, ...]) -> Array:
    try:
        records = tuple(map(arm.frame_records.__getitem__, frames))
    except (KeyError, TypeError):
        records = tuple(map(arm.frame_record, frames))  # which names the fault
    calls, order = _pose_calls(records)
    parts = [evaluate(chosen_poses, arm, shape, options, q) for shape, options in calls]
    T = parts[0] if len(parts) == 1 else np.concatenate(parts, -3)
    return T if order is None else T.take(order, -3)


@functools.lru_cache(maxsize=256)
def _pose_calls(records: tuple[int, ...]) -> tuple[list[Any], Any]:
    """The shape and the options of each kernel call, and the order to put the results in."""
    if not records:
        raise KinematicsError("frame is an empty list; name one or more of arm.frame_names")
    distinct, calls = sorted(set(records)), []
    for block, members in itertools.groupby(distinct, lambda record: record // SPAN):
        bits = [1 << record % SPAN for record in members]
        calls.append(((len(bits), 4, 4), (block * SPAN, sum(bits))))
    return calls, None if list(records) == distinct else np.searchsorted(distinct, records)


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
