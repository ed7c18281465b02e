"""What a joint's motor and gearbox add to the rigid bodies' torque, in N m or N:

    rotor_inertia qdd + viscous qd + sign(qd) (coulomb + (static - coulomb) exp(-(qd / v_s)^2))

v_s is the Stribeck velocity. Armstrong-Helouvry, Dupont and Canudas de Wit, "A survey of models,
analysis tools and compensation methods for the control of machines with friction" (1994).
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Real, Reals, if_less
from .model import Model, Variable
from .states import state_kernel


@inline
def _decay(x: Real) -> Real:
    """exp(-x) for x >= 0, to 1e-14, with no branch: the series of exp(-x / 64), squared 6 times."""
    small = if_less(x, 40.0, x, 40.0) * (-1.0 / 64.0)
    value = 1.0 + small * 0.1
    for k in range(9, 0, -1):
        value = 1.0 + small * value * (1.0 / k)
    for _ in range(6):
        value *= value
    return value


@inline
def joint_friction(variable: Variable, qd: Real) -> Real:
    sign = if_less(qd, 0.0, -1.0, if_less(0.0, qd, 1.0, 0.0))
    friction = sign * variable.coulomb + variable.viscous * qd
    if variable.static > variable.coulomb:
        speed = qd / variable.stribeck_velocity
        friction += sign * (variable.static - variable.coulomb) * _decay(speed * speed)
    return friction


@kernel
def add_drive_torques(
    model: Model, friction: bool, rotors: bool, qd: Reals, qdd: Reals, tau: Reals
) -> None:
    for k in range(model.dof):
        variable = model.variables[k]
        if friction:
            tau[k] += joint_friction(variable, qd[k])
        if rotors:
            tau[k] += variable.rotor_inertia * qdd[k]


@state_kernel(axes=1, grain=50_000)
def friction_torques(model: Model, out: Reals, qd: Reals) -> None:
    for k in range(model.dof):
        out[k] = joint_friction(model.variables[k], qd[k])
