"""Packs bodies into the records of `_kernels.collision.scene`."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._kernels.collision.scene import Hull, Solid
from ..arrays import Array
from ..model.packing import packed_transform
from .covers import primitive_box
from .solids import CORNERS, Body, Piece


@functools.lru_cache(maxsize=1024)
def pack_body(body: Body) -> Solid:
    pieces = [
        Hull(
            **_enclosure([piece]),
            vertex_count=len(piece.vertices),
            vertices=_placed(piece, piece.vertices).T,
            radius=piece.radius,
            slack=piece.slack,
            core=_placed(piece, piece.core),
            core_radius=piece.core_radius,
            frame=packed_transform(piece.frame),
        )
        for piece in body.pieces
    ]
    bounds = pieces[0] if len(pieces) == 1 else Hull(**_enclosure(body.pieces))
    return Solid(carrier=body.carrier, bounds=bounds, count=len(pieces), pieces=pieces)


def _placed(piece: Piece, points: Array) -> Array:
    return points @ piece.frame[:3, :3].T + piece.frame[:3, 3]


def _enclosure(pieces: Sequence[Piece]) -> dict[str, Any]:
    """A box, along the first piece's axes or the principal ones, and a sphere."""
    frame = pieces[0].frame
    if not len(pieces[0].vertices):
        return {"box": packed_transform(frame), "reach": math.inf}
    padded = [p.vertices[:, None] + (p.radius * CORNERS if p.radius else 0.0) for p in pieces]
    points = np.vstack([_placed(p, v.reshape(-1, 3)) for p, v in zip(pieces, padded)])
    axes = frame[:3, :3]
    if len(pieces) > 1 or primitive_box(pieces[0]) is None:
        principal = np.linalg.eigh(np.cov(points.T, bias=True))[1]
        axes = min(axes, principal, key=lambda R: np.prod(np.ptp(points @ R, axis=0)))
    low, high = (points @ axes).min(axis=0), (points @ axes).max(axis=0)
    centre = axes @ (low + high) / 2
    reach = np.linalg.norm(points - centre, axis=1).max()
    return {"box": ((axes * (high - low) / 2).T, centre), "reach": reach}
