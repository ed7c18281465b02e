"""The acceleration that a frame has while no joint accelerates: J' qd."""

from ..jit.primitives import Pointer, splat, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import BASE_AXES, BODIES, FRAME_PLACEMENT, PARENT, VARIABLE
from ..linalg.vectors import IDENTITY, compose, load_transform, rotate, store_vector, unrotate
from .newton_euler import STILL, child_motion, point_acceleration, pose_in_parent
from .poses import body_record, frame_body, frame_pose


@state_kernel({"q": PER_JOINT, "qd": PER_JOINT}, axes=1, options="i8, i8", grain=4000)
def bias_acceleration(
    model: Pointer, options: tuple[int, int], out: Pointer, q: Pointer, qd: Pointer
) -> None:
    frame, axes = options
    count = int(model[BODIES])
    poses = stack(splat(IDENTITY, q[0]), count)
    motions = stack(splat(STILL, q[0]), count + 1)  # the base first
    motions[0] = splat(STILL, q[0])
    for i in range(count):
        body = body_record(model, i)
        parent, T = int(body[PARENT]), pose_in_parent(body, q)
        poses[i] = T if parent < 0 else compose(poses[parent], T)
        motions[i + 1] = child_motion(motions[parent + 1], T, body, qd[int(body[VARIABLE])], 0.0)
    index = frame_body(model, frame)
    motion = motions[index + 1]
    linear = point_acceleration(motion, load_transform(model, frame + FRAME_PLACEMENT)[3])
    R_base_body = splat(IDENTITY, q[0]) if index < 0 else poses[index]
    R = splat(IDENTITY, q[0]) if axes == BASE_AXES else frame_pose(model, poses, axes)
    store_vector(out, 0, unrotate(R, rotate(R_base_body, linear)))
    store_vector(out, 3, unrotate(R, rotate(R_base_body, motion[1])))
