"""Every solution of a general loop, by Raghavan and Roth's elimination as an eigenproblem.

Z5 keeps its own axis, a point p with a direction l. That line can be reached from both sides:

    Z2 A2 Z3 A3 Z4 A4 (p, l) = A1^-1 Z1^-1 A0^-1 Z0^-1 A5^-1 (p, l)

Fourteen functions of a line are linear in each joint's `Motion`, so three samples a joint fix them.
The right side has eight unknown terms; removing those leaves six equations in joints 2, 3 and 4.
They are quadratic in a tangent t of each. With their multiples by t3 they make a 12 x 12 matrix
M(t2), which must be singular: t2 is an eigenvalue of a 24 x 24 matrix, and M's null vector holds
the powers of t3 and t4.
"""

import math

from .compiler import inline, kernel
from .eigenvalues import eigenvalues, row_reduce
from .layout import DOF
from .loops import SLIDES, carry, chained, close_loop, inverse, motion_of, moved, set_joint
from .primitives import Pointer, at, stack
from .vectors import IDENTITY, Transform, add_scaled, cross, dot, scale, store_vector

MOST = 24  # candidates from one loop

# A joint is at an angle a = _SHIFT + 2 atan(t), and a slider at tan(a / 2). The shift keeps round
# angles, and a slider's infinity, away from t = infinity.
_SHIFT = 0.7391
_SAMPLES = (0.0, 0.5 * math.pi, math.pi)  # t = 0, 1 and infinity
_NEARLY_REAL = 0.01  # such an eigenvalue may be a double root that rounding has split
_DOUBLE = 0.002  # and this near, polishing may find only one of the two
_FAR = 1e3  # no slider is this many arm lengths long
_RIGHT = 8 + 14  # the width of the right side's terms, with an identity beside them


@inline
def _position(angle: float, slides: bool) -> float:
    return math.tan(0.5 * (angle + _SHIFT)) if slides else angle + _SHIFT


@kernel
def _step(T: Transform, position: float, slides: bool, link: Transform) -> Transform:
    return chained(moved(T, motion_of(position, slides), slides), link)


@kernel
def _line_terms(T: Transform, terms: Pointer) -> None:
    """The fourteen functions of T's z axis."""
    l, p = T[2], T[3]
    store_vector(terms, 0, l)
    store_vector(terms, 3, p)
    store_vector(terms, 6, cross(p, l))
    store_vector(terms, 9, add_scaled(scale(l, dot(p, p)), p, -2.0 * dot(p, l)))
    terms[12], terms[13] = dot(p, p), dot(p, l)


@kernel
def _project(T: Transform, right: Pointer, origin: Pointer, rows: int, out: Pointer) -> None:
    """Put T's line through `rows` of the row operations that reduced the right side."""
    terms = stack(0.0, 14)
    _line_terms(T, terms)
    for i in range(rows):
        total = 0.0
        for j in range(14):
            total += right[i * _RIGHT + 8 + j] * (terms[j] - origin[j])
        out[i] = total


