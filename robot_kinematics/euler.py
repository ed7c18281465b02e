"""Euler angles in all 24 forms, with the conventions of tf_transformations.

`axes` is "s" for static (fixed) axes or "r" for rotating (moving) ones, then the axes in the order
of the turns. "sxyz" is URDF's roll, pitch and yaw. Each function also takes a batch.
"""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from ._kernels.rigid.conversions import EULER, MATRIX, to_euler_rates
from ._kernels.rigid.rotation_formulas import Form
from .arrays import Array
from .errors import KinematicsError, unknown_name
from .kinematics import forward_kinematics, jacobian
from .model import Arm
from .orientation import converted


def _make_form(axes: str) -> Form:
    rotating = axes[0] == "r"
    i, j, last = map("xyz".index, axes[:0:-1] if rotating else axes[1:])
    return Form(x=i, y=j, z=3 - i - j, repeats=last == i, rotating=rotating)


_FORMS = {
    "".join(letters): _make_form("".join(letters))
    for letters in itertools.product("sr", "xyz", "xyz", "xyz")
    if letters[1] != letters[2] != letters[3]
}
EULER_AXES = tuple(_FORMS)


def rotation_from_euler(angles: ArrayLike, axes: str = "sxyz") -> Array:
    """The 3x3 rotation of three angles in radians. "sxyz" gives Rz(third) Ry(second) Rx(first)."""
    return converted("angles", angles, EULER, MATRIX, _form(axes))


def euler_from_rotation(R: ArrayLike, axes: str = "sxyz") -> Array:
    """The three angles, each within [-pi, pi], of a 3x3 rotation or a 4x4 transform.

    At gimbal lock only the sum or difference of the outer angles is defined. Then the last angle
    is 0 for static axes and the first for rotating ones. The angles always give R back.
    """
    return converted("R", R, MATRIX, EULER, _form(axes))


def analytic_jacobian(
    arm: Arm, q: ArrayLike, frame: str | None = None, axes: str = "sxyz"
) -> Array:
    """J_A = blockdiag(I, E^-1) J, 6 x dof, with (v, d(angles)/dt) = J_A qd.

    The angles are `euler_from_rotation(T_base_frame, axes)`, and w = E d(angles)/dt. At gimbal lock
    their rates do not exist, which raises; the arm itself need not be singular there.
    """
    T, J = forward_kinematics(arm, q, frame), jacobian(arm, q, frame)
    if (locked := to_euler_rates.call(T.ravel(), J.ravel(), arm.dof, _form(axes))) >= 0:
        where = "".join(f"[{i}]" for i in np.unravel_index(locked, T.shape[:-2]))
        raise KinematicsError(
            f"the {axes} angles are at gimbal lock at q{where}, where their rates do not exist; "
            "choose other axes, or use the geometric Jacobian"
        )
    return J


def _form(axes: str) -> Form:
    try:
        return _FORMS[axes.lower()]
    except (KeyError, AttributeError):
        raise unknown_name("Euler axes (s: static, r: rotating)", axes, _FORMS) from None
