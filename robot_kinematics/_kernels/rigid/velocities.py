"""Twists of frames, propagated outwards from the base."""

from ..jit.compiler import kernel
from ..jit.primitives import Pointer, splat, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import BASE_AXES, BODIES, FRAME_SIZE, MULTIPLIER, PARENT, SLIDES, VARIABLE
from ..linalg.vectors import IDENTITY, ZERO, add, cross, scale, store_vector, unrotate
from .poses import body_poses, body_record, frame_body, frame_pose


@kernel
def _frame_twists(
    model: Pointer, q: Pointer, qd: Pointer, first: int, count: int, axes: int, out: Pointer
) -> None:
    """Six numbers for each of `count` frames from `first` on."""
    bodies = int(model[BODIES])
    poses = stack(splat(IDENTITY, q[0]), bodies)
    body_poses(model, q, bodies, poses)
    # twists[i + 1] is body i's, about the base's origin.
    twists = stack(splat((ZERO, ZERO), q[0]), bodies + 1)
    twists[0] = splat((ZERO, ZERO), q[0])
    for i in range(bodies):
        body = body_record(model, i)
        v, w = twists[int(body[PARENT]) + 1]
        rate = scale(poses[i][2], body[MULTIPLIER] * qd[int(body[VARIABLE])])
        if body[SLIDES]:
            twists[i + 1] = add(v, rate), w
        else:
            twists[i + 1] = add(v, cross(poses[i][3], rate)), add(w, rate)
    R = splat(IDENTITY, q[0]) if axes == BASE_AXES else frame_pose(model, poses, axes)
    for k in range(count):
        frame = first + k * FRAME_SIZE
        v, w = twists[frame_body(model, frame) + 1]
        store_vector(out, 6 * k, unrotate(R, add(v, cross(w, frame_pose(model, poses, frame)[3]))))
        store_vector(out, 6 * k + 3, unrotate(R, w))


@state_kernel({"q": PER_JOINT, "qd": PER_JOINT}, axes=2, options="i8, i8, i8", grain=2000)
def frame_twists(
    model: Pointer, options: tuple[int, int, int], out: Pointer, q: Pointer, qd: Pointer
) -> None:
    _frame_twists(model, q, qd, options[0], options[1], options[2], out)
