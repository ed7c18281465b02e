"""The fastest way along a path q(s) within acceleration limits.

With x = (ds/dt)², a joint's acceleration is q' x' / 2 + q'' x. On an interval of length l whose
slower end has x₀, the faster end may therefore have (|q'| x₀ + 2 l a) / (|q'| + 2 l |q''|).
If q'' x surely works against the change of speed, it adds to a instead.
`trajectories.speed_profile` gives the units and the sources. A path is given by the terms c₀ to c₃
of its cubic pieces, as `ik.path_curve` has them.
"""

from ..jit.compiler import entry
from ..jit.primitives import Floats, Matrices, Matrix


@entry(nogil=True)
def evaluate_curve(terms: Matrices, starts: Floats, s: Floats, order: int, values: Matrix) -> None:
    """q, q' or q'' for each s. It is quickest if they rise."""
    piece, last = 0, terms.shape[1] - 1
    for i in range(len(s)):
        while piece < last and s[i] >= starts[piece + 1]:
            piece += 1
        while piece > 0 and s[i] < starts[piece]:
            piece -= 1
        x = s[i] - starts[piece]
        for k in range(terms.shape[2]):
            c1, c2, c3 = terms[1, piece, k], terms[2, piece, k], terms[3, piece, k]
            if order == 0:
                values[i, k] = terms[0, piece, k] + x * (c1 + x * (c2 + x * c3))
            else:
                values[i, k] = c1 + x * (2 * c2 + 3 * x * c3) if order == 1 else 2 * c2 + 6 * x * c3


@entry(nogil=True)
def bound_intervals(terms: Matrices, steps: Floats, bounds: Matrices) -> None:
    """For each interval: the greatest |q'|, the greatest |q''|, and the least rate at which |q'|
    surely rises (or falls, if negative). Every piece has equally many intervals.
    """
    parts = len(steps) // terms.shape[1]
    for piece in range(terms.shape[1]):
        for part in range(parts):
            i = piece * parts + part
            x, step = part * steps[i], steps[i]
            for k in range(terms.shape[2]):
                c2, c3 = terms[2, piece, k], terms[3, piece, k]
                first, last = c2 + 3 * x * c3, c2 + 3 * (x + step) * c3  # q'' / 2
                slope = terms[1, piece, k] + x * (c2 + first)
                middle = slope + step * first  # q' stays among its Bézier control points
                end = middle + step * last
                bounds[0, i, k] = max(abs(slope), abs(middle), abs(end))
                bounds[1, i, k] = 2 * max(abs(first), abs(last))
                least = 2 * min(abs(first), abs(last)) * (first * last > 0.0) * (slope * end > 0.0)
                bounds[2, i, k] = least if first * slope > 0.0 else -least


@entry(nogil=True)
def greatest_shares(values: Matrix, inverse_limits: Floats, shares: Floats) -> None:
    """For each row, the greatest size of a value over its limit. NumPy is slow along short rows."""
    for i in range(len(shares)):
        share = 0.0
        for k in range(len(inverse_limits)):
            share = max(share, abs(values[i, k]) * inverse_limits[k])
        shares[i] = share


@entry(nogil=True)
def limit_acceleration(
    squares: Floats, lengths: Floats, bounds: Matrices, falling: Matrix, limits: Floats
) -> None:
    """Lower x = (ds/dt)^2 at the ends of each interval until |q' x' / 2 + q'' x| <= a within it.

    `bounds` are those of `bound_intervals`, and `falling` takes the place of their |q'| where x
    falls. x is linear in s, and must start at or below a / |q''|.
    """
    count = len(lengths)
    for sweep in range(2 * count):  # forwards to speed up, then backwards to brake
        rising = sweep < count
        i = sweep if rising else 2 * count - 1 - sweep
        known, next = (i, i + 1) if rising else (i + 1, i)
        slower, faster, length = squares[known], squares[next], 2.0 * lengths[i]
        for k in range(len(limits) if faster > slower else 0):
            slope = bounds[0, i, k] if rising else falling[i, k]
            relief = max(-bounds[2, i, k] if rising else bounds[2, i, k], 0.0)
            room = slope * slower + length * (limits[k] + relief * slower)
            need = slope if relief else slope + length * bounds[1, i, k]
            if need * faster > room:
                faster = room / need
        squares[next] = faster
