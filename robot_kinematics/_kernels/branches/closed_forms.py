"""The eight branches of a loop with a spherical wrist or three parallel axes, one in each lane.

Every step is one of two. What a joint's motion keeps (the height along its axis, the distance from
its origin) gives an equation a x + b y + c = 0 in another joint's `Motion` (x, y), with two roots.
Or a joint must take a known point to another, which gives one.

A branch that does not exist comes out as the nearest miss, never as NaN. Pieper, "The kinematics
of manipulators under computer control" (1968).
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, Reals, Transform, Vector, if_less, splat, sqrt
from ..linalg.arrays import least
from ..linalg.vectors import (
    ZERO,
    add_scaled,
    dot,
    inverse,
    rotate,
    scale,
    transform_point,
    unrotate,
)
from .loops import LEAST_MARGIN, Joints, Links, Motion, chained, move_point, through, unit

#: (a, b, c), for a x + b y + c.
Linear = Vector
#: Of a branch: the least margin of its equations (negative if one has no root), its
#: distance from a singularity, and by how much the steps so far shrink the next such distance.
Conditioning = tuple[Real, Real, Real]

_JUST_MISSED = 5e-6  # a rounded target this far out of reach may still be met closely enough
_FAR = 1e6  # a slider's second root, where its equation is linear


@inline
def _after(state: Conditioning, margin: Real, slope: Real) -> Conditioning:
    """Add a step. Its `slope` is how fast its equation changes at the root."""
    lowest, distance, gain = state
    own = abs(margin) * gain
    just_missed = if_less(margin, 0.0, -margin, 1.0)
    own = if_less(just_missed, _JUST_MISSED, least(own, 0.5 * LEAST_MARGIN), own)
    distance = if_less(lowest, 0.0, distance, least(distance, own))
    return least(lowest, margin), distance, gain * least(3.0 * slope, 1.0)


@kernel
def _root(
    form: Linear, slides: bool, sign: Real, state: Conditioning
) -> tuple[Motion, Conditioning]:
    a, b, c = form
    square = a * a - 4.0 * b * c if slides else a * a + b * b - c * c
    slope = sqrt(if_less(square, 0.0, 0.0, square))
    if not slides:
        motion = unit(-c * a - sign * slope * b, sign * slope * a - c * b)
        return motion, _after(state, sqrt(a * a + b * b) - abs(c), slope)
    t = -0.5 * (a + if_less(a, 0.0, -slope, slope))
    above, below = if_less(sign, 0.0, t, c), if_less(sign, 0.0, b, t)
    d = if_less(abs(above), _FAR * abs(below), above / below, 0.0)
    absent = if_less(_FAR * abs(b), abs(t), sign, 1.0)
    return (d, d * d), _after(state, if_less(absent, 0.0, -1.0, square), slope)


@kernel
def _taking(a: Vector, b: Vector, slides: bool, state: Conditioning) -> tuple[Motion, Conditioning]:
    """The motion that takes the point a to b."""
    if slides:
        d = b[2] - a[2]
        return (d, d * d), state
    motion = unit(a[0] * b[0] + a[1] * b[1], a[0] * b[1] - a[1] * b[0])
    return motion, _after(state, a[0] * a[0] + a[1] * a[1], splat(1.0, a[0]))


@kernel
def _invariants(
    A: Transform, point: Vector, slides: bool, sense: float, by_slider: bool
) -> tuple[Linear, Linear]:
    """Two things about A Z^sense point that a joint at the origin keeps, as linear forms in Z.

    A slider keeps x and y. A turn keeps the height and half the squared distance.
    """
    zero = splat(ZERO, point[0])
    if slides:
        u, v, centre = scale(A[2], sense), zero, transform_point(A, point)
        spread = dot(centre, u), zero[0] + 0.5, 0.5 * dot(centre, centre)
    else:
        u = add_scaled(scale(A[0], point[0]), A[1], point[1])
        v = scale(add_scaled(scale(A[1], point[0]), A[0], -point[1]), sense)
        centre = add_scaled(A[3], A[2], point[2])
        spread = dot(centre, u), dot(centre, v), 0.5 * (dot(centre, centre) + dot(u, u))
    if by_slider:
        return (u[0], v[0], centre[0]), (u[1], v[1], centre[1])
    return (u[2], v[2], centre[2]), spread


@inline
def _tilt(A: Transform, direction: Vector, sense: float) -> Linear:
    """The height of the direction A Z^sense `direction`."""
    return _invariants((A[0], A[1], A[2], splat(ZERO, A[0][0])), direction, False, sense, False)[0]


@inline
def _equal_to(form: Linear, value: Real) -> Linear:
    return form[0], form[1], form[2] - value


@kernel
def _match(
    first: tuple[Linear, Linear],
    second: tuple[Linear, Linear],
    slides: tuple[bool, bool],
    signs: Reals,
) -> tuple[Motion, Motion, Conditioning]:
    """Solve first(m) = second(n), two equations, where one blend of them is free of n."""
    u, v = second
    uu, uv, vv = u[0] * u[0] + u[1] * u[1], u[0] * v[0] + u[1] * v[1], v[0] * v[0] + v[1] * v[1]
    a, b = unit(if_less(uu, vv, vv, -uv), if_less(uu, vv, -uv, uu))
    form = _equal_to(add_scaled(scale(first[0], a), first[1], b), a * u[2] + b * v[2])
    state = _after(splat((1.0, 1.0, 1.0), a), sqrt(uu + vv), splat(1.0, a))
    m, state = _root(form, slides[0], signs[0], state)
    known = add_scaled(scale(first[1], a), first[0], -b)
    form = _equal_to(add_scaled(scale(v, a), u, -b), known[0] * m[0] + known[1] * m[1] + known[2])
    n, state = _root(form, slides[1], signs[1], state)
    return m, n, state


@kernel
def wrist_branches(
    A: Links, joints: Joints, coplanar_01: bool, turns: bool, signs: Reals, m: Pointer[Motion]
) -> Conditioning:
    """Axes 3, 4 and 5 meet at their origins, so joints 0, 1 and 2 alone place that point.

    Sets m[k] to Zk's motion. Unless `turns`, the wrist is left out.
    """
    slides = joints[0].slides, joints[1].slides, joints[2].slides
    back, centre, goal = inverse(A[0]), A[2][3], inverse(A[5])[3]
    base = _invariants(back, goal, slides[0], -1.0, slides[1])
    elbow = _invariants(A[1], centre, slides[2], 1.0, slides[1])
    if coplanar_01:
        m[2], m[0], state = _match(elbow, base, (slides[2], slides[0]), signs)
    else:
        m[0], m[2], state = _match(base, elbow, (slides[0], slides[2]), signs)
    centre = transform_point(A[1], move_point(centre, m[2], slides[2], 1.0))
    goal = transform_point(back, move_point(goal, m[0], slides[0], -1.0))
    m[1], state = _taking(centre, goal, slides[1], state)
    if not turns:
        m[3] = m[4] = m[5] = m[0]
        return least(state[0], signs[2]), state[1], state[2]

    rest = A[5]
    for k in range(3):
        rest = through(rest, m[k], slides[k], A[k])
    x, _, z, _ = inverse(rest)  # of Z3 A3 Z4 A4 Z5
    form = _equal_to(_tilt(A[3], A[4][2], 1.0), z[2])
    # Near a straight wrist, an error in z hardly changes its height: the margin counts for more.
    weight = 1.0 / sqrt(z[0] * z[0] + z[1] * z[1] + 1e-4)
    m[4], state = _root(scale(form, weight), False, signs[2], state)
    tool = rotate(A[3], move_point(A[4][2], m[4], False, 1.0))
    m[3], state = _taking(scale(tool, sqrt(weight)), z, False, state)
    x = unrotate(A[3], move_point(x, m[3], False, -1.0))
    x = unrotate(A[4], move_point(x, m[4], False, -1.0))
    m[5] = unit(x[0], x[1])
    return state


@kernel
def parallel_branches(A: Links, signs: Reals, m: Pointer[Motion]) -> Conditioning:
    """Axes 1, 2 and 3 are parallel, so heights along them depend on the other joints alone."""
    back, goal = inverse(A[0]), inverse(A[5])
    flat = chained(chained(A[1], A[2]), A[3])
    base = _invariants(back, goal[3], False, -1.0, False)[0], _tilt(back, goal[2], -1.0)
    wrist = _invariants(flat, A[4][3], False, 1.0, False)[0], _tilt(flat, A[4][2], 1.0)
    m[0], m[4], state = _match(base, wrist, (False, False), signs)

    hand = inverse(through(A[3], m[4], False, A[4]))
    rest = through(A[5], m[0], False, A[0])
    common = rotate(hand, unrotate(A[2], unrotate(A[1], splat((0.0, 0.0, 1.0), goal[0][0]))))
    m[5], state = _taking(rest[2], common, False, state)

    x, _, _, origin = through(inverse(rest), (m[5][0], -m[5][1]), False, hand)  # Z1 A1 Z2 A2 Z3
    spread = _invariants(A[1], A[2][3], False, 1.0, False)[1]
    m[2], state = _root(_equal_to(spread, 0.5 * dot(origin, origin)), False, signs[2], state)
    reached = transform_point(A[1], move_point(A[2][3], m[2], False, 1.0))
    m[1], state = _taking(reached, origin, False, state)
    x = unrotate(A[1], move_point(x, m[1], False, -1.0))
    x = unrotate(A[2], move_point(x, m[2], False, -1.0))
    m[3] = unit(x[0], x[1])
    return state
