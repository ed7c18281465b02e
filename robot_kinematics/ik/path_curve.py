"""The curve q(s) through a path's samples, which is checked for collisions and then timed.

s is the distance in joint space, in radians, with sliders counted in arm lengths. Each piece is a
cubic, q(s) = c₀ + c₁ x + c₂ x² + c₃ x³ with x = s − sᵢ. Its slope at a sample is that of the
parabola through the sample and its neighbours (Bessel's), except at a corner, where each side
keeps the slope of its chord.
"""

import math

import numpy as np

from .._kernels.ik.paths import TURN_STEP
from .._kernels.planning.path_speeds import evaluate_curve
from ..arrays import Array
from ..errors import KinematicsError
from ..joint_space import joint_units
from ..model import Arm

MAX_SAMPLES = 1_000_000
MAX_DEVIATION = 1e-4  #: rad or arm lengths that a joint of a timed path may be off the curve

_CORNER = 0.35  # rad of change in direction
_SAME = 1e-7  # samples nearer than this are one


class PathCurve:
    """It stays within the joint limits. Samples that are far apart are joined by straight lines."""

    smooth = False  #: whether q'' is continuous

    def __init__(self, arm: Arm, samples: Array) -> None:
        self.units = units = joint_units(arm)
        #: The states at the pieces' ends, and the place of each among the samples.
        self.q, self.places = q, _ = _evenly_spaced(samples, units)
        chords = q[1:] - q[:-1]
        h = np.sqrt(chords**2 @ units**-2)[:, None]
        chords /= h
        self.lengths = h[:, 0]
        self.corners = np.ones(len(q), bool)  #: both ends count
        self.corners[1:-1] = (chords[:-1] * chords[1:]) @ units**-2 < math.cos(_CORNER)
        slopes = np.zeros(q.shape)
        slopes[1:-1] = (chords[:-1] * h[1:] + chords[1:] * h[:-1]) / (h[:-1] + h[1:])
        # A cubic stays among its Bézier control points, so this keeps it within the joint limits.
        steepest = 3 * np.minimum(q - arm.lower, arm.upper - q)[1:-1] / np.maximum(h[:-1], h[1:])
        slopes[1:-1] = np.maximum(np.minimum(slopes[1:-1], steepest), -steepest)
        leaving = np.where(self.corners[:-1, None], chords, slopes[:-1])
        arriving = np.where(self.corners[1:, None], chords, slopes[1:])
        cubed = (leaving + arriving - 2 * chords) / h**2
        #: c₀ to c₃, with the shape (4, pieces, joints).
        self.terms = np.array([q[:-1], leaving, (chords - leaving) / h - cubed * h, cubed])
        self.s = np.concatenate([[0], self.lengths.cumsum()])

    def at(self, s: Array, order: int = 0) -> Array:
        """q for each s, or its first or second derivative."""
        values = np.empty((len(s), len(self.units)))
        evaluate_curve.call(self.terms, self.s, np.ascontiguousarray(s), order, values)
        return values


def _evenly_spaced(samples: Array, units: Array) -> tuple[Array, Array]:
    """Without repeats, and with states added until no joint moves by more than `TURN_STEP`."""
    gaps = np.abs((samples[1:] - samples[:-1]) / units).max(1)
    counts = np.where(gaps > _SAME, np.ceil(gaps / TURN_STEP - 1e-9), 0)
    if (counts == 1).all():
        return samples, np.arange(float(len(samples)))
    if counts.sum() > MAX_SAMPLES:
        raise KinematicsError(f"the path needs over {MAX_SAMPLES} samples; time it in parts")
    marks, kept = np.unique(np.concatenate([[0], counts.cumsum()]), return_index=True)
    kept[-1] = len(samples) - 1 if len(kept) > 1 else 0
    every = np.arange(marks[-1] + 1)
    columns = [np.interp(every, marks, column) for column in (*samples[kept].T, kept)]
    return np.column_stack(columns[:-1]), columns[-1]
