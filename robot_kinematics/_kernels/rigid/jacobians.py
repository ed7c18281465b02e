"""The geometric Jacobian, row-major 6 x dof, with (v, w) = J qd in m/s and rad/s.

For a joint's axis z and origin o, and the point p, a revolute column is (z x (p - o), z) and a
prismatic one (z, 0). Siciliano and others, "Robotics: Modelling, Planning and Control", chapter 3.
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Reals, Transform, Vector, splat, stack
from ..linalg.arrays import clear
from ..linalg.vectors import (
    IDENTITY,
    add,
    cross,
    load_vector,
    scale,
    store_vector,
    subtract,
    unrotate,
)
from .model import BASE_AXES, Model
from .poses import body_poses, frame_pose
from .states import state_kernel


@inline
def point_jacobian(
    model: Model, poses: Pointer[Transform], index: int, point: Vector, J: Reals
) -> None:
    """Set J for a `point` that moves with body `index`, in base axes, given `body_poses`."""
    dof = model.dof
    clear(J, 6 * dof)
    while index >= 0:
        body = model.bodies[index]
        T = poses[index]
        column = body.variable
        axis = scale(T[2], body.multiplier)
        linear = axis
        if not body.slides:
            linear = cross(axis, subtract(point, T[3]))
            lower = 3 * dof + column
            store_vector(J, lower, add(load_vector(J, lower, dof), axis), dof)
        store_vector(J, column, add(load_vector(J, column, dof), linear), dof)
        index = body.parent


@kernel
def frame_jacobian(model: Model, q: Reals, frame: int, axes: int, J: Reals) -> Transform:
    """Set J for `frame`'s origin, in the axes of the frame `axes`. Returns T_base_frame."""
    body = model.frames[frame].body
    count = 1 + (body if axes == BASE_AXES else max(body, model.frames[axes].body))
    poses = stack(splat(IDENTITY, q[0]), count)
    body_poses(model, q, count, poses)
    T = frame_pose(model, poses, frame)
    point_jacobian(model, poses, body, T[3], J)
    if axes != BASE_AXES:
        R = frame_pose(model, poses, axes)
        dof = model.dof
        for column in range(dof):
            for start in (column, 3 * dof + column):
                store_vector(J, start, unrotate(R, load_vector(J, start, dof)), dof)
    return T


@state_kernel(axes=2)
def jacobian(model: Model, out: Reals, q: Reals, frame: int, axes: int) -> None:
    frame_jacobian(model, q, frame, axes, out)
