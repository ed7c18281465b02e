"""Packs a scene for the kernels that prove states and motions clear, many at a time.

Bodies are gathered by carrier, and two carriers with a checked pair make a group. Links that are
one or two joints apart are often near in every state, and would be measured again and again. So
the range of those joints in which they are clear is proved once, when the scene is made.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.collision.lines import judge
from .._kernels.collision.trees import CLEAR, KNOWN_MARGIN, Group, Groups, Lever, Tree
from .._kernels.jit.compiler import COMPILED
from .._kernels.jit.records import table_dtype
from .._kernels.rigid.model import Model
from ..arrays import Array
from ..model.packing import unpacked_transform
from ..spatial import invert
from .solids import Body, moved
from .trees import Solids, robot_tree, tree_of

_STRIPS = 128  # in which the range of a joint is tried
_NOT_CHECKED = -1.0


class Prover:
    """`pairs` is a table of `SolidPair`."""

    def __init__(
        self, model: Model, bodies: Sequence[Body], pairs: Any, exact_pairs: Sequence[bool]
    ) -> None:
        # The robot's own bodies are numbered first, from 1, so that obstacles change none of that.
        own = [k for k, body in enumerate(bodies) if body.carrier >= 0 or body.name == body.link]
        order = own + sorted(set(range(len(bodies))).difference(own))
        solids = tuple((number, bodies[k]) for number, k in enumerate(order, 1))
        numbers, size = np.argsort(order) + 1, len(own) + 1
        carriers = np.array([body.carrier for body in bodies], int)
        first, second = pairs["first"], pairs["second"]
        swapped = carriers[first] < carriers[second]
        self._cells = (
            numbers[np.where(swapped, second, first)],
            numbers[np.where(swapped, first, second)],
        )
        shape = size, len(bodies) + 1
        margins, exact = np.full(shape, _NOT_CHECKED, np.float32), np.zeros(shape, bool)
        margins[self._cells], exact[self._cells] = pairs["max_margin"], exact_pairs
        margins[0] = math.inf
        tables = (table[:, :size].tobytes() for table in (margins, exact))
        moving, groups = _robot_groups(model, solids[: len(own)], *tables)
        if len(own) < len(bodies):
            obstacles = tree_of(solids[len(own) :])
            groups = [*(_against(group, obstacles) for group in moving), *groups]
        self.record = _scene(model, groups, margins, exact)

    def with_max_margins(self, pairs: NDArray[np.intp], margins: Array) -> "Prover":
        """A copy with lower ones for these rows of the pairs."""
        other = copy(self)
        other.record, table = copy(self.record), self.record.max_margins[:].copy()
        table[self._cells[0][pairs] * self.record.solids + self._cells[1][pairs]] = margins
        other.record.max_margins = table
        return other

    def states(self, states: Array, margin: float) -> NDArray[np.int64]:
        """The verdict for each row."""
        return _judge(self.record, margin, states, states[:0], states[:0])

    def lines(self, starts: Array, ends: Array, strays: Array, margin: float) -> NDArray[np.int64]:
        return _judge(self.record, margin, starts, ends, strays)


def empty_scene(model: Model) -> Groups:
    return _scene(model, [], np.zeros((1, 1)), np.zeros((1, 1), bool))


def _scene(model: Model, groups: list[Group], margins: Any, exact: Any) -> Groups:
    lengths = [group.levers["length"].max() for group in groups[:1]]  # type: ignore[index]
    return Groups(
        model=model,
        size=max([model.length, *lengths]),
        count=len(groups),
        groups=groups,
        solids=margins.shape[1],
        max_margins=margins,
        exact=exact,
    )


def _judge(scene: Groups, margin: float, *matrices: Array) -> NDArray[np.int64]:
    verdicts = np.empty(len(matrices[0]), np.int64)
    judge.call(scene, margin, *(np.ascontiguousarray(rows, float) for rows in matrices), verdicts)
    return verdicts


def _against(group: Group, obstacles: Tree) -> Group:
    other = copy(group)
    other.second = obstacles
    return other


@functools.lru_cache(maxsize=32)
def _robot_groups(
    model: Model, solids: Solids, max_margins: bytes, exact: bytes
) -> tuple[list[Group], list[Group]]:
    """A group for each moving carrier that lacks only the obstacles, and the robot's own groups.

    Both start from the far end of the arm, which is the likeliest to hit something.
    """
    shape = len(solids) + 1, len(solids) + 1
    margins = np.frombuffer(max_margins, np.float32).reshape(shape)
    held: dict[int, Solids] = {}
    for solid in sorted(solids, key=lambda solid: -solid[1].carrier):
        held[solid[1].carrier] = (*held.get(solid[1].carrier, ()), solid)
    trees = {carrier: robot_tree(some) for carrier, some in held.items()}
    moving = [Group(first=t, levers=_levers(model, t, -1)) for c, t in trees.items() if c >= 0]
    groups = []
    for first, second in itertools.combinations(held, 2):
        rows, columns = ([number for number, _ in held[k]] for k in (first, second))
        if margins[np.ix_(rows, columns)].max() >= 0:
            levers = _levers(model, trees[first], second)
            groups.append(Group(first=trees[first], second=trees[second], levers=levers))
            alone = _scene(model, groups[-1:], margins, np.zeros(shape, bool))
            groups[-1].has_known_range = COMPILED and _find_known_range(alone, levers)
    return moving, groups


def _ancestry(model: Model, body: int) -> list[int]:
    return [body, *_ancestry(model, model.bodies[body].parent)] if body >= 0 else []


def _levers(model: Model, first: Tree, second: int) -> Any:
    """A ball around the first carrier's shapes is swept about each joint on the way in turn."""
    up, down = _ancestry(model, first.carrier), _ancestry(model, second)
    balls, rows = np.asarray(first.balls), []
    centre = balls["centre"][0].astype(float)
    radius = max(balls["radius"][0], np.linalg.norm(balls["centre"] - centre, axis=1).max())
    for number in [k for k in up if k not in down] + [k for k in reversed(down) if k not in up]:
        body = model.bodies[number]
        placement = unpacked_transform(body.placement)
        if number in down:
            centre = moved(invert(placement), centre)
        lever = radius + math.hypot(*centre[:2])
        rows.append((number, body.slides, lever, 0.0, 0.0))
        if not body.slides:
            centre, radius = centre * (0, 0, 1), lever
        if number in up:
            centre = moved(placement, centre)
    return np.array(rows, table_dtype(Lever))


