"""IK by descents from many starts, a vector register's worth at a time.

The starts come from a fixed sequence, so the same problem always gets the same answer.
"""

import math

import numpy as np

from .clock import now
from .compiler import COMPILED, entry, inline, kernel
from .descent import CONVERGED, clamp, descend, error_at
from .ik_local import settle
from .ik_problem import (
    ACCURACY,
    FRAME,
    LOOSE,
    SLACK,
    TARGET,
    judge,
    lower_bounds,
    problem_size,
    upper_bounds,
)
from .ik_rows import (
    ALL_BOUNDS,
    DEADLINE,
    JOINT_LIMITS,
    LIMITS_ONLY,
    NO_BOUNDS,
    OUT_OF_REACH,
    ROW_EXTRA,
    SPARE,
    STATUS,
    TIMEOUT,
    TOO_FAR,
    UNSOLVED,
    UNSURE,
    copy_within_bounds,
    count_targets,
    finish_row,
    read_row,
    set_bounds,
)
from .layout import (
    DOF,
    FRAME_PLACEMENT,
    LENGTH,
    LOWER,
    MULTIPLIER,
    OFFSET,
    PARENT,
    PLACEMENT,
    PRISMATIC,
    SLIDES,
    UPPER,
    VARIABLE,
)
from .nearest import slide, squared_distance, unwind
from .poses import body_record, frame_body, variable_record
from .primitives import LANES, Pointer, as_lanes, at, pointer, stack
from .vectors import dot, load_transform, load_vector, rotate, subtract, unrotate

WIDTH = LANES if COMPILED else 1
_vectors = as_lanes if COMPILED else lambda numbers: numbers

_USUAL_STARTS = 96  # before asking whether the target can be reached at all
_MOST_STARTS = 4096
_ROUGH = 1e-5  # |e|^2 at which a descent is worth finishing


@kernel
def beyond_reach(model: Pointer, problem: Pointer) -> bool:
    """Whether the target is further from the first joint than the links laid end to end."""
    frame = int(problem[FRAME])
    index = frame_body(model, frame)
    target = load_transform(problem, TARGET)
    tool = load_transform(model, frame + FRAME_PLACEMENT)
    point, link = target[3], tool[3]
    if not problem[LOOSE]:  # The orientation fixes where the last joint is.
        point, link = subtract(point, rotate(target, unrotate(tool, link))), (0.0, 0.0, 0.0)
    slack = load_vector(problem, SLACK)
    reach = math.sqrt(dot(slack, slack)) + 2.0 * ACCURACY * (1.0 + model[LENGTH])
    while index >= 0:
        body = body_record(model, index)
        reach += math.sqrt(dot(link, link))
        if body[SLIDES]:
            joint = variable_record(model, int(body[VARIABLE]))
            stroke = max(abs(joint[LOWER]), abs(joint[UPPER]))
            reach += abs(body[MULTIPLIER]) * stroke + abs(body[OFFSET])
        link, index = load_vector(body, PLACEMENT + 9), int(body[PARENT])
    gap = subtract(point, link)
    return dot(gap, gap) > reach * reach


@inline
def _scatter(
    model: Pointer, problem: Pointer, anchor: Pointer, first: int, starts: Pointer
) -> None:
    """Set starts number `first` and on. Start 0 is the anchor; the rest cover the bounds."""
    state = (first * 2654435761 + 12345) & 0x7FFFFFFF
    for k in range(int(model[DOF])):
        lower, upper = lower_bounds(problem)[k], upper_bounds(model, problem)[k]
        half = model[LENGTH] if variable_record(model, k)[PRISMATIC] else math.pi
        middle = clamp(anchor[k], lower, upper)
        low = max(lower, min(middle + half, upper) - 2.0 * half)
        high = min(upper, low + 2.0 * half)
        for lane in range(WIDTH):
            state = (state * 1103515245 + 12345) & 0x7FFFFFFF
            spread = low + (high - low) * (state * 2.0**-31)
            starts[k * WIDTH + lane] = spread if first + lane else middle


