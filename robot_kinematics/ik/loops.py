"""Lays a chain out as the loops that `_kernels.branches.loops` describes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._kernels.branches import loops
from .._kernels.jit.primitives import Transform
from ..arrays import Array
from ..model import Arm
from ..model.packing import bodies_moving, packed_transform, unpacked_transform
from ..spatial import invert, origin_matrix


class Element(NamedTuple):
    """A joint, or the target. Its frames are in the base at q = 0, with lengths in arm lengths."""

    kind: int
    variable: int
    slides: bool
    entry: Array  #: a joint's z is its axis
    exit: Array  #: the same for a joint; the target leads from the frame back to the base
    sign: int = 1

    @property
    def origin(self) -> Array:
        return self.entry[:3, 3]

    @property
    def axis(self) -> Array:
        return self.entry[:3, 2]

    def nearest(self, point: Array) -> Array:
        """The point of the axis that is nearest `point`."""
        return self.origin + self.axis * (self.axis @ (point - self.origin))

    def placed(self, T: Array) -> "Element":
        return self._replace(entry=T, exit=T)


Loop = list[Element]


def chain_of(arm: Arm, frame: int) -> tuple[Loop, bool]:
    """The joints from the base to `frame`, then the target; and whether any joint is a mimic."""
    bodies = bodies_moving(arm.packed, frame)

    def scaled(placement: Transform) -> Array:
        T = unpacked_transform(placement)
        T[:3, 3] /= arm.length
        return T

    T, chain = np.eye(4), []
    for body in bodies:
        T = T @ scaled(body.placement)
        chain.append(Element(loops.FREE_JOINT, body.variable, body.slides, T, T))
    geared = any(body.multiplier != 1 or body.offset for body in bodies)
    mimics = geared or len({body.variable for body in bodies}) < len(bodies)
    T = T @ scaled(arm.packed.frames[frame].placement)
    return [*chain, Element(loops.TARGET, -1, False, T, np.eye(4))], mimics


def holding(chain: Loop, held: Sequence[int]) -> Loop:
    return [e._replace(kind=loops.HELD_JOINT) if e.variable in held else e for e in chain]


def free_places(loop: Loop) -> list[int]:
    return [i for i, element in enumerate(loop) if element.kind == loops.FREE_JOINT]


def arrangements(chain: Loop) -> Iterator[Loop]:
    """The loop from each free joint, both ways round. The chain's own order comes first."""
    backwards = [e._replace(entry=e.exit, exit=e.entry, sign=-1) for e in reversed(chain)]
    for loop in (chain, backwards):
        for start in free_places(loop):
            yield loop[start:] + loop[:start]


def pack_loop(loop: Loop, perturbation: float = 0.0) -> loops.Loop:
    """Each link is bent by about `perturbation`, which leaves no geometry special."""
    rng, elements = np.random.default_rng(0), []
    for own, following in zip(loop, loop[1:] + loop[:1]):
        link = invert(own.exit) @ following.entry
        if perturbation:
            link = link @ origin_matrix(*rng.uniform(-perturbation, perturbation, (2, 3)).tolist())
        joint = {"kind": own.kind, "variable": own.variable, "slides": own.slides, "sign": own.sign}
        elements.append(loops.Element(**joint, link=packed_transform(link)))
    return loops.Loop(count=len(elements), elements=elements)


class ClosedForm(NamedTuple):
    loop: Loop
    family: int
    mismatch: float  #: how far the geometry is from the family's, in arm lengths or radians
