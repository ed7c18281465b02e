"""Every angle at which the `resultant`'s matrix is singular, or else a refusal. Compiled only.

Its determinant is a trigonometric polynomial of degree 8, so on each half of the circle it is one
of degree 16 in t = tan(angle / 2), for t from -1 to 1. That is fitted to samples, and arcs are cut
in eight until each holds one root or none. Where roots cluster, the values sink into the fit's
noise, and that window is sampled and fitted afresh.

A window or an arc is (side, start, width). `side` is 1 or -1, for the half circle.
"""

import math

import numpy as np

from ..jit.compiler import inline, kernel
from ..jit.primitives import LANES, Pointer, Reals, as_lanes, at, if_less, stack
from ..linalg.polynomials import BINOMIALS, DEGREE, SIZE, bracketed_root, sign_changes
from .resultant import determinant

_SAMPLES = 24  # the seven to spare show how much is noise
_WINDOWS = 6
Arc = tuple[float, float, float]
_ALL = 1.0, -1.0, 2.0
_ABOVE_NOISE = 1e2  # so that a root is known to far better than its distance from the next
_NEAR = 0.006  # a complex pair this near the real line may be a double root that rounding split
_SHORT = 0.05  # on a longer arc, a wider pair can look as near
_APART = 2e-5  # nearer roots may be one continuum, split by rounding

_HALVES = np.arange(_SAMPLES) * np.pi / _SAMPLES
_COSINES, _SINES = np.cos(_HALVES), np.sin(_HALVES)


def _fit_matrix() -> np.ndarray:
    """Row i holds the share of sample i in each coefficient, and then in seven residuals."""
    k, norms = np.arange(SIZE), np.sqrt(BINOMIALS)
    U, values, Vt = np.linalg.svd(_COSINES[:, None] ** (DEGREE - k) * _SINES[:, None] ** k * norms)
    return np.ascontiguousarray(np.hstack([U[:, :SIZE] / values @ Vt * norms, U[:, SIZE:]]))


_FIT = _fit_matrix()


