"""One IK problem, and the test of its answers:

    find q with T_base_frame(q) = target, to within the slack, and lower <= q <= upper

Errors are along and about the target's axes, in metres and radians.
"""

import math
from typing import Annotated

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, Reals, Transform, Vector, at, splat, stack
from ..jit.records import Record
from ..linalg.arrays import clip
from ..linalg.vectors import IDENTITY, subtract, unrotate
from ..rigid.logarithm import exact_turn
from ..rigid.model import MAX_DOF, Model, PerJoint
from ..rigid.poses import body_poses, frame_pose

#: An answer is within this many metres and radians of the target, beyond any slack.
ACCURACY = 0.99e-5
TIP = -1  # in place of a frame


class Settings(Record):
    """What holds for every target of a call."""

    frame: int
    slack: Annotated[Reals, 6]  # the error allowed on each axis; infinite if the axis is free
    has_slack: bool
    roll_axis: int  # the one axis of rotation that is free, or NO_ROLL
    constraints: int  # exact axes and locked joints; an arm with more joints is redundant
    deadline: float  # on the monotonic clock
    locked: Annotated[Pointer[bool], MAX_DOF]
    lock_positions: PerJoint  # NaN for a joint that stays at the seed
    max_change: PerJoint  # from the seed


class Problem(Record):
    model: Model
    settings: Settings
    frame: int
    target: Transform
    seed: PerJoint  # the state to stay near
    lower: PerJoint
    upper: PerJoint
    weights: PerJoint  # of each joint in a step: its unit squared, or 0 if it cannot move


@inline
def set_task(problem: Problem, model: Model, settings: Settings) -> None:
    problem.model, problem.settings = model, settings
    problem.frame = model.tip if settings.frame == TIP else settings.frame


@inline
def set_bound(problem: Problem, k: int, lower: float, upper: float) -> None:
    problem.lower[k], problem.upper[k] = lower, upper
    problem.weights[k] = 0.0 if lower >= upper else problem.model.variables[k].unit ** 2


@inline
def is_redundant(problem: Problem) -> bool:
    return problem.model.dof > problem.settings.constraints


@inline
def copy_within_bounds(problem: Problem, source: Reals, q: Reals) -> None:
    for k in range(problem.model.dof):
        q[k] = clip(source[k], problem.lower[k], problem.upper[k])


@inline
def squared_distance(model: Model, a: Reals, b: Reals) -> Real:
    """Euclidean, in radians and arm lengths."""
    total = splat(0.0, a[0])
    for k in range(model.dof):
        gap = (a[k] - b[k]) * (1.0 / model.variables[k].unit)
        total += gap * gap
    return total


@kernel
def check_solution(problem: Problem, q: Reals) -> tuple[bool, float, float]:
    """Whether q meets the target, and its errors in m and rad over the axes that are not free."""
    model, settings, target = problem.model, problem.settings, problem.target
    count = model.frames[problem.frame].body + 1
    poses = stack(IDENTITY, count)
    body_poses(model, q, count, poses)
    T = frame_pose(model, poses, problem.frame)
    near, distance = _within(unrotate(target, subtract(target[3], T[3])), settings.slack)
    aligned, angle = _within(exact_turn(T, target, settings.roll_axis), at(settings.slack, 3))
    return near and aligned, distance, angle


@inline
def _within(error: Vector, slack: Reals) -> tuple[bool, float]:
    exact, total, inside = 0.0, 0.0, True
    for i in range(3):
        square = error[i] * error[i]
        total += square if slack[i] < math.inf else 0.0
        exact += square if slack[i] == 0.0 else 0.0
        inside &= slack[i] == 0.0 or abs(error[i]) <= slack[i]
    return inside and exact < ACCURACY * ACCURACY, math.sqrt(total)
