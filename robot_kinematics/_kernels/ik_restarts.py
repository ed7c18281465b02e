"""Descents from many starts, a vector register's worth at a time.

The starts come from a fixed sequence, so the same problem always gets the same answer. Each is
taken only roughly to the target, and the most promising are then finished one by one.
"""

import math

from .clock import now
from .compiler import COMPILED, inline, kernel
from .descent import CONVERGED, clamp, descend, error_at
from .ik_local import settle
from .ik_problem import LOOSE, judge, lower_bounds, upper_bounds
from .ik_rows import DEADLINE, SPARE, copy_within_bounds
from .layout import DOF
from .nearest import slide, squared_distance, unwind
from .primitives import LANES, Pointer, as_lanes, at, stack
from .svd import joint_unit

WIDTH = LANES if COMPILED else 1
_vectors = as_lanes if COMPILED else lambda numbers: numbers

_FAR = 1e6  # added to the score of a start that did not come near the target
_FIRST_RADIUS = 1.6  # most solutions lie this near the anchor on most joints


@inline
def _scatter(
    model: Pointer, problem: Pointer, anchor: Pointer, radius: float, first: int, starts: Pointer
) -> None:
    """Set starts number `first` and on, within `radius` of the anchor, which is start 0.

    A radius of pi stands for a whole turn, wherever the anchor is.
    """
    state = (first * 2654435761 + 12345) & 0x7FFFFFFF
    for k in range(int(model[DOF])):
        lower, upper = lower_bounds(problem)[k], upper_bounds(model, problem)[k]
        half, middle = radius * joint_unit(model, k), clamp(anchor[k], lower, upper)
        low, high = max(lower, middle - half), min(upper, middle + half)
        if radius >= math.pi:
            low = max(lower, high - 2.0 * half)
            high = min(upper, low + 2.0 * half)
        for lane in range(WIDTH):
            state = (state * 1103515245 + 12345) & 0x7FFFFFFF
            spread = low + (high - low) * (state * 2.0**-31)
            starts[k * WIDTH + lane] = spread if first + lane else middle


@kernel
def _rough_out(
    model: Pointer,
    problem: Pointer,
    anchor: Pointer,
    spare: bool,
    race: bool,
    starts: Pointer,
    scores: Pointer,
) -> float:
    """Descend from each start. Its score is about the distance from the anchor that it will end
    at, or else `_FAR` plus its error. Returns the least score."""
    states = _vectors(starts)
    errors = stack(0.0, WIDTH)
    # Two solutions beside a singularity can be told apart only at a small error.
    goal, iterations = (1e-2, 6) if spare else (1e-5 if race else 1e-14, 30)
    _vectors(errors)[0] = descend(model, problem, states, goal, iterations, 3.0, True, race)
    unwind(model, problem, anchor, states)
    if spare:
        _vectors(errors)[0] = slide(model, problem, anchor, states, 0.05, 4, 2)
    _vectors(scores)[0] = squared_distance(model, states, anchor)
    least = math.inf
    for lane in range(WIDTH):
        near = errors[lane] < 3.0 * max(goal, 1e-5)
        scores[lane] = math.sqrt(errors[lane]) + (math.sqrt(scores[lane]) if near else _FAR)
        least = min(least, scores[lane])
    return least


@kernel
def explore(
    model: Pointer,
    settings: Pointer,
    problem: Pointer,
    anchor: Pointer,
    best: Pointer,
    first: int,
    last: int,
    compared: int,
) -> bool:
    """Try starts `first` to `last`, and keep in `best` the best state so far. True if it solves.

    With `compared` = 0 any solution will do. Otherwise it is the nearest from that many starts,
    a multiple of `LANES`.
    """
    dof, group = int(model[DOF]), max(compared, WIDTH)
    spare = compared > 0 and dof > settings[SPARE]
    starts, scores, q = stack(0.0, dof * group), stack(0.0, group), stack(0.0, dof)
    least_error = error_at(model, problem, best)
    solved = least_error < 1e-6 and judge(model, problem, best)[0]
    least_distance = math.sqrt(squared_distance(model, best, anchor)) if solved else math.inf
    for start in range(first, last, group):
        if (solved and start >= compared) or (start and now() > settings[DEADLINE]):
            break
        nearest = least_distance
        for i in range(0, group, WIDTH):
            radius = min(math.pi, 0.6 * nearest if spare else nearest)
            radius = radius if start + i else min(radius, _FIRST_RADIUS)
            some = at(starts, i * dof)
            _scatter(model, problem, anchor, radius, start + i, some)
            score = _rough_out(model, problem, anchor, spare, compared == 0, some, at(scores, i))
            nearest = min(nearest, score)
        for _ in range(group):
            i = 0
            for other in range(group):
                i = other if scores[other] < scores[i] else i
            if not scores[i] < (least_distance if solved else _FAR + math.sqrt(least_error)):
                break
            scores[i] = math.inf
            for k in range(dof):
                q[k] = starts[(i // WIDTH * dof + k) * WIDTH + i % WIDTH]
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
