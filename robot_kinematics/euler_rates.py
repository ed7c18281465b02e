"""The Jacobian for the rates of Euler angles."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array
from .errors import KinematicsError
from .euler import euler_angles, euler_rate_matrix
from .kinematics import forward_kinematics, jacobian
from .model import Arm

_GIMBAL_LOCK = 1e-8  # |det E|; nearer than this, the rates keep under half of their digits


def analytic_jacobian(
    arm: Arm, q: ArrayLike, frame: str | None = None, axes: str = "sxyz"
) -> Array:
    """J_A = blockdiag(I, E^-1) J, 6 x dof, with (v, d(angles)/dt) = J_A qd.

    The angles are `euler_from_rotation(T_base_frame, axes)`, and w = E d(angles)/dt. At gimbal lock
    their rates do not exist, which raises; the arm itself need not be singular there.
    """
    E = euler_rate_matrix(euler_angles(forward_kinematics(arm, q, frame), axes), axes)
    locked = np.abs(np.linalg.det(E)) < _GIMBAL_LOCK
    if locked.any():
        where = "".join(f"[{i}]" for i in np.unravel_index(locked.argmax(), locked.shape))
        raise KinematicsError(
            f"the {axes} angles are at gimbal lock at q{where}, where their rates do not exist; "
            "choose other axes, or use the geometric Jacobian"
        )
    J = jacobian(arm, q, frame)
    J[..., 3:, :] = np.linalg.solve(E, J[..., 3:, :])
    return J