@kernel
def _reduce_right(
    A: Pointer, slides: Pointer, right: Pointer, origin: Pointer, pivots: Pointer
) -> float:
    """The right side is `origin`, its first sample, plus a blend of the other eight's offsets."""
    terms = stack(0.0, 14)
    for sample in range(9):
        T = _step(A[5], _position(_SAMPLES[sample // 3], slides[0]), slides[0], A[0])
        T = _step(T, _position(_SAMPLES[sample % 3], slides[1]), slides[1], A[1])
        _line_terms(inverse(T), terms if sample else origin)
        for i in range(14 if sample else 0):
            right[i * _RIGHT + sample - 1] = terms[i] - origin[i]
    for i in range(14):
        for j in range(14):
            right[i * _RIGHT + 8 + j] = 1.0 if i == j else 0.0
    return row_reduce(right, 14, _RIGHT, 8, 8, pivots)


@kernel
def _polynomials(A: Pointer, slides: Pointer, right: Pointer, origin: Pointer, P: Pointer) -> None:
    """Set P[((i * 3 + j) * 3 + k) * 6 + e] to equation e's coefficient of t2^i t3^j t4^k."""
    steps, weights = stack(IDENTITY, 9), stack(0.0, 9)
    for i in range(9):
        k = 2 + i // 3
        position = _position(_SAMPLES[i % 3], slides[k])
        steps[i] = _step(IDENTITY, position, slides[k], A[k])
        weights[i] = 1.0 / (1.0 + position * position) if slides[k] else 1.0
    for sample in range(27):
        i, j, k = sample // 9, 3 + sample // 3 % 3, 6 + sample % 3
        values = at(P, 6 * sample)
        T = chained(chained(steps[i], steps[j]), steps[k])
        _project(T, at(right, 8 * _RIGHT), origin, 6, values)
        for e in range(6):
            values[e] *= weights[i] * weights[j] * weights[k]
    for stride in (6, 18, 54):  # (1 + t^2) f = f(0) + (2 f(1) - f(0) - f(inf)) t + f(inf) t^2
        for start in range(stride, 162, 3 * stride):
            for i in range(start, start + stride):
                P[i] = 2.0 * P[i] - P[i - stride] - P[i + stride]


@kernel
def _matrix(P: Pointer, blend: tuple[float, float, float], M: Pointer, width: int) -> None:
    """Set 12 columns of M to a blend of its three coefficients. Column 3 j + k is t3^j t4^k."""
    for e in range(6):
        for column in range(3):
            M[e * width + 9 + column] = M[(6 + e) * width + column] = 0.0
        for column in range(9):
            c = at(P, 6 * column + e)
            value = blend[0] * c[0] + blend[1] * c[54] + blend[2] * c[108]
            M[e * width + column] = M[(6 + e) * width + 3 + column] = value


@kernel
def _roots(P: Pointer, real: Pointer, imaginary: Pointer) -> float:
    """Every t2. Returns how far M is from being singular for all t2, or 0 on failure."""
    M, H, pivots = stack(0.0, 12 * 36), stack(0.0, 24 * 24), stack(0, 12)
    for power in range(3):
        _matrix(P, IDENTITY[(power + 2) % 3], at(M, 12 * power), 36)
    health = row_reduce(M, 12, 36, 12, 12, pivots)
    if not health > 0.0:
        return 0.0
    for i in range(12):
        for j in range(24):
            H[i * 24 + j] = 1.0 if j == 12 + i else 0.0
            H[(12 + pivots[i]) * 24 + j] = -M[i * 36 + 12 + j]
    return health if eigenvalues(H, 24, real, imaginary) else 0.0


@kernel
def _wrist_angles(P: Pointer, angle: float) -> tuple[float, float]:
    """The angles of joints 3 and 4, given joint 2's, from ratios within M's null vector."""
    M, v, pivots = stack(0.0, 144), stack(0.0, 12), stack(0, 12)
    sin, cos = math.sin(0.5 * angle), math.cos(0.5 * angle)
    _matrix(P, (cos * cos, sin * cos, sin * sin), M, 12)
    row_reduce(M, 12, 12, 12, 11, pivots)
    spare = 66
    for i in range(11):
        spare -= pivots[i]
    if not 0 <= spare < 12:
        return math.nan, math.nan
    v[spare] = 1.0
    for i in range(11):
        v[pivots[i]] = -M[i * 12 + spare]
    sin3 = cos3 = sin4 = cos4 = 0.0
    for i in range(11):
        if i < 9:
            sin3, cos3 = sin3 + 2.0 * v[i] * v[i + 3], cos3 + v[i] ** 2 - v[i + 3] ** 2
        if i % 3 < 2:
            sin4, cos4 = sin4 + 2.0 * v[i] * v[i + 1], cos4 + v[i] ** 2 - v[i + 1] ** 2
    return math.atan2(sin3, cos3), math.atan2(sin4, cos4)


@kernel
def _blended(shares: Pointer, pivots: Pointer, stride: int, slides: bool) -> float:
    """The position of joint 0 (`stride` 3) or 1 (`stride` 1), from the shares of the samples."""
    x0, y0 = x, y = motion_of(_position(0.0, slides), slides)
    for i in range(8):
        own = motion_of(_position(_SAMPLES[(pivots[i] + 1) // stride % 3], slides), slides)
        x, y = x + shares[i] * (own[0] - x0), y + shares[i] * (own[1] - y0)
    return x if slides else math.atan2(y, x)


@kernel
def eliminate(
    model: Pointer, loop: Pointer, target: Transform, home: Pointer, states: Pointer
) -> tuple[int, float]:
    """Write up to `MOST` states to polish. Returns their count and a health from 0 to 1.

    Health is near 0 where the loop degenerates for this target, a state does not close it, or
    two roots nearly meet.
    """
    dof = int(model[DOF])
    A, joints, slides = stack(IDENTITY, 6), stack(0, 6), stack(0, 6)
    right, origin, pivots = stack(0.0, 14 * _RIGHT), stack(0.0, 14), stack(0, 8)
    P, real, imaginary = stack(0.0, 162), stack(0.0, MOST), stack(0.0, MOST)
    x, shares = stack(0.0, 6), stack(0.0, 8)
    close_loop(model, loop, target, home, A, joints)
    for k in range(6):
        slides[k] = int(loop[joints[k] + SLIDES])
    if not _reduce_right(A, slides, right, origin, pivots) > 0.0:
        return 0, 0.0
    _polynomials(A, slides, right, origin, P)
    health, count = _roots(P, real, imaginary), 0
    for root in range(MOST if health > 0.0 else 0):
        off = 2.0 * imaginary[root] / (1.0 + real[root] ** 2)
        if not abs(off) < _NEARLY_REAL:
            continue
        angle = 2.0 * math.atan(real[root]) + off
        angles = (angle,) + _wrist_angles(P, angle)
        T = IDENTITY
        for k in range(2, 5):
            x[k] = _position(angles[k - 2], slides[k])
            T = _step(T, x[k], slides[k], A[k])
        _project(T, right, origin, 8, shares)
        x[0], x[1] = _blended(shares, pivots, 3, slides[0]), _blended(shares, pivots, 1, slides[1])
        rest = _step(_step(A[5], x[0], slides[0], A[0]), x[1], slides[1], A[1])
        last = chained(rest, T)  # Z5^-1
        x[5] = math.atan2(last[1][0], last[0][0])
        size = 0.0
        for k in range(6):
            size += abs(x[k])
        if size > _FAR:
            continue
        gap = carry(last, IDENTITY[2])
        miss = abs(gap[0]) + abs(gap[1]) + abs(gap[2] - 1.0)
        if not miss < 1e-3 * size if off == 0.0 else abs(off) < _DOUBLE:
            health = 0.0
        if miss < math.inf:
            q = at(states, count * dof)
            for k in range(dof):
                q[k] = home[k]
            for k in range(6):
                set_joint(model, at(loop, joints[k]), x[k], q)
            count += 1
    return count, health
