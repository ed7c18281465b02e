"""An arm and its target as a closed loop of six joints: Z0 A0 Z1 A1 ... Z5 A5 = I.

Zk turns about z or slides along it, and Ak is rigid. The loop may start at any joint and run either
way, so one solver serves every arrangement of a geometry. The target, and any joint that is held,
become part of an Ak. Lengths are in arm lengths. `ik.loops` writes what is read here:

    plan: header | 1 for each variable that is held | loops | starts for the search
    loop: its size in numbers | elements, of which the first is a joint that is free
"""

import math

from ..jit.compiler import COMPILED, inline, kernel
from ..jit.primitives import LANES, Pointer, Real, as_lanes, at, if_less, splat, sqrt
from ..layout import LENGTH
from ..linalg.vectors import (
    Transform,
    Vector,
    add,
    add_scaled,
    compose,
    load_transform,
    rotate,
    scale,
    sincos,
    turn,
    unrotate,
)

# A plan's header.
FRAME = 0
POSITION_ONLY = 1
FAMILY = 2  # of the closed form, if there is one
MARGIN = 3  # nearer than this to a singularity, the closed form may miss a branch
MADE_UP = 4  # 1 if the closed form's loop has joints that the arm lacks
CLOSED_LOOP = 5  # offset of the closed form's loop
LOOPS = 6  # offset of the first loop for elimination
LOOP_COUNT = 7
STARTS = 8  # offset of the search's starts
START_COUNT = 9
HELD = 10

LEAST_MARGIN = 1e-8  # that of exact geometry, which covers rounding and singular solutions

# Families, by which axes meet or are parallel. "Coplanar" is either.
NO_FAMILY = 0
WRIST_AND_01 = 1  # axes 3, 4 and 5 meet; 0 and 1 are coplanar
WRIST_AND_12 = 2  # axes 3, 4 and 5 meet; 1 and 2 are coplanar
PARALLEL = 3  # axes 1, 2 and 3 are parallel; 4 and 5 are coplanar

# An element of a loop.
KIND = 0
VARIABLE = 1  # -1 for a joint that was made up to bring the count to six
SIGN = 2  # -1 if the loop runs from tip to base
SLIDES = 3
NEXT = 4  # the transform to the next element
ELEMENT_SIZE = 16
FREE_JOINT, HELD_JOINT, TARGET = 0, 1, 2

#: How many states one `Real` holds. A block is `WIDTH` states, with state i's joint k at
#: [k * WIDTH + i].
WIDTH = LANES if COMPILED else 1

#: A joint's position as what its motion is linear in: (cos, sin), or (d, d^2) for a slider.
Motion = tuple[Real, Real]

_ATAN = tuple((-1) ** k / (2 * k + 1) for k in range(9, -1, -1))


@inline
def reals(block: Pointer) -> Pointer:
    """A block as one `Real` for each joint."""
    return as_lanes(block) if COMPILED else block


@inline
def inverse(T: Transform) -> Transform:
    x, y, z, origin = T
    back = scale(unrotate(T, origin), -1.0)
    return (x[0], y[0], z[0]), (x[1], y[1], z[1]), (x[2], y[2], z[2]), back


@inline
def carry(T: Transform, point: Vector) -> Vector:
    """T applied to a point."""
    return add(rotate(T, point), T[3])


@inline
def motion_of(position: Real, slides: bool) -> Motion:
    sin, cos = sincos(position)
    return (position, position * position) if slides else (cos, sin)


@inline
def position_of(motion: Motion, slides: bool) -> Real:
    """The inverse of `motion_of`, with no library call: a series in tan(angle / 8)."""
    cos, sin = motion
    if slides:
        return cos
    t = sin / (1.0 + abs(cos))
    t = t / (1.0 + sqrt(1.0 + t * t))
    t = t / (1.0 + sqrt(1.0 + t * t))
    series = splat(0.0, t)
    for coefficient in _ATAN:
        series = series * (t * t) + coefficient
    acute = 8.0 * t * series
    return if_less(cos, 0.0, if_less(sin, 0.0, -math.pi, math.pi) - acute, acute)


@inline
def moved(T: Transform, motion: Motion, slides: bool) -> Transform:
    """T Z."""
    if slides:
        return T[0], T[1], T[2], add_scaled(T[3], T[2], motion[0])
    return turn(T, motion[1], motion[0])


@kernel
def chained(A: Transform, B: Transform) -> Transform:
    """`compose`, compiled once rather than at each use."""
    return compose(A, B)


@inline
def unit(x: Real, y: Real) -> Motion:
    """The turn towards (x, y)."""
    x = x + 1e-150
    k = 1.0 / sqrt(x * x + y * y)
    return x * k, y * k


@inline
def move_point(point: Vector, motion: Motion, slides: bool, sense: float) -> Vector:
    """Z point, or with a `sense` of -1, Z^-1 point."""
    x, y, z = point
    if slides:
        return x, y, z + sense * motion[0]
    cos, sin = motion[0], sense * motion[1]
    return cos * x - sin * y, sin * x + cos * y, z


@inline
def through(T: Transform, motion: Motion, slides: bool, link: Transform) -> Transform:
    """T Z `link`."""
    return chained(moved(T, motion, slides), link)


@kernel
def close_loop(
    model: Pointer, loop: Pointer, target: Transform, held: Pointer, links: Pointer, joints: Pointer
) -> None:
    """Set links[k] to Ak, and joints[k] to the offset of Zk's element. `held` is a state."""
    like, per_metre = target[0][0], 1.0 / model[LENGTH]
    target = target[0], target[1], target[2], scale(target[3], per_metre)
    k = -1
    for offset in range(1, int(loop[0]), ELEMENT_SIZE):
        element = at(loop, offset)
        link = splat(load_transform(element, NEXT), like)
        if element[KIND] == FREE_JOINT:
            k += 1
            links[k], joints[k] = link, offset
            continue
        if element[KIND] == TARGET:
            T = chained(links[k], inverse(target) if element[SIGN] > 0 else target)
        else:
            slides = element[SLIDES] > 0
            position = held[int(element[VARIABLE])] * element[SIGN] * (per_metre if slides else 1.0)
            T = moved(links[k], splat(motion_of(position, slides), like), slides)
        links[k] = chained(T, link)


@inline
def set_joint(model: Pointer, element: Pointer, position: Real, q: Pointer) -> None:
    """Write the position of a loop's joint into the state q."""
    if element[VARIABLE] >= 0:
        size = model[LENGTH] if element[SLIDES] else 1.0
        q[int(element[VARIABLE])] = position * (element[SIGN] * size)
