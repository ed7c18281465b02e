"""The fastest way along a path q(s) within acceleration limits.

With x = (ds/dt)², a joint's acceleration is q' x' / 2 + q'' x. On an interval of length l whose
slower end has x₀, the faster end may therefore have (|q'| x₀ + 2 l a) / (|q'| + 2 l |q''|).
`trajectories.speed_profile` gives the units and the sources.
"""

from ..jit.compiler import entry
from ..jit.primitives import Floats, Matrix


@entry(nogil=True)
def limit_acceleration(squares: Floats, lengths: Floats, slopes: Matrix, bends: Matrix) -> None:
    """Lower x = (ds/dt)^2 at the ends of each interval until |q' x' / 2 + q'' x| <= 1 within it.

    `slopes` and `bends` bound |q'| and |q''| on each interval, over each joint's acceleration
    limit. x is linear in s, and must start at or below 1 / |q''|.
    """
    count = len(lengths)
    for sweep in range(2 * count):  # forwards to speed up, then backwards to brake
        i = sweep if sweep < count else 2 * count - 1 - sweep
        known, next = (i, i + 1) if sweep < count else (i + 1, i)
        for k in range(slopes.shape[1]):
            room = slopes[i, k] * squares[known] + 2.0 * lengths[i]
            need = slopes[i, k] + 2.0 * lengths[i] * bends[i, k]
            if need * squares[next] > room:
                squares[next] = room / need
