"""Multistart: descents from many starts, a vector register's worth at a time.

The starts are fixed, so the same problem always gets the same answer. Each is taken only roughly
to the target, in single precision, which fits sixteen in a register. The most promising are then
finished one by one, in double precision.
"""

import math
from typing import Any

import numpy as np

from ..jit.clock import now
from ..jit.compiler import COMPILED, inline, kernel
from ..jit.primitives import LANES, Reals, as_lanes, at, if_less, rint, sqrt, stack
from ..jit.records import Record
from ..linalg.arrays import clip
from ..linalg.trigonometry import whole_turns
from .descent import CONVERGED, FIRST_ONLY, ROUGH, UNCHECKED, descend
from .null_space import approach_seed, converge, unwind
from .problem import (
    Problem,
    check_solution,
    copy_within_bounds,
    is_redundant,
    set_bound,
    set_task,
    squared_distance,
)

GROUP = 2 * LANES  # starts come in multiples of this
_WIDTH = GROUP if COMPILED else 1
_SINGLE: Any = np.float32(0.0) if COMPILED else 0.0

_FAR = 1e3  # added to the score of a start that did not come near the target
_FIRST_RADIUS = 1.6  # most solutions lie this near the seed on most joints

# Branches differ in the signs of a few joints. So the first starts near a seed put each joint low
# or high by a column of a Hadamard matrix. Any three of eight joints then meet in all eight ways.
_COLUMNS = (1, 2, 4, 8, 7, 11, 13, 14, 15, 3, 5, 6, 9, 10, 12)
_FIRST = np.array([[0.2 + 0.6 * ((c & n).bit_count() % 2) for n in range(GROUP)] for c in _COLUMNS])
# Other starts step through each joint's range by the root of a prime, and so never repeat.
_STEPS = np.sqrt([n for n in range(2, 320) if all(n % d for d in range(2, n))])


class _Best(Record):
    q: Reals
    error: float  # |e|^2
    solved: bool
    distance: float  # from the seed; infinite unless solved


@inline
def _without_turns(problem: Problem, rough: Problem) -> None:
    """Copy the problem, less the seed's whole turns: singles lack the digits."""
    set_task(rough, problem.model, problem.settings)
    rough.target = problem.target
    for k in range(problem.model.dof):
        seed, lower, upper = problem.seed[k], problem.lower[k], problem.upper[k]
        shift = whole_turns(clip(seed, lower, upper)) * problem.model.variables[k].periodic
        rough.seed[k] = seed - shift
        set_bound(rough, k, lower - shift, upper - shift)


@inline
def _scatter(problem: Problem, radius: float, first: int, starts: Reals) -> None:
    """Set starts number `first` and on, within `radius` of the seed, which is start 0.

    A radius of pi stands for a whole turn, wherever the seed is.
    """
    for k in range(problem.model.dof):
        lower, upper = problem.lower[k], problem.upper[k]
        half, middle = radius * problem.model.variables[k].unit, clip(problem.seed[k], lower, upper)
        low, high = max(lower, middle - half), min(upper, middle + half)
        if radius >= math.pi:
            low = max(lower, high - 2.0 * half)
            high = min(upper, low + 2.0 * half)
        if first < GROUP and radius < math.pi:
            shares = _FIRST[k % len(_COLUMNS)]
            for lane in range(_WIDTH):
                starts[k * _WIDTH + lane] = low + (high - low) * shares[first + lane]
        else:
            for lane in range(_WIDTH):
                x = (first + lane) * _STEPS[k]
                starts[k * _WIDTH + lane] = low + (high - low) * (0.5 + x - rint(x))
        if first == 0:
            starts[k * _WIDTH] = middle