@kernel
def _fit(P: Reals, side: float, centre: float, half: float, p: Reals) -> float:
    """Set p in u, where t = centre + half * u, and after it p in -1 / u. Returns its noise.

    That is infinite if the matrix is nearly singular at every sample.
    """
    cosines, samples, regular = stack(0.0, _SAMPLES), stack(0.0, _SAMPLES), False
    for i in range(_SAMPLES):
        cosines[i], samples[i] = _COSINES[i], centre * _COSINES[i] + half * _SINES[i]
    for i in range(_SAMPLES // LANES):
        c, s = as_lanes(cosines)[i], as_lanes(samples)[i]
        square = c * c + s * s
        value, own = determinant(P, ((c * c - s * s) * side / square, 2.0 * side * c * s / square))
        for _ in range(3):
            square *= square
        as_lanes(samples)[i], regular = value * square, regular or own
    largest, noise = 0.0, 1e-14
    for k in range(_SAMPLES):
        p[k], largest = 0.0, max(largest, abs(samples[k]))
    for i in range(_SAMPLES):
        share = samples[i] * (1.0 / largest)
        for k in range(_SAMPLES):
            p[k] += share * _FIT[i, k]
    for k in range(SIZE, _SAMPLES):
        noise += abs(p[k])
    for k in range(SIZE):
        p[SIZE + k] = -p[DEGREE - k] if k % 2 else p[DEGREE - k]
    return noise if regular else math.inf


@inline
def _cut(p: Reals, first: float, width: float, near: float, noise: float, block: Reals) -> None:
    """Set a block for `LANES` arcs: the start, the sign changes, 1 if p stands clear of the noise,
    p at the start, and 1 if p dips."""
    for lane in range(LANES):
        block[lane] = first + lane * width
    own = as_lanes(block)
    own[1], smallest, own[3], own[4] = sign_changes(p, own[0], width, near)
    growth = 1.0 + own[0] * own[0]
    for _ in range(3):
        growth *= growth
    own[2] = if_less(_ABOVE_NOISE * noise * growth, smallest, 1.0, 0.0)


@kernel
def _isolate(
    p: Reals, noise: float, whole: bool, half: float, brackets: Reals, noisy: Pointer[Arc]
) -> tuple[int, int]:
    """Find the arcs of u that hold one root, and the `noisy` ones. Returns how many of each.

    `brackets` has `DEGREE` sides, then as many starts, ends, and values at the start. The first
    count is -1 if a double root cannot be ruled out.
    """
    arcs, block = stack(_ALL, DEGREE), stack(0.0, 5 * LANES)
    starts, changes, distinct = block, at(block, LANES), at(block, 2 * LANES)
    values, dips = at(block, 3 * LANES), at(block, 4 * LANES)
    arcs[0], arcs[1] = _ALL, (-1.0, -1.0, 2.0)
    waiting, count, unclear = 2 if whole else 1, 0, 0
    while waiting:
        waiting -= 1
        side, first, length = arcs[waiting]
        width = length / LANES
        _cut(p if side > 0 else at(p, SIZE), first, width, _NEAR / half, noise, block)
        for lane in range(LANES):
            start = starts[lane]
            maybe_double = dips[lane] and changes[lane] < 2.0 and width * half < _SHORT
            if max(count, waiting, unclear) == DEGREE or (distinct[lane] and maybe_double):
                return -1, 0
            if not distinct[lane]:
                if lane and not distinct[lane - 1]:  # One window for both.
                    unclear -= 1
                    start = noisy[unclear][1]
                noisy[unclear] = side, start, starts[lane] + width - start
                unclear += 1
            elif dips[lane] or changes[lane] > 1.0:
                arcs[waiting] = side, start, width
                waiting += 1
            elif changes[lane]:
                bracket = side, start, start + width, values[lane]
                for k in range(4):
                    brackets[k * DEGREE + count] = bracket[k]
                count += 1
        if length * half < 0.5 * _APART:
            return -1, 0
    return count, unclear


@inline
def _refine(p: Reals, brackets: Reals, count: int, roots: Reals) -> None:
    for first in range(0, count, LANES):
        for i in range(count, first + LANES):  # Idle lanes repeat a root.
            for k in range(4):
                brackets[k * DEGREE + i] = brackets[k * DEGREE]
        own, step = as_lanes(at(brackets, first)), DEGREE // LANES
        coefficients = as_lanes(at(roots, DEGREE))
        for k in range(SIZE):
            coefficients[k] = if_less(0.0, own[0], p[k], p[SIZE + k])
        root = bracketed_root(coefficients, own[step], own[2 * step], own[3 * step])
        as_lanes(at(roots, first))[0] = root


@kernel
def circle_roots(P: Reals, cosines: Reals, sines: Reals) -> int:
    """Set up to `DEGREE` angles. Returns their count.

    It returns -1 if the matrix degenerates, sliders raise the degree, or two roots may be one.
    """
    p, brackets = stack(0.0, 2 * SIZE), stack(0.0, 4 * DEGREE)
    roots = stack(0.0, DEGREE + SIZE * LANES)
    windows, noisy = stack(_ALL, _WINDOWS), stack(_ALL, DEGREE)
    windows[0], done, known, count = _ALL, 0, 1, 0
    while done < known:
        side, start, width = windows[done]
        centre, half = start + 0.5 * width, 0.5 * width
        noise = _fit(P, side, centre, half, p)
        if not noise < (1e-6 if done else 1e-10):
            return -1
        more, unclear = _isolate(p, noise, done == 0, half, brackets, noisy)
        if more < 0 or count + more > DEGREE or known + unclear > _WINDOWS:
            return -1
        _refine(p, brackets, more, roots)
        for i in range(more):
            t = centre + half * roots[i]
            scale = side * brackets[i] / (1.0 + t * t)
            cosines[count + i], sines[count + i] = (1.0 - t * t) * scale, 2.0 * t * scale
        for i in range(unclear):
            own, first, length = noisy[i]
            windows[known + i] = side * own, centre + half * first, half * length
        done, known, count = done + 1, known + unclear, count + more
    for i in range(count):
        for j in range(i):
            if abs(cosines[i] - cosines[j]) + abs(sines[i] - sines[j]) < _APART:
                return -1
    return count
