"""The Coriolis matrix of the Christoffel symbols, in the base's frame.

Let joint i carry the inertia I, which changes at the rate I', and the momentum h. For i and each
joint j before it, with joint twists S and their rates S':

    C[j, i] = S_j . (I S_i' + (I' S_i + S_i x h) / 2)
    C[i, j] = S_j' . I S_i + S_j . (I' S_i - S_i x h) / 2
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, splat, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import BODIES, DOF, PARENT, VARIABLE
from ..linalg.vectors import add, cross
from .inertias import (
    MASSLESS,
    ZERO_PAIR,
    Inertia,
    Pair,
    add_inertias,
    add_pairs,
    mixed_tensor,
    momentum,
    power,
    scale_pair,
)
from .mass_matrices import place_bodies
from .poses import body_record


@inline
def body_twists(model: Pointer, axes: Pointer, qd: Pointer, twists: Pointer) -> None:
    """Set each body's twist about the base's origin, given `place_bodies`."""
    for i in range(int(model[BODIES])):
        body = body_record(model, i)
        twists[i] = scale_pair(axes[i], qd[int(body[VARIABLE])])
        if body[PARENT] >= 0:
            twists[i] = add_pairs(twists[i], twists[int(body[PARENT])])


@inline
def _inertia_rate(inertia: Inertia, twist: Pair, momenta: Pair) -> Inertia:
    v, w = twist
    (xx, xy, xz), (yy, yz, zz) = inertia[2]
    x, y, z = cross(w, (xx, xy, xz)), cross(w, (xy, yy, yz)), cross(w, (xz, yz, zz))
    turning = (2.0 * x[0], x[1] + y[0], x[2] + z[0]), (2.0 * y[1], y[2] + z[1], 2.0 * z[2])
    return 0.0 * inertia[0], momenta[0], add_pairs(turning, mixed_tensor(v, inertia[1]))


@kernel
def _fill_coriolis_matrix(model: Pointer, q: Pointer, qd: Pointer, C: Pointer) -> None:
    count, dof = int(model[BODIES]), int(model[DOF])
    pair, inertia = splat(ZERO_PAIR, q[0]), splat(MASSLESS, q[0])
    axes, axis_rates = stack(pair, count), stack(pair, count)
    twists, momenta = stack(pair, count), stack(pair, count)
    inertias, inertia_rates = stack(inertia, count), stack(inertia, count)
    place_bodies(model, q, axes, inertias)
    body_twists(model, axes, qd, twists)
    for i in range(count):
        (v, w), (linear, angular) = twists[i], axes[i]
        axis_rates[i] = add(cross(w, linear), cross(v, angular)), cross(w, angular)
        momenta[i] = momentum(inertias[i], twists[i])
        inertia_rates[i] = _inertia_rate(inertias[i], twists[i], momenta[i])
    for k in range(dof * dof):
        C[k] = 0.0
    for i in range(count - 1, -1, -1):
        body = body_record(model, i)
        own, j = int(body[VARIABLE]), int(body[PARENT])
        (v, w), (f, n) = scale_pair(axes[i], 0.5), momenta[i]
        swing = cross(w, f), add(cross(w, n), cross(v, f))
        change = momentum(inertia_rates[i], (v, w))
        column = add_pairs(momentum(inertias[i], axis_rates[i]), add_pairs(change, swing))
        row, push = add_pairs(change, scale_pair(swing, -1.0)), momentum(inertias[i], axes[i])
        C[own * dof + own] = C[own * dof + own] + power(axes[i], column)
        if j >= 0:
            inertias[j] = add_inertias(inertias[j], inertias[i])
            inertia_rates[j] = add_inertias(inertia_rates[j], inertia_rates[i])
            momenta[j] = add_pairs(momenta[j], momenta[i])
        while j >= 0:
            other = int(body_record(model, j)[VARIABLE])
            above, below = other * dof + own, own * dof + other
            C[above] = C[above] + power(axes[j], column)
            C[below] = C[below] + power(axis_rates[j], push) + power(axes[j], row)
            j = int(body_record(model, j)[PARENT])


@state_kernel({"q": PER_JOINT, "qd": PER_JOINT}, axes=2, grain=2000)
def coriolis_matrix(
    model: Pointer, options: tuple[()], out: Pointer, q: Pointer, qd: Pointer
) -> None:
    _fill_coriolis_matrix(model, q, qd, out)
