"""The most probable x, its covariance, and the measurements that are outliers.

    minimise  sum_i w_i r_i(x)^T N_i^-1 r_i(x) + sum_k (x_k / s_k)^2

by Gauss-Newton, with r as in `chain`. The prior s keeps what the data cannot determine as the model
has it. Neither s nor the noise N is given: both are re-estimated at each step by maximising the
evidence (MacKay, "Bayesian Interpolation", 1992). A measurement is judged by how well the others
predict it. At first its weight w falls smoothly with that error; then an F test keeps or drops it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri

from ..arrays import Array
from .chain import Chain, Prior, residuals
from .noise import Noise

_SMOOTH_STEPS, _PLAIN_STEPS, _MOST_STEPS = 12, 15, 60  # until: the F test; all noise; giving up
_FALSE_ALARM = 0.005  # the chance that a set of good measurements loses one
_SUSPECT = 5.0  # times the median squared distance: the weight has fallen to a quarter
_WIDE, _FIRST, _USUAL = 10.0, 0.02, 0.001  # priors in arm lengths or rad: free, at first, typical
_FOLDS = 25


class Estimate(NamedTuple):
    x: Array
    root: Array  #: the covariance of x is root root^T
    inliers: NDArray[np.bool_]
    residuals: Array
    held_out: Array  #: each row's residual under a fit that did not see its pose


def estimate(chain: Chain, measured: Array, poses: NDArray[np.intp]) -> Estimate:
    """`poses` numbers the rows so that those of one pose share a number."""
    x, weights, units = np.zeros(len(chain.priors)), np.ones(len(measured)), prior_units(chain)
    prior = units * np.select(
        [chain.priors == Prior.FIXED, chain.priors == Prior.FREE], [0.0, _WIDE], _FIRST
    )
    shrunk = chain.priors > Prior.FREE
    T, J = chain.linearise(x)
    r = residuals(measured, T)
    size = r.shape[1]
    noise, change = Noise(chain, r), 1.0
    if not (chain.priors == Prior.FREE).any():  # The model itself is then a guess to judge by.
        weights = _smooth_weights(((noise.whitening() @ r[..., None]) ** 2).sum(axis=(1, 2)))
    for number in range(_MOST_STEPS):
        if number == _PLAIN_STEPS:
            noise.add_sources()
        W = noise.whitening()
        A, b = W @ J[:, :size] * prior, (W @ r[..., None])[..., 0]
        pull = np.divide(x, prior, out=np.zeros_like(x), where=shrunk)
        step, root = _solve(A, b, weights, pull)
        x = x + prior * step
        T, J = chain.linearise(x)
        r = residuals(measured, T)
        G = A @ root
        leverages = G @ G.swapaxes(1, 2)
        errors = (W @ r[..., None])[..., 0]
        distances = _left_out_distances(errors, leverages, weights)
        if number < _SMOOTH_STEPS:
            new = _smooth_weights(distances)
        elif number == _SMOOTH_STEPS:
            new = (weights > 0.25).astype(float)
        else:
            new = _tested_weights(distances, errors, leverages, weights)
        still = np.abs(A @ step).max() < 0.02 and change < 0.01 and np.array_equal(new, weights)
        if (still and number > _PLAIN_STEPS) or number == _MOST_STEPS - 1:
            break
        change = noise.update(W, errors, leverages, weights)
        prior = _prior(chain.priors, x / units, prior / units, root) * units
        weights = new
    held_out = r.copy()
    folds = poses * _FOLDS // (poses.max() + 1)  # Neighbours in a dense recording go together.
    for fold in np.unique(folds):
        out = folds == fold
        # Without some rows, x moves by -root (I - G^T G)^-1 G^T e, over those rows.
        own = (G[out] * weights[out, None, None]).reshape(-1, len(x))
        rest = np.eye(len(x)) * (1 + 1e-12) - own.T @ own
        move = root @ np.linalg.solve(rest, own.T @ errors[out].ravel())
        held_out[out] += J[out, :size] @ (prior * move)
    return Estimate(x, prior[:, None] * root, weights > 0, r, held_out)


def prior_units(chain: Chain) -> Array:
    """The arm's length for each shift in x, and 1 for each rotation."""
    return np.tile(np.repeat([chain.arm.length, 1.0], 3), len(chain.unknowns))


def _solve(A: Array, b: Array, weights: Array, pull: Array) -> tuple[Array, Array]:
    """The y with the least |A y - b|^2 + |y + pull|^2, and a root of its covariance."""
    count = len(pull)
    rows = np.concatenate([A, b[..., None]], axis=-1) * np.sqrt(weights)[:, None, None]
    rows = np.vstack([rows.reshape(-1, count + 1), np.c_[np.eye(count), -pull]])
    R = np.asarray(np.linalg.qr(rows, "r"))
    root = np.linalg.inv(R[:count, :count])
    return root @ R[:count, count], root


def _left_out_distances(errors: Array, leverages: Array, weights: Array) -> Array:
    """Each row's squared Mahalanobis distance from what the other rows predict."""
    one, w = np.eye(errors.shape[1]), weights[:, None, None]
    spread = ((1 + 1e-9) * one - w * leverages) @ (one + (1 - w) * leverages)
    return np.abs((errors * np.linalg.solve(spread, errors[..., None])[..., 0]).sum(axis=1))


def _smooth_weights(distances: Array) -> Array:
    return (1 + distances / (_SUSPECT * np.median(distances) + 1e-12)) ** -2


def _tested_weights(distances: Array, errors: Array, leverages: Array, weights: Array) -> Array:
    """1 for each row whose distance the others' scatter explains, else 0."""
    size = errors.shape[1]
    freedom = weights @ (size - np.trace(leverages, axis1=1, axis2=2))
    squares = max(weights @ (errors**2).sum(axis=1), freedom) - weights * distances
    others = freedom - size * weights
    limit = fdtri(size, others.clip(0.5), 1 - _FALSE_ALARM / len(weights))
    return ((others < 1) | (distances * others <= size * limit * squares)).astype(float)


def _prior(kinds: NDArray[np.intp], x: Array, prior: Array, root: Array) -> Array:
    """Each kind's deviation, from its values and the number of them that the data determine."""
    determined = 1 - (root**2).sum(axis=1)
    sizes = np.sqrt(
        (np.bincount(kinds, x**2, len(Prior)) + _USUAL**2 / 2)
        / (np.bincount(kinds, determined, len(Prior)) + 1 / 2)
    )
    # The kinds with few members are no better made than the links.
    sizes[Prior.TRAVEL :] = sizes[Prior.TRAVEL :].clip(sizes[Prior.SHIFT])
    return np.where(kinds > Prior.FREE, sizes[kinds], prior)
