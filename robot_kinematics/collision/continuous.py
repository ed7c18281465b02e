"""Proves that a curve is clear at every instant, or finds the first place where it may not be.

The curve is given as cubics q(u) = c₀ + c₁ u + c₂ u² + c₃ u³ for u from 0 to 1, in rad or m. A part
of width h stays within h² max |q''| / 8 of its chord, so it is clear if all that near the chord is
(see `proofs`). A part that is not is split.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._kernels.collision.trees import BLOCKED
from ..arrays import Array, batch_shape, check_finite
from ..evaluation import joint_vectors
from ..model import Arm
from .scene import Scene

_SPLITS = 5  # into quarters, so a step of 5 mm ends in parts of 5 µm
_FULL_LEEWAY = 2  # splits after which the leeway is quartered too
_AT_ONCE = 256  # cubics
_DOUBTS = 8  # parts that are split together
_QUARTERS = np.array([-3, -1, 1, 3]) / 4  # their middles, in half widths of the whole


class Doubt(NamedTuple):
    """The first place that could not be proved clear."""

    cubic: int
    u: float
    pair: int | None  #: None if the time ran out


def read_lines(
    arm: Arm, start: ArrayLike, end: ArrayLike, deviation: ArrayLike | None
) -> tuple[tuple[int, ...], list[Array]]:
    """The shape of the batch, and each of the three with a row for each line."""
    given = {
        "start": start,
        "end": end,
        "deviation": np.zeros(arm.dof) if deviation is None else deviation,
    }
    arrays = {name: joint_vectors(arm, name, value) for name, value in given.items()}
    for name, array in arrays.items():
        check_finite(name, array)
    shape = batch_shape({name: array.shape[:-1] for name, array in arrays.items()})
    full = (*shape, arm.dof)
    return shape, [np.broadcast_to(array, full).reshape(-1, arm.dof) for array in arrays.values()]


class MotionCheck:
    """`leeway` is how far each joint may stray from the cubics, as a part of the one asked for."""

    def __init__(self, scene: Scene, leeway: Array, late: Callable[[], bool]) -> None:
        self._scene, self._asked, self._late = scene, leeway, late
        self.max_margins = scene.table["max_margin"]
        self.leeway = 1.0

    def first_doubt(self, cubics: Array, distances: Array) -> Doubt | None:
        """`cubics` is (4, count, joints), and each pair must stay beyond one of `distances`."""
        self._cubics, self._distances = cubics, distances
        self._prover = self._scene.prover.with_max_margins(np.arange(len(distances)), distances)
        for first in range(0, cubics.shape[1], _AT_ONCE):
            some = np.arange(first, min(first + _AT_ONCE, cubics.shape[1]))
            if doubt := self._check(some, np.full(len(some), 0.5), 0):
                return doubt
        return None

    def _check(self, cubics: NDArray[np.intp], middles: Array, splits: int) -> Doubt | None:
        """The parts about `middles` of those cubics, in order."""
        if splits and self._late():
            return Doubt(int(cubics[0]), 0.0, None)
        half, leeway = 0.5 / 4**splits, min(4.0 ** (_FULL_LEEWAY - splits), 1.0)
        self.leeway = min(self.leeway, leeway)
        u, (c0, c1, c2, c3) = middles[:, None] + [[[-half]], [[half]]], self._cubics[:, cubics]
        starts, ends = c0 + u * (c1 + u * (c2 + u * c3))
        strays = half**2 * np.abs(c2 + 3 * u * c3).max(axis=0) + leeway * self._asked
        verdicts = self._prover.lines(starts, ends, strays, self._distances.max(initial=0.0))
        doubtful = np.flatnonzero(verdicts == BLOCKED)
        for first in range(0, len(doubtful), _DOUBTS):
            rows = doubtful[first : first + _DOUBTS]
            if splits == _SPLITS:
                row = rows[0]
                return Doubt(int(cubics[row]), float(middles[row]), self._worst_pair(ends[row]))
            quarters = (middles[rows, None] + half * _QUARTERS).ravel()
            if doubt := self._check(cubics[rows].repeat(4), quarters, splits + 1):
                return doubt
        return None

    def _worst_pair(self, q: Array) -> int:
        """Without a margin the true shapes count, and not the convex pieces that enclose them."""
        probe, pairs, distances = self._scene.probe(), self._scene.pairs, self._distances
        near = probe.nearest(q, distances.max() + self._scene.arm.length / 10)
        near = [probe.exact(c) if pairs[c.pair].exact or not distances[c.pair] else c for c in near]
        return min(near, key=lambda contact: contact.distance - distances[contact.pair]).pair
