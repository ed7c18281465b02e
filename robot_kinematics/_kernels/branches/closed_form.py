"""The eight branches of a loop with a spherical wrist or three parallel axes, one in each lane.

Every step is one of two. What a joint's motion keeps (the height along its axis, the distance from
its origin) gives an equation a x + b y + c = 0 in another joint's `Motion` (x, y), with two roots.
Or a joint must take a known point to another, which gives one.

A branch that does not exist comes out as the nearest miss, never as NaN.
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, if_less, splat, sqrt
from ..linalg.vectors import ZERO, Transform, Vector, add_scaled, dot, rotate, scale, unrotate
from .loops import LEAST_MARGIN, Motion, carry, chained, inverse, move_point, through, unit

#: (a, b, c), for a x + b y + c.
Wave = Vector
#: How a branch stands: the least margin of its equations (negative if one has no root), its
#: distance from a singularity, and by how much the steps so far shrink the next such distance.
Standing = tuple[Real, Real, Real]

_JUST_MISSED = 5e-6  # a rounded target this far out of reach may still be met closely enough
_FAR = 1e6  # a slider's second root, where its equation is linear


@inline
def _least(a: Real, b: Real) -> Real:
    return if_less(a, b, a, b)


@inline
def _after(standing: Standing, margin: Real, slope: Real) -> Standing:
    """Add a step. Its `slope` is how fast its equation changes at the root."""
    least, distance, gain = standing
    own = abs(margin) * gain
    just_missed = if_less(margin, 0.0, -margin, 1.0)
    own = if_less(just_missed, _JUST_MISSED, _least(own, 0.5 * LEAST_MARGIN), own)
    distance = if_less(least, 0.0, distance, _least(distance, own))
    return _least(least, margin), distance, gain * _least(3.0 * slope, 1.0)


@kernel
def _root(wave: Wave, slides: bool, sign: Real, standing: Standing) -> tuple[Motion, Standing]:
    a, b, c = wave
    square = a * a - 4.0 * b * c if slides else a * a + b * b - c * c
    slope = sqrt(if_less(square, 0.0, 0.0, square))
    if not slides:
        motion = unit(-c * a - sign * slope * b, sign * slope * a - c * b)
        return motion, _after(standing, sqrt(a * a + b * b) - abs(c), slope)
    t = -0.5 * (a + if_less(a, 0.0, -slope, slope))
    above, below = if_less(sign, 0.0, t, c), if_less(sign, 0.0, b, t)
    d = if_less(abs(above), _FAR * abs(below), above / below, 0.0)
    absent = if_less(_FAR * abs(b), abs(t), sign, 1.0)
    return (d, d * d), _after(standing, if_less(absent, 0.0, -1.0, square), slope)


@kernel
def _taking(a: Vector, b: Vector, slides: bool, standing: Standing) -> tuple[Motion, Standing]:
    """The motion that takes the point a to b."""
    if slides:
        d = b[2] - a[2]
        return (d, d * d), standing
    motion = unit(a[0] * b[0] + a[1] * b[1], a[0] * b[1] - a[1] * b[0])
    return motion, _after(standing, a[0] * a[0] + a[1] * a[1], splat(1.0, a[0]))


@kernel
def _kept(
    A: Transform, point: Vector, slides: bool, sense: float, by_slider: bool
) -> tuple[Wave, Wave]:
    """Two things about A Z^sense point that a joint at the origin keeps, as waves in Z.

    A slider keeps x and y. A turn keeps the height and half the squared distance.
    """
    zero = splat(ZERO, point[0])
    if slides:
        u, v, centre = scale(A[2], sense), zero, carry(A, point)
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
def _tilt(A: Transform, direction: Vector, sense: float) -> Wave:
    """The height of the direction A Z^sense `direction`."""
    return _kept((A[0], A[1], A[2], splat(ZERO, A[0][0])), direction, False, sense, False)[0]


@inline
def _equal_to(wave: Wave, value: Real) -> Wave:
    return wave[0], wave[1], wave[2] - value


@kernel
def _match(
    first: tuple[Wave, Wave],
    second: tuple[Wave, Wave],
    slides: tuple[bool, bool],
    signs: Pointer,
) -> tuple[Motion, Motion, Standing]:
    """Solve first(m) = second(n), two equations, where one blend of them is free of n."""
    u, v = second
    uu, uv, vv = u[0] * u[0] + u[1] * u[1], u[0] * v[0] + u[1] * v[1], v[0] * v[0] + v[1] * v[1]
    a, b = unit(if_less(uu, vv, vv, -uv), if_less(uu, vv, -uv, uu))
    wave = _equal_to(add_scaled(scale(first[0], a), first[1], b), a * u[2] + b * v[2])
    standing = _after(splat((1.0, 1.0, 1.0), a), sqrt(uu + vv), splat(1.0, a))
    m, standing = _root(wave, slides[0], signs[0], standing)
    known = add_scaled(scale(first[1], a), first[0], -b)
    wave = _equal_to(add_scaled(scale(v, a), u, -b), known[0] * m[0] + known[1] * m[1] + known[2])
    n, standing = _root(wave, slides[1], signs[1], standing)
    return m, n, standing


@kernel
def wrist_branches(
    A: Pointer, kinds: Pointer, coplanar_01: bool, turns: bool, signs: Pointer, m: Pointer
) -> Standing:
    """Axes 3, 4 and 5 meet at their origins, so joints 0, 1 and 2 alone place that point.

    `kinds` is 1 for each slider. Sets m[k] to Zk's motion. Unless `turns`, the wrist is left out.
    """
    slides = kinds[0] > 0, kinds[1] > 0, kinds[2] > 0
    back, centre, goal = inverse(A[0]), A[2][3], inverse(A[5])[3]
    base = _kept(back, goal, slides[0], -1.0, slides[1])
    elbow = _kept(A[1], centre, slides[2], 1.0, slides[1])
    if coplanar_01:
        m[2], m[0], standing = _match(elbow, base, (slides[2], slides[0]), signs)
    else:
        m[0], m[2], standing = _match(base, elbow, (slides[0], slides[2]), signs)
    centre = carry(A[1], move_point(centre, m[2], slides[2], 1.0))
    goal = carry(back, move_point(goal, m[0], slides[0], -1.0))
    m[1], standing = _taking(centre, goal, slides[1], standing)
    if not turns:
        m[3] = m[4] = m[5] = m[0]
        return _least(standing[0], signs[2]), standing[1], standing[2]

    rest = A[5]
    for k in range(3):
        rest = through(rest, m[k], slides[k], A[k])
    x, _, z, _ = inverse(rest)  # of Z3 A3 Z4 A4 Z5
    wave = _equal_to(_tilt(A[3], A[4][2], 1.0), z[2])
    # Near a straight wrist, an error in z hardly changes its height: the margin counts for more.
    weight = 1.0 / sqrt(z[0] * z[0] + z[1] * z[1] + 1e-4)
    m[4], standing = _root(scale(wave, weight), False, signs[2], standing)
    tool = rotate(A[3], move_point(A[4][2], m[4], False, 1.0))
    m[3], standing = _taking(scale(tool, sqrt(weight)), z, False, standing)
    x = unrotate(A[3], move_point(x, m[3], False, -1.0))
    x = unrotate(A[4], move_point(x, m[4], False, -1.0))
    m[5] = unit(x[0], x[1])
    return standing


@kernel
def parallel_branches(A: Pointer, signs: Pointer, m: Pointer) -> Standing:
    """Axes 1, 2 and 3 are parallel, so heights along them depend on the other joints alone."""
    back, goal = inverse(A[0]), inverse(A[5])
    flat = chained(chained(A[1], A[2]), A[3])
    base = _kept(back, goal[3], False, -1.0, False)[0], _tilt(back, goal[2], -1.0)
    wrist = _kept(flat, A[4][3], False, 1.0, False)[0], _tilt(flat, A[4][2], 1.0)
    m[0], m[4], standing = _match(base, wrist, (False, False), signs)

    hand = inverse(through(A[3], m[4], False, A[4]))
    rest = through(A[5], m[0], False, A[0])
    common = rotate(hand, unrotate(A[2], unrotate(A[1], splat((0.0, 0.0, 1.0), goal[0][0]))))
    m[5], standing = _taking(rest[2], common, False, standing)

    x, _, _, origin = through(inverse(rest), (m[5][0], -m[5][1]), False, hand)  # Z1 A1 Z2 A2 Z3
    spread = _kept(A[1], A[2][3], False, 1.0, False)[1]
    m[2], standing = _root(_equal_to(spread, 0.5 * dot(origin, origin)), False, signs[2], standing)
    reached = carry(A[1], move_point(A[2][3], m[2], False, 1.0))
    m[1], standing = _taking(reached, origin, False, standing)
    x = unrotate(A[1], move_point(x, m[1], False, -1.0))
    x = unrotate(A[2], move_point(x, m[2], False, -1.0))
    m[3] = unit(x[0], x[1])
    return standing
