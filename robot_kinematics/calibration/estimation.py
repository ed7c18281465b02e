"""The most probable x, its covariance, and the measurements that are outliers.

    minimise  sum_i w_i r_i(x)^T N^-1 r_i(x) + sum_k (x_k / s_k)^2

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

_SMOOTH_STEPS, _MOST_STEPS = 12, 60
_FALSE_ALARM = 0.005  # the chance that a set of good measurements loses one
_SUSPECT = 5.0  # times the median squared distance: the weight has fallen to a quarter
_QUIETEST = 1e-7  # m and rad: no instrument is taken to be better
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
    squares = np.median((r.reshape(len(r), -1, 3) ** 2).mean(axis=2), axis=0)
    noise = np.diag(np.repeat(squares + _QUIETEST**2, 3))
    if not (chain.priors == Prior.FREE).any():  # The model itself is then a guess to judge by.
        weights = _smooth_weights((r**2 / noise.diagonal()).sum(axis=1))
    for number in range(_MOST_STEPS):
        whiten = np.linalg.inv(np.linalg.cholesky(noise))
        A, b = whiten @ J[:, :size] * prior, r @ whiten.T
        pull = np.divide(x, prior, out=np.zeros_like(x), where=shrunk)
        step, root = _solve(A, b, weights, pull)
        x = x + prior * step
        T, J = chain.linearise(x)
        r = residuals(measured, T)
        G = A @ root
        leverages = G @ G.swapaxes(1, 2)
        errors = r @ whiten.T
        distances = _left_out_distances(errors, leverages, weights)
        if number < _SMOOTH_STEPS:
            new = _smooth_weights(distances)
        elif number == _SMOOTH_STEPS:
            new = (weights > 0.25).astype(float)
        else:
            new = _tested_weights(distances, errors, leverages, weights)
        still = np.abs(A @ step).max() < 0.02 and np.array_equal(new, weights)
        if (still and number > _SMOOTH_STEPS + 1) or number == _MOST_STEPS - 1:
            break
        noise = _noise(r, np.linalg.inv(whiten), leverages, weights)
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


def _noise(r: Array, root: Array, leverages: Array, weights: Array) -> Array:
    """The covariance of one measurement, from the residuals and what the fit absorbed of them.

    Positions and rotations each have a scale. A camera is worse in depth than across, so the shape
    is the residuals' too, as far as they show one: the oracle approximating shrinkage of Chen,
    Wiesel, Eldar and Hero (2010).
    """
    size, count = r.shape[1], weights.sum()
    absorbed = np.tensordot(weights**2, leverages, 1)
    scatter = r.T * weights @ r
    fitted = (root @ absorbed @ np.linalg.inv(root)).diagonal().reshape(-1, 3).sum(axis=1)
    variances = scatter.diagonal().reshape(-1, 3).sum(axis=1) / (3 * count - fitted).clip(0.5)
    scales = np.repeat(np.sqrt(variances + _QUIETEST**2), 3)
    S = scatter + root @ absorbed @ root.T + count * _QUIETEST**2 * np.eye(size)
    blocks = np.repeat(np.sqrt(S.diagonal().reshape(-1, 3).mean(axis=1)), 3)
    S = S / np.outer(blocks, blocks)
    square, samples = np.vdot(S, S), max(count - fitted.sum() / size, 1.0)
    excess = (samples + 1 - 2 / size) * max(square - size, 1e-12)
    share = min(((1 - 2 / size) * square + size**2) / excess, 1.0)
    return ((1 - share) * S + share * np.eye(size)) * np.outer(scales, scales)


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
