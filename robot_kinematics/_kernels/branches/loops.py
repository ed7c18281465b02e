"""An arm and its target as a closed loop of six joints: Z0 A0 Z1 A1 ... Z5 A5 = I.

Zk turns about z or slides along it, and Ak is rigid. The loop may start at any joint and run either
way, so one solver serves every arrangement of a geometry. The target, and any joint that is held,
become part of an Ak. Lengths are in arm lengths. `ik.loops` makes these records.
"""

from ..ik.problem import Settings
from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, Reals, Transform, Vector, splat, sqrt
from ..jit.records import Record
from ..linalg.trigonometry import angle_of, sincos
from ..linalg.vectors import add_scaled, compose, inverse, scale, spin, turn
from ..rigid.model import Model

LEAST_MARGIN = 1e-8  # that of exact geometry, which covers rounding and singular solutions

# Families, by which axes meet or are parallel. "Coplanar" is either.
NO_FAMILY = 0
WRIST_AND_01 = 1  # axes 3, 4 and 5 meet; 0 and 1 are coplanar
WRIST_AND_12 = 2  # axes 3, 4 and 5 meet; 1 and 2 are coplanar
PARALLEL = 3  # axes 1, 2 and 3 are parallel; 4 and 5 are coplanar

FREE_JOINT, HELD_JOINT, TARGET = range(3)  # kinds of element
VIRTUAL = -1  # the variable of a joint that only brings the count to six

#: A joint's position as what its motion is linear in: (cos, sin), or (d, d^2) for a slider.
Motion = tuple[Real, Real]


class Element(Record):
    kind: int
    variable: int
    slides: bool
    sign: float  # -1 if the loop runs from tip to base
    link: Transform  # to the next element


Links = Pointer[Transform]
Joints = Pointer[Element]


class Loop(Record):
    count: int
    elements: Pointer[Element]  # of which the first is a free joint


class Plan(Record):
    """How to find every solution for one frame of one arm."""

    model: Model
    settings: Settings  # the frame, and whether its orientation is free
    position_only: bool
    held: Pointer[bool]  # for each variable, whether it stays at the seed
    family: int  # of the closed form, if there is one
    closed_loop: Loop
    margin: float  # nearer than this to a singularity, the closed form may miss a branch
    padded: bool  # whether `closed_loop` has virtual joints
    loop_count: int
    loops: Pointer[Loop]  # for elimination, the best first
    start_count: int
    starts: Reals  # states for the search, one after another


@inline
def motion_of(position: Real, slides: bool) -> Motion:
    sin, cos = sincos(position)
    return (position, position * position) if slides else (cos, sin)


@inline
def position_of(motion: Motion, slides: bool) -> Real:
    return motion[0] if slides else angle_of(motion[0], motion[1])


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
    if slides:
        return point[0], point[1], point[2] + sense * motion[0]
    return spin(point, sense * motion[1], motion[0])


@inline
def through(T: Transform, motion: Motion, slides: bool, link: Transform) -> Transform:
    """T Z `link`."""
    return chained(moved(T, motion, slides), link)


@kernel
def close_loop(
    model: Model, loop: Loop, target: Transform, held: Reals, links: Links, joints: Joints
) -> None:
    """Set links[k] to Ak, and joints[k] to Zk's element. `held` is a state."""
    like, per_metre = target[0][0], 1.0 / model.length
    target = target[0], target[1], target[2], scale(target[3], per_metre)
    k = -1
    for i in range(loop.count):
        element = loop.elements[i]
        link, slides = splat(element.link, like), element.slides
        if element.kind == FREE_JOINT:
            k += 1
            links[k], joints[k] = link, element
            continue
        if element.kind == TARGET:
            T = chained(links[k], inverse(target) if element.sign > 0 else target)
        else:
            position = held[element.variable] * element.sign * (per_metre if slides else 1.0)
            T = moved(links[k], splat(motion_of(position, slides), like), slides)
        links[k] = chained(T, link)


@inline
def set_joint(model: Model, joint: Element, position: Real, q: Reals) -> None:
    """Write the position of a loop's joint into the state q."""
    if joint.variable != VIRTUAL:
        q[joint.variable] = position * (joint.sign * (model.length if joint.slides else 1.0))
