"""All branches of any arm at any target: candidates, polished on the true model, without doubles.

Where the `candidates` may be incomplete, or a solution is singular, more come from a search: the
seed, and a fixed table of starts.
"""

import math

import numpy as np

from ..ik import problem as ik_problem
from ..ik.descent import EXACT, descend
from ..ik.nearest import squared_distance
from ..jit.compiler import entry, inline, kernel
from ..jit.primitives import Pointer, any_less, at, if_less, pointer, stack
from ..layout import DOF
from ..linalg.vectors import Transform, dot, load_matrix, subtract
from .candidates import PARTIAL, gather, most_candidates
from .continua import allowed_error, nullity, singular_damping, slide
from .loops import FRAME, HELD, POSITION_ONLY, START_COUNT, STARTS, WIDTH, reals
from .sets import (
    AT_LIMIT,
    BAD_INPUT,
    BATCH,
    IN_DOUBT,
    NEAR_LIMIT,
    batch_item,
    bounded_seed,
    bounds,
    fit_turns,
    rank,
    short_way,
    write_nearest,
)

ROOM = 32  # for one target's rows

_GOAL = 1e-26  # squared error; tight, because a double root is known only to the root of the error
_STALLED = 1e-18
_SAME = 3e-5  # rad or m between two exact answers
_SAME_CONTINUUM = 0.3  # between two that slid towards the seed

# What is noted of each row.
_ERROR, DISTANCE, _SINGULAR = 0, ROOM, 2 * ROOM


@inline
def _bound(model: Pointer, plan: Pointer, home: Pointer, limits: bool, problem: Pointer) -> None:
    lower, upper = ik_problem.lower_bounds(problem), ik_problem.upper_bounds(model, problem)
    for k in range(int(model[DOF])):
        lower[k], upper[k] = (home[k], home[k]) if plan[HELD + k] else bounds(model, k, limits)


@kernel
def _settle(
    model: Pointer,
    plan: Pointer,
    problem: Pointer,
    seed: Pointer,
    home: Pointer,
    within_limits: bool,
    q: Pointer,
    verdict: Pointer,
    damping: float,
) -> bool:
    """Polish states. Sets `verdict` to the squared error (inf for no answer) and 1 if singular.

    Returns whether any solution is singular, be it beyond the limits.
    """
    dof = int(model[DOF])
    allowed = allowed_error(model)
    free = stack(q[0], dof)
    for k in range(dof):
        free[k] = 1.0 - plan[HELD + k]
    any_singular, error, singular = False, q[0], q[0]
    for bounded in range(2):  # Again within the limits, if a solution is beyond them by little.
        _bound(model, plan, home, bounded > 0, problem)
        error = descend(model, problem, q, _GOAL, 60, 6.0, EXACT)
        ways = if_less(error, allowed, nullity(model, problem, free, q, damping), 0.0)
        beyond = if_less(error, allowed, fit_turns(model, home, within_limits, q), math.inf)
        error = if_less(beyond, AT_LIMIT, error, math.inf)
        singular = if_less(0.5, ways, if_less(error, allowed, 1.0, 0.0), 0.0)
        any_singular |= any_less(0.5, ways)
        cost = if_less(AT_LIMIT, beyond, beyond * beyond * damping, math.inf)
        if not any_less(cost, NEAR_LIMIT * (abs(ways) + damping)):
            break
    if any_less(0.0, singular):
        slide(model, problem, free, seed, home, within_limits, q, singular, damping)
    verdict[0], verdict[1] = error, singular
    return any_singular


@inline
def _same(model: Pointer, plan: Pointer, a: Pointer, b: Pointer, error: float, both: bool) -> bool:
    """Whether two rows are one branch, given the larger error and whether `both` are singular."""
    dof = int(model[DOF])
    # Beside a double root, an error of e leaves the joints uncertain by about sqrt(e).
    radius = _SAME_CONTINUUM if both else max(_SAME, 10.0 * math.sqrt(math.sqrt(error)))
    apart = 0
    for k in range(dof):
        apart += int(abs(short_way(model, k, a[k] - b[k])) > radius)
    # Two states with one pose that differ in just two joints have those in line: a continuum.
    in_line = (both or (radius > _SAME and dof >= 6)) and not plan[POSITION_ONLY]
    return apart <= (2 if in_line else 0)


@kernel
def _add(model: Pointer, plan: Pointer, found: Pointer, notes: Pointer, count: int) -> int:
    """Keep row `count` in place of its worse copies, unless one is better. Returns the count."""
    dof = int(model[DOF])
    for i in range(count - 1, -1, -1):
        new, old = at(notes, count), at(notes, i)
        both = new[_SINGULAR] + old[_SINGULAR] == 2
        error = max(new[_ERROR], old[_ERROR])
        if _same(model, plan, at(found, i * dof), at(found, count * dof), error, both):
            measure = DISTANCE if both else _ERROR
            old[_SINGULAR] = new[_SINGULAR] = max(old[_SINGULAR], new[_SINGULAR])
            if old[measure] <= new[measure]:
                return count
            for j in range(i * dof, count * dof):
                found[j] = found[j + dof]
            for j in range(i, count):
                for note in (_ERROR, DISTANCE, _SINGULAR):
                    notes[note + j] = notes[note + j + 1]
            count -= 1
    return min(count + 1, ROOM - 1)


