"""Checks a path for collisions: along its curve, and along the straight lines between its samples.

The curve is checked with some leeway about it, within which `time_path` then stays.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Array
from ..collision.model import MARGIN_BORDER
from .options import Options
from .path_curve import MAX_DEVIATION, PathCurve

if TYPE_CHECKING:
    from ..collision import CollisionModel


class Clearance(NamedTuple):
    """How far a path is clear."""

    reached: int  #: the number of samples before the stop
    leeway: float = MAX_DEVIATION
    place: float = 0.0  #: where it stops: 2.5 is halfway from sample 2 to sample 3
    pair: tuple[str, str] | None = None  #: what stops it, unless the time ran out


def clearance_of(options: Options, collisions: "CollisionModel", samples: Array) -> Clearance:
    """A pair that starts inside the margin may leave it, if it comes no nearer meanwhile."""
    arm, margin = options.arm, options.collision_margin
    if touching := collisions.colliding_pair(samples[0]):
        return Clearance(0, pair=touching)
    curve = PathCurve(arm, samples)
    cubics = np.zeros((4, len(curve.lengths), 2, arm.dof))  # each piece, then its chord
    cubics[:, :, 0] = curve.terms * curve.lengths[:, None] ** np.arange(4)[:, None, None]
    cubics[:2, :, 1] = curve.q[:-1], np.diff(curve.q, axis=0)

    check = collisions._motion_check(MAX_DEVIATION * curve.units, lambda: options.late)
    usual = np.minimum(check.max_margins, margin)
    leaving, outside = usual.copy(), 0
    if margin and collisions.in_collision(samples[0], margin + MARGIN_BORDER):
        pairs, kept = collisions._leaving_margins(samples[0], margin)
        leaving[pairs] = kept
        inside = collisions.in_collision(curve.q, margin + MARGIN_BORDER)
        outside = len(inside) if inside.all() else int(inside.argmin()) + 1
    for first, last, distances in ((0, outside, leaving), (outside, None, usual)):
        if doubt := check.first_doubt(cubics[:, first:last].reshape(4, -1, arm.dof), distances):
            piece = first + doubt.cubic // 2
            place = float(np.interp(doubt.u, (0, 1), curve.places[piece : piece + 2]))
            pair = None if doubt.pair is None else collisions.pairs[doubt.pair]
            return Clearance(int(curve.places[piece]) + 1, place=place, pair=pair)
    return Clearance(len(samples), MAX_DEVIATION * check.leeway)
