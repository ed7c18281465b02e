"""Packs bodies into the array that `_kernels.collision.broad_phase` describes."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from .._kernels.collision import broad_phase as fields
from .._kernels.collision.broad_phase import RECORD_SIZE
from ..arrays import Array
from .solids import CORNERS, Body, Piece


def pack_bodies(bodies: Sequence[Body]) -> tuple[Array, list[int]]:
    """The array, and the number of each body's record. Its pieces' records follow that."""
    packed = [_pack_body(body) for body in bodies]
    starts = np.cumsum([0] + [len(records) for records, _ in packed]).tolist()
    records = np.concatenate([np.zeros((0, RECORD_SIZE))] + [records for records, _ in packed])
    sizes = 3 * records[:, fields.VERTEX_COUNT]
    records[:, fields.VERTICES] = records.size + np.cumsum(sizes) - sizes
    return np.concatenate([records.ravel()] + [vertices for _, vertices in packed]), starts[:-1]


@functools.lru_cache(maxsize=1024)
def _pack_body(body: Body) -> tuple[Array, Array]:
    records = np.zeros((1 + len(body.pieces), RECORD_SIZE))
    records[:, fields.CARRIER] = body.carrier
    records[0, fields.PIECES] = len(body.pieces)
    vertices = [_placed(piece, piece.vertices) for piece in body.pieces]
    for record, piece, points in zip(records[1:], body.pieces, vertices):
        _enclose(record, [piece])
        record[fields.VERTEX_COUNT : fields.FRAME] = (
            len(points),
            piece.radius,
            piece.slack,
            *_placed(piece, piece.core),
            piece.core_radius,
        )
        record[fields.FRAME :] = piece.frame[:3].T.ravel()
    _enclose(records[0], body.pieces)
    return records, np.concatenate([points.T.ravel() for points in vertices])


def _placed(piece: Piece, points: Array) -> Array:
    return points @ piece.frame[:3, :3].T + piece.frame[:3, 3]


def _enclose(record: Array, pieces: Sequence[Piece]) -> None:
    """Set the record's box, along the first piece's axes or the principal ones, and its sphere."""
    frame = pieces[0].frame
    if not len(pieces[0].vertices):
        record[fields.BOX : fields.REACH + 1] = (*frame[:3].T.ravel(), math.inf)
        return
    padded = [p.vertices[:, None] + (p.radius * CORNERS if p.radius else 0.0) for p in pieces]
    points = np.vstack([_placed(p, v.reshape(-1, 3)) for p, v in zip(pieces, padded)])
    principal = np.linalg.eigh(np.cov(points.T, bias=True))[1]
    axes = min(frame[:3, :3], principal, key=lambda R: np.prod(np.ptp(points @ R, axis=0)))
    low, high = (points @ axes).min(axis=0), (points @ axes).max(axis=0)
    centre = axes @ (low + high) / 2
    reach = np.linalg.norm(points - centre, axis=1).max()
    record[fields.BOX : fields.REACH + 1] = (*(axes * (high - low) / 2).T.ravel(), *centre, reach)