@kernel
def _explore(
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

    With `compared` = 0 any solution will do. Otherwise it is the nearest from that many starts.
    """
    dof = int(model[DOF])
    spare = compared > 0 and dof > settings[SPARE]
    starts, q = stack(0.0, dof * WIDTH), stack(0.0, dof)
    errors, distances = stack(0.0, WIDTH), stack(0.0, WIDTH)
    solved = judge(model, problem, best)[0]
    least_error = error_at(model, problem, best)
    least_distance = squared_distance(model, best, anchor) if solved else math.inf
    for start in range(first, last, WIDTH):
        if (solved and start >= compared) or (start and now() > settings[DEADLINE]):
            break
        _scatter(model, problem, anchor, start, starts)
        states = _vectors(starts)
        goal = 1e-3 if spare else _ROUGH
        _vectors(errors)[0] = descend(model, problem, states, goal, 30, 3.0, True, compared == 0)
        unwind(model, problem, anchor, states)
        if spare:
            _vectors(errors)[0] = slide(model, problem, anchor, states, 0.05, 6)
        _vectors(distances)[0] = squared_distance(model, states, anchor)
        for _ in range(WIDTH):
            lane = _most_promising(errors, distances, 1e-2 if spare else 1e-4)
            hopeful = errors[lane] < (1e-2 if spare else 1e-4)
            if not (
                distances[lane] < least_distance - 1e-6
                if hopeful
                else not solved and errors[lane] < least_error
            ):
                break
            errors[lane] = math.inf
            for k in range(dof):
                q[k] = starts[k * WIDTH + lane]
            error = settle(model, problem, anchor, q, spare)
            unwind(model, problem, anchor, q)
            met = (error < CONVERGED and not problem[LOOSE]) or judge(model, problem, q)[0]
            distance = squared_distance(model, q, anchor)
            if distance < least_distance if met else not solved and error < least_error:
                copy_within_bounds(model, problem, q, best)
                solved, least_error = met, error
                least_distance = distance if met else math.inf
            if solved and compared == 0:
                break
    return solved


@inline
def _most_promising(errors: Pointer, distances: Pointer, small: float) -> int:
    """The nearest of the lanes whose error is `small`, or else the one with the least error."""
    best, least = 0, math.inf
    for lane in range(WIDTH):
        cost = -1.0 / (1.0 + distances[lane]) if errors[lane] < small else errors[lane]
        if cost < least:
            best, least = lane, cost
    return best


@kernel
def _search(
    model: Pointer, settings: Pointer, problem: Pointer, anchor: Pointer, q: Pointer, compared: int
) -> int:
    """Set q to a solution, or else to the closest state. Returns why it may be no solution."""
    if beyond_reach(model, problem):
        _explore(model, settings, problem, anchor, q, 0, LANES, 0)
        return OUT_OF_REACH
    usual = max(_USUAL_STARTS, compared)
    if _explore(model, settings, problem, anchor, q, 0, usual, compared):
        return OUT_OF_REACH
    # Lift the bounds in turn, to see which are in the way.
    other = stack(0.0, int(model[DOF]))
    copy_within_bounds(model, problem, q, other)
    cause = OUT_OF_REACH
    set_bounds(model, settings, anchor, NO_BOUNDS, problem)
    if _explore(model, settings, problem, anchor, other, 0, 2 * usual, 0):
        set_bounds(model, settings, anchor, LIMITS_ONLY, problem)
        unwind(model, problem, anchor, other)
        possible = _explore(model, settings, problem, anchor, other, 0, _MOST_STARTS, 0)
        cause = TOO_FAR if possible else JOINT_LIMITS
    set_bounds(model, settings, anchor, ALL_BOUNDS, problem)
    if cause == TOO_FAR:
        _explore(model, settings, problem, anchor, q, usual, _MOST_STARTS, 0)
    return TIMEOUT if now() > settings[DEADLINE] else cause


@entry("f8[::1], f8[::1], f8[:, ::1], f8[::1], f8[::1], i8", nogil=True)
def search(
    packed: np.ndarray,
    options: np.ndarray,
    targets: np.ndarray,
    seeds: np.ndarray,
    rows: np.ndarray,
    compared: int,
) -> int:
    """With seeds, finish the rows that `solve_locally` left open. Without, fill all rows.

    Returns how many of those are not SOLVED, or -1 for bad input.
    """
    model, settings = pointer(packed), pointer(options)
    dof, count = int(model[DOF]), count_targets(model, targets, seeds, rows)
    problem, anchor = stack(0.0, problem_size(model)), stack(0.0, dof)
    unsolved = 0
    for index in range(count):
        row = at(pointer(rows), index * (dof + ROW_EXTRA))
        if len(seeds) and row[dof + STATUS] != UNSURE and row[dof + STATUS] != UNSOLVED:
            continue
        if not read_row(model, settings, targets, seeds, index, problem, anchor):
            return -1
        if not len(seeds):
            copy_within_bounds(model, problem, anchor, row)
        failure = TIMEOUT
        if index == 0 or settings[DEADLINE] == math.inf or now() < settings[DEADLINE]:
            failure = _search(model, settings, problem, anchor, row, compared)
        unsolved += not finish_row(model, settings, problem, anchor, row, failure)
    return unsolved if count >= 0 else -1
