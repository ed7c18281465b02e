"""The mass matrix by composite rigid bodies, in the base's frame, and forward dynamics from it.

M[i, j] = S_j . I_i S_i, for a joint's twist S and the inertia I_i of all that joint i carries.
Mimic joints add into the row and column of their leader.
"""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, at, if_less, splat, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import BODIES, DOF, PARENT, ROTOR_INERTIA, VARIABLE
from ..linalg.vectors import IDENTITY
from .drives import add_drive_torques
from .inertias import (
    MASSLESS,
    ZERO_PAIR,
    add_inertias,
    body_inertia,
    joint_twist,
    momentum,
    place_inertia,
    power,
)
from .newton_euler import rigid_torques
from .poses import body_poses, body_record, variable_record


@kernel
def place_bodies(model: Pointer, q: Pointer, axes: Pointer, inertias: Pointer) -> None:
    """Set each body's joint twist and own inertia, about the base's origin."""
    count = int(model[BODIES])
    poses = stack(splat(IDENTITY, q[0]), count)
    body_poses(model, q, count, poses)
    for i in range(count):
        body = body_record(model, i)
        axes[i] = joint_twist(body, poses[i])
        inertias[i] = place_inertia(poses[i], body_inertia(body))


@kernel
def fill_mass_matrix(model: Pointer, q: Pointer, rotors: bool, M: Pointer) -> None:
    count, dof = int(model[BODIES]), int(model[DOF])
    axes = stack(splat(ZERO_PAIR, q[0]), count)
    inertias = stack(splat(MASSLESS, q[0]), count)
    parents, variables = stack(0, count), stack(0, count)
    place_bodies(model, q, axes, inertias)
    for i in range(count):
        body = body_record(model, i)
        parents[i], variables[i] = int(body[PARENT]), int(body[VARIABLE])
    for k in range(dof * dof):
        M[k] = 0.0
    for i in range(count - 1, -1, -1):  # half of M, to which its transpose is added
        row, j = at(M, variables[i] * dof), parents[i]
        wrench = momentum(inertias[i], axes[i])
        row[variables[i]] = row[variables[i]] + 0.5 * power(axes[i], wrench)
        if j >= 0:
            inertias[j] = add_inertias(inertias[j], inertias[i])
        while j >= 0:
            row[variables[j]] = row[variables[j]] + power(axes[j], wrench)
            j = parents[j]
    for i in range(dof):
        for j in range(i + 1):
            M[i * dof + j] = M[j * dof + i] = M[i * dof + j] + M[j * dof + i]
        if rotors:
            M[i * dof + i] = M[i * dof + i] + variable_record(model, i)[ROTOR_INERTIA]


@inline
def _solve(M: Pointer, size: int, x: Pointer) -> None:
    """Replace x by M^-1 x, spoiling M. All of x is NaN if M is not positive definite."""
    noise = M[0] * 0.0
    for k in range(size):
        noise = noise + 1e-15 * M[k * size + k]
    for k in range(size - 1, -1, -1):  # from the tip, whose inertias are the smallest
        pivot = at(M, k * size)
        inverse = if_less(noise, pivot[k], 1.0 / pivot[k], math.nan)
        x[k] = x[k] * inverse
        for i in range(k - 1, -1, -1):
            row, factor = at(M, i * size), pivot[i] * inverse
            x[i] = x[i] - pivot[i] * x[k]
            for j in range(i + 1):
                row[j] = row[j] - factor * pivot[j]
            pivot[i] = factor
    for k in range(1, size):
        total = x[k]
        for i in range(k):
            total = total - M[k * size + i] * x[i]
        x[k] = total


@state_kernel({"q": PER_JOINT}, axes=2, options="b1", grain=4000)
def mass_matrix(model: Pointer, options: tuple[bool], out: Pointer, q: Pointer) -> None:
    fill_mass_matrix(model, q, options[0], out)


@state_kernel(
    {"q": PER_JOINT, "qd": PER_JOINT, "tau": PER_JOINT}, axes=1, options="b1, b1", grain=2000
)
def forward_dynamics(
    model: Pointer, options: tuple[bool, bool], out: Pointer, q: Pointer, qd: Pointer, tau: Pointer
) -> None:
    """The options say whether to count friction and rotor inertia."""
    dof = int(model[DOF])
    bias, M = stack(q[0], dof), stack(q[0], dof * dof)
    for k in range(dof):
        out[k] = 0.0
    rigid_torques(model, q, qd, out, bias)
    if options[0]:
        add_drive_torques(model, options[0], options[1], qd, out, bias)
    for k in range(dof):
        out[k] = tau[k] - bias[k]
    fill_mass_matrix(model, q, options[1], M)
    _solve(M, dof, out)
