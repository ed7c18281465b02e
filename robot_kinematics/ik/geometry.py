"""Finds the closed forms that a chain's axes allow, exactly or nearly."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .._kernels.branches import loops
from ..arrays import Array
from ..spatial import origin_matrix, z_onto
from .loops import ClosedForm, Element, Loop, arrangements, free_places

#: Geometry that misses a family by more than this, in arm lengths or radians, is not of it.
MOST_MISMATCH = 0.01

_ODD_TURN = origin_matrix([0, 0, 0], [0.61, 0.37, 1.13])[:3, :3]


def closed_forms(chain: Loop, position_only: bool) -> list[ClosedForm]:
    """Candidates, the most exact first. Some may be singular everywhere, so try them."""
    forms = [
        form
        for order in _orders(chain)
        for padded in _padded(order, position_only)
        for loop in ([padded] if position_only else arrangements(padded))
        for form in _families(loop)
        if form.mismatch < MOST_MISMATCH
    ]
    return sorted(forms, key=lambda form: max(form.mismatch, 1e-9))


def family_name(chain: Loop, form: ClosedForm) -> str:
    joints = [chain[i] for i in free_places(chain)]
    if len(joints) <= 4 and all(_sine(joints[0], joint) < MOST_MISMATCH for joint in joints):
        return "SCARA" if len(joints) > 2 and any(joint.slides for joint in joints) else "planar"
    if form.family == loops.PARALLEL:
        return "three parallel axes"
    return "spherical wrist" if len(joints) == 6 else "decoupling"


def _sine(a: Element, b: Element) -> float:
    return float(np.sqrt(((a.axis - b.axis * (a.axis @ b.axis)) ** 2).sum()))


def _skew(a: Element, b: Element) -> float:
    """0 if one thing that b's motion keeps does not depend on a: for two turns, if coplanar."""
    if a.slides or b.slides:
        return 0.0 if a.slides and b.slides else abs(float(a.axis @ b.axis))
    return abs(float(np.linalg.det([a.axis, b.axis, a.origin - b.origin])))


def _meeting(joints: Loop) -> tuple[Array, float]:
    """The point nearest all the axes, and how far they miss it in all."""
    across = np.array([np.eye(3) - np.outer(joint.axis, joint.axis) for joint in joints])
    pull = sum(A @ (joint.origin - joints[0].origin) for A, joint in zip(across, joints))
    point = joints[0].origin + np.linalg.lstsq(across.sum(0), pull, rcond=1e-9)[0]
    return point, float(sum(np.linalg.norm(joint.nearest(point) - point) for joint in joints))


def _families(loop: Loop) -> Iterator[ClosedForm]:
    places = free_places(loop)
    joints = [loop[i] for i in places]

    def rigid(first: int, last: int) -> bool:
        return places[last] - places[first] == last - first

    if rigid(3, 5) and not any(joint.slides for joint in joints[3:]):
        centre, gap = _meeting(joints[3:])
        centred = list(loop)
        for i in places[3:]:
            T = loop[i].entry.copy()
            T[:3, 3] = loop[i].nearest(centre)
            centred[i] = loop[i].placed(T)
        for family, first in ((loops.WRIST_AND_12, 1), (loops.WRIST_AND_01, 0)):
            if rigid(first, first + 1):
                yield ClosedForm(centred, family, gap + _skew(*joints[first : first + 2]))
    if rigid(1, 3) and rigid(4, 5) and not any(joint.slides for joint in joints):
        tilt = _sine(joints[1], joints[2]) + _sine(joints[2], joints[3])
        yield ClosedForm(loop, loops.PARALLEL, tilt + _skew(joints[4], joints[5]))


def _orders(chain: Loop) -> Iterator[Loop]:
    """The chain, and the same with a slider swapped with a parallel joint: those two commute."""
    yield chain
    for i, (a, b) in enumerate(pairwise(chain[:-1])):
        if a.slides != b.slides and _sine(a, b) < 1e-4:
            yield [*chain[:i], b, a, *chain[i + 2 :]]


def _virtual(origin: Array, axis: Array, slides: bool = False) -> Element:
    T = z_onto(axis / np.linalg.norm(axis))
    T[:3, 3] = origin
    return Element(loops.FREE_JOINT, loops.VIRTUAL, slides, T, T)


def _padded(chain: Loop, position_only: bool) -> Iterator[Loop]:
    """Ways to bring the free joints to six: sliders in front, and the rest of a wrist behind.

    The arm's own solutions are those that leave the virtual joints at 0.
    """
    *body, target = chain
    joints = [chain[i] for i in free_places(chain)]
    if len(joints) == 6:
        yield chain
        return
    first, last = joints[0], joints[-1]
    across = first.entry[:3, :3] @ (0.8, 0.6, 0.0)
    sliders = [_virtual(first.origin, axis, True) for axis in (first.axis, across)]
    for own in range(1 if position_only else min(len(joints), 4)):  # the wrist's real joints
        missing = 3 - (len(joints) - own)
        if missing < 0:
            continue
        centre = _meeting(joints[-own:])[0] if own else target.origin
        axes = last.entry[:3, :3] @ (np.eye(3) if own else _ODD_TURN)
        directions = (axes @ (0.8, 0.6, 0.0), axes @ (-0.6, 0.8, 0.0), axes[:, 2])
        wrist = [_virtual(centre, axis) for axis in directions[: 3 - own]]
        yield [*sliders[:missing], *body, *wrist, target]
