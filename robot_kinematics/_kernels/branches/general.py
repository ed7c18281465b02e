"""All branches of any arm at any target: candidates, polished on the true model, without doubles.

Where the `candidates` may be incomplete, or a solution is singular, more come from a search: the
seed, and a fixed table of starts.
"""

import math
from typing import Annotated

from ..ik.descent import EXACT, descend
from ..ik.problem import Problem, set_bound, set_task, squared_distance
from ..jit.compiler import entry, inline, kernel
from ..jit.lanes import WIDTH, read_lane, rows_to_block
from ..jit.primitives import (
    Bools,
    Floats,
    Ints,
    Matrix,
    Pointer,
    Real,
    Reals,
    any_less,
    as_lanes,
    at,
    if_less,
    pointer,
    stack,
)
from ..jit.records import Record
from ..linalg.arrays import copy
from .candidates import PARTIAL, Candidates, gather, most_candidates
from .continua import allowed_error, follow_continuum, nullity, singular_damping
from .loops import Plan
from .queries import (
    AT_LIMIT,
    BAD_INPUT,
    IN_DOUBT,
    NEAR_LIMIT,
    Query,
    bounds,
    fit_turns,
    rank,
    read_query,
    short_way,
    write_nearest,
)

ROOM = 32  # for one target's rows

_GOAL = 1e-26  # squared error; tight, because a double root is known only to the root of the error
_STALLED = 1e-18
_SAME = 3e-5  # rad or m between two exact answers
_SAME_CONTINUUM = 0.3  # between two that moved towards the seed


class Found(Record):
    """Distinct solutions, in no order."""

    count: int
    states: Reals  # one after another, with `ROOM` for them
    errors: Annotated[Reals, ROOM]  # |e|^2
    distances: Annotated[Reals, ROOM]  # from the seed, squared
    singular: Annotated[Pointer[bool], ROOM]


@inline
def _bound(query: Query, within_limits: bool, problem: Problem) -> None:
    for k in range(problem.model.dof):
        lower, upper = bounds(problem.model.variables[k], within_limits)
        if query.plan.held[k]:
            lower = upper = query.home[k]
        set_bound(problem, k, lower, upper)


@inline
def unbounded_problem(query: Query, problem: Problem) -> None:
    set_task(problem, query.plan.model, query.plan.settings)
    problem.target = query.target
    _bound(query, False, problem)


@kernel
def _polish(query: Query, problem: Problem, q: Reals) -> tuple[Real, Real, bool]:
    """Returns |e|^2, or inf for no answer; 1 where the answer is singular; and whether any
    solution is singular, be it beyond the limits."""
    allowed, damping = allowed_error(problem.model), singular_damping(query)
    any_singular, error, singular = False, q[0], q[0]
    for bounded in range(2):  # Again within the limits, if a solution is beyond them by little.
        _bound(query, bounded > 0, problem)
        error = descend(problem, q, _GOAL, 60, 6.0, EXACT)
        ways = if_less(error, allowed, nullity(query, problem, q), 0.0)
        beyond = if_less(error, allowed, fit_turns(query, query.within_limits, q), math.inf)
        error = if_less(beyond, AT_LIMIT, error, math.inf)
        singular = if_less(0.5, ways, if_less(error, allowed, 1.0, 0.0), 0.0)
        any_singular |= any_less(0.5, ways)
        cost = if_less(AT_LIMIT, beyond, beyond * beyond * damping, math.inf)
        if not any_less(cost, NEAR_LIMIT * (abs(ways) + damping)):
            break
    if any_less(0.0, singular):
        follow_continuum(query, problem, q, singular)
    return error, singular, any_singular


@inline
def _same(plan: Plan, a: Reals, b: Reals, error: float, both: bool) -> bool:
    """Whether two rows are one branch, given the larger error and whether `both` are singular."""
    # Beside a double root, an error of e leaves the joints uncertain by about sqrt(e).
    radius = _SAME_CONTINUUM if both else max(_SAME, 10.0 * math.sqrt(math.sqrt(error)))
    apart = 0
    for k in range(plan.model.dof):
        apart += int(abs(short_way(plan.model, k, a[k] - b[k])) > radius)
    # Two states with one pose that differ in just two joints have those in line: a continuum.
    in_line = (both or (radius > _SAME and plan.model.dof >= 6)) and not plan.position_only
    return apart <= (2 if in_line else 0)