def _find_known_range(alone: Groups, levers: Any) -> bool:
    """Set the widest range of one joint in which the group is clear wherever the other stands."""
    model = alone.model
    bodies = [model.bodies[number] for number in levers["body"]]
    joints = sorted({body.variable for body in bodies})
    if len(joints) > 2 or any(body.slides or abs(body.multiplier) != 1 for body in bodies):
        return False
    limits = np.array([(variable.lower, variable.upper) for variable in model.variables[:]])
    whole = limits[:, 1] - limits[:, 0] > math.tau - 0.01
    whole &= [variable.periodic for variable in model.variables[:]]
    limits[whole] = -math.pi, math.pi
    limits = limits.clip(-2 * math.tau, 2 * math.tau) + (-0.01, 0.01)
    best, best_count = limits, 0
    for joint in joints:
        edges = np.linspace(limits[joint, 0], limits[joint, 1], _STRIPS + 1)
        starts, ends, strays = np.zeros((3, _STRIPS, model.dof))
        starts[:, joints], ends[:, joints] = limits[joints].T
        starts[:, joint] = ends[:, joint] = (edges[1:] + edges[:-1]) / 2
        strays[:, joint] = (edges[1] - edges[0]) / 2
        clear = _judge(alone, KNOWN_MARGIN, starts, ends, strays) == CLEAR
        runs = np.flatnonzero(np.diff(clear, prepend=False, append=False)).reshape(-1, 2)
        for first, last in runs:
            if last - first > best_count:
                best, best_count = limits.copy(), last - first
                best[whole] = -math.inf, math.inf
                if not (whole[joint] and best_count == _STRIPS):
                    best[joint] = edges[first], edges[last]
        if best_count == _STRIPS:
            break
    ranges = np.sort([body.multiplier * best[body.variable] + body.offset for body in bodies])
    levers["known_low"], levers["known_high"] = ranges.T
    return best_count > 0
