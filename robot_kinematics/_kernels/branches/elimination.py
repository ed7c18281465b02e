"""Every solution of a general loop, by Raghavan and Roth's elimination.

Z5 keeps its own axis, a point p with a direction l. That line can be reached from both sides:

    Z2 A2 Z3 A3 Z4 A4 (p, l) = A1^-1 Z1^-1 A0^-1 Z0^-1 A5^-1 (p, l)

Fourteen functions of a line are linear in each joint's `Motion`, so three samples a joint fix them.
The right side has eight unknown terms; removing those leaves six equations in joints 2, 3 and 4,
which `resultant` solves. The eight terms then give joints 0 and 1, and the loop gives joint 5.
Raghavan and Roth, "Inverse kinematics of the general 6R manipulator and related linkages" (1993).
"""

import math

from ..jit.compiler import COMPILED, inline, kernel
from ..jit.lanes import WIDTH, read_lane
from ..jit.primitives import (
    Pointer,
    Real,
    Reals,
    Transform,
    Vector,
    as_lanes,
    at,
    if_less,
    rint,
    splat,
    stack,
)
from ..linalg.arrays import copy
from ..linalg.eigenvalues import row_reduce
from ..linalg.vectors import (
    add_scaled,
    cross,
    dot,
    inverse,
    rotate,
    scale,
    store_vector,
    transform_point,
)
from ..rigid.model import Model
from .circle_roots import circle_roots
from .loops import (
    Joints,
    Links,
    Loop,
    Motion,
    close_loop,
    move_point,
    position_of,
    set_joint,
    through,
    unit,
)
from .resultant import MOST, ROW, eigen_roots, powers, wrist_angles

# A joint is at the angle a + _SHIFT, and a slider at the tangent of half that. The shift keeps
# round angles, and a slider's infinity, away from a = pi. Angles are given as (cos a, sin a).
_SHIFT = 0.7391
_COS_SHIFT, _SIN_SHIFT = math.cos(_SHIFT), math.sin(_SHIFT)
_DOUBLE = 0.002  # of two roots this near to real, polishing may find only one
_FAR = 1e3  # no slider is this many arm lengths long
_RIGHT = 8  # a row of the equations: the right side's terms, then the left side's 27 samples

Line = tuple[Vector, Vector]  # direction, point


@inline
def _motion(angle: Motion, slides: bool) -> tuple[Motion, Real]:
    """A joint's motion, and the weight that makes a function of it linear in `angle`."""
    cos = _COS_SHIFT * angle[0] - _SIN_SHIFT * angle[1]
    sin = _SIN_SHIFT * angle[0] + _COS_SHIFT * angle[1]
    if not slides:
        return (cos, sin), splat(1.0, cos)
    d = if_less(cos, 0.0, 1.0 - cos, sin) / if_less(cos, 0.0, sin + 1e-30, 1.0 + cos)
    return (d, d * d), 1.0 / (1.0 + d * d)


@inline
def _sample(number: Real, stride: float) -> Motion:
    """The angle 0, pi / 2 or pi, by the digit of `number` in base 3 that counts `stride`."""
    shifted = rint((number + 0.5) * (1.0 / stride) - 0.5)
    cos = 1.0 - (shifted - 3.0 * rint((shifted - 1.0) * (1.0 / 3.0)))
    return cos, 1.0 - abs(cos)


@inline
def _moved(line: Line, motion: Motion, slides: bool, sense: float) -> Line:
    direction = line[0] if slides else move_point(line[0], motion, False, sense)
    return direction, move_point(line[1], motion, slides, sense)


@inline
def _carried(T: Transform, line: Line) -> Line:
    return rotate(T, line[0]), transform_point(T, line[1])


@kernel
def _line_terms(line: Line, terms: Reals) -> None:
    """The fourteen functions."""
    l, p = line
    store_vector(terms, 0, l)
    store_vector(terms, 3, p)
    store_vector(terms, 6, cross(p, l))
    store_vector(terms, 9, add_scaled(scale(l, dot(p, p)), p, -2.0 * dot(p, l)))
    terms[12], terms[13] = dot(p, p), dot(p, l)


