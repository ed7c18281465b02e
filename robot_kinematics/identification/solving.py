"""Least squares over matrices that must stay positive definite.

    minimise  x^T H x / 2 - g^T x   such that   M_k(x) = M_k0 + sum_i x_i M_ki  is positive definite

The problem is convex. It is solved by Newton's method on a log-determinant barrier. Boyd and
Vandenberghe, "Convex Optimization" (2004), chapter 11.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Array

_LAST_WEIGHT = 1e-5  # of the barrier; the cost is a chi-square, so this moves nothing that shows
_NEWTON_STEPS = 50


class Cone(NamedTuple):
    """The matrix `base` + sum of x[`columns`] times `slopes`. It is definite at x = `inside`."""

    columns: slice
    base: Array
    slopes: Array
    inside: Array

    def at(self, x: Array) -> Array:
        return self.base + np.tensordot(x[self.columns], self.slopes, 1)


def solve_in_cones(H: Array, g: Array, cones: Sequence[Cone]) -> Array:
    free = np.asarray(np.linalg.solve(H, g), float)
    if _barrier(free, cones) < np.inf:
        return free
    x = free.copy()
    for cone in cones:
        x[cone.columns] = cone.inside
    weight = max(float((x - free) @ H @ (x - free)), 1.0)
    while weight > _LAST_WEIGHT:
        weight /= 10
        x = _centre(H / weight, free, cones, x)
    return x


def _barrier(x: Array, cones: Sequence[Cone]) -> float:
    try:
        return -2 * sum(np.log(np.linalg.cholesky(cone.at(x)).diagonal()).sum() for cone in cones)
    except np.linalg.LinAlgError:
        return np.inf


def _centre(H: Array, free: Array, cones: Sequence[Cone], x: Array) -> Array:
    for _ in range(_NEWTON_STEPS):
        pull = H @ (x - free)
        gradient, hessian = pull.copy(), H.copy()
        for cone in cones:
            slopes = np.linalg.inv(cone.at(x)) @ cone.slopes
            gradient[cone.columns] -= np.einsum("kii->k", slopes)
            hessian[cone.columns, cone.columns] += np.einsum("aij,bji->ab", slopes, slopes)
        step = -np.linalg.solve(hessian, gradient)
        if -gradient @ step < 1e-2:
            break
        before = _barrier(x, cones)
        while (
            step @ (pull + H @ step / 2) + _barrier(x + step, cones) - before > gradient @ step / 4
        ):
            step = step / 2
            if not np.abs(step).max() > 1e-16:
                return x
        x = x + step
    return x
