"""Forward kinematics: T_base_body = T_base_parent * placement * (turn about or slide along z).

Featherstone, "Rigid Body Dynamics Algorithms" (2008), chapter 4.
"""

from ..jit.compiler import inline
from ..jit.primitives import Pointer, Real, Reals, Transform, splat, stack
from ..linalg.trigonometry import sincos
from ..linalg.vectors import IDENTITY, add_scaled, compose, store_matrix, turn
from .model import Body, Model
from .states import state_kernel


@inline
def joint_position(body: Body, q: Reals) -> Real:
    return body.multiplier * q[body.variable] + body.offset


@inline
def move_joint(T: Transform, body: Body, q: Reals) -> Transform:
    """T, the body's pose with its joint at 0, moved to the joint's position."""
    position = joint_position(body, q)
    if body.slides:
        return T[0], T[1], T[2], add_scaled(T[3], T[2], position)
    sin, cos = sincos(position)
    return turn(T, sin, cos)


@inline
def body_poses(model: Model, q: Reals, count: int, poses: Pointer[Transform]) -> None:
    """Set poses[i] to T_base_body for the first `count` bodies."""
    T = splat(IDENTITY, q[0])
    for i in range(count):
        body = model.bodies[i]
        if body.parent < 0:
            T = splat(body.placement, q[0])
        else:
            if body.parent != i - 1:
                T = poses[body.parent]
            T = compose(T, body.placement)
        T = move_joint(T, body, q)
        poses[i] = T


@inline
def frame_pose(model: Model, poses: Pointer[Transform], frame: int) -> Transform:
    """T_base_frame, given `body_poses` as far as the frame's body."""
    body, placement = model.frames[frame].body, model.frames[frame].placement
    return placement if body < 0 else compose(poses[body], placement)


@state_kernel(axes=2)
def pose(model: Model, out: Reals, q: Reals, frame: int) -> None:
    count = model.frames[frame].body + 1
    poses = stack(splat(IDENTITY, q[0]), count)
    body_poses(model, q, count, poses)
    store_matrix(out, frame_pose(model, poses, frame))