@kernel
def _right_terms(A: Links, joints: Joints, number: Real, terms: Reals) -> None:
    line = inverse(A[5])[2:]
    for k in range(2):
        motion, _ = _motion(_sample(number, 1.0 if k else 3.0), joints[k].slides)
        line = _carried(inverse(A[k]), _moved(line, motion, joints[k].slides, -1.0))
    _line_terms(line, terms)


@kernel
def _left_terms(A: Links, joints: Joints, number: Real, terms: Reals) -> Real:
    """Returns their weight."""
    line, weight, stride = A[4][2:], splat(1.0, number), 1.0
    for k in range(4, 1, -1):
        motion, own = _motion(_sample(number, stride), joints[k].slides)
        line = _moved(_carried(A[k], line) if k < 4 else line, motion, joints[k].slides, 1.0)
        weight, stride = weight * own, 3.0 * stride
    _line_terms(line, terms)
    return weight


@kernel
def _equations(A: Links, joints: Joints, M: Reals) -> bool:
    """Set 14 rows of functions of joints 2, 3 and 4, from column `_RIGHT` on.

    The right side is its sample 0 plus a share of each other sample's offset from that. The first
    eight rows are those shares, as samples. The last six must vanish, and are polynomials as in
    `resultant`. False if the loop degenerates.
    """
    numbers = stack(0.0, WIDTH)
    for lane in range(WIDTH):
        numbers[lane] = lane
    lanes = as_lanes(numbers)[0]
    origin, terms = stack(lanes, 14), stack(lanes, 14)
    _right_terms(A, joints, splat(0.0, lanes), origin)
    for first in range(0, ROW, WIDTH):
        weight = splat(1.0, lanes)
        if first < _RIGHT:
            _right_terms(A, joints, lanes + (first + 1), terms)
        else:
            weight = _left_terms(A, joints, lanes + (first - _RIGHT), terms)
        for i in range(14):
            as_lanes(at(M, i * ROW + first))[0] = (terms[i] - origin[i]) * weight
    if not row_reduce(M, 14, ROW, _RIGHT) > 0.0:
        return False
    for row in range(_RIGHT, 14):  # (1 + t^2) f = f(0) + (2 f(1) - f(0) - f(inf)) t + f(inf) t^2
        P = at(M, row * ROW + _RIGHT)
        for i in range(9):
            P[3 * i + 1] = 2.0 * P[3 * i + 1] - P[3 * i] - P[3 * i + 2]
        for j in range(0, 27, 9):
            for i in range(j + 3, j + 6):
                P[i] = 2.0 * P[i] - P[i - 3] - P[i + 3]
        for i in range(9, 18):
            P[i] = 2.0 * P[i] - P[i - 9] - P[i + 9]
    return True


@inline
def _sample_shares(angle: Motion) -> Vector:
    """How much each of a joint's three samples counts at `angle`."""
    one, t, square = powers(angle)
    return one - t, 2.0 * t, square - t


@kernel
def _shares(M: Reals, angles: Pointer[Motion], shares: Reals) -> None:
    """Evaluate the first eight rows."""
    a, b, c = _sample_shares(angles[0]), _sample_shares(angles[1]), _sample_shares(angles[2])
    for row in range(_RIGHT):
        total = splat(0.0, a[0])
        for i in range(3):
            P = at(M, row * ROW + _RIGHT + 9 * i)
            parts = (
                dot((P[0], P[1], P[2]), c),
                dot((P[3], P[4], P[5]), c),
                dot((P[6], P[7], P[8]), c),
            )
            total += a[i] * dot(parts, b)
        shares[row] = total


@inline
def _blended(second: Real, third: Real, slides: bool) -> Motion:
    """A joint's motion, from the shares of its second and third samples."""
    a, b = _motion((1.0, 0.0), slides)[0], _motion((0.0, 1.0), slides)[0]
    c = _motion((-1.0, 0.0), slides)[0]
    x = a[0] + second * (b[0] - a[0]) + third * (c[0] - a[0])
    y = a[1] + second * (b[1] - a[1]) + third * (c[1] - a[1])
    return (x, y) if slides else unit(x, y)