@kernel
def _descend_roughly(problem: Problem, any_will_do: bool, starts: Reals, scores: Reals) -> None:
    """A start's score is about how far from the seed it will end, or else `_FAR` plus its error."""
    states, redundant = as_lanes(starts), is_redundant(problem) and not any_will_do
    # Two solutions beside a singularity can be told apart only at a small error.
    goal, iterations = (1e-2, 5) if redundant else (1e-5 if any_will_do else 1e-11, 30)
    mode = UNCHECKED if redundant else FIRST_ONLY if any_will_do else ROUGH
    error = descend(problem, states, goal, iterations, 3.0, mode)
    unwind(problem, problem.seed, states)
    if redundant:
        error = approach_seed(problem, states, 0.05, 5)
    distance = sqrt(squared_distance(problem.model, states, problem.seed))
    as_lanes(scores)[0] = sqrt(error) + if_less(error, max(goal, 3e-5), distance, _FAR)


@inline
def _best_of(scores: Reals, count: int) -> int:
    best = 0
    for i in range(count):
        best = i if scores[i] < scores[best] or math.isnan(scores[best]) else best
    return best


@inline
def _finish(
    problem: Problem, rough: Problem, starts: Reals, scores: Reals, compared: int, best: _Best
) -> None:
    """Finish each start that may beat `best`, the most promising first."""
    model, dof, group = problem.model, problem.model.dof, max(compared, _WIDTH)
    q, redundant = stack(0.0, dof), compared > 0 and is_redundant(problem)
    for _ in range(group):
        i = _best_of(scores, group)
        if not scores[i] < (best.distance if best.solved else _FAR + math.sqrt(best.error)):
            break
        scores[i] = math.inf
        for k in range(dof):
            q[k] = starts[(i // _WIDTH * dof + k) * _WIDTH + i % _WIDTH]
        for j in range(0, group, _WIDTH):  # Starts that came to the same place end alike.
            gap = squared_distance(model, as_lanes(at(starts, j * dof)), q)
            own = as_lanes(at(scores, j))
            own[0] = if_less(gap, 1e-2 if redundant else 1e-7, math.inf, own[0])
        for k in range(dof):
            q[k] += problem.seed[k] - rough.seed[k]
        copy_within_bounds(problem, q, q)
        error = converge(problem, q, redundant)
        unwind(problem, problem.seed, q)
        exact = error < CONVERGED and not problem.settings.has_slack
        met = exact or check_solution(problem, q)[0]
        distance = math.sqrt(squared_distance(model, q, problem.seed)) if met else math.inf
        if distance < best.distance if met else not best.solved and error < best.error:
            copy_within_bounds(problem, q, best.q)
            best.solved, best.error, best.distance = met, error, distance
        if best.solved and compared == 0:
            break


@kernel
def restart(problem: Problem, q: Reals, error: float, first: int, last: int, compared: int) -> bool:
    """Try starts `first` to `last`, and keep in q the best state so far. True if it solves.

    `error` is the |e|^2 of q, or infinite to replace it. With `compared` = 0 any solution will do.
    Otherwise it is the nearest from that many starts.
    """
    dof, group = problem.model.dof, max(compared, _WIDTH)
    starts, scores = stack(_SINGLE, dof * group), stack(_SINGLE, group)
    rough, best = Problem(), _Best()
    _without_turns(problem, rough)
    best.q, best.error, best.distance = q, error, math.inf
    if error < 1e-6 and check_solution(problem, q)[0]:
        best.solved, best.distance = True, sqrt(squared_distance(problem.model, q, problem.seed))
    for start in range(first, last, group):
        if (best.solved and start >= compared) or (start and now() > problem.settings.deadline):
            break
        nearest = best.distance
        for i in range(0, group, _WIDTH):
            radius = min(_FIRST_RADIUS if compared and start + i < GROUP else math.pi, nearest)
            _scatter(rough, radius, start + i, at(starts, i * dof))
            _descend_roughly(rough, compared == 0, at(starts, i * dof), at(scores, i))
            nearest = min(nearest, scores[i + _best_of(at(scores, i), _WIDTH)])
        _finish(problem, rough, starts, scores, compared, best)
    return best.solved
