"""Twists (v, w) of frames, in m/s and rad/s: a body's is its parent's plus S qd, for its joint's S.

They are summed about the base's origin, and then moved to each frame's: v + w x p.
"""

from ..jit.primitives import Reals, splat, stack
from ..linalg.vectors import IDENTITY, ZERO, add, cross, scale, store_vector, unrotate
from .model import BASE_AXES, Model
from .poses import body_poses, frame_pose
from .states import state_kernel


@state_kernel(axes=2, grain=2000)
def frame_twists(
    model: Model, out: Reals, q: Reals, qd: Reals, first: int, count: int, axes: int
) -> None:
    """Six numbers for each of `count` frames from `first` on."""
    bodies = model.body_count
    poses = stack(splat(IDENTITY, q[0]), bodies)
    body_poses(model, q, bodies, poses)
    # twists[i + 1] is body i's, about the base's origin.
    twists = stack(splat((ZERO, ZERO), q[0]), bodies + 1)
    twists[0] = splat((ZERO, ZERO), q[0])
    for i in range(bodies):
        body = model.bodies[i]
        v, w = twists[body.parent + 1]
        rate = scale(poses[i][2], body.multiplier * qd[body.variable])
        if body.slides:
            twists[i + 1] = add(v, rate), w
        else:
            twists[i + 1] = add(v, cross(poses[i][3], rate)), add(w, rate)
    R = splat(IDENTITY, q[0]) if axes == BASE_AXES else frame_pose(model, poses, axes)
    for k in range(count):
        frame = first + k
        v, w = twists[model.frames[frame].body + 1]
        store_vector(out, 6 * k, unrotate(R, add(v, cross(w, frame_pose(model, poses, frame)[3]))))
        store_vector(out, 6 * k + 3, unrotate(R, w))