@kernel
def _positions(A: Links, joints: Joints, M: Reals, angle: Motion, x: Reals) -> Real:
    """Set all six joints, given joint 2's angle. Returns by how much the loop fails to close."""
    angles, m, s = stack(angle, 3), stack(angle, 6), stack(angle[0], _RIGHT)
    angles[0] = angle
    angles[1], angles[2] = wrist_angles(at(M, _RIGHT * ROW + _RIGHT), angle)
    _shares(M, angles, s)
    weight = splat(1.0, angle[0])
    for k in range(2, 5):
        m[k], own = _motion(angles[k - 2], joints[k].slides)
        weight *= own
    per = 1.0 / weight
    m[0] = _blended((s[2] + s[3] + s[4]) * per, (s[5] + s[6] + s[7]) * per, joints[0].slides)
    m[1] = _blended((s[0] + s[3] + s[6]) * per, (s[1] + s[4] + s[7]) * per, joints[1].slides)
    last = A[5]  # ends as Z5^-1
    for k in range(5):
        last = through(last, m[k], joints[k].slides, A[k])
    m[5] = unit(last[0][0], last[1][0])
    for k in range(6):
        x[k] = position_of(m[k], joints[k].slides)
    gap = add_scaled(last[3], last[2], 1.0)
    return abs(gap[0]) + abs(gap[1]) + abs(gap[2] - 1.0)


@inline
def _is_sound(miss: float, size: float, off: float, by_eigenvalues: bool) -> bool:
    """Whether a root that is `off` the real line, and misses closing the loop, can be trusted."""
    if by_eigenvalues and off:
        return abs(off) > _DOUBLE
    return miss < (1e-3 if by_eigenvalues else 1e-5) * size


@inline
def _write_state(model: Model, joints: Joints, positions: Reals, home: Reals, q: Reals) -> None:
    copy(q, home, model.dof)
    for k in range(6):
        set_joint(model, joints[k], positions[k], q)


@kernel
def eliminate(
    model: Model, loop: Loop, target: Transform, home: Reals, states: Reals
) -> tuple[int, float]:
    """Write up to `MOST` states to polish. Returns their count and a conditioning from 0 to 1.

    That is 1 where the roots stand clearly apart. It is near 0 where the loop degenerates for this
    target, a state does not close it, or two roots nearly meet.
    """
    M, block, own = stack(0.0, 14 * ROW), stack(0.0, 7 * WIDTH), stack(0.0, 7)
    cosines, sines, offs = stack(0.0, MOST), stack(0.0, MOST), stack(0.0, MOST)
    x, P = as_lanes(block), at(M, _RIGHT * ROW + _RIGHT)
    goal = splat(target, x[0])
    A, joints = stack(goal, 6), stack(loop.elements[0], 6)
    close_loop(model, loop, goal, home, A, joints)
    if not _equations(A, joints, M):
        return 0, 0.0
    count, conditioning = 0, 0.0
    for attempt in range(0 if COMPILED else 1, 2):  # Eigenvalues are sure, but take far longer.
        if attempt:
            roots, conditioning = eigen_roots(P, cosines, sines, offs)
        else:
            roots = circle_roots(P, cosines, sines)
            conditioning = 1.0 if roots >= 0 else 0.0
        count = 0
        for i in range(roots):
            if i % WIDTH == 0:
                angle = as_lanes(at(cosines, i))[0], as_lanes(at(sines, i))[0]
                x[6] = _positions(A, joints, M, angle, x)
            read_lane(block, i % WIDTH, 7, own)
            size = abs(own[0]) + abs(own[1]) + abs(own[2]) + abs(own[3]) + abs(own[4]) + abs(own[5])
            if size > _FAR:
                continue
            conditioning *= _is_sound(own[6], size, offs[i], attempt > 0)
            if own[6] < math.inf:
                _write_state(model, joints, own, home, at(states, count * model.dof))
                count += 1
        if conditioning:
            break
    return count, conditioning
