"""What every way of finding branches shares: checked input, whole turns, and the order of rows."""

import math
from typing import Any

import numpy as np

from ..ik.descent import TURN
from ..ik.problem import is_pose
from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Real, at, if_less, pointer, rint
from ..jit.states import usable
from ..layout import DOF, LOWER, PERIODIC, UPPER
from ..linalg.vectors import Transform, add_scaled, cross, dot, load_matrix, scale
from ..rigid.poses import variable_record

# In place of a count of rows.
IN_DOUBT = -1
BAD_INPUT = -2

AT_LIMIT = 1e-8  # a joint this far beyond a limit is simply put on it
#: The other joints may make up for more, if that times the least singular value, squared, is below:
NEAR_LIMIT = 3e-9


#: Numba's types for: model, plan, targets (4 rows each), seeds (one, or one each), within_limits,
#: rows (the same room for each target), counts (may be empty for one target).
BATCH = "f8[::1], f8[::1], f8[:, ::1], f8[::1], b1, f8[:, ::1], i8[::1]"


@inline
def batch_item(model: Pointer, targets: np.ndarray, seeds: np.ndarray, index: int) -> Any:
    """Whether item `index` is good input, its target made exactly rigid, and its seed."""
    dof = int(model[DOF])
    numbers = at(pointer(targets), 16 * index)
    seed = at(pointer(seeds), dof * index if len(seeds) > dof else 0)
    return is_pose(numbers) and usable(seed, dof), _rigid(load_matrix(numbers)), seed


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
def bounds(model: Pointer, k: int, within_limits: bool) -> tuple[float, float]:
    record = variable_record(model, k)
    return (record[LOWER], record[UPPER]) if within_limits else (-math.inf, math.inf)


@inline
def bounded_seed(model: Pointer, seed: Pointer, within_limits: bool, home: Pointer) -> None:
    """Set `home` to the state within bounds that is nearest the seed."""
    for k in range(int(model[DOF])):
        lower, upper = bounds(model, k, within_limits)
        home[k] = min(max(seed[k], lower), upper)


@inline
def short_way(model: Pointer, k: int, change: Real) -> Real:
    """A change of joint k, less its whole turns if they move nothing."""
    if variable_record(model, k)[PERIODIC]:
        return change - TURN * rint(change * (1.0 / TURN))
    return change


@inline
def within(model: Pointer, a: Pointer, b: Pointer, radius: float) -> bool:
    """Whether the joints of two states differ by less than `radius` in all, whole turns aside."""
    for k in range(int(model[DOF])):
        radius -= abs(short_way(model, k, a[k] - b[k]))
        if radius <= 0.0:
            return False
    return True


@kernel
def fit_turns(
    model: Pointer, home: Pointer, within_limits: bool, q: Pointer, blur: float = 1e-6
) -> Real:
    """Give each joint the whole turns that are nearest `home` within bounds.

    Returns how far the worst joint was still beyond a bound. It is left on that bound. One that
    is beyond by less than `blur` is not turned round for that.
    """
    worst = q[0] * 0.0
    for k in range(int(model[DOF])):
        lower, upper = bounds(model, k, within_limits)
        x = home[k] + short_way(model, k, q[k] - home[k])
        beyond = if_less(x, lower, lower - x, x - upper)
        if variable_record(model, k)[PERIODIC]:
            other = x + if_less(x, lower, TURN, -TURN)
            other_beyond = if_less(other, lower, lower - other, other - upper)
            better = if_less(blur, beyond, beyond - other_beyond, 0.0)
            x, beyond = if_less(0.0, better, other, x), if_less(0.0, better, other_beyond, beyond)
        q[k] = if_less(x, lower, lower, if_less(upper, x, upper, x))
        worst = if_less(worst, beyond, beyond, worst)
    return worst


@kernel
def write_nearest(
    found: Pointer, distances: Pointer, count: int, dof: int, rows: Pointer, room: int
) -> int:
    """Copy the nearest of `count` rows, as many as there is `room` for, nearest first."""
    for i in range(count):
        place = rank(distances, count, i)
        if place < room:
            for k in range(dof):
                rows[place * dof + k] = found[i * dof + k]
    return min(count, room)


@inline
def rank(distances: Pointer, count: int, i: int) -> int:
    place = 0
    for j in range(count):
        place += int((distances[j] < distances[i]) | ((distances[j] == distances[i]) & (j < i)))
    return place
