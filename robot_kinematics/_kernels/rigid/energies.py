"""Kinetic and potential energy in joules: the sums over the bodies of V . I V / 2 and of -m g . c.

Each body's twist V, inertia I and centre of mass c are in the base's frame.
"""

from ..jit.primitives import Reals, splat, stack
from ..linalg.vectors import dot
from .coriolis import body_twists
from .inertias import MASSLESS, ZERO_PAIR, momentum, power
from .mass_matrices import place_bodies
from .model import Model
from .states import state_kernel


@state_kernel(axes=1, grain=5000)
def kinetic_energy(model: Model, out: Reals, q: Reals, qd: Reals, rotors: bool) -> None:
    count = model.body_count
    axes, twists = stack(splat(ZERO_PAIR, q[0]), count), stack(splat(ZERO_PAIR, q[0]), count)
    inertias = stack(splat(MASSLESS, q[0]), count)
    place_bodies(model, q, axes, inertias)
    body_twists(model, axes, qd, twists)
    out[0] = 0.0
    for i in range(count):
        out[0] += 0.5 * power(twists[i], momentum(inertias[i], twists[i]))
    if rotors:
        for k in range(model.dof):
            out[0] += 0.5 * model.variables[k].rotor_inertia * qd[k] * qd[k]


@state_kernel(axes=1, grain=5000)
def potential_energy(model: Model, out: Reals, q: Reals) -> None:
    count = model.body_count
    inertias = stack(splat(MASSLESS, q[0]), count)
    place_bodies(model, q, stack(splat(ZERO_PAIR, q[0]), count), inertias)
    out[0] = 0.0
    for i in range(count):
        out[0] -= dot(inertias[i][1], model.gravity)
