"""The quickest stop along a trajectory q(t), as the times τₖ to command in the next periods p.

Each τₖ₊₁ is the least for which no joint brakes harder than its limit a:

    −sign(q′) (q(τₖ₊₁) − 2 q(τₖ) + q(τₖ₋₁)) ≤ a p².

There always is one, for to keep the rate Δτ / p ≤ 1 only scales the trajectory's own accelerations
down. For a jerk limit, τ is then averaged over a window. Units are seconds, and radians or metres.
"""

from ..jit.compiler import entry, inline, kernel
from ..jit.primitives import Floats, Matrices, Matrix, Reals, at, stack

_HALVINGS = 16
_ROUNDING = 1.0005


@entry()
def stop_times(
    knots: Floats, terms: Matrices, limits: Matrix, now: float, period: float, window: int,
    share: float, times: Floats,
) -> int:  # fmt: skip
    """Fill `times` with the τ after `now`, and count them. -1 if a limit would be passed.

    `limits` has a row of accelerations, of which it brakes with `share`, and a row of jerks.
    """
    dof = terms.shape[2]
    states = stack(0.0, 4 * dof)
    before, present, after = states, at(states, dof), at(states, 2 * dof)
    lead = now + (window - 1) * period / 2  # An average lags by half its window.
    step, count = period, 0
    tau = lead
    _state(knots, terms, tau - period, before)
    _state(knots, terms, tau, present)
    while step > 0.0 and tau < knots[-1] and count < len(times) - window:
        least, most = 0.0, step
        for halving in range(_HALVINGS):
            step = (least + most) / 2 if halving else 0.0
            _state(knots, terms, tau + step, after)
            if _too_hard(before, present, after, limits, share * period**2):
                least = step
            else:
                most = step
            if most == 0.0:
                break
        step = most
        tau += step
        times[count], count = tau, count + 1
        for k in range(dof):
            before[k] = present[k]
        _state(knots, terms, tau, present)
    ahead = step  # Past the trajectory's end, the clock may run on.
    for i in range(window):
        times[count + i] = tau + ahead * (i + 1) * (tau >= knots[-1])
    count += window
    _average(times, count, window, lead, period)
    return count if _within_limits(knots, terms, limits, now, period, times, count) else -1


@kernel
def _state(knots: Floats, terms: Matrices, t: float, q: Reals) -> None:
    t = min(max(t, knots[0]), knots[-1])
    low, high = 0, len(knots) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if knots[middle] <= t else (low, middle)
    for k in range(terms.shape[2]):
        q[k] = 0.0
        for power in range(terms.shape[1] - 1, -1, -1):
            q[k] = q[k] * (t - knots[low]) + terms[low, power, k]


@inline
def _too_hard(before: Reals, present: Reals, after: Reals, limits: Matrix, scale: float) -> bool:
    for k in range(limits.shape[1]):
        change = after[k] - 2 * present[k] + before[k]
        if change * (present[k] - before[k]) < 0.0 and abs(change) > limits[0, k] * scale:
            return True
    return False


@kernel
def _average(times: Floats, count: int, window: int, lead: float, period: float) -> None:
    """In place, from the end. Before the first, the times ran up to `lead` at the full rate."""
    total = 0.0
    for i in range(count - window, count):
        total += times[i]
    for i in range(count - 1, -1, -1):
        last, gone = times[i], i - window
        times[i] = total / window
        total += (times[gone] if gone >= 0 else lead + (gone + 1) * period) - last


@kernel
def _within_limits(
    knots: Floats, terms: Matrices, limits: Matrix, now: float, period: float, times: Floats,
    count: int,
) -> bool:  # fmt: skip
    dof = terms.shape[2]
    states = stack(0.0, 4 * dof)
    for i in range(-3, count + 2):
        t = now + (i + 1) * period if i < 0 else times[min(i, count - 1)]
        d, c = at(states, (i + 4) % 4 * dof), at(states, (i + 7) % 4 * dof)
        b, a = at(states, (i + 6) % 4 * dof), at(states, (i + 5) % 4 * dof)
        _state(knots, terms, t, d)
        for k in range(dof if i >= 0 else 0):
            if abs(d[k] - 2 * c[k] + b[k]) > _ROUNDING * limits[0, k] * period**2:
                return False
            if abs(d[k] - 3 * c[k] + 3 * b[k] - a[k]) > _ROUNDING * limits[1, k] * period**3:
                return False
    return True
