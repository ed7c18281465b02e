"""What a joint's motor and gearbox add to the rigid bodies: friction and rotor inertia."""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, if_less
from ..jit.states import PER_JOINT, state_kernel
from ..layout import COULOMB, DOF, ROTOR_INERTIA, STATIC, STRIBECK_VELOCITY, VISCOUS
from .poses import variable_record


@inline
def _decay(x: Real) -> Real:
    """exp(-x) for x >= 0, to 1e-14, with no branch: the series of exp(-x / 64), squared 6 times."""
    small = if_less(x, 40.0, x, 40.0) * (-1.0 / 64.0)
    value = 1.0 + small * 0.1
    for k in range(9, 0, -1):
        value = 1.0 + small * value * (1.0 / k)
    for _ in range(6):
        value = value * value
    return value


@inline
def joint_friction(variable: Pointer, qd: Real) -> Real:
    """sign(qd) (coulomb + (static - coulomb) exp(-(qd / stribeck_velocity)^2)) + viscous qd."""
    sign = if_less(qd, 0.0, -1.0, if_less(0.0, qd, 1.0, 0.0))
    friction = sign * variable[COULOMB] + variable[VISCOUS] * qd
    if variable[STATIC] > variable[COULOMB]:
        speed = qd / variable[STRIBECK_VELOCITY]
        friction = friction + sign * (variable[STATIC] - variable[COULOMB]) * _decay(speed * speed)
    return friction


@kernel
def add_drive_torques(
    model: Pointer, friction: bool, rotors: bool, qd: Pointer, qdd: Pointer, tau: Pointer
) -> None:
    for k in range(int(model[DOF])):
        variable = variable_record(model, k)
        if friction:
            tau[k] = tau[k] + joint_friction(variable, qd[k])
        if rotors:
            tau[k] = tau[k] + variable[ROTOR_INERTIA] * qdd[k]


@state_kernel({"qd": PER_JOINT}, axes=1, grain=50_000)
def friction_torques(model: Pointer, options: tuple[()], out: Pointer, qd: Pointer) -> None:
    for k in range(int(model[DOF])):
        out[k] = joint_friction(variable_record(model, k), qd[k])
