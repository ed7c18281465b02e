"""The space in which paths are sought: its distance, its limits, and its clear lines.

A distance is Euclidean, in radians and, for sliders, arm lengths. Paths are rows of states.
"""

import math
from typing import Annotated

from ..collision.lines import is_clear_line
from ..collision.trees import Check, Tilt
from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Reals, at, stack
from ..jit.records import Record
from ..linalg.arrays import clip
from ..linalg.vectors import IDENTITY, ZERO, add_scaled, cross, dot, rotate, scale
from ..rigid.model import MAX_DOF
from ..rigid.poses import body_poses

_PROJECTION_STEPS = 12
_DAMPING = 0.01
_UPRIGHT = 0.25  # of a tilt's angle: a state that is projected ends this near, to leave lines room


class Space(Record):
    check: Check
    dof: int
    seed: int
    deadline: float
    lower: Annotated[Pointer[float], MAX_DOF]  # equal to `upper` for a joint that is locked
    upper: Annotated[Pointer[float], MAX_DOF]
    weights: Annotated[Pointer[float], MAX_DOF]  # 1 / unit
    zeros: Annotated[Pointer[float], MAX_DOF]


@inline
def random(space: Space) -> float:
    """From 0 to 1, by the linear congruence of POSIX's drand48."""
    space.seed = (space.seed * 0x5DEECE66D + 11) & (2**48 - 1)
    return space.seed / 2.0**48


@inline
def state(space: Space, rows: Reals, row: int) -> Reals:
    return at(rows, row * space.dof)


@kernel
def distance(space: Space, a: Reals, b: Reals) -> float:
    total = 0.0
    for k in range(space.dof):
        change = (a[k] - b[k]) * space.weights[k]
        total += change * change
    return math.sqrt(total)


@kernel
def between(space: Space, a: Reals, b: Reals, part: float, out: Reals) -> None:
    for k in range(space.dof):
        out[k] = a[k] + part * (b[k] - a[k])


@inline
def is_clear(space: Space, a: Reals, b: Reals) -> bool:
    return is_clear_line(space.check, a, b, space.zeros)


@inline
def _straighten(space: Space, tilt: Tilt, poses: Pointer, q: Reals) -> bool:
    """One step of damped least squares, unless the axis is upright already."""
    model = space.check.scene.model
    axis = rotate(poses[tilt.carrier], tilt.axis)
    if dot(axis, tilt.up) > math.cos(_UPRIGHT * tilt.angle):
        return False
    error = add_scaled(tilt.up, axis, -dot(axis, tilt.up))
    x, y, z = (_DAMPING, 0.0, 0.0), (0.0, _DAMPING, 0.0), (0.0, 0.0, _DAMPING)  # J J^T + damping
    force = ZERO
    for solving in range(2):
        number = tilt.carrier
        while number >= 0:
            body = model.bodies[number]
            k = body.variable
            free = not body.slides and space.lower[k] < space.upper[k]
            c = scale(cross(poses[number][2], axis), body.multiplier if free else 0.0)
            if solving:
                q[k] = clip(q[k] + dot(c, force), space.lower[k], space.upper[k])
            else:
                x, y, z = add_scaled(x, c, c[0]), add_scaled(y, c, c[1]), add_scaled(z, c, c[2])
            number = body.parent
        force = dot(error, cross(y, z)), dot(error, cross(z, x)), dot(error, cross(x, y))
        force = scale(force, 1.0 / dot(x, cross(y, z)))
    return True


@kernel
def project(space: Space, q: Reals) -> bool:
    """Move q to a state nearby that is upright. Returns whether it found one."""
    check = space.check
    if not check.tilt_count:
        return True
    model = check.scene.model
    poses = stack(IDENTITY, model.body_count)
    for _ in range(_PROJECTION_STEPS):
        body_poses(model, q, model.body_count, poses)
        moved = False
        for number in range(check.tilt_count):
            moved |= _straighten(space, check.tilts[number], poses, q)
        if not moved:
            return True
    return False