@kernel
def _add(query: Query, found: Found, q: Reals, error: float, singular: bool) -> None:
    """Keep q in place of its worse copies, unless one is better."""
    dof, distance = query.plan.model.dof, squared_distance(query.plan.model, q, query.seed)
    count, states = found.count, found.states
    for i in range(count - 1, -1, -1):
        both = singular and found.singular[i] > 0
        if _same(query.plan, at(states, i * dof), q, max(error, found.errors[i]), both):
            found.singular[i] = singular = singular or found.singular[i] > 0
            if found.distances[i] <= distance if both else found.errors[i] <= error:
                return
            found.count = count = count - 1
            copy(at(states, i * dof), at(states, (i + 1) * dof), (count - i) * dof)
            for j in range(i, count):
                found.errors[j], found.distances[j] = found.errors[j + 1], found.distances[j + 1]
                found.singular[j] = found.singular[j + 1]
    copy(at(states, count * dof), q, dof)
    found.errors[count], found.distances[count], found.singular[count] = error, distance, singular
    found.count = min(count + 1, ROOM - 1)


@inline
def _load_starts(query: Query, states: Reals, count: int, from_home: bool, block: Reals) -> None:
    """Held joints are at home and, `from_home`, so is the whole first start."""
    dof = query.plan.model.dof
    rows_to_block(states, count, dof, block)
    for k in range(dof):
        for lane in range(WIDTH if query.plan.held[k] else int(from_home)):
            block[k * WIDTH + lane] = query.home[k]


@kernel
def general_branches(query: Query, problem: Problem, candidates: Candidates, found: Found) -> None:
    """`problem` is the query's `unbounded_problem`."""
    plan, dof = query.plan, problem.model.dof
    block, errors, singular = stack(0.0, dof * WIDTH), stack(0.0, WIDTH), stack(0.0, WIDTH)
    states, size, complete = candidates.states, candidates.count, candidates.trust != PARTIAL
    q, found.count = stack(0.0, dof), 0
    for searching in range(2):
        if searching:
            states, size = plan.starts, 0 if complete else plan.start_count
        for first in range(0, size, WIDTH):
            count = min(WIDTH, size - first)
            _load_starts(query, at(states, first * dof), count, searching > first, block)
            as_lanes(errors)[0], as_lanes(singular)[0], any_singular = _polish(
                query, problem, as_lanes(block)
            )
            complete &= not any_singular
            for lane in range(count):
                # Beside a singularity a search stalls near the target, short of a known branch.
                stalled = errors[lane] > _STALLED and not singular[lane] and dof >= 6
                if errors[lane] < math.inf and not (searching and found.count and stalled):
                    read_lane(block, lane, dof, q)
                    _add(query, found, q, errors[lane], singular[lane] > 0.0)


@entry(nogil=True)
def solve_general(
    plan: Plan,
    targets: Matrix,
    seeds: Floats,
    within_limits: bool,
    rows: Matrix,
    counts: Ints,
    singular: Bools,
) -> int:
    """As `solve_closed`, for the targets whose counts are `IN_DOUBT`, or one that has no count.

    Returns `BAD_INPUT` or the last count. `singular` has a flag for each row, or is empty.
    """
    dof, room, count = plan.model.dof, len(rows) // (len(targets) // 4), 0
    query, problem, candidates, found = Query(), Problem(), Candidates(), Found()
    query.plan, query.within_limits = plan, within_limits
    candidates.states, found.states = (
        stack(0.0, most_candidates(plan) * dof),
        stack(0.0, ROOM * dof),
    )
    for index in range(len(targets) // 4):
        if len(counts) and counts[index] != IN_DOUBT:
            continue
        if not read_query(query, targets, seeds, index):
            return BAD_INPUT
        unbounded_problem(query, problem)
        gather(query, candidates)
        general_branches(query, problem, candidates, found)
        own = at(pointer(rows), index * room * dof)
        count = write_nearest(found.states, found.distances, found.count, dof, own, room)
        if len(counts):
            counts[index] = count
        for i in range(found.count if len(singular) else 0):
            place = rank(found.distances, found.count, i)
            if place < room:
                singular[index * room + place] = found.singular[i]
    return count