@inline
def branch_problem(
    model: Pointer, plan: Pointer, target: Transform, home: Pointer, problem: Pointer
) -> None:
    """Set an `ik_problem` with no limits."""
    for i in range(ik_problem.TARGET):
        problem[i] = math.inf if plan[POSITION_ONLY] and i >= ik_problem.SLACK + 3 else 0.0
    problem[ik_problem.FRAME], problem[ik_problem.LOOSE] = plan[FRAME], plan[POSITION_ONLY]
    problem[ik_problem.ROLL_AXIS] = -1.0
    ik_problem.set_target(problem, target)
    _bound(model, plan, home, False, problem)


@inline
def target_damping(matrix: Pointer, target: Transform) -> float:
    """`singular_damping` for a `target` that was made rigid from `matrix`."""
    given = load_matrix(matrix)
    x, y = subtract(given[0], target[0]), subtract(given[1], target[1])
    return singular_damping(math.sqrt(dot(x, x) + dot(y, y)))


@kernel
def general_branches(
    model: Pointer,
    plan: Pointer,
    problem: Pointer,
    damping: float,
    seed: Pointer,
    home: Pointer,
    within_limits: bool,
    states: Pointer,
    size: int,
    trust: int,
    found: Pointer,
    notes: Pointer,
) -> int:
    """From what `gather` gave, set `found`, in no order, and `notes`. Returns their count."""
    dof = int(model[DOF])
    block, verdict = stack(0.0, dof * WIDTH), stack(0.0, 2 * WIDTH)
    q, complete = reals(block), trust != PARTIAL
    count = 0
    for searching in range(2):
        if searching:
            states, size = at(plan, int(plan[STARTS])), 0 if complete else int(plan[START_COUNT])
        for first in range(0, size, WIDTH):
            for lane in range(WIDTH):
                start = at(states, min(first + lane, size - 1) * dof)
                for k in range(dof):
                    at_home = plan[HELD + k] or (searching and first + lane == 0)
                    block[k * WIDTH + lane] = home[k] if at_home else start[k]
            complete &= not _settle(
                model, plan, problem, seed, home, within_limits, q, reals(verdict), damping
            )
            for lane in range(min(WIDTH, size - first)):
                # Beside a singularity a search stalls near the target, short of a known branch.
                stalled = verdict[lane] > _STALLED and not verdict[WIDTH + lane] and dof >= 6
                if verdict[lane] < math.inf and not (searching and count and stalled):
                    row, note = at(found, count * dof), at(notes, count)
                    for k in range(dof):
                        row[k] = block[k * WIDTH + lane]
                    note[_ERROR], note[_SINGULAR] = verdict[lane], verdict[WIDTH + lane]
                    note[DISTANCE] = squared_distance(model, row, seed)
                    count = _add(model, plan, found, notes, count)
    return count


@entry(f"{BATCH}, b1[::1]", nogil=True)
def solve(
    model: np.ndarray,
    plan: np.ndarray,
    targets: np.ndarray,
    seeds: np.ndarray,
    within_limits: bool,
    rows: np.ndarray,
    counts: np.ndarray,
    singular: np.ndarray,
) -> int:
    """Solve the targets whose counts are `IN_DOUBT`, or the one target if there are no counts.

    Returns `BAD_INPUT` or the last count. `singular` may be empty too.
    """
    arm, method = pointer(model), pointer(plan)
    dof, room, count = rows.shape[1], len(rows) // (len(targets) // 4), 0
    found, notes = stack(0.0, ROOM * dof), stack(0.0, 3 * ROOM)
    home, problem = stack(0.0, dof), stack(0.0, ik_problem.problem_size(arm))
    states = stack(0.0, most_candidates(method) * dof)
    for index in range(len(targets) // 4):
        if len(counts) and counts[index] != IN_DOUBT:
            continue
        good, target, seed = batch_item(arm, targets, seeds, index)
        if not good:
            return BAD_INPUT
        damping = target_damping(at(pointer(targets), 16 * index), target)
        bounded_seed(arm, seed, within_limits, home)
        branch_problem(arm, method, target, home, problem)
        size, trust = gather(arm, method, target, home, states)
        total = general_branches(
            arm,
            method,
            problem,
            damping,
            seed,
            home,
            within_limits,
            states,
            size,
            trust,
            found,
            notes,
        )
        distances, own = at(notes, DISTANCE), at(pointer(rows), index * room * dof)
        count = write_nearest(found, distances, total, dof, own, room)
        if len(counts):
            counts[index] = count
        for i in range(total if len(singular) else 0):
            place = rank(distances, total, i)
            if place < room:
                singular[index * room + place] = notes[_SINGULAR + i] > 0
    return count
