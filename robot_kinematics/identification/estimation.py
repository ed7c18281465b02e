"""Weighted least squares on the unknowns, with its uncertainty.

    minimise  |x|^2 + sum_i w_i (A_i x - b_i)^2

Each row is one joint's torque at one sample, in N m or N, and w_i is one over its variance. The
weights are found again from the errors, several times (iteratively reweighted least squares). The
uncertainty is the larger of what that noise gives and a jackknife over stretches of time.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Array
from .samples import Samples
from .solving import solve_in_cones
from .unknowns import Unknowns

STRETCHES = 20  # the recording is cut into this many, in time
_ROUNDS = 6
_OUTLIER = 3.0  # standard deviations at which a sample's weight has fallen to a quarter
_QUIETEST = 1e-5  # of a joint's largest torque: no sensor is taken to be better
_BLOCK = 2000  # samples multiplied at once


class Estimate(NamedTuple):
    x: Array
    free: Array  #: x without the demand that it is physically possible
    information: Array
    covariances: tuple[Array, Array]  #: by the noise, and by leaving out one stretch at a time
    noise: Array  #: of one sample, for each joint

    def deviation(self, slopes: Array) -> Array:
        """The standard deviation of each row of `slopes` times x, by the more cautious measure."""
        variances = [np.sum(slopes @ C * slopes, axis=-1) for C in self.covariances]
        return np.sqrt(np.maximum(*variances).clip(0))


def stretch_numbers(count: int) -> NDArray[np.intp]:
    return np.arange(count) * min(STRETCHES, count) // count


def estimate(
    unknowns: Unknowns, samples: Samples, A: Array, b: Array, used: NDArray[np.bool_]
) -> Estimate:
    """Fit A x = b on the `used` entries of b.

    Each joint is weighted by its own noise, sliding and at rest, and a bump counts for little.
    """
    groups = [used & (samples.sliding != 0), used & (samples.sliding == 0)]
    weights = used / (0.01 * unknowns.torques) ** 2
    stretches = stretch_numbers(len(b))
    edges = np.searchsorted(stretches, np.arange(stretches[-1] + 2))
    for round_ in range(_ROUNDS):
        parts = [_normal_equations(A, b, weights, *ends) for ends in pairwise(edges)]
        H = np.eye(unknowns.size) + sum(part[0] for part in parts)
        g = np.sum([part[1] for part in parts], axis=0)
        covariance = np.asarray(np.linalg.inv(H), float)
        free = np.linalg.solve(H, g)
        if round_ == _ROUNDS - 1:
            break
        errors = b - A @ free
        fitted = unknowns.size - np.trace(covariance)
        spare = max(1 - fitted / max(used.sum(), 1), 0.05)  # A fit hides this share of the noise.
        noise = _spread(errors, used, unknowns.torques, 0.01 * unknowns.torques)
        own = [_spread(errors, group, unknowns.torques, noise) for group in groups]
        deviations = np.where(groups[0], *own) / np.sqrt(spare)
        weights = used / (deviations**2 * (1 + (errors / deviations / _OUTLIER) ** 2) ** 2)
    shifts = np.array([np.linalg.solve(H - Hk, g - gk) for Hk, gk in parts])
    shifts -= shifts.mean(axis=0)
    jackknife = shifts.T @ shifts * (1 - 1 / len(parts))
    x = solve_in_cones(H, g, unknowns.cones)
    return Estimate(x, free, H, (covariance, jackknife), noise / np.sqrt(spare))


def _normal_equations(
    A: Array, b: Array, weights: Array, start: int, stop: int
) -> tuple[Array, Array]:
    size = A.shape[-1]
    H, g = np.zeros((size, size)), np.zeros(size)
    for first in range(start, stop, _BLOCK):
        rows = slice(first, min(first + _BLOCK, stop))
        roots = np.sqrt(weights[rows])
        weighted = (A[rows] * roots[:, :, None]).reshape(-1, size)
        H += weighted.T @ weighted
        g += weighted.T @ (b[rows] * roots).ravel()
    return H, g


def _spread(errors: Array, chosen: NDArray[np.bool_], torques: Array, otherwise: Array) -> Array:
    """Each joint's standard deviation, from the size that four in five of its errors stay below."""
    spreads = [
        np.quantile(np.abs(column[rows]), 0.8) / 1.28 if rows.sum() >= 5 else default
        for column, rows, default in zip(errors.T, chosen.T, otherwise)
    ]
    return np.maximum(spreads, _QUIETEST * torques)
