"""Lays a chain out as the loops and plans that `_kernels.branches.loops` describes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._kernels import layout
from .._kernels.branches import loops
from ..arrays import Array
from ..model import Arm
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
    model, records = arm.packed, []
    body = int(model[frame + layout.FRAME_BODY])
    while body >= 0:
        records.append(model[layout.HEADER_SIZE + body * layout.BODY_SIZE :])
        body = int(records[-1][layout.PARENT])

    def placement(numbers: Array) -> Array:
        T = np.eye(4)
        T[:3] = numbers[:12].reshape(4, 3).T
        T[:3, 3] /= arm.length
        return T

    T, chain = np.eye(4), []
    for record in reversed(records):
        T = T @ placement(record[layout.PLACEMENT :])
        variable, slides = int(record[layout.VARIABLE]), bool(record[layout.SLIDES])
        chain.append(Element(loops.FREE_JOINT, variable, slides, T, T))
    mimics = len({joint.variable for joint in chain}) < len(chain) or any(
        record[layout.MULTIPLIER] != 1 or record[layout.OFFSET] for record in records
    )
    T = T @ placement(model[frame + layout.FRAME_PLACEMENT :])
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


def pack_loop(loop: Loop, blur: float = 0.0) -> Array:
    """With `blur`, each link is bent by about that much, which leaves no geometry special."""
    rng = np.random.default_rng(0)
    numbers = [1.0 + len(loop) * loops.ELEMENT_SIZE]
    for element, following in zip(loop, loop[1:] + loop[:1]):
        link = invert(element.exit) @ following.entry
        if blur:
            link = link @ origin_matrix(*rng.uniform(-blur, blur, (2, 3)).tolist())
        numbers += [element.kind, element.variable, element.sign, element.slides]
        numbers += link[:3].T.ravel().tolist()
    return np.array(numbers, float)


class ClosedForm(NamedTuple):
    loop: Loop
    family: int
    mismatch: float  #: how far the geometry is from the family's, in arm lengths or radians


def pack_plan(
    arm: Arm,
    frame: int,
    position_only: bool,
    held: Sequence[int],
    closed: ClosedForm | None = None,
    eliminations: Sequence[Array] = (),
    starts: Array | None = None,
) -> Array:
    header = np.zeros(loops.HELD + arm.dof)
    header[loops.FRAME], header[loops.POSITION_ONLY] = frame, position_only
    header[loops.HELD :][list(held)] = 1
    parts = [header]
    if closed:
        header[loops.FAMILY], header[loops.CLOSED_LOOP] = closed.family, len(header)
        header[loops.MARGIN] = loops.LEAST_MARGIN + 2.5 * closed.mismatch
        header[loops.MADE_UP] = arm.dof - len(held) < (3 if position_only else 6)
        parts.append(pack_loop(closed.loop))
    header[loops.LOOPS], header[loops.LOOP_COUNT] = sum(map(len, parts)), len(eliminations)
    parts += eliminations
    if starts is not None:
        header[loops.STARTS], header[loops.START_COUNT] = sum(map(len, parts)), len(starts)
        parts.append(starts.ravel())
    return np.concatenate(parts)
