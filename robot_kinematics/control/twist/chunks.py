"""Joins timed chunks of targets into one curve with a continuous velocity.

Cubics join a chunk's points. Their slopes are central differences, cut to three times the smaller
one-sided one, so that the curve never passes a point (Fritsch and Carlson, "Monotone Piecewise
Cubic Interpolation", 1980). Where a chunk takes over at t₀, the target is

    new(t) + offset(t − t₀),

where the offset is a cubic from old − new, and the difference of their slopes, to zero. A pose is
interpolated as a position and a quaternion.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, as_floats, checked, positive
from ...errors import KinematicsError
from ...orientation import quaternion_from_rotation
from ...spatial import check_transform, from_pose
from ...trajectories.trajectory import Trajectory

_SAME_TIME = 1e-6  # s


class _Piece(NamedTuple):
    start: float  #: when it takes over; its curves count time from here
    curve: Trajectory
    offset: Trajectory | None

    def at(self, time: float) -> tuple[Array, Array]:
        value, slope, _ = self.curve.at(time - self.start)
        if self.offset is None:
            return value, slope
        offset, change, _ = self.offset.at(max(time - self.start, 0.0))
        return value + offset, slope + change


class Chunks:
    """A target that follows timed chunks of poses or of joint positions, as a policy gives them.

    A chunk replaces the one before from its first time on, and the difference between the two fades
    over `blend` seconds. The target comes to rest on the last point. Times are on any one clock.
    """

    def __init__(self, blend: float = 0.1) -> None:
        self._blend = positive("blend", blend)
        self.clear()

    def clear(self) -> None:
        """Forget every chunk."""
        self._pieces: list[_Piece] = []
        self._shape: tuple[int, ...] = ()
        self.end = -math.inf  #: the time of the last point

    def add(
        self, times: ArrayLike, values: ArrayLike, now: float, start: ArrayLike | None = None
    ) -> None:
        """`values` has a 4x4 pose or a vector for each of `times`, some of which may have passed.

        If no chunk lasts until the first of them, the target goes there from where it is `now`.
        For the very first chunk that is `start`, or else its first point.
        """
        given = as_floats("values", values)
        if given.ndim < 2 or not given.size or (self._pieces and given.shape[1:] != self._shape):
            raise KinematicsError(
                f"values has shape {given.shape}; give a pose or a vector for each time, "
                "of the same kind in every chunk"
            )
        now, rows = float(checked("now", now, (1,))[0]), _rows(given)
        when = checked("times", times, (len(rows),))
        if (np.diff(when) <= 0).any():
            raise KinematicsError("a chunk's times must rise")
        takeover = float(when[0]) if now < when[0] <= self.end else now
        old = self._row_at(takeover) if self._pieces else None
        first = (
            old[0] if old else rows[0] if start is None else _rows(as_floats("start", [start]))[0]
        )
        points = np.vstack([checked("start", first, rows.shape[1:]), rows])
        if given.ndim == 3:  # Of q and -q, take the nearer to the one before.
            agree = (points[1:, 3:] * points[:-1, 3:]).sum(axis=1)
            points[1:, 3:] *= np.where(agree < 0, -1.0, 1.0).cumprod()[:, None]
        skip = 0 if when[0] > takeover + _SAME_TIME else 1
        when, points = np.r_[0.0, when - takeover][skip:], points[skip:]
        curve, offset = Trajectory.through(when, points, _slopes(when, points)), None
        if old:
            gaps = [np.array([a - b, 0 * a]) for a, b in zip(old, curve.at(0.0))]
            offset = Trajectory.through(np.array([0.0, self._blend]), *gaps)
        earlier = [piece for piece in self._pieces if piece.start < takeover]
        running = max(sum(piece.start <= now for piece in earlier) - 1, 0)
        self._pieces = [*earlier[running:], _Piece(takeover, curve, offset)]
        self._shape, self.end = given.shape[1:], takeover + float(when[-1])

    def at(self, time: float) -> tuple[Array, Array]:
        """The target and its velocity. For a pose, that is (v, w) in the axes of its parent."""
        if not self._pieces:
            raise KinematicsError("there is no chunk to follow; call add first")
        row, slope = self._row_at(float(time))
        if len(self._shape) == 1:
            return row.copy(), slope.copy()
        size = math.hypot(*row[3:])
        (x, y, z, w), (a, b, c, d) = (row[3:] / size).tolist(), (2 * slope[3:] / size).tolist()
        turn = (  # 2 q' q*
            a * w - d * x + c * y - b * z,
            b * w - d * y + a * z - c * x,
            c * w - d * z + b * x - a * y,
        )
        return from_pose(row[:3], (x, y, z, w)), np.concatenate([slope[:3], turn])

    def _row_at(self, time: float) -> tuple[Array, Array]:
        pieces = self._pieces
        return next((piece for piece in pieces[::-1] if piece.start <= time), pieces[0]).at(time)


def _rows(values: Array) -> Array:
    if values.ndim == 2:
        return checked("values", values, values.shape)
    poses = check_transform("values", values, batch=True).reshape(len(values), 4, 4)
    return np.hstack([poses[:, :3, 3], quaternion_from_rotation(poses[:, :3, :3])])


def _slopes(times: Array, points: Array) -> Array:
    spans, slopes = np.diff(times)[:, None], np.zeros(points.shape)
    if len(spans):
        chords = np.diff(points, axis=0) / spans
        before, after = chords[:-1], chords[1:]
        central = (before * spans[1:] + after * spans[:-1]) / (spans[1:] + spans[:-1])
        most = 3 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
        slopes[0], slopes[1:-1] = chords[0], central.clip(-most, most)
    return slopes
