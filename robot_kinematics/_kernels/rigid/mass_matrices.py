"""The mass matrix by composite rigid bodies, in the base's frame, and forward dynamics from it.

M[i, j] = S_j . I_i S_i, for a joint's twist S and the inertia I_i of all that joint i carries.
Mimic joints add into the row and column of their leader. Walker and Orin, "Efficient dynamic
computer simulation of robotic mechanisms" (1982).
"""

from ..jit.compiler import kernel
from ..jit.primitives import Pointer, Reals, at, splat, stack
from ..linalg.arrays import clear
from ..linalg.ldl import solve_definite
from ..linalg.vectors import IDENTITY
from .drives import add_drive_torques
from .inertias import MASSLESS, ZERO_PAIR, add_inertias, joint_twist, momentum, place_inertia, power
from .model import Inertia, Model, Pair
from .newton_euler import rigid_torques
from .poses import body_poses
from .states import state_kernel


@kernel
def place_bodies(model: Model, q: Reals, axes: Pointer[Pair], inertias: Pointer[Inertia]) -> None:
    """Set each body's joint twist and own inertia, about the base's origin."""
    count = model.body_count
    poses = stack(splat(IDENTITY, q[0]), count)
    body_poses(model, q, count, poses)
    for i in range(count):
        body = model.bodies[i]
        axes[i] = joint_twist(body, poses[i])
        inertias[i] = place_inertia(poses[i], body.inertia)


@kernel
def _fill_mass_matrix(model: Model, q: Reals, rotors: bool, M: Reals) -> None:
    count, dof = model.body_count, model.dof
    axes = stack(splat(ZERO_PAIR, q[0]), count)
    inertias = stack(splat(MASSLESS, q[0]), count)
    place_bodies(model, q, axes, inertias)
    clear(M, dof * dof)
    bodies = model.bodies
    for i in range(count - 1, -1, -1):  # half of M, to which its transpose is added
        own, j = bodies[i].variable, bodies[i].parent
        row, wrench = at(M, own * dof), momentum(inertias[i], axes[i])
        row[own] += 0.5 * power(axes[i], wrench)
        if j >= 0:
            inertias[j] = add_inertias(inertias[j], inertias[i])
        while j >= 0:
            other, parent = bodies[j].variable, bodies[j].parent
            row[other] += power(axes[j], wrench)
            j = parent
    for i in range(dof):
        for j in range(i + 1):
            M[i * dof + j] = M[j * dof + i] = M[i * dof + j] + M[j * dof + i]
        if rotors:
            M[i * dof + i] += model.variables[i].rotor_inertia


@state_kernel(axes=2, grain=4000)
def mass_matrix(model: Model, out: Reals, q: Reals, rotors: bool) -> None:
    _fill_mass_matrix(model, q, rotors, out)


@state_kernel(axes=1, grain=2000)
def forward_dynamics(
    model: Model, out: Reals, q: Reals, qd: Reals, tau: Reals, friction: bool, rotors: bool
) -> None:
    """qdd = M^-1 (tau - C qd - G - friction)."""
    dof = model.dof
    bias, M = stack(q[0], dof), stack(q[0], dof * dof)
    clear(out, dof)
    rigid_torques(model, q, qd, out, bias)
    if friction:
        add_drive_torques(model, friction, rotors, qd, out, bias)
    for k in range(dof):
        out[k] = tau[k] - bias[k]
    _fill_mass_matrix(model, q, rotors, M)
    solve_definite(M, dof, out)
