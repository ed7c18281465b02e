"""The covariance of each measurement, as a sum of sources whose sizes the residuals show.

    N_i = sum_k v_k B_ki

Positions and rotations each have a plain source, alike in all directions. Four more count only
where the data call for them: a camera's greater error in depth, and in tilt; rotations about the
sensor, which move a distant marker too; and errors of the joints. The variances v maximise the
restricted likelihood, by a fixed-point update. All is in the sensor's axes, in m and rad.
"""

import numpy as np

from ..arrays import Array
from ..frames import reexpress_jacobian, shift_jacobian
from ..joint_space import joint_units
from ..kinematics import forward_kinematics, jacobian
from .chain import Chain

_QUIETEST = 1e-7  # m and rad: no instrument is taken to be better
_PLAIN_SHARE = 0.01  # of the variance is always alike in all directions, so that no row rules
_EVIDENCE = 3.0  # degrees of freedom that a further source must explain, or it fades


class Noise:
    """Starts with the plain sources alone, at the median size of the residuals `r`."""

    def __init__(self, chain: Chain, r: Array) -> None:
        size = r.shape[1]
        self._plain = size // 3
        self._sources = _sources(chain, size)
        self._sizes = (
            self._sources.mean(axis=1).diagonal(0, 1, 2).reshape(-1, self._plain, 3).mean(2)
        )
        self._variances = np.zeros(len(self._sources))
        self._variances[: self._plain] = np.median((r.reshape(len(r), -1, 3) ** 2).mean(2), axis=0)
        self._variances[: self._plain] += _QUIETEST**2

    def whitening(self) -> Array:
        """For each row, the W with W N W^T = I."""
        return np.linalg.inv(np.linalg.cholesky(np.tensordot(self._variances, self._sources, 1)))

    def add_sources(self) -> None:
        """Let each further source start as large as the plain ones allow."""
        plain, further = self._variances[: self._plain], self._sizes[self._plain :]
        self._variances[self._plain :] = 1 / (further / plain).max(axis=1).clip(1e-30)
        self._variances[self._plain :] *= further.any(axis=1)

    def update(self, W: Array, errors: Array, leverages: Array, weights: Array) -> float:
        """From a fit's whitened errors and leverages. Returns the largest relative change of N."""
        w, back = weights[:, None, None], W.swapaxes(1, 2)
        pulls = back @ errors[..., None]
        seen = w * pulls * pulls.swapaxes(1, 2)
        expected = w * back @ (np.eye(W.shape[1]) - w * leverages) @ W
        found, freedom = (
            self._variances * np.tensordot(self._sources, M, 3) for M in (seen, expected)
        )
        freedom[self._plain :] += _EVIDENCE
        new = self._variances * found / freedom.clip(1e-3)
        totals = new @ self._sizes + _QUIETEST**2
        new[: self._plain] = new[: self._plain].clip(_PLAIN_SHARE * totals + _QUIETEST**2)
        change = (np.abs(new - self._variances) @ self._sizes / totals).max()
        self._variances = new
        return float(change)


def _sources(chain: Chain, size: int) -> Array:
    """B, (sources, n, size, size), the plain ones first."""
    arm, states = chain.arm, chain.states
    sensor, marker = (forward_kinematics(arm, states, f) for f in (chain.sensor, chain.marker))
    R_sensor_base, lever = sensor[:, :3, :3].swapaxes(1, 2), (marker - sensor)[:, :3, 3]
    of_sensor = shift_jacobian(jacobian(arm, states, chain.sensor), lever)
    joints = reexpress_jacobian(jacobian(arm, states, chain.marker) - of_sensor, R_sensor_base)
    axes = np.tile(np.eye(6), (len(states), 1, 1))
    twists = [axes[..., :3], axes[..., 2:3], joints * joint_units(arm)]
    if size == 6:
        about_sensor = shift_jacobian(axes[..., 3:], (R_sensor_base @ lever[..., None])[..., 0])
        twists[1:1] = axes[..., 3:], axes[..., 3:5], about_sensor
    return np.array([V[:, :size] @ V[:, :size].swapaxes(1, 2) for V in twists])
