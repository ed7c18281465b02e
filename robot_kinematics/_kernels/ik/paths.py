"""Straight lines between poses, and following them in steps too small for a branch jump.

    p(s) = p_1 + (1 - s) (p_0 - p_1),    R(s) = exp((s - 1) log(R_1 R_0^T)) R_1

This is continuation: each sample is the seed of the next, and a step that fails is halved.
"""

import math

import numpy as np

from ..jit.clock import now
from ..jit.compiler import entry, inline, kernel
from ..jit.primitives import (
    Floats,
    Matrices,
    Matrix,
    Reals,
    Table,
    Transform,
    Vector,
    at,
    pointer,
    row_of,
)
from ..jit.records import Record
from ..linalg.arrays import copy
from ..linalg.vectors import (
    add_scaled,
    cross,
    load_matrix,
    norm,
    rotate,
    scale,
    store_matrix,
    subtract,
)
from ..rigid.logarithm import NO_ROLL, exact_turn
from ..rigid.model import Model, PerJoint
from .batches import read_problem
from .null_space import converge
from .problem import Problem, Settings, check_solution, copy_within_bounds, is_redundant, set_task

TOOL_STEP = 0.005  # arm lengths between samples, at most
TURN_STEP = 0.02  # rad, of the tool or of any joint

_LEAST_STEP = 1e-7  # of a whole step; where that is still too long, the path ends
# An arm with too few joints cannot keep exactly to the line between two poses that it can reach.
_STRAYING = 5e-4**2  # |e|^2


class Sample(Record):
    progress: float  # its place among the targets: 2.5 is halfway from the third to the fourth
    q: PerJoint  # in a table, cut to the arm's joints


@kernel
def _between(start: Transform, end: Transform, turn: Vector, part: float) -> Transform:
    """The pose `part` of the way, where `turn` is the whole rotation in the axes of `end`."""
    back = scale(rotate(end, turn), part - 1.0)
    angle = norm(back)
    axis = scale(back, 1.0 / (angle + 1e-300))
    sin, versine = math.sin(angle), 1.0 - math.cos(angle)
    return (
        _rodrigues(end[0], axis, sin, versine),
        _rodrigues(end[1], axis, sin, versine),
        _rodrigues(end[2], axis, sin, versine),
        add_scaled(end[3], subtract(start[3], end[3]), 1.0 - part),
    )


@inline
def _rodrigues(v: Vector, axis: Vector, sin: float, versine: float) -> Vector:
    across = cross(axis, v)
    return add_scaled(add_scaled(v, across, sin), cross(axis, across), versine)


@entry()
def interpolate(first: Matrix, last: Matrix, parts: Floats, out: Matrices) -> None:
    start, end = load_matrix(pointer(first)), load_matrix(pointer(last))
    turn = exact_turn(start, end, NO_ROLL)
    for i in range(len(parts)):
        store_matrix(at(pointer(out), 16 * i), _between(start, end, turn, parts[i]))


@inline
def _largest_change(model: Model, a: Reals, b: Reals) -> float:
    largest = 0.0
    for k in range(model.dof):
        largest = max(largest, abs(a[k] - b[k]) / model.variables[k].unit)
    return largest


@inline
def _advance(problem: Problem, q: Reals, between_poses: bool, ahead: Reals) -> float:
    """Solve for `ahead` from q. Returns the largest change of a joint, or inf on failure."""
    model = problem.model
    copy(problem.seed, q, model.dof)
    copy_within_bounds(problem, q, ahead)
    error = converge(problem, ahead, is_redundant(problem))
    near_enough = between_poses and model.dof < problem.settings.constraints and error < _STRAYING
    change = _largest_change(model, ahead, q)
    good = change <= TURN_STEP and (near_enough or check_solution(problem, ahead)[0])
    return change if good else math.inf


@entry(nogil=True)
def follow(
    model: Model, settings: Settings, targets: Matrix, start: Floats, samples: Table[Sample]
) -> int:
    """From `start`, which is at the first of the valid `targets`, go through the others.

    Returns how many samples there are when the path ends, is blocked, or runs out of room or time.
    """
    problem, sample, count = Problem(), row_of(samples, 0), 1
    set_task(problem, model, settings)
    read_problem(problem, targets, start, 0)
    turn_is_free = min(settings.slack[3], settings.slack[4], settings.slack[5]) == math.inf
    copy_within_bounds(problem, problem.seed, sample.q)
    sample.progress = 0.0
    for index in range(len(targets) // 4 - 1):
        first = load_matrix(at(pointer(targets), 16 * index))
        last = load_matrix(at(pointer(targets), 16 * index + 16))
        turn, shift = exact_turn(first, last, settings.roll_axis), subtract(last[3], first[3])
        turns = 0.0 if turn_is_free else norm(turn) / TURN_STEP
        whole_step = 1.0 / max(1.0, turns, norm(shift) / TOOL_STEP / model.length)
        done, step = 0.0, whole_step
        while done < 1.0:
            late = count % 64 == 0 and now() > settings.deadline
            if late or count == len(samples) or step < _LEAST_STEP * whole_step:
                return count
            steps_left = np.ceil((1.0 - done) / step - 1e-6)
            part = 1.0 if steps_left <= 1.0 else done + (1.0 - done) / steps_left
            problem.target, ahead = _between(first, last, turn, part), row_of(samples, count)
            change = _advance(problem, sample.q, part < 1.0, ahead.q)
            if change > TURN_STEP:
                step = 0.5 * (part - done)
                continue
            sample, done, count = ahead, part, count + 1
            sample.progress = index + part
            if change < 0.4 * TURN_STEP:
                step = min(2.0 * step, whole_step)
    return count
