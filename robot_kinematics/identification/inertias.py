"""A body's ten inertial numbers as one 4x4 matrix, the pseudo-inertia.

J = integral of (r, 1) (r, 1)^T dm. It is linear in the numbers, it moves as T J T^T, and a body
with those numbers can exist exactly if J is positive semidefinite. Wensing, Kim and Slotine,
"Linear matrix inequalities for physically consistent inertial parameter identification" (2018).
"""

import numpy as np

from ..arrays import Array
from ..model import Inertia

UPPER = np.triu_indices(3)
_TENSOR = np.array([[4, 5, 6], [5, 7, 8], [6, 8, 9]])


def _orthonormal_basis() -> Array:
    basis = np.zeros((10, 4, 4))
    for matrix, i, j in zip(basis, *np.triu_indices(4)):
        matrix[i, j] = matrix[j, i] = 1.0 if i == j else 0.5**0.5
    return basis


SYMMETRIC = _orthonormal_basis()


def to_matrix(numbers: Array) -> Array:
    """J for a row of `Arm.inertial_parameters`."""
    tensor, J = numbers[_TENSOR], np.empty((4, 4))
    J[:3, :3] = np.trace(tensor) / 2 * np.eye(3) - tensor
    J[3, :3] = J[:3, 3] = numbers[1:4]
    J[3, 3] = numbers[0]
    return J


def to_numbers(J: Array) -> Array:
    tensor = np.trace(J[:3, :3]) * np.eye(3) - J[:3, :3]
    return np.concatenate([[J[3, 3]], J[:3, 3], tensor[UPPER]])


def to_inertia(J: Array) -> Inertia:
    """The nearest possible body with J's mass and centre."""
    mass = max(float(J[3, 3]), 0.0)
    centre = J[:3, 3] / mass if mass else np.zeros(3)
    spreads, axes = np.linalg.eigh(J[:3, :3] - mass * np.outer(centre, centre))
    spread = axes * spreads.clip(0) @ axes.T
    return Inertia(mass, centre, np.trace(spread) * np.eye(3) - spread)


def from_inertia(inertia: Inertia) -> Array:
    point = np.append(inertia.centre, 1.0)
    J = inertia.mass * np.outer(point, point)
    J[:3, :3] += np.trace(inertia.tensor) / 2 * np.eye(3) - inertia.tensor
    return J
