"""The regressor Y, with tau = Y p for the ten inertial numbers p of each body, as in `layout`.

Each block is the power of a body's inertial wrench along a joint's twist, in the body's frame.
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, at, splat, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import BODIES, DOF, MULTIPLIER, PARENT, SLIDES, VARIABLE
from ..linalg.vectors import (
    IDENTITY,
    ZERO,
    Vector,
    add,
    compose,
    cross,
    dot,
    load_vector,
    scale,
    store_vector,
    unrotate,
)
from .inertias import Pair
from .newton_euler import STILL, Motion, child_motion, lift, pose_in_parent
from .poses import body_record

PER_BODY = 10


@inline
def _add_at(numbers: Pointer, start: int, v: Vector) -> None:
    store_vector(numbers, start, add(load_vector(numbers, start), v))


@inline
def _tensor_weights(a: Vector, b: Vector) -> Pair:
    """The factors of xx, xy, xz, yy, yz and zz in a . I b."""
    first = a[0] * b[0], a[0] * b[1] + a[1] * b[0], a[0] * b[2] + a[2] * b[0]
    return first, (a[1] * b[1], a[1] * b[2] + a[2] * b[1], a[2] * b[2])


@inline
def _add_block(block: Pointer, motion: Motion, linear: Vector, angular: Vector) -> None:
    w, dw, a = motion
    block[0] = block[0] + dot(linear, a)
    _add_at(block, 1, add(add(cross(linear, dw), cross(w, cross(w, linear))), cross(a, angular)))
    speeding, turning = _tensor_weights(angular, dw), _tensor_weights(cross(angular, w), w)
    _add_at(block, 4, add(speeding[0], turning[0]))
    _add_at(block, 7, add(speeding[1], turning[1]))


@kernel
def _fill_regressor(model: Pointer, q: Pointer, qd: Pointer, qdd: Pointer, Y: Pointer) -> None:
    count = int(model[BODIES])
    links = stack(splat(IDENTITY, q[0]), count)
    motions = stack(splat(STILL, q[0]), count + 1)  # the base first
    motions[0] = splat((ZERO, ZERO, lift(model)), q[0])
    for k in range(int(model[DOF]) * count * PER_BODY):
        Y[k] = 0.0
    for i in range(count):
        body = body_record(model, i)
        k = int(body[VARIABLE])
        links[i] = pose_in_parent(body, q)
        motion = child_motion(motions[int(body[PARENT]) + 1], links[i], body, qd[k], qdd[k])
        motions[i + 1] = motion
        j, T = i, splat(IDENTITY, q[0])  # T is body i in body j
        while j >= 0:
            joint = body_record(model, j)
            axis = scale((T[0][2], T[1][2], T[2][2]), joint[MULTIPLIER])
            linear, angular = axis, splat(ZERO, q[0])
            if not joint[SLIDES]:
                linear, angular = cross(axis, unrotate(T, T[3])), axis
            block = at(Y, (int(joint[VARIABLE]) * count + i) * PER_BODY)
            _add_block(block, motion, linear, angular)
            j, T = int(joint[PARENT]), compose(links[j], T)


@state_kernel({"q": PER_JOINT, "qd": PER_JOINT, "qdd": PER_JOINT}, axes=2, grain=1000)
def regressor(
    model: Pointer, options: tuple[()], out: Pointer, q: Pointer, qd: Pointer, qdd: Pointer
) -> None:
    _fill_regressor(model, q, qd, qdd, out)
