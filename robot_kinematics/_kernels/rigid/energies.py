"""Kinetic and potential energy, summed over the bodies."""

from ..jit.primitives import Pointer, splat, stack
from ..jit.states import PER_JOINT, state_kernel
from ..layout import BODIES, DOF, GRAVITY, ROTOR_INERTIA
from ..linalg.vectors import dot, load_vector
from .coriolis import body_twists
from .inertias import MASSLESS, ZERO_PAIR, momentum, power
from .mass_matrices import place_bodies
from .poses import variable_record


@state_kernel({"q": PER_JOINT, "qd": PER_JOINT}, axes=1, options="b1", grain=5000)
def kinetic_energy(
    model: Pointer, options: tuple[bool], out: Pointer, q: Pointer, qd: Pointer
) -> None:
    count = int(model[BODIES])
    axes, twists = stack(splat(ZERO_PAIR, q[0]), count), stack(splat(ZERO_PAIR, q[0]), count)
    inertias = stack(splat(MASSLESS, q[0]), count)
    place_bodies(model, q, axes, inertias)
    body_twists(model, axes, qd, twists)
    out[0] = 0.0
    for i in range(count):
        out[0] = out[0] + 0.5 * power(twists[i], momentum(inertias[i], twists[i]))
    if options[0]:
        for k in range(int(model[DOF])):
            out[0] = out[0] + 0.5 * variable_record(model, k)[ROTOR_INERTIA] * qd[k] * qd[k]


@state_kernel({"q": PER_JOINT}, axes=1, grain=5000)
def potential_energy(model: Pointer, options: tuple[()], out: Pointer, q: Pointer) -> None:
    count = int(model[BODIES])
    inertias = stack(splat(MASSLESS, q[0]), count)
    place_bodies(model, q, stack(splat(ZERO_PAIR, q[0]), count), inertias)
    out[0] = 0.0
    for i in range(count):
        out[0] = out[0] - dot(inertias[i][1], load_vector(model, GRAVITY))
