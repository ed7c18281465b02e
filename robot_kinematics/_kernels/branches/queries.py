"""What every way of finding branches shares: checked input, whole turns, and the order of rows."""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import (
    Floats,
    Matrix,
    Real,
    Reals,
    Transform,
    at,
    if_less,
    pointer,
)
from ..jit.records import Record
from ..linalg.arrays import clip, copy
from ..linalg.checks import is_pose, usable
from ..linalg.trigonometry import whole_turns
from ..linalg.vectors import add_scaled, cross, dot, load_matrix, scale, subtract
from ..rigid.model import Model, PerJoint, Variable
from .loops import Plan

# In place of a count of rows.
IN_DOUBT = -1
BAD_INPUT = -2

AT_LIMIT = 1e-8  # a joint this far beyond a limit is simply put on it
#: The other joints may make up for more, if that times the least singular value, squared, is below:
NEAR_LIMIT = 3e-9


class Query(Record):
    """One target of a batch. Entries take targets and seeds as `ik.batches` does."""

    plan: Plan
    within_limits: bool
    target: Transform  # made exactly rigid
    rounding: float  # how far that moved its axes
    seed: Reals
    home: PerJoint  # the state within bounds that is nearest the seed


@inline
def read_query(query: Query, targets: Matrix, seeds: Floats, index: int) -> bool:
    """Given the plan and `within_limits`, set the rest. False if the input is bad."""
    dof, matrix = query.plan.model.dof, at(pointer(targets), 16 * index)
    given = load_matrix(matrix)
    query.target = target = _rigid(given)
    x, y = subtract(given[0], target[0]), subtract(given[1], target[1])
    query.rounding = math.sqrt(dot(x, x) + dot(y, y))
    query.seed = at(pointer(seeds), dof * index if len(seeds) > dof else 0)
    for k in range(dof):
        lower, upper = bounds(query.plan.model.variables[k], query.within_limits)
        query.home[k] = clip(query.seed[k], lower, upper)
    return is_pose(matrix) and usable(query.seed, dof)


@inline
def _rigid(T: Transform) -> Transform:
    """The nearest rigid transform, to second order: the mean of R and R^-T."""
    x, y, z, origin = T
    k = 0.5 / dot(x, cross(y, z))
    return (
        add_scaled(scale(x, 0.5), cross(y, z), k),
        add_scaled(scale(y, 0.5), cross(z, x), k),
        add_scaled(scale(z, 0.5), cross(x, y), k),
        origin,
    )


@inline
def bounds(variable: Variable, within_limits: bool) -> tuple[float, float]:
    return (variable.lower, variable.upper) if within_limits else (-math.inf, math.inf)


@inline
def short_way(model: Model, k: int, change: Real) -> Real:
    """A change of joint k, less its whole turns if they move nothing."""
    return change - whole_turns(change) if model.variables[k].periodic else change


@inline
def within(model: Model, a: Reals, b: Reals, radius: float) -> bool:
    """Whether the joints of two states differ by less than `radius` in all, whole turns aside."""
    for k in range(model.dof):
        radius -= abs(short_way(model, k, a[k] - b[k]))
        if radius <= 0.0:
            return False
    return True


@kernel
def fit_turns(query: Query, within_limits: bool, q: Reals, margin: float = 1e-6) -> Real:
    """Give each joint the whole turns that are nearest `home` within bounds.

    Returns how far the worst joint was still beyond a bound. It is left on that bound. One that
    is beyond by less than `margin` is not turned round for that.
    """
    model, home, worst = query.plan.model, query.home, q[0] * 0.0
    for k in range(model.dof):
        lower, upper = bounds(model.variables[k], within_limits)
        x = home[k] + short_way(model, k, q[k] - home[k])
        beyond = if_less(x, lower, lower - x, x - upper)
        if model.variables[k].periodic:
            other = x + if_less(x, lower, math.tau, -math.tau)
            other_beyond = if_less(other, lower, lower - other, other - upper)
            better = if_less(margin, beyond, beyond - other_beyond, 0.0)
            x, beyond = if_less(0.0, better, other, x), if_less(0.0, better, other_beyond, beyond)
        q[k] = clip(x, lower, upper)
        worst = if_less(worst, beyond, beyond, worst)
    return worst


@kernel
def write_nearest(
    found: Reals, distances: Reals, count: int, dof: int, rows: Reals, room: int
) -> int:
    """Copy the nearest of `count` rows, as many as there is `room` for, nearest first."""
    for i in range(count):
        place = rank(distances, count, i)
        if place < room:
            copy(at(rows, place * dof), at(found, i * dof), dof)
    return min(count, room)


@inline
def rank(distances: Reals, count: int, i: int) -> int:
    place = 0
    for j in range(count):
        place += int((distances[j] < distances[i]) | ((distances[j] == distances[i]) & (j < i)))
    return place
