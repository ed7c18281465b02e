"""The geometric Jacobian, row-major 6 x dof: a revolute column is (z x (p - o), z), a prismatic
one (z, 0), for the joint's axis z and origin o and the point p."""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, splat, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import BASE_AXES, DOF, MULTIPLIER, PARENT, SLIDES, VARIABLE
from ..linalg.vectors import (
    IDENTITY,
    Transform,
    Vector,
    add,
    cross,
    load_vector,
    scale,
    store_vector,
    subtract,
    unrotate,
)
from .poses import body_poses, body_record, frame_body, frame_pose


@inline
def point_jacobian(model: Pointer, poses: Pointer, index: int, point: Vector, J: Pointer) -> None:
    """Set J for a `point` that moves with body `index`, in base axes, given `body_poses`."""
    dof = int(model[DOF])
    for k in range(6 * dof):
        J[k] = 0.0
    while index >= 0:
        body = body_record(model, index)
        T = poses[index]
        column = int(body[VARIABLE])
        axis = scale(T[2], body[MULTIPLIER])
        linear = axis
        if not body[SLIDES]:
            linear = cross(axis, subtract(point, T[3]))
            lower = 3 * dof + column
            store_vector(J, lower, add(load_vector(J, lower, dof), axis), dof)
        store_vector(J, column, add(load_vector(J, column, dof), linear), dof)
        index = int(body[PARENT])


@kernel
def frame_jacobian(model: Pointer, q: Pointer, frame: int, axes: int, J: Pointer) -> Transform:
    """Set J for `frame`'s origin, in the axes of the frame `axes`. Returns T_base_frame."""
    body = frame_body(model, frame)
    count = 1 + (body if axes == BASE_AXES else max(body, frame_body(model, axes)))
    poses = stack(splat(IDENTITY, q[0]), count)
    body_poses(model, q, count, poses)
    T = frame_pose(model, poses, frame)
    point_jacobian(model, poses, body, T[3], J)
    if axes != BASE_AXES:
        R = frame_pose(model, poses, axes)
        dof = int(model[DOF])
        for column in range(dof):
            for start in (column, 3 * dof + column):
                store_vector(J, start, unrotate(R, load_vector(J, start, dof)), dof)
    return T


@state_kernel({"q": PER_JOINT}, axes=2, options="i8, i8")
def jacobian(model: Pointer, options: tuple[int, int], out: Pointer, q: Pointer) -> None:
    frame_jacobian(model, q, options[0], options[1], out)
