"""Measures chosen pairs of bodies: the broad phase picks pieces, and coal gives the distances.

A distance is signed, in metres: the gap between two convex pieces (by GJK), or minus the depth of
their overlap (by EPA). Points and normals are in the base's frame. A concave mesh is measured by
its pieces first, and by its triangles only where those leave the answer open.
"""

import functools
import math
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._kernels.collision import broad_phase
from .._kernels.collision.scene import Candidate, Search, SolidPair
from .._kernels.jit.records import table_dtype
from ..arrays import Array, check_finite
from ..model import Arm
from .proofs import Prover
from .records import pack_body
from .solids import Body, Piece, import_coal

_PAIR, _CANDIDATE = table_dtype(SolidPair), table_dtype(Candidate)
_NO_DEPTH = -1e300  # coal gives less, and a normal of NaN, for some flat shapes that overlap


class Pair(NamedTuple):
    """Two bodies by number. With `exact`, their pieces are too coarse, so their meshes count.

    `usual` is the distance that they mostly have, if they are mostly near.
    """

    first: int
    second: int
    max_margin: float = math.inf
    exact: bool = False
    usual: float = math.inf


class Contact(NamedTuple):
    """The nearest pieces of a pair. `normal` points from the first to the second."""

    distance: float
    pair: int
    first: int
    second: int
    normal: Array
    point: Array


class Scene:
    """Bodies and the pairs of them to check. `probe` gives each thread its own means to do so."""

    def __init__(self, arm: Arm, bodies: Sequence[Body], pairs: Sequence[Pair]) -> None:
        self.arm, self.bodies, self.pairs = arm, bodies, pairs
        self.starts = np.cumsum([0] + [len(body.pieces) for body in bodies]).tolist()
        self.pieces = [piece for body in bodies for piece in body.pieces]
        self.table = np.array([(p.first, p.second, p.max_margin) for p in pairs], _PAIR)
        self._threads = threading.local()

    @functools.cached_property
    def prover(self) -> Prover:
        return Prover(self.arm.packed, self.bodies, self.table, [pair.exact for pair in self.pairs])

    def probe(self) -> "Probe":
        try:
            return self._threads.probe
        except AttributeError:
            self._threads.probe = Probe(self)
            return self._threads.probe


