"""Chooses the pairs of bodies to check, and how large a margin each can keep."""

import itertools
import math
from collections.abc import Collection, Sequence

import numpy as np

from .._kernels import layout
from ..arrays import Array
from ..joint_space import sampling_range
from ..model import Arm
from ..model.packing import body_records
from .scene import Pair, Scene
from .solids import Body

_SAMPLES = 100
_OBSTACLE_SAMPLES = 24
_ALWAYS = 0.95  # of the sampled states
_RANGE = 0.3  # m: a pair that is mostly farther apart than this can keep any margin
_RUBBING = 0.003  # m


def link_pairs(arm: Arm, links: Sequence[Body], disabled: Collection[frozenset[str]]) -> list[Pair]:
    """All pairs but those that are rigidly joined, adjacent, disabled or always touching."""
    solid = {link.name for link in links}
    skipped = {*disabled, *(frozenset((name, _solid_parent(arm, name, solid))) for name in solid)}
    pairs = [
        Pair(i, j)
        for (i, a), (j, b) in itertools.combinations(enumerate(links), 2)
        if a.carrier != b.carrier and frozenset((a.name, b.name)) not in skipped
    ]
    return _survey(arm, links, pairs, may_always_touch=True)


def tool_pairs(arm: Arm, bodies: Sequence[Body], tools: range) -> list[Pair]:
    """Each tool against the links and tools before it, unless it rubs on the next link up."""
    pairs = [Pair(i, j) for j in tools for i in range(j) if bodies[i].carrier != bodies[j].carrier]
    return _survey(arm, bodies, pairs, may_always_touch=False)


def obstacle_pairs(arm: Arm, bodies: Sequence[Body], solids: range, obstacles: range) -> list[Pair]:
    """Each moving solid against each obstacle, except where the first joint stands in it."""
    pairs = [Pair(i, j) for i in solids for j in obstacles if bodies[i].carrier >= 0]
    # Only the first links can be unable to get away from an obstacle.
    low = [pair for pair in pairs if bodies[pair.first].carrier < 2]
    distances, _ = _sample(arm, bodies, low, _OBSTACLE_SAMPLES)
    pairs = [pair for pair in pairs if bodies[pair.first].carrier >= 2]
    for pair, gaps in zip(low, distances):
        first = bodies[pair.first].carrier == 0 and arm.body_joints[0].kind != "prismatic"
        if gaps.max() > 0 or not first or arm.dof == 1:
            pairs.append(pair._replace(max_margin=max(gaps.max(), 0.0) / 2))
    return pairs


def _survey(
    arm: Arm, bodies: Sequence[Body], pairs: list[Pair], may_always_touch: bool
) -> list[Pair]:
    kept = []
    for pair, gaps, touching in zip(pairs, *_sample(arm, bodies, pairs, _SAMPLES)):
        a, b = bodies[pair.first], bodies[pair.second]
        rubbing = np.mean(gaps < _RUBBING) > 0.5
        if (may_always_touch and touching.mean() >= _ALWAYS) or (rubbing and _jointed(arm, a, b)):
            continue
        free = gaps[~touching]
        exact = len(free) > 0 and bool(np.mean(free <= 0) > 0.25)
        typical = float(np.median(free)) if len(free) else math.inf
        kept.append(pair._replace(max_margin=max(typical, _RUBBING) / 4, exact=exact))
    return kept


def _sample(
    arm: Arm, bodies: Sequence[Body], pairs: list[Pair], count: int
) -> tuple[Array, np.ndarray]:
    """For each pair and seeded state: the pieces' distance, and whether the shapes touch."""
    distances = np.full((len(pairs), count), math.inf)
    touching = np.zeros((len(pairs), count), bool)
    if pairs:
        lower, upper = sampling_range(arm)
        probe = Scene(arm, bodies, pairs).probe()
        for k, q in enumerate(np.random.default_rng(0).uniform(lower, upper, (count, arm.dof))):
            for contact in probe.nearest(q, _RANGE):
                distances[contact.pair, k] = contact.distance
                touching[contact.pair, k] = probe.touches(contact)
    return distances, touching


def _solid_parent(arm: Arm, link: str, solid: set[str]) -> str:
    """The nearest link above `link` that has geometry, or "" if there is none."""
    above = (joint.parent for joint in reversed(arm.description.path_to(link)))
    return next((name for name in above if name in solid), "")


def _jointed(arm: Arm, a: Body, b: Body) -> bool:
    """Whether one joint is all that moves between the two."""
    low, high = sorted((a.carrier, b.carrier))
    return bool(body_records(arm.packed)[high, layout.PARENT] == low)
