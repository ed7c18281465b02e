"""RRT-Connect: trees of clear lines grow from the start and from the goals, until they meet.

Kuffner and LaValle, "RRT-Connect: An Efficient Approach to Single-Query Path Planning" (2000).
Most samples are drawn about a node of the tree, so that one deep in a shelf tries every direction.
The others come from a box about the ends, which widens until it is the whole of the limits.
"""

import math

from ..jit.clock import now
from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Reals, as_lanes, at, if_less, splat, stack
from ..jit.records import Record
from ..jit.singles import SINGLE, SINGLES, Single, first_lane, in_lane, lanes_less, largest
from ..linalg.arrays import copy
from .space import Space, between, distance, is_clear, project, random, state

MOST_NODES = 2**15
MOST_WAYPOINTS = 2048
_FAR = 1e15
_STEP = 0.9  # rad
_TILTED_STEP = 4.0  # rad: a line of length l between upright states tilts by up to about l^2 / 4
_LOCAL_SHARE, _LOCAL_SPREAD = 0.8, 2.0  # of the samples; rad
_WIDENING = 0.002  # rad for each sample
_PATIENCE = 2000  # samples
_TURNS = 32  # the larger tree gets one sample in this many
_CLOCKED = 16  # the clock is read once in this many samples


class SearchTree(Record):
    count: int
    states: Reals
    weighted: Pointer[Single]  # the same, in blocks of a register for each joint
    parents: Pointer[int]  # a goal has -1 - its number


@kernel
def add_node(space: Space, tree: SearchTree, q: Reals, parent: int) -> int:
    node, lane = tree.count, tree.count % SINGLES
    block = at(tree.weighted, (node - lane) * space.dof)
    for k in range(space.dof):
        if lane == 0:
            as_lanes(block)[k] = splat(_FAR, as_lanes(block)[k])
        block[k * SINGLES + lane] = q[k] * space.weights[k]
    copy(state(space, tree.states, node), q, space.dof)
    tree.parents[node], tree.count = parent, node + 1
    return node


@kernel
def _nearest(space: Space, tree: SearchTree, q: Reals) -> int:
    dof, rows = space.dof, as_lanes(tree.weighted)
    target = as_lanes(stack(SINGLE, SINGLES * dof))
    for k in range(dof):
        target[k] = splat(q[k] * space.weights[k], rows[0])
    best, blocks = splat(-math.inf, rows[0]), splat(0.0, rows[0])
    for block in range((tree.count + SINGLES - 1) // SINGLES):
        nearness = splat(0.0, best)
        for k in range(dof):
            change = rows[block * dof + k] - target[k]
            nearness = nearness - change * change
        blocks = if_less(best, nearness, block, blocks)
        best = if_less(best, nearness, nearness, best)
    lane = first_lane(~lanes_less(best, largest(best)))
    return SINGLES * int(in_lane(blocks, lane)) + lane


@kernel
def _step(space: Space, tree: SearchTree, node: int, target: Reals) -> int:
    """Add a node that is nearer to `target`, if the line to it is clear. Returns it, or -1."""
    here, there = state(space, tree.states, node), stack(0.0, space.dof)
    length, most = distance(space, here, target), _STEP
    if space.check.tilt_count:
        most = min(math.sqrt(_TILTED_STEP * space.check.tilts[0].angle), _STEP)
    if length <= most:
        copy(there, target, space.dof)
    else:
        between(space, here, target, most / length, there)
        if not project(space, there) or distance(space, there, target) > length - 0.1 * most:
            return -1
    return add_node(space, tree, there, node) if is_clear(space, here, there) else -1


@inline
def _connect(space: Space, tree: SearchTree, target: Reals) -> int:
    """Grow to `target`. Returns the node that stands there, or -1."""
    node = _nearest(space, tree, target)
    while node >= 0 and distance(space, state(space, tree.states, node), target) > 0.0:
        node = _step(space, tree, node, target) if tree.count < MOST_NODES else -1
    return node


@inline
def _draw(space: Space, low: Reals, high: Reals, spread: float, sample: Reals) -> None:
    """From the box between two states, widened by `spread` and cut to the limits."""
    for k in range(space.dof):
        least = max(low[k] - spread / space.weights[k], space.lower[k])
        most = min(high[k] + spread / space.weights[k], space.upper[k])
        sample[k] = least + random(space) * (most - least)


@kernel
def grow(space: Space, starts: SearchTree, goals: SearchTree, samples: int) -> tuple[int, int]:
    """The node of each tree at which they meet, or -1 if the samples, time or room ran out."""
    dof = space.dof
    sample, low, high = stack(0.0, dof), stack(0.0, dof), stack(0.0, dof)
    for k in range(dof):
        low[k] = high[k] = starts.states[k]
        for node in range(goals.count):
            low[k] = min(low[k], goals.states[node * dof + k])
            high[k] = max(high[k], goals.states[node * dof + k])
    roots = goals.count
    for number in range(samples):
        if max(starts.count, goals.count) == MOST_NODES:
            break
        if number % _CLOCKED == _CLOCKED - 1 and now() > space.deadline:
            break
        # The smaller tree is the one that is hemmed in, but it may be so for good.
        from_start = (starts.count <= goals.count - roots) != (number % _TURNS == _TURNS - 1)
        tree, other = (starts, goals) if from_start else (goals, starts)
        local = random(space) < _LOCAL_SHARE
        if local:
            centre = state(space, tree.states, int(random(space) * tree.count))
            _draw(space, centre, centre, _LOCAL_SPREAD, sample)
        else:
            _draw(space, low, high, _STEP + _WIDENING * number, sample)
        if not project(space, sample):
            continue
        node = _nearest(space, tree, sample)
        if number >= _PATIENCE and number % 2:  # A narrow way needs short steps.
            between(space, state(space, tree.states, node), sample, random(space) ** 3, sample)
        new = _step(space, tree, node, sample)
        met = _connect(space, other, state(space, tree.states, new)) if new >= 0 else -1
        if met >= 0:
            return (new, met) if from_start else (met, new)
    return -1, -1


@kernel
def append_branch(space: Space, tree: SearchTree, node: int, path: Reals, count: int) -> int:
    """Add the states from `node` to its root after `count` rows, as far as there is room."""
    while node >= 0 and count < MOST_WAYPOINTS:
        copy(state(space, path, count), state(space, tree.states, node), space.dof)
        node, count = tree.parents[node], count + 1
    return count
