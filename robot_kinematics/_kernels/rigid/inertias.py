"""Spatial inertias, twists (v, w) and wrenches (f, n) as tuples, all about one origin, in SI units.

With the mass m, the first moment h and the tensor I, the momentum is (m v + w x h, I w + h x v).
Featherstone, "Rigid Body Dynamics Algorithms" (2008), chapter 2.
"""

from ..jit.compiler import inline
from ..jit.primitives import Real, Transform, Vector, splat
from ..linalg.vectors import (
    ZERO,
    add,
    add_scaled,
    cross,
    dot,
    rotate,
    scale,
    transposed,
)
from .model import Body, Inertia, Pair

ZERO_PAIR = (ZERO, ZERO)
MASSLESS = (0.0, ZERO, ZERO_PAIR)


@inline
def add_pairs(a: Pair, b: Pair) -> Pair:
    return add(a[0], b[0]), add(a[1], b[1])


@inline
def scale_pair(a: Pair, k: Real) -> Pair:
    return scale(a[0], k), scale(a[1], k)


@inline
def power(twist: Pair, wrench: Pair) -> Real:
    return dot(twist[0], wrench[0]) + dot(twist[1], wrench[1])


@inline
def apply_tensor(tensor: Pair, v: Vector) -> Vector:
    (xx, xy, xz), (yy, yz, zz) = tensor
    return rotate(((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)), v)


@inline
def mixed_tensor(a: Vector, b: Vector) -> Pair:
    """2 (a . b) 1 - a b^T - b a^T. With b = m a / 2 it is the tensor of a mass m at a."""
    x, y, z = a[0] * b[0], a[1] * b[1], a[2] * b[2]
    xy, xz, yz = a[0] * b[1] + a[1] * b[0], a[0] * b[2] + a[2] * b[0], a[1] * b[2] + a[2] * b[1]
    return (2.0 * (y + z), -xy, -xz), (2.0 * (x + z), -yz, 2.0 * (x + y))


@inline
def place_inertia(T: Transform, inertia: Inertia) -> Inertia:
    """An inertia of frame b, as seen from frame a, given T_a_b."""
    mass, moment, tensor = inertia
    (x, y, z), origin = transposed(T), T[3]
    Ix, Iy = apply_tensor(tensor, x), apply_tensor(tensor, y)
    xx, yy = dot(Ix, x), dot(Iy, y)
    zz = tensor[0][0] + tensor[1][0] + tensor[1][2] - xx - yy  # a rotation keeps the trace
    turned = (xx, dot(Ix, y), dot(Ix, z)), (yy, dot(Iy, z), zz)
    moment = rotate(T, moment)
    shift = mixed_tensor(origin, add_scaled(moment, origin, 0.5 * mass))
    return splat(mass, origin[0]), add_scaled(moment, origin, mass), add_pairs(turned, shift)


@inline
def add_inertias(a: Inertia, b: Inertia) -> Inertia:
    return a[0] + b[0], add(a[1], b[1]), add_pairs(a[2], b[2])


@inline
def momentum(inertia: Inertia, twist: Pair) -> Pair:
    """The inertia times the twist."""
    mass, moment, tensor = inertia
    v, w = twist
    return add_scaled(cross(w, moment), v, mass), add(apply_tensor(tensor, w), cross(moment, v))


@inline
def joint_twist(body: Body, T: Transform) -> Pair:
    """What a unit rate of its variable adds to the twist of a body at T."""
    axis = scale(T[2], body.multiplier)
    if body.slides:
        return axis, splat(ZERO, axis[0])
    return cross(T[3], axis), axis
