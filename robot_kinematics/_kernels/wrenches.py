"""Joint torques from a wrench at a frame."""

from .jacobians import frame_jacobian
from .layout import DOF
from .primitives import Pointer, stack
from .states import PER_JOINT, state_kernel


@state_kernel({"q": PER_JOINT, "wrench": 6}, axes=1, options="i8, i8", grain=5000)
def wrench_torques(
    model: Pointer, options: tuple[int, int], out: Pointer, q: Pointer, wrench: Pointer
) -> None:
    """J^T wrench."""
    dof = int(model[DOF])
    J = stack(q[0], 6 * dof)
    frame_jacobian(model, q, options[0], options[1], J)
    for column in range(dof):
        total = J[column] * wrench[0]
        for row in range(1, 6):
            total = total + J[row * dof + column] * wrench[row]
        out[column] = total
