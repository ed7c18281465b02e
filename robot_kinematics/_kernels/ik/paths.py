"""Straight lines between poses, and following them in steps too small for a branch jump."""

import math

import numpy as np

from ..jit.clock import now
from ..jit.compiler import entry, inline, kernel
from ..jit.primitives import Pointer, at, pointer, stack
from ..layout import DOF, LENGTH
from ..linalg.svd import joint_unit
from ..linalg.vectors import (
    Transform,
    Vector,
    add_scaled,
    cross,
    dot,
    load_matrix,
    rotate,
    scale,
    store_matrix,
    subtract,
)
from .local import settle
from .problem import ROLL_AXIS, SLACK, exact_turn, judge, problem_size, set_target
from .rows import DEADLINE, SPARE, copy_within_bounds, read_row

TOOL_STEP = 0.005  # arm lengths between samples, at most
TURN_STEP = 0.02  # rad, of the tool or of any joint

_LEAST_STEP = 1e-7  # of a whole step; where that is still too long, the path ends
# An arm with too few joints cannot keep exactly to the line between two poses that it can reach.
_STRAYING = 5e-4**2  # |e|^2


@kernel
def _between(start: Transform, end: Transform, turn: Vector, part: float) -> Transform:
    """The pose `part` of the way, where `turn` is the whole rotation in the axes of `end`."""
    back = scale(rotate(end, turn), part - 1.0)
    angle = math.sqrt(dot(back, back))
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


@entry("f8[:, ::1], f8[:, ::1], f8[::1], f8[:, :, ::1]")
def interpolate(first: np.ndarray, last: np.ndarray, parts: np.ndarray, out: np.ndarray) -> None:
    start, end = load_matrix(pointer(first)), load_matrix(pointer(last))
    turn = exact_turn(start, end, -1)
    for i in range(len(parts)):
        store_matrix(at(pointer(out), 16 * i), _between(start, end, turn, parts[i]))


@inline
def _largest_change(model: Pointer, a: Pointer, b: Pointer) -> float:
    largest = 0.0
    for k in range(int(model[DOF])):
        largest = max(largest, abs(a[k] - b[k]) / joint_unit(model, k))
    return largest


@entry("f8[::1], f8[::1], f8[:, ::1], f8[::1], f8[:, ::1]", nogil=True)
def follow(
    packed: np.ndarray,
    options: np.ndarray,
    targets: np.ndarray,
    start: np.ndarray,
    samples: np.ndarray,
) -> int:
    """From `start`, which is at the first of the valid `targets`, go through the others.

    A sample is q and then its place among the targets. Returns how many there are when the path
    ends, is blocked, or runs out of room or time.
    """
    model, settings = pointer(packed), pointer(options)
    dof = int(model[DOF])
    problem, anchor = stack(0.0, problem_size(model)), stack(0.0, dof)
    read_row(model, settings, targets, start, 0, problem, anchor)
    turn_is_free = min(problem[SLACK + 3], problem[SLACK + 4], problem[SLACK + 5]) == math.inf
    q = pointer(samples)
    copy_within_bounds(model, problem, anchor, q)
    q[dof] = 0.0
    count = 1
    for index in range(len(targets) // 4 - 1):
        first = load_matrix(at(pointer(targets), 16 * index))
        last = load_matrix(at(pointer(targets), 16 * index + 16))
        turn, shift = exact_turn(first, last, int(problem[ROLL_AXIS])), subtract(last[3], first[3])
        turns = 0.0 if turn_is_free else math.sqrt(dot(turn, turn)) / TURN_STEP
        whole_step = 1.0 / max(1.0, turns, math.sqrt(dot(shift, shift)) / TOOL_STEP / model[LENGTH])
        done, step = 0.0, whole_step
        while done < 1.0:
            late = count % 64 == 0 and now() > settings[DEADLINE]
            if late or count == len(samples) or step < _LEAST_STEP * whole_step:
                return count
            steps_left = np.ceil((1.0 - done) / step - 1e-6)
            part = 1.0 if steps_left <= 1.0 else done + (1.0 - done) / steps_left
            set_target(problem, _between(first, last, turn, part))
            ahead = at(q, dof + 1)
            copy_within_bounds(model, problem, q, ahead)
            error = settle(model, problem, q, ahead, dof > settings[SPARE])
            near_enough = part < 1.0 and dof < settings[SPARE] and error < _STRAYING
            change = _largest_change(model, ahead, q)
            if change > TURN_STEP or not (near_enough or judge(model, problem, ahead)[0]):
                step = 0.5 * (part - done)
                continue
            q, done, count = ahead, part, count + 1
            q[dof] = index + part
            if change < 0.4 * TURN_STEP:
                step = min(2.0 * step, whole_step)
    return count
