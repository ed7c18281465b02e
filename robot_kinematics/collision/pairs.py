"""Chooses the pairs of bodies to check, and how large a margin each can keep.

Shapes are drawn to overlap at the joints, and some links are built millimetres apart. A URDF does
not say which, so the distance of each pair is sampled in seeded states, much as MoveIt's Setup
Assistant does. A pair's usual distance is the median over the states in which it is free.
"""

import functools
import itertools
import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._kernels.collision.gaps import widest_gaps
from ..arrays import Array
from ..joint_space import sampling_range
from ..kinematics import forward_kinematics
from ..model import Arm, Joint
from ..model.packing import bodies_moving
from ..spatial import invert
from .scene import Pair, Scene
from .solids import Body, Piece, extent, moved
from .trees import leaf_balls, leaf_boxes

_SAMPLES = 100
_OBSTACLE_SAMPLES = 24
_ALWAYS = 0.95  # of the sampled states
_RANGE = 0.3  # m: a pair that is mostly farther apart than this can keep any margin
_ROUGHLY_KNOWN = 0.05  # m: a gap to an obstacle that is wider than this is taken from balls
_RUBBING = 0.003  # m
_OVERLAP_STATES, _OVERLAP_POINTS = 8, 1000
_HOUSED = 0.25  # of an overlap


class _Samples(NamedTuple):
    """One pair in each of `states`: its pieces' distance, and whether its true shapes touch."""

    pair: Pair
    states: Array
    gaps: Array
    touching: NDArray[np.bool_]

    @property
    def rubs(self) -> bool:
        return bool(np.mean(self.gaps < _RUBBING) > 0.5)

    def with_margin(self) -> Pair:
        free = self.gaps[~self.touching]
        exact = len(free) > 0 and bool(np.mean(free <= 0) > 0.25)
        usual = max(float(np.median(free)), _RUBBING) if len(free) else math.inf
        return self.pair._replace(max_margin=usual / 4, exact=exact, usual=usual)


def link_pairs(arm: Arm, links: Sequence[Body], disabled: Collection[frozenset[str]]) -> list[Pair]:
    """All pairs but those that are rigidly joined, adjacent, disabled or drawn to overlap."""
    solid = {link.name for link in links}
    skipped = {*disabled, *(frozenset((name, _neighbour(arm, name, solid))) for name in solid)}
    pairs = [
        Pair(i, j)
        for (i, a), (j, b) in itertools.combinations(enumerate(links), 2)
        if a.carrier != b.carrier and frozenset((a.name, b.name)) not in skipped
    ]
    return [
        found.with_margin()
        for found in _sample(arm, links, pairs)
        if found.touching.mean() < _ALWAYS and not _meet_in_a_joint(arm, links, found)
    ]


def tool_pairs(arm: Arm, bodies: Sequence[Body], tools: range) -> list[Pair]:
    """Each tool against the links and tools before it, unless it rubs on the next link up."""
    pairs = [Pair(i, j) for j in tools for i in range(j) if bodies[i].carrier != bodies[j].carrier]
    return [
        found.with_margin()
        for found in _sample(arm, bodies, pairs)
        if not (found.rubs and len(_joints_between(arm, bodies, found.pair)) == 1)
    ]


def obstacle_pairs(arm: Arm, bodies: Sequence[Body], solids: range, obstacles: range) -> list[Pair]:
    """Each moving solid against each obstacle, except where the first joint stands in it."""
    depth = {i: len(bodies_moving(arm.packed, arm.frame_record(bodies[i].link))) for i in solids}
    pairs = [Pair(i, j) for i in solids if depth[i] > 2 for j in obstacles]
    # Only the first links can be unable to get away from an obstacle.
    low = [i for i in solids if 0 < depth[i] <= 2]
    widest: dict[Pair, float] = {}
    bounds = _widest_gaps(arm, [bodies[i] for i in low], [bodies[j] for j in obstacles])
    for i, gaps in zip(low, bounds):
        widest |= {Pair(i, j): gap if gap < _RANGE else math.inf for j, gap in zip(obstacles, gaps)}
    close = [pair for pair, gap in widest.items() if gap < _ROUGHLY_KNOWN]
    for found in _sample(arm, bodies, close, _OBSTACLE_SAMPLES):
        widest[found.pair] = found.gaps.max()
    for (i, j, *_), gap in widest.items():
        first = depth[i] == 1 and arm.body_joints[bodies[i].carrier].kind != "prismatic"
        if gap > 0 or not first or arm.dof == 1:
            pairs.append(Pair(i, j, max_margin=max(gap, 0.0) / 2, usual=max(gap, 0.0)))
    return pairs


def _widest_gaps(arm: Arm, links: list[Body], obstacles: list[Body]) -> list[list[float]]:
    """For each link and obstacle, a lower bound on their greatest distance in the seeded states."""
    if not (links and obstacles):
        return []
    boxes, _ = leaf_boxes([piece for body in obstacles for piece in body.pieces])
    gaps = np.empty((len(links), len(boxes)))
    for link, row in zip(links, gaps):
        widest_gaps.call(boxes, *_balls_in_samples(arm, link), _RANGE, row)
    # The pieces of a mesh may each be far in another state, so those are left to coal.
    counts = np.array([len(body.pieces) for body in obstacles])
    return np.where(counts == 1, gaps[:, np.cumsum(counts) - counts], 0.0).tolist()


