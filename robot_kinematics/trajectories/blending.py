"""The curve through a planned path: straight lines, with corners rounded where that is clear.

From d before a corner to d after it, the slope q′ turns from one line's direction u to the next's
w. Either q″ = (w − u) / 2d throughout or, so that the jerk stays finite, q″ rises steadily from 0
to (w − u) / d and falls again. Both stay inside the corner's triangle, and so within the joints'
limits. d starts as half of the shorter line, and is halved until the blend is proved clear.
"""

import numpy as np
from numpy.typing import NDArray

from .._kernels.ik.paths import TURN_STEP
from ..ik.path_curve import MAX_DEVIATION, PathCurve
from ..joint_space import joint_units
from ..model import Arm
from ..planning.request import tilts_between
from ..planning.result import PlannedPath

_CHORDS = 8  # as which a blend is proved
_HALVINGS = 7
_SAME = 1e-7  # waypoints nearer than this are one
_ALONG = np.linspace(-1, 1, _CHORDS + 1)[:, None, None]


class BlendedCurve(PathCurve):
    """`reach` is each corner's d, or 0 where the arm stops. `spans` has each blend's range of s."""

    def __init__(self, arm: Arm, path: PlannedPath) -> None:
        self.units, self.path = joint_units(arm), path
        self.smooth = bool(np.isfinite(arm.max_jerk).any())
        gaps = np.abs(np.diff(path.q, axis=0) / self.units).max(1)
        self._points = points = path.q[np.append(gaps > _SAME, True)]
        self._sides = np.linalg.norm(np.diff(points, axis=0) / self.units, axis=1)
        self._ways = np.diff(points, axis=0) / self._sides[:, None]
        self.reach = np.minimum(self._sides[:-1], self._sides[1:]) / 2
        self._halved = np.zeros(len(self.reach), int)
        self._fit(np.arange(len(self.reach)))

    def narrow(self, corners: NDArray[np.intp]) -> None:
        """Take these corners more tightly."""
        self._halved[corners] += 2
        self.reach[corners] /= 4
        self._fit(corners)

    def _fit(self, corners: NDArray[np.intp]) -> None:
        while len(corners):
            self.reach[corners[self._halved[corners] > _HALVINGS]] = 0.0
            corners = corners[self.reach[corners] > 0]
            corners = corners[~self._usable(corners)]
            self._halved[corners] += 1
            self.reach[corners] /= 2
        self._lay_out()

    def _usable(self, corners: NDArray[np.intp]) -> NDArray[np.bool_]:
        path, d = self.path, self.reach[corners, None]
        u, turn = self._ways[corners], np.diff(self._ways, axis=0)[corners]
        x = _ALONG
        bulge = np.maximum(x, 0) + (1 - abs(x)) ** 3 / 6 if self.smooth else (1 + x) ** 2 / 4
        states = self._points[corners + 1] + d * (x * u + bulge * turn)
        usable = np.ones(len(corners), bool)
        if path.collisions and len(corners):
            bend = np.abs(turn) * d * (1 if self.smooth else 0.5)
            strays = bend / (2 * _CHORDS**2) + 2 * MAX_DEVIATION * self.units
            clear = path.collisions.is_clear(states[:-1], states[1:], path.collision_margin, strays)
            usable = clear.all(0)
        if path.upright and len(corners):
            tilts = tilts_between(path.arm, path.q[0], states.reshape(-1, states.shape[2]))
            tilts = tilts.reshape(_CHORDS + 1, -1)
            usable &= tilts.max(0) + np.abs(np.diff(tilts, 2, axis=0)).max(0) <= path.upright
        return usable

    def _lay_out(self) -> None:
        """Each line is followed by the two halves of a blend, and all are cut into short pieces."""
        points, ways, none = self._points, self._ways, 0 * self._ways
        if not len(ways):
            self.q = points
            return
        d = np.append(self.reach, 0.0)
        before, turn = np.append(0.0, self.reach), np.diff(ways, axis=0, append=ways[-1:])
        D, per_d = d[:, None], turn / np.where(d > 0, d, 1.0)[:, None]
        ramp = per_d / np.where(d > 0, 6 * d, 1.0)[:, None] if self.smooth else none
        bends = (none, per_d / 2) if self.smooth else (per_d / 4, per_d / 4)
        middle = points[1:] + D * turn / (6 if self.smooth else 4)
        terms = np.array(
            [
                (points[:-1] + before[:, None] * ways, ways, none, none),
                (points[1:] - D * ways, ways, bends[0], ramp),
                (middle, ways + turn / 2, bends[1], -ramp),
            ]
        )
        lengths = np.column_stack([self._sides - before - d, d, d]).ravel()
        counts = np.where(lengths > 1e-12, np.ceil(lengths / TURN_STEP), 0).astype(int)
        firsts = counts.cumsum() - counts
        self.lengths = (lengths / np.maximum(counts, 1)).repeat(counts)
        self.s = np.append(0.0, self.lengths.cumsum())
        x = (self.s[:-1] - self.s[firsts].repeat(counts))[:, None]
        c0, c1, c2, c3 = terms.transpose(1, 2, 0, 3).reshape(4, len(lengths), -1).repeat(counts, 1)
        slope, half_bend = c1 + x * (2 * c2 + 3 * x * c3), c2 + 3 * x * c3
        self.terms = np.array([c0 + x * (c1 + x * (c2 + x * c3)), slope, half_bend, c3])
        self.q = np.vstack([self.terms[0], points[-1]])
        self.corners = np.zeros(len(self.q), bool)
        self.corners[firsts[::3][before == 0]] = self.corners[-1] = True
        self.spans = self.s[firsts[1:-2:3]], self.s[firsts[3::3]]