class Probe:
    """One thread's scratch space. Each query overwrites the poses that the last one left."""

    def __init__(self, scene: Scene) -> None:
        coal = import_coal()
        self._pieces, self._pairs = scene.pieces, scene.pairs
        self._bodies, self._starts = scene.bodies, scene.starts
        self._found, frames = np.empty(64, _CANDIDATE), np.zeros((len(scene.pieces), 4, 3))
        self._poses = [(frame[:3].T, frame[3]) for frame in frames]
        self._record = Search(
            model=scene.arm.packed,
            solids=[pack_body(body) for body in scene.bodies],
            first_pieces=scene.starts,
            pairs=scene.table,
            found=self._found,
            frames=frames,
        )
        self._A, self._B = coal.Transform3s(), coal.Transform3s()
        self._result, self._touch = coal.DistanceResult(), coal.CollisionResult()
        self._request, self._touch_request = coal.DistanceRequest(), coal.CollisionRequest()
        self._touch_request.enable_contact = False
        self._measurer = functools.lru_cache(maxsize=4096)(coal.ComputeDistance)
        self._collider = functools.lru_cache(maxsize=4096)(coal.ComputeCollision)

    def first_collision(self, states: Array, start: int, stop: int, margin: float) -> int:
        """The first of the flat `states[start:stop]` that collides, or else `stop`."""
        while True:
            row, count = self._search(states, start, stop, margin, False)
            if count <= 0 or self._any_collides(count, margin):
                return row
            start = row + 1

    def collisions(self, states: Array, margin: float) -> Iterator[int]:
        """The number of each of the rows of `states` that collides."""
        flat, row = states.reshape(-1), -1
        while (row := self.first_collision(flat, row + 1, len(states), margin)) < len(states):
            yield row

    def nearest(self, q: Array, within: float) -> list[Contact]:
        """A contact for each pair whose pieces are nearer than `within`, nearest first."""
        best: dict[int, Contact] = {}
        for bound, pair, i, j in self._candidates(self._search(q, 0, 1, within, True)[1]):
            limit = best[pair].distance if pair in best else within
            if bound < limit and (distance := self._piece_distance(i, j)) < limit:
                best[pair] = self._contact(distance, pair, i, j)
        return sorted(best.values())

    def closest(self, q: Array, unusual: bool = False) -> Contact | None:
        """The nearest pair by its true shapes, or the nearest at under half its usual distance."""
        reach = 0.05
        while True:
            contacts, best = self.nearest(q, reach), None
            for contact in contacts:
                limit = self._pairs[contact.pair].usual / 2 if unusual else math.inf
                limit = limit if best is None else min(limit, best.distance)
                if contact.distance <= limit and (exact := self.exact(contact)).distance <= limit:
                    best = exact
            if len(contacts) == len(self._pairs) or (best is not None and best.distance < reach):
                return best
            reach = 4 * reach if best is None else best.distance + 1e-6

    def exact(self, contact: Contact) -> Contact:
        """A contact from the last `nearest`, by true shapes. Depths remain those of the pieces."""
        pair = self._pairs[contact.pair]
        a, b = self._pieces[contact.first], self._pieces[contact.second]
        if _pieces_suffice(a, b) or contact.distance < -(a.excess + b.excess):
            return contact
        contacts = []
        for first, i in self._shapes(pair.first):
            for second, j in self._shapes(pair.second):
                distance = self._distance(first, second, i, j)
                if distance <= 0:
                    return contact._replace(distance=min(contact.distance, 0.0))
                contacts.append(self._contact(distance, contact.pair, i, j))
        return min(contacts, key=lambda found: found.distance)

    def touches(self, contact: Contact) -> bool:
        """Whether the true shapes of a contact from the last `nearest` touch."""
        return contact.distance <= 0 and self._shapes_touch(contact.first, contact.second)

    def _search(
        self, states: Array, start: int, stop: int, within: float, nearest: bool
    ) -> tuple[int, int]:
        row, count = broad_phase.search.call(self._record, states, start, stop, within, nearest)
        if count > len(self._found):
            self._record.found = self._found = np.empty(2 * count, _CANDIDATE)
            return self._search(states, row, stop, within, nearest)
        if count == broad_phase.BAD_STATE:
            check_finite("q", states.reshape(stop, -1) if stop > 1 else states)
        return row, count

    def _candidates(self, count: int) -> list[tuple[float, int, int, int]]:
        return sorted(self._found[:count].tolist())

    def _any_collides(self, count: int, margin: float) -> bool:
        for _, number, i, j in self._candidates(count):
            pair = self._pairs[number]
            if margin == 0.0:
                if self._shapes_touch(i, j):
                    return True
            elif (distance := self._piece_distance(i, j)) <= min(margin, pair.max_margin):
                if pair.exact:
                    distance = self.exact(self._contact(distance, number, i, j)).distance
                if distance <= min(margin, pair.max_margin):
                    return True
        return False

    def _shapes_touch(self, i: int, j: int) -> bool:
        a, b = self._pieces[i], self._pieces[j]
        distance = self._piece_distance(i, j)
        if distance > 0 or distance < -(a.excess + b.excess) or _pieces_suffice(a, b):
            return distance <= 0
        self._touch.clear()
        collide = self._collider(a.mesh or a.geometry, b.mesh or b.geometry)
        return collide(self._A, self._B, self._touch_request, self._touch) > 0

    def _piece_distance(self, i: int, j: int) -> float:
        return self._distance(self._pieces[i].geometry, self._pieces[j].geometry, i, j)

    def _distance(self, first: Any, second: Any, i: int, j: int) -> float:
        self._A.setTransform(*self._poses[i])
        self._B.setTransform(*self._poses[j])
        self._result.clear()
        distance = self._measurer(first, second)(self._A, self._B, self._request, self._result)
        return distance if distance > _NO_DEPTH else 0.0

    def _contact(self, distance: float, pair: int, i: int, j: int) -> Contact:
        normal, point = self._result.normal.copy(), self._result.getNearestPoint1()
        if not distance:
            normal, point = np.nan_to_num(normal), np.nan_to_num(point)
        return Contact(distance, pair, i, j, normal, point)

    def _shapes(self, body: int) -> list[tuple[Any, int]]:
        """A body's true geometries, each with a piece that shares its frame."""
        pieces = enumerate(self._bodies[body].pieces, self._starts[body])
        shapes = {(p.mesh or p.geometry, p.frame.tobytes()): number for number, p in pieces}
        return [(geometry, number) for (geometry, _), number in shapes.items()]


def _pieces_suffice(a: Piece, b: Piece) -> bool:
    """Convex shapes are their own pieces, and a plane meets a mesh where it meets its hull."""
    return not (a.mesh or b.mesh) or not len(b.vertices)
