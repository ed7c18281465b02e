"""The acceleration that a frame has while no joint accelerates: J' qd, in m/s^2 and rad/s^2.

It is the outward pass of `newton_euler`, with qdd = 0 and no gravity.
"""

from ..jit.primitives import Reals, splat, stack
from ..linalg.vectors import IDENTITY, compose, rotate, store_vector, unrotate
from .model import BASE_AXES, Model
from .newton_euler import STILL, child_motion, point_acceleration, pose_in_parent
from .poses import frame_pose
from .states import state_kernel


@state_kernel(axes=1, grain=4000)
def bias_acceleration(model: Model, out: Reals, q: Reals, qd: Reals, frame: int, axes: int) -> None:
    count = model.body_count
    poses = stack(splat(IDENTITY, q[0]), count)
    motions = stack(splat(STILL, q[0]), count + 1)  # the base first
    motions[0] = splat(STILL, q[0])
    for i in range(count):
        body = model.bodies[i]
        parent, T = body.parent, pose_in_parent(body, q)
        poses[i] = T if parent < 0 else compose(poses[parent], T)
        motions[i + 1] = child_motion(motions[parent + 1], T, body, qd[body.variable], 0.0)
    index = model.frames[frame].body
    motion = motions[index + 1]
    linear = point_acceleration(motion, model.frames[frame].placement[3])
    R_base_body = splat(IDENTITY, q[0]) if index < 0 else poses[index]
    R = splat(IDENTITY, q[0]) if axes == BASE_AXES else frame_pose(model, poses, axes)
    store_vector(out, 0, unrotate(R, rotate(R_base_body, linear)))
    store_vector(out, 3, unrotate(R, rotate(R_base_body, motion[1])))
