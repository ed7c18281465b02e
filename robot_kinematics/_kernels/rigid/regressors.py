"""The regressor Y, with tau = Y p for the ten numbers p of each body's `Inertia`.

Each block is the power of a body's inertial wrench along a joint's twist, in the body's frame.
Atkeson, An and Hollerbach, "Estimation of inertial parameters of manipulator loads and links"
(1986).
"""

from ..jit.compiler import inline
from ..jit.primitives import Reals, Vector, at, splat, stack
from ..linalg.arrays import clear
from ..linalg.vectors import (
    IDENTITY,
    ZERO,
    add,
    compose,
    cross,
    dot,
    load_vector,
    scale,
    store_vector,
    unrotate,
)
from .model import Model, Pair
from .newton_euler import STILL, Motion, base_acceleration, child_motion, pose_in_parent
from .states import state_kernel

PER_BODY = 10


@inline
def _add_at(numbers: Reals, start: int, v: Vector) -> None:
    store_vector(numbers, start, add(load_vector(numbers, start), v))


@inline
def _tensor_weights(a: Vector, b: Vector) -> Pair:
    """The factors of xx, xy, xz, yy, yz and zz in a . I b."""
    first = a[0] * b[0], a[0] * b[1] + a[1] * b[0], a[0] * b[2] + a[2] * b[0]
    return first, (a[1] * b[1], a[1] * b[2] + a[2] * b[1], a[2] * b[2])


@inline
def _add_block(block: Reals, motion: Motion, linear: Vector, angular: Vector) -> None:
    w, dw, a = motion
    block[0] += dot(linear, a)
    _add_at(block, 1, add(add(cross(linear, dw), cross(w, cross(w, linear))), cross(a, angular)))
    speeding, turning = _tensor_weights(angular, dw), _tensor_weights(cross(angular, w), w)
    _add_at(block, 4, add(speeding[0], turning[0]))
    _add_at(block, 7, add(speeding[1], turning[1]))


@state_kernel(axes=2, grain=1000)
def regressor(model: Model, Y: Reals, q: Reals, qd: Reals, qdd: Reals) -> None:
    count = model.body_count
    links = stack(splat(IDENTITY, q[0]), count)
    motions = stack(splat(STILL, q[0]), count + 1)  # the base first
    motions[0] = splat((ZERO, ZERO, base_acceleration(model)), q[0])
    clear(Y, model.dof * count * PER_BODY)
    for i in range(count):
        body = model.bodies[i]
        k = body.variable
        links[i] = pose_in_parent(body, q)
        motion = child_motion(motions[body.parent + 1], links[i], body, qd[k], qdd[k])
        motions[i + 1] = motion
        j, T = i, splat(IDENTITY, q[0])  # T is body i in body j
        while j >= 0:
            joint = model.bodies[j]
            axis = scale((T[0][2], T[1][2], T[2][2]), joint.multiplier)
            linear, angular = axis, splat(ZERO, q[0])
            if not joint.slides:
                linear, angular = cross(axis, unrotate(T, T[3])), axis
            block = at(Y, (joint.variable * count + i) * PER_BODY)
            _add_block(block, motion, linear, angular)
            j, T = joint.parent, compose(links[j], T)
