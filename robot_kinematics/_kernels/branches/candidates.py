"""States near every solution of a target, from the closed form and from elimination."""

from ..jit.compiler import entry, inline, kernel
from ..jit.lanes import WIDTH, block_to_rows
from ..jit.primitives import (
    Floats,
    Matrices,
    Matrix,
    Reals,
    any_less,
    as_lanes,
    at,
    pointer,
    splat,
    stack,
)
from ..jit.records import Record
from ..linalg.arrays import copy
from ..linalg.vectors import load_matrix
from ..rigid.model import Model
from .correction import BRANCHES, closed_states
from .elimination import eliminate
from .loops import LEAST_MARGIN, NO_FAMILY, Loop, Plan
from .queries import Query, short_way, within
from .resultant import MOST

WELL_CONDITIONED = 1e-5
_CLOSE = 0.3

# How far candidates can be trusted.
PARTIAL = 0  # a solution may have none
COMPLETE = 1  # each solution has one
CERTAIN = 2  # and each is a solution, to several digits


class Candidates(Record):
    states: Reals  # one after another, with the room that `most_candidates` asks
    count: int
    trust: int


@inline
def most_candidates(plan: Plan) -> int:
    return BRANCHES + MOST * plan.loop_count


@inline
def _clustered(model: Model, states: Reals, count: int) -> bool:
    """Whether two states are close, as beside a singularity, where rounding moves them far."""
    dof = model.dof
    for i in range(count):
        for j in range(i):
            if within(model, at(states, i * dof), at(states, j * dof), _CLOSE):
                return True
    return False


@kernel
def gather(query: Query, candidates: Candidates) -> None:
    plan, dof, states = query.plan, query.plan.model.dof, candidates.states
    block = stack(0.0, dof * WIDTH)
    q, size, complete = as_lanes(block), 0, plan.family != NO_FAMILY
    for first in range(0, BRANCHES if complete else 0, WIDTH):
        _, clearance = closed_states(query, splat(query.target, q[0]), first, q)
        # On exact geometry these are all the branches, unless an equation has vanished.
        complete &= not any_less(clearance, plan.margin - LEAST_MARGIN + 1e-12)
        block_to_rows(block, WIDTH, dof, at(states, size * dof))
        size += WIDTH
    for attempt in range(plan.loop_count):
        if not complete:
            new = at(states, size * dof)
            more, conditioning = eliminate(
                plan.model, plan.loops[attempt], query.target, query.home, new
            )
            if conditioning == 1.0 and more and attempt == 0:  # No need for the closed form's.
                copy(states, new, more * dof)
                candidates.count = more
                candidates.trust = COMPLETE if _clustered(plan.model, states, more) else CERTAIN
                return
            size, complete = size + more, conditioning > WELL_CONDITIONED
    candidates.count, candidates.trust = size, COMPLETE if complete else PARTIAL


@entry()
def try_loop(
    model: Model,
    loop: Loop,
    targets: Matrices,
    states: Matrix,
    misses: Floats,
    conditioning: Floats,
) -> None:
    """For each state and its target: how near elimination comes to that state, and how surely."""
    dof = model.dof
    found = stack(0.0, MOST * dof)
    for index in range(len(states)):
        q = at(pointer(states), index * dof)
        target = load_matrix(at(pointer(targets), 16 * index))
        count, conditioning[index] = eliminate(model, loop, target, q, found)
        misses[index] = 1.0
        for i in range(count):
            gap = 0.0
            for k in range(dof):
                gap += abs(short_way(model, k, found[i * dof + k] - q[k]))
            misses[index] = min(misses[index], gap)
