"""Builds the trees of `_kernels.collision.trees` from the bodies that one carrier holds."""

import functools
import math
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .._kernels.collision.trees import Ball, Box, Mesh, Tree
from .._kernels.jit.records import table_dtype
from ..arrays import Array
from ..model.packing import packed_transform
from .covers import Cover, Fit, enclosing_ball, primitive_box
from .solids import Body, Piece, moved

Solids = tuple[tuple[int, Body], ...]  #: each with its number in the tables of pairs

_BRANCHES = 4
_fits: "weakref.WeakKeyDictionary[Any, Fit]" = weakref.WeakKeyDictionary()


@functools.lru_cache(maxsize=256)
def robot_tree(solids: Solids) -> Tree:
    return tree_of(solids)


def tree_of(solids: Solids) -> Tree:
    """The bodies must share a carrier. Only those that move get balls."""
    carrier = solids[0][1].carrier
    numbers, pieces = zip(*[(number, piece) for number, body in solids for piece in body.pieces])
    leaves, meshes = leaf_boxes(pieces)
    leaves["solid"] = numbers
    boxes, rows = _box_tree(leaves)
    balls: list[Any] = []
    if carrier >= 0:
        covers = [_placed(_fit(piece).cover, piece.frame) for piece in pieces]
        _add_balls(balls, list(zip(covers, numbers, rows)), 0)
    return Tree(
        carrier=carrier, balls=np.array(balls, table_dtype(Ball)), boxes=boxes, meshes=meshes
    )


def leaf_balls(body: Body) -> tuple[Array, Array]:
    """The centres and the radii of balls that together enclose a body, in its carrier's frame."""
    covers = [_placed(_fit(piece).cover, piece.frame) for piece in body.pieces]
    centres, radii = zip(*[leaf[:2] for cover in covers for leaf in _leaves(cover)])
    return np.array(centres), np.array(radii)


def _fit(piece: Piece) -> Fit:
    """Placing a piece keeps its geometry, and so its fit."""
    if piece.geometry not in _fits:
        _fits[piece.geometry] = Fit(piece)
    return _fits[piece.geometry]


def leaf_boxes(pieces: Sequence[Piece]) -> tuple[Any, list[Mesh]]:
    """A table with a `Box` for each piece, and the meshes that those name."""
    leaves, shapes = np.zeros(len(pieces), table_dtype(Box)), []
    meshes: list[Mesh] = []
    leaves["mesh"] = -1
    for row, piece in enumerate(pieces):
        if (shape := primitive_box(piece)) is None:
            fit, leaves["mesh"][row] = _fit(piece), len(meshes)
            shape = fit.box
            meshes.append(
                Mesh(
                    frame=packed_transform(piece.frame),
                    radius=piece.radius,
                    core=piece.core,
                    solid_part=max(piece.core_radius, 0)
                    / (abs(piece.core_radius) + piece.excess + 1e-12),
                    blocks=len(fit.vertices),
                    vertices=fit.vertices,
                    leaves=fit.leaves,
                    bounds=fit.bounds,
                    triangles=fit.triangles,
                )
            )
        shapes.append(shape)
    own_axes, low, high, disc, radius = map(np.array, zip(*shapes))
    frames = np.array([piece.frame for piece in pieces])
    axes = frames[:, :3, :3] @ own_axes
    shift = np.einsum("nij,ni->nj", axes, frames[:, :3, 3])
    centre = np.einsum("nij,nj->ni", axes, (low + high) / 2 + shift)
    half = np.einsum("nij,nj->ni", np.abs(axes), (high - low) / 2) + radius[:, None]
    half += disc[:, None] * np.hypot(axes[:, :, 0], axes[:, :, 1])
    leaves["x"], leaves["y"], leaves["z"] = axes.transpose(2, 0, 1)
    leaves["low"], leaves["high"] = low + shift, high + shift
    leaves["lowest"], leaves["highest"] = centre - half, centre + half
    leaves["disc"], leaves["radius"] = disc, radius
    return leaves, meshes


def _clusters(members: list[int], centres: list[Any], count: int) -> Iterator[list[int]]:
    """Up to `count` sets of neighbours, by halving along the axis of the widest spread."""
    if count == 1 or len(members) == 1:
        yield members
        return
    spreads = [max(x) - min(x) for x in zip(*[centres[i] for i in members])]
    axis = spreads.index(max(spreads))
    members = sorted(members, key=lambda i: centres[i][axis])
    yield from _clusters(members[: len(members) // 2], centres, count // 2)
    yield from _clusters(members[len(members) // 2 :], centres, count // 2)


def _box_tree(leaves: Any) -> tuple[Any, list[int]]:
    """The table, and the row in it of each leaf."""
    centres = ((leaves["lowest"] + leaves["highest"]) / 2).tolist()
    sources: list[int] = []  # the leaf that each row starts as
    nodes, rows = [], [0] * len(leaves)

    def add(members: list[int]) -> None:
        row = len(sources)
        if len(members) == 1:
            rows[members[0]] = row
            sources.append(members[0])
            return
        sources.append(members[0])
        few = len(members) <= 2 * _BRANCHES
        for part in [[i] for i in members] if few else _clusters(members, centres, _BRANCHES):
            add(part)
        nodes.append((row, len(sources)))

    add(list(range(len(leaves))))
    boxes = leaves[sources]
    boxes["skips_to"] = np.arange(1, len(boxes) + 1)
    lowest, highest, skips = boxes["lowest"], boxes["highest"], boxes["skips_to"]
    for row, end in nodes:
        lowest[row], highest[row], skips[row] = lowest[row:end].min(0), highest[row:end].max(0), end
    return boxes, rows


def _placed(cover: Cover, T: Array) -> Cover:
    children = tuple(_placed(child, T) for child in cover.children)
    return cover._replace(centre=moved(T, cover.centre), children=children)


def _leaves(cover: Cover) -> list[Cover]:
    return [leaf for child in cover.children for leaf in _leaves(child)] or [cover]


def _add_balls(rows: list[Any], pieces: list[tuple[Cover, int, int]], depth: int) -> None:
    """Add the tree of some pieces, each given with its solid and its row among the boxes."""
    if len(pieces) == 1:
        return _add_cover(rows, *pieces[0], depth)
    leaves = [leaf for cover, *_ in pieces for leaf in _leaves(cover)]
    ball = enclosing_ball(*map(np.array, zip(*[leaf[:2] for leaf in leaves])))
    solids, row = {solid for _, solid, _ in pieces}, len(rows)
    rows.append(None)
    centres = [cover.centre for cover, *_ in pieces]
    for part in _clusters(list(range(len(pieces))), centres, _BRANCHES):
        _add_balls(rows, [pieces[i] for i in part], depth + 1)
    rows[row] = (*ball, -math.inf, len(rows), depth, solids.pop() * (not solids), 0, False)


def _add_cover(rows: list[Any], cover: Cover, solid: int, piece: int, depth: int) -> None:
    row = len(rows)
    rows.append(None)
    for child in cover.children:
        for grandchild in child.children or (child,):
            _add_cover(rows, grandchild, solid, piece, depth + 1)
    exact = cover.radius == cover.inner_radius
    rows[row] = (*cover[:3], len(rows), depth, solid, piece, exact)
