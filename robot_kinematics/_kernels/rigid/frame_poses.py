"""T_base_frame for several frames, from one pass of `poses` over the bodies."""

from ..jit.primitives import Reals, at, splat, stack
from ..linalg.vectors import IDENTITY, store_matrix
from .model import Model
from .poses import body_poses, frame_pose
from .states import state_kernel

SPAN = 63  # the frames that one call can choose among


@state_kernel(axes=3, grain=2000)
def chosen_poses(model: Model, out: Reals, q: Reals, first: int, chosen: int) -> None:
    """A 4x4 matrix for the frame `first` + k, for each bit k that is set in `chosen`."""
    poses = stack(splat(IDENTITY, q[0]), model.body_count)
    body_poses(model, q, model.body_count, poses)
    frame, row = first, 0
    while chosen:
        if chosen & 1:
            store_matrix(at(out, 16 * row), frame_pose(model, poses, frame))
            row += 1
        frame, chosen = frame + 1, chosen >> 1
