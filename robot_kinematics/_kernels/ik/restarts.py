"""Descents from many starts, a vector register's worth at a time.

The starts are fixed, so the same problem always gets the same answer. Each is taken only roughly
to the target, in single precision, which fits sixteen in a register. The most promising are then
finished one by one, in double precision.
"""

import math

import numpy as np

from ..branches.loops import reals
from ..jit.clock import now
from ..jit.compiler import COMPILED, inline, kernel
from ..jit.primitives import LANES, Pointer, at, if_less, rint, sqrt, stack
from ..layout import DOF, PERIODIC
from ..linalg.svd import joint_unit
from ..rigid.poses import variable_record
from .descent import CONVERGED, ONWARD, RACE, ROUGH, TURN, clamp, descend
from .local import settle
from .nearest import slide, squared_distance, unwind
from .problem import BOUNDS, LOOSE, judge, lower_bounds, problem_size, upper_bounds
from .rows import DEADLINE, SPARE, copy_within_bounds

GROUP = 2 * LANES  # starts come in multiples of this
_WIDTH = GROUP if COMPILED else 1
_SINGLE = np.float32(0.0) if COMPILED else 0.0

_FAR = 1e3  # added to the score of a start that did not come near the target
_FIRST_RADIUS = 1.6  # most solutions lie this near the anchor on most joints

# Branches differ in the signs of a few joints. So the first starts near a seed put each joint low
# or high by a column of a Hadamard matrix. Any three of eight joints then meet in all eight ways.
_COLUMNS = (1, 2, 4, 8, 7, 11, 13, 14, 15, 3, 5, 6, 9, 10, 12)
_FIRST = np.array([[0.2 + 0.6 * ((c & n).bit_count() % 2) for n in range(GROUP)] for c in _COLUMNS])
# Other starts step through each joint's range by the root of a prime, and so never repeat.
_STEPS = np.sqrt([n for n in range(2, 320) if all(n % d for d in range(2, n))])


@inline
def _unturned(
    model: Pointer, problem: Pointer, anchor: Pointer, rough: Pointer, centre: Pointer
) -> None:
    """Copy the problem and the anchor, less the anchor's whole turns: singles lack the digits."""
    for k in range(BOUNDS):
        rough[k] = problem[k]
    for k in range(int(model[DOF])):
        lower, upper = lower_bounds(problem)[k], upper_bounds(model, problem)[k]
        turns = rint(clamp(anchor[k], lower, upper) * (1.0 / TURN))
        shift = TURN * turns * variable_record(model, k)[PERIODIC]
        centre[k] = anchor[k] - shift
        lower_bounds(rough)[k], upper_bounds(model, rough)[k] = lower - shift, upper - shift


@inline
def _scatter(
    model: Pointer, problem: Pointer, anchor: Pointer, radius: float, first: int, starts: Pointer
) -> None:
    """Set starts number `first` and on, within `radius` of the anchor, which is start 0.

    A radius of pi stands for a whole turn, wherever the anchor is.
    """
    for k in range(int(model[DOF])):
        lower, upper = lower_bounds(problem)[k], upper_bounds(model, problem)[k]
        half, middle = radius * joint_unit(model, k), clamp(anchor[k], lower, upper)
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
def _rough_out(
    model: Pointer,
    problem: Pointer,
    anchor: Pointer,
    spare: bool,
    race: bool,
    starts: Pointer,
    scores: Pointer,
) -> None:
    """Descend from each start. Its score is about the distance from the anchor that it will end
    at, or else `_FAR` plus its error."""
    states = reals(starts)
    # Two solutions beside a singularity can be told apart only at a small error.
    goal, iterations = (1e-2, 5) if spare else (1e-5 if race else 1e-11, 30)
    mode = ONWARD if spare else RACE if race else ROUGH
    error = descend(model, problem, states, goal, iterations, 3.0, mode)
    unwind(model, problem, anchor, states)
    if spare:
        error = slide(model, problem, anchor, states, 0.05, 5)
    distance = sqrt(squared_distance(model, states, anchor))
    reals(scores)[0] = sqrt(error) + if_less(error, max(goal, 3e-5), distance, _FAR)


@inline
def _best_of(scores: Pointer, count: int) -> int:
    best = 0
    for i in range(count):
        best = i if scores[i] < scores[best] or math.isnan(scores[best]) else best
    return best


@kernel
def explore(
    model: Pointer,
    settings: Pointer,
    problem: Pointer,
    anchor: Pointer,
    best: Pointer,
    least_error: float,
    first: int,
    last: int,
    compared: int,
) -> bool:
    """Try starts `first` to `last`, and keep in `best` the best state so far. True if it solves.

    `least_error` is the |e|^2 of `best`, or infinite to replace it. With `compared` = 0 any
    solution will do. Otherwise it is the nearest from that many starts.
    """
    dof, group = int(model[DOF]), max(compared, _WIDTH)
    spare = compared > 0 and dof > settings[SPARE]
    starts, scores = stack(_SINGLE, dof * group), stack(_SINGLE, group)
    rough, centre, q = stack(0.0, problem_size(model)), stack(0.0, dof), stack(0.0, dof)
    _unturned(model, problem, anchor, rough, centre)
    solved = least_error < 1e-6 and judge(model, problem, best)[0]
    least_distance = math.sqrt(squared_distance(model, best, anchor)) if solved else math.inf
    for start in range(first, last, group):
        if (solved and start >= compared) or (start and now() > settings[DEADLINE]):
            break
        nearest = least_distance
        for i in range(0, group, _WIDTH):
            radius = min(_FIRST_RADIUS if compared and start + i < GROUP else math.pi, nearest)
            some = at(starts, i * dof)
            _scatter(model, rough, centre, radius, start + i, some)
            _rough_out(model, rough, centre, spare, compared == 0, some, at(scores, i))
            nearest = min(nearest, scores[i + _best_of(at(scores, i), _WIDTH)])
        for _ in range(group):
            i = _best_of(scores, group)
            if not scores[i] < (least_distance if solved else _FAR + math.sqrt(least_error)):
                break
            scores[i] = math.inf
            for k in range(dof):
                q[k] = starts[(i // _WIDTH * dof + k) * _WIDTH + i % _WIDTH]
            for j in range(0, group, _WIDTH):  # Starts that came to the same place end alike.
                gap = squared_distance(model, reals(at(starts, j * dof)), q)
                own = reals(at(scores, j))
                own[0] = if_less(gap, 1e-2 if spare else 1e-7, math.inf, own[0])
            for k in range(dof):
                q[k] += anchor[k] - centre[k]
            copy_within_bounds(model, problem, q, q)
            error = settle(model, problem, anchor, q, spare)
            unwind(model, problem, anchor, q)
            met = (error < CONVERGED and not problem[LOOSE]) or judge(model, problem, q)[0]
            distance = math.sqrt(squared_distance(model, q, anchor))
            if distance < least_distance if met else not solved and error < least_error:
                copy_within_bounds(model, problem, q, best)
                solved, least_error = met, error
                least_distance = distance if met else math.inf
            if solved and compared == 0:
                break
    return solved
