"""The Coriolis matrix of the Christoffel symbols, in the base's frame.

Let joint i carry the inertia I, which changes at the rate I', and the momentum h. For i and each
joint j before it, with joint twists S and their rates S':

    C[j, i] = S_j . (I S_i' + (I' S_i + S_i x h) / 2)
    C[i, j] = S_j' . I S_i + S_j . (I' S_i - S_i x h) / 2

Echeandia and Wensing, "Numerical methods to compute the Coriolis matrix and Christoffel symbols
for rigid-body systems" (2021).
"""

from ..jit.compiler import inline
from ..jit.primitives import Pointer, Reals, splat, stack
from ..linalg.arrays import clear
from ..linalg.vectors import add, cross
from .inertias import (
    MASSLESS,
    ZERO_PAIR,
    add_inertias,
    add_pairs,
    mixed_tensor,
    momentum,
    power,
    scale_pair,
)
from .mass_matrices import place_bodies
from .model import Inertia, Model, Pair
from .states import state_kernel


@inline
def body_twists(model: Model, axes: Pointer[Pair], qd: Reals, twists: Pointer[Pair]) -> None:
    """Set each body's twist about the base's origin, given `place_bodies`."""
    for i in range(model.body_count):
        body = model.bodies[i]
        twists[i] = scale_pair(axes[i], qd[body.variable])
        if body.parent >= 0:
            twists[i] = add_pairs(twists[i], twists[body.parent])


@inline
def _inertia_rate(inertia: Inertia, twist: Pair, momenta: Pair) -> Inertia:
    v, w = twist
    (xx, xy, xz), (yy, yz, zz) = inertia[2]
    x, y, z = cross(w, (xx, xy, xz)), cross(w, (xy, yy, yz)), cross(w, (xz, yz, zz))
    turning = (2.0 * x[0], x[1] + y[0], x[2] + z[0]), (2.0 * y[1], y[2] + z[1], 2.0 * z[2])
    return 0.0 * inertia[0], momenta[0], add_pairs(turning, mixed_tensor(v, inertia[1]))


@state_kernel(axes=2, grain=2000)
def coriolis_matrix(model: Model, C: Reals, q: Reals, qd: Reals) -> None:
    count, dof = model.body_count, model.dof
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
    clear(C, dof * dof)
    for i in range(count - 1, -1, -1):
        body = model.bodies[i]
        own, j = body.variable, body.parent
        (v, w), (f, n) = scale_pair(axes[i], 0.5), momenta[i]
        swing = cross(w, f), add(cross(w, n), cross(v, f))
        change = momentum(inertia_rates[i], (v, w))
        column = add_pairs(momentum(inertias[i], axis_rates[i]), add_pairs(change, swing))
        row, push = add_pairs(change, scale_pair(swing, -1.0)), momentum(inertias[i], axes[i])
        C[own * dof + own] += power(axes[i], column)
        if j >= 0:
            inertias[j] = add_inertias(inertias[j], inertias[i])
            inertia_rates[j] = add_inertias(inertia_rates[j], inertia_rates[i])
            momenta[j] = add_pairs(momenta[j], momenta[i])
        while j >= 0:
            other = model.bodies[j].variable
            above, below = other * dof + own, own * dof + other
            C[above] += power(axes[j], column)
            C[below] += power(axis_rates[j], push) + power(axes[j], row)
            j = model.bodies[j].parent
