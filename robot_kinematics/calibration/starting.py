"""Finds the sensor's and the marker's poses roughly, with no first guess.

Gauss-Newton with Cauchy weights runs from the 24 rotations of a cube at once, and the least median
residual wins. Unlike the closed forms of AX = YB, this also serves points, parallel axes and data
with outliers.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array
from ..kinematics import forward_kinematics
from ..orientation import vector_from_rotation
from .chain import Prior, residuals, with_origins
from .unknowns import Setup

_ROWS = 40  # of the measurements are enough for this
_STEPS = 20
_LONGEST_TURN = 0.7  # rad in one step
_LEVER = 0.3  # arm lengths that count as much as a radian


def place_frames(setup: Setup, states: Array, measured: Array) -> tuple[Setup, float]:
    """`setup` with its free frames near their true poses, and the median residual in rad."""
    if not setup.free:
        return setup, 0.0
    rows = np.random.default_rng(0).permutation(len(states))[:_ROWS]
    chain, measured = setup.chain(states[rows], geometry=False), measured[rows]
    size, lever = 6 if setup.poses else 3, _LEVER * setup.arm.length
    units = np.repeat([lever, 1.0], 3)
    scales = np.tile(units, len(chain.unknowns))
    free = chain.priors == Prior.FREE
    free.reshape(-1, 6)[:, :3] = True  # A hidden direction is put back afterwards.
    x = np.zeros((24, len(free)))
    if setup.sensor in setup.free and not setup.touches:
        x[:, 3:6] = Rotation.create_group("O").as_rotvec()
    if setup.marker in setup.free and setup.poses:  # Each start fits one orientation exactly.
        own, axes = np.arange(len(x)) % len(rows), chain.unknowns[-1].axes
        T = chain.predict(x)[np.arange(len(x)), own]
        x[:, -3:] = vector_from_rotation(
            (T @ axes)[:, :3, :3].swapaxes(1, 2) @ (measured[own] @ axes)[:, :3, :3]
        )
    for _ in range(_STEPS):
        T, J = chain.linearise(x)
        errors = residuals(measured, T) / units[:size]
        squares = (errors**2).sum(axis=-1, keepdims=True)
        roots = (1 + squares / (np.median(squares, axis=1, keepdims=True) + 1e-18)) ** -0.5
        A = J[..., :size, :] * (roots / units[:size])[..., None] * (scales * free)
        A, b = A.reshape(len(x), -1, len(free)), (roots * errors).reshape(len(x), -1, 1)
        normal = A.swapaxes(1, 2) @ A + 1e-4 * np.eye(len(free))
        step = np.linalg.solve(normal, A.swapaxes(1, 2) @ b).reshape(len(x), -1, 6)
        turn = np.linalg.norm(step[..., 3:], axis=-1).max(axis=1)
        x += step.reshape(x.shape) * scales / np.maximum(turn / _LONGEST_TURN, 1)[:, None]
    errors = residuals(measured, chain.predict(x)) / units[:size]
    medians = np.median(np.linalg.norm(errors, axis=-1), axis=1)
    origins = chain.origins(x[medians.argmin()])
    _restore_hidden(setup, origins, states[0])
    return setup._replace(arm=with_origins(setup.arm, origins)), float(medians.min())


def _restore_hidden(setup: Setup, origins: dict[str, Array], state: Array) -> None:
    """Slide both frames along what no motion shows, until the first is where the model has it."""
    directions, count = setup.hidden()
    joints = [setup.arm.description.parent_joint[name] for name in setup.free]
    R = [forward_kinematics(setup.arm, state, joint.parent)[:3, :3] for joint in joints]
    hidden, first = directions[:, :count], joints[0]
    shift = R[0] @ hidden @ hidden.T @ (first.origin - origins[first.name])[:3, 3]
    for joint, R_base_parent in zip(joints, R):
        origins[joint.name][:3, 3] += R_base_parent.T @ shift