@functools.lru_cache(maxsize=64)
def _balls_in_samples(arm: Arm, link: Body) -> tuple[Array, Array]:
    """The centres of the balls that enclose a link, state after state, and their radii."""
    poses = forward_kinematics(arm, _seeded_states(arm, _OBSTACLE_SAMPLES), link.link)
    centres, radii = leaf_balls(link)
    return np.vstack([moved(T, centres) for T in poses @ invert(link.placement)]), radii


def _seeded_states(arm: Arm, count: int) -> Array:
    return np.random.default_rng(0).uniform(*sampling_range(arm), (count, arm.dof))


def unless_rubbing(
    arm: Arm, bodies: Sequence[Body], pairs: Sequence[Pair], otherwise: Sequence[Pair]
) -> list[Pair]:
    """Each of `pairs` with its margin or, if it is in contact in most states, its `otherwise`."""
    samples = _sample(arm, bodies, pairs)
    return [
        other if found.rubs else found.with_margin() for found, other in zip(samples, otherwise)
    ]


def _sample(
    arm: Arm, bodies: Sequence[Body], pairs: Sequence[Pair], count: int = _SAMPLES
) -> list[_Samples]:
    if not pairs:
        return []
    states = _seeded_states(arm, count)
    gaps, touching = np.full((len(pairs), count), math.inf), np.zeros((len(pairs), count), bool)
    probe = Scene(arm, bodies, pairs).probe()
    for k, q in enumerate(states):
        for contact in probe.nearest(q, _RANGE):
            gaps[contact.pair, k] = contact.distance
            touching[contact.pair, k] = probe.touches(contact)
    return [_Samples(pair, states, *rows) for pair, *rows in zip(pairs, gaps, touching)]


def _neighbour(arm: Arm, link: str, solid: set[str]) -> str:
    """The nearest link above `link` that has shapes, if at most one joint moves between them."""
    moving = 0
    for joint in reversed(arm.description.path_to(link)):
        moving += joint.moves
        if joint.parent in solid:
            return joint.parent if moving <= 1 else ""
    return ""


def _joints_between(arm: Arm, bodies: Sequence[Body], pair: Pair) -> set[Joint]:
    first, second = (set(arm.description.path_to(bodies[k].link)) for k in pair[:2])
    return (first ^ second) & set(arm.body_joints)


def _meet_in_a_joint(arm: Arm, links: Sequence[Body], found: _Samples) -> bool:
    """Whether two links touch only because their shapes run on into the joint between them.

    Across one joint they do if they rub. Across two or three, as at the bend between two rolls,
    their overlap must stay within a link's width of those axes. If a shape lies between them, the
    overlap must also be partly inside it, for real surfaces cannot meet inside a third solid.
    """
    if not (found.rubs or found.touching.any()):
        return False
    a, b = (links[k] for k in found.pair[:2])
    joints = _joints_between(arm, links, found.pair)
    if not 1 < len(joints) <= 3:
        return len(joints) == 1 and found.rubs
    carriers = {arm.body_joints.index(joint) for joint in joints} - {a.carrier, b.carrier}
    housing = [link for link in links if link.carrier in carriers]
    width = 2 * max(piece.core_radius for piece in a.pieces + b.pieces)
    housed = total = 0
    deepest = [k for k in found.gaps.argsort() if found.touching[k]]
    for q in found.states[deepest[:: len(deepest) // _OVERLAP_STATES + 1]]:
        points = _overlap(_pieces_at(arm, q, [a]), _pieces_at(arm, q, [b]))
        for joint in joints if len(points) else ():
            centre = moved(invert(forward_kinematics(arm, q, joint.child)), points.mean(axis=0))
            if np.linalg.norm(np.cross(centre, joint.axis)) > width:
                return False
        if housing:
            housed += len(_inside(_pieces_at(arm, q, housing), points))
            total += len(points)
            if not housed:
                return False
    return housed > _HOUSED * total if housing else found.rubs


def _pieces_at(arm: Arm, q: Array, bodies: Sequence[Body]) -> list[Piece]:
    """In the base's frame."""
    poses = [forward_kinematics(arm, q, body.link) @ invert(body.placement) for body in bodies]
    return [piece.placed(T) for body, T in zip(bodies, poses) for piece in body.pieces]


def _overlap(first: Sequence[Piece], second: Sequence[Piece]) -> Array:
    """Seeded points that are inside both."""
    low, high = np.full(3, -math.inf), np.full(3, math.inf)
    for corners, radius in (extent(first), extent(second)):
        low = np.maximum(low, corners.min(axis=0) - radius)
        high = np.minimum(high, corners.max(axis=0) + radius)
    points = low + (high - low) * np.random.default_rng(0).random((_OVERLAP_POINTS, 3))
    return _inside(second, _inside(first, points))


def _inside(pieces: Sequence[Piece], points: Array) -> Array:
    return points[np.any([piece.holds(points) for piece in pieces], axis=0)]
