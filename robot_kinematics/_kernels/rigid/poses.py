"""Forward kinematics: T_base_body = T_base_parent * placement * (turn about or slide along z)."""

from ..jit.compiler import inline
from ..jit.primitives import Pointer, at, splat, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import (
    BODY_SIZE,
    FRAME_BODY,
    FRAME_PLACEMENT,
    HEADER_SIZE,
    MULTIPLIER,
    OFFSET,
    PARENT,
    PLACEMENT,
    SLIDES,
    VARIABLE,
    VARIABLE_SIZE,
    VARIABLES,
)
from ..linalg.vectors import (
    IDENTITY,
    Transform,
    add_scaled,
    compose,
    load_transform,
    sincos,
    store_matrix,
    turn,
)


@inline
def body_record(model: Pointer, index: int) -> Pointer:
    return at(model, HEADER_SIZE + index * BODY_SIZE)


@inline
def variable_record(model: Pointer, index: int) -> Pointer:
    return at(model, int(model[VARIABLES]) + index * VARIABLE_SIZE)


@inline
def frame_body(model: Pointer, frame: int) -> int:
    """The body that carries `frame`; -1 for the base."""
    return int(model[frame + FRAME_BODY])


@inline
def move_joint(T: Transform, body: Pointer, q: Pointer) -> Transform:
    """T, the body's pose with its joint at 0, moved to the joint's position."""
    position = body[MULTIPLIER] * q[int(body[VARIABLE])] + body[OFFSET]
    if body[SLIDES]:
        return T[0], T[1], T[2], add_scaled(T[3], T[2], position)
    sin, cos = sincos(position)
    return turn(T, sin, cos)


@inline
def body_poses(model: Pointer, q: Pointer, count: int, poses: Pointer) -> None:
    """Set poses[i] to T_base_body for the first `count` bodies."""
    T = splat(IDENTITY, q[0])
    for i in range(count):
        body = body_record(model, i)
        parent = int(body[PARENT])
        placement = load_transform(body, PLACEMENT)
        if parent < 0:
            T = splat(placement, q[0])
        else:
            if parent != i - 1:
                T = poses[parent]
            T = compose(T, placement)
        T = move_joint(T, body, q)
        poses[i] = T


@inline
def frame_pose(model: Pointer, poses: Pointer, frame: int) -> Transform:
    """T_base_frame, given `body_poses` as far as the frame's body."""
    body = frame_body(model, frame)
    placement = load_transform(model, frame + FRAME_PLACEMENT)
    return placement if body < 0 else compose(poses[body], placement)


@state_kernel({"q": PER_JOINT}, axes=2, options="i8")
def pose(model: Pointer, options: tuple[int], out: Pointer, q: Pointer) -> None:
    count = frame_body(model, options[0]) + 1
    poses = stack(splat(IDENTITY, q[0]), count)
    body_poses(model, q, count, poses)
    store_matrix(out, frame_pose(model, poses, options[0]))
