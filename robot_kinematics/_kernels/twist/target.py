"""The pose that the twists add up to, and the error between it and the tool."""

import math

from ..jit.compiler import inline, kernel
from ..jit.primitives import Pointer, Reals, Rotation, Transform, Vector, sqrt
from ..linalg.arrays import add_to, assign, inner
from ..linalg.vectors import (
    IDENTITY,
    ZERO,
    add,
    add_scaled,
    cross,
    dot,
    load_transform,
    load_vector,
    rotate,
    scale,
    store_vector,
    subtract,
    unrotate,
)
from ..rigid.logarithm import rotation_vector, turn_between
from ..rigid.model import BASE_AXES, Model
from ..rigid.poses import frame_pose
from .layout import (
    FREE,
    LOCKED,
    MAX_ANGULAR,
    MAX_LINEAR,
    OVERRUN,
    PERIOD,
    PIVOT,
    SPEED,
    TARGET,
    TIERS,
    TWIST_AXES,
)

_CATCH_UP = 1.02  # the tool's greatest speed over the commanded one
_SPEED_MEMORY = 1.0  # s
_WIDEST = 0.05  # the most error across the command that is kept while slowed


@kernel
def turned(v: Vector, turn: Vector) -> Vector:
    """v rotated by a rotation vector, in Cayley's form."""
    square = dot(turn, turn)
    if square < 1e-4:
        g = scale(turn, 0.5 + square * (1.0 / 24.0 + square / 240.0))
    else:
        g = scale(turn, math.tan(0.5 * sqrt(square)) / sqrt(square))
    across = cross(g, v)
    return add_scaled(v, add(across, cross(g, across)), 2.0 / (1.0 + dot(g, g)))


@kernel
def place_target(memory: Reals, T: Transform, pivot: Vector, shift: Vector, turn: Vector) -> None:
    """Set the target to T, turned about the point `pivot` and then shifted."""
    for column in range(3):
        store_vector(memory, TARGET + 3 * column, turned(T[column], turn))
    store_vector(memory, TARGET + 9, add(add(pivot, shift), turned(subtract(T[3], pivot), turn)))


@kernel
def pose_error(memory: Reals, T: Transform, offset: Vector, length: float, e: Reals) -> None:
    """Set e, from the tip's pose T to the target, for the point at `offset` in the tip's frame."""
    target = load_transform(memory, TARGET)
    gap = subtract(add(target[3], rotate(target, offset)), add(T[3], rotate(T, offset)))
    v, w = turn_between(T, target, -1)
    store_vector(e, 0, scale(gap, 1.0 / length))
    store_vector(e, 3, rotate(target, rotation_vector(v, w)))


@kernel
def drop_tier(memory: Reals, axes: Rotation, tier: int, twist: Reals) -> None:
    """Zero the twist in the LOCKED or in the FREE axes."""
    for axis in range(6):
        if memory[TIERS + axis] == (LOCKED if tier == LOCKED else FREE):
            start, along = 3 * (axis // 3), axes[axis % 3]
            part = load_vector(twist, start)
            store_vector(twist, start, add_scaled(part, along, -dot(part, along)))


@inline
def speed_ratio(memory: Reals, linear: Vector, angular: Vector) -> float:
    """The tool's speed over its cap."""
    turning = dot(angular, angular) / memory[MAX_ANGULAR] ** 2
    return sqrt(max(dot(linear, linear) / memory[MAX_LINEAR] ** 2, turning))


@kernel
def frame_of(model: Model, poses: Pointer[Transform], frame: int) -> Transform:
    return IDENTITY if frame == BASE_AXES else frame_pose(model, poses, frame)


@kernel
def point_on_tool(model: Model, memory: Reals, poses: Pointer[Transform], T: Transform) -> Vector:
    """The controlled point in the tip's frame: the pivot if the tool carries it, else the tip."""
    about = int(memory[PIVOT])
    tip = model.tip
    if about == tip or model.frames[about].body != model.frames[tip].body:
        return ZERO
    return unrotate(T, subtract(frame_pose(model, poses, about)[3], T[3]))


@kernel
def integrate(
    model: Model,
    memory: Reals,
    poses: Pointer[Transform],
    T: Transform,
    axes: Rotation,
    given: Reals,
    twist: Reals,
) -> bool:
    """Move the target by the `given` twist, and set `twist` to that as the controlled point feels
    it. T is the tip's pose. Returns whether the cap on the tool's speed reduced the twist."""
    length, dt = model.length, memory[PERIOD] + memory[OVERRUN]
    tip, frame, about = model.tip, int(memory[TWIST_AXES]), int(memory[PIVOT])
    target = load_transform(memory, TARGET)
    R = frame_of(model, poses, frame)
    pivot = T[3] if about == tip else frame_pose(model, poses, about)[3]
    v, w = rotate(R, load_vector(given, 0)), rotate(R, load_vector(given, 3))
    # What is fixed to the tool is taken where the target has it, or the tool's lag would add up.
    if frame != BASE_AXES and model.frames[frame].body == model.frames[tip].body:
        v, w = rotate(target, unrotate(T, v)), rotate(target, unrotate(T, w))
        v = turned(v, scale(w, 0.5 * dt / max(1.0, speed_ratio(memory, scale(v, 1 / length), w))))
    on_tool = model.frames[about].body == model.frames[tip].body
    if on_tool:
        pivot = add(target[3], rotate(target, unrotate(T, subtract(pivot, T[3]))))
    store_vector(twist, 0, scale(v, 1.0 / length))
    store_vector(twist, 3, w)
    drop_tier(memory, axes, LOCKED, twist)
    v, w = load_vector(twist, 0), load_vector(twist, 3)
    at_tip = add_scaled(v, cross(w, subtract(target[3], pivot)), 1.0 / length)
    ratio = max(1.0, speed_ratio(memory, at_tip, w))
    place_target(memory, target, pivot, scale(v, length * dt / ratio), scale(w, dt / ratio))
    store_vector(twist, 0, scale(v if on_tool else at_tip, 1.0 / ratio))
    store_vector(twist, 3, scale(w, 1.0 / ratio))
    faded = memory[SPEED] * _SPEED_MEMORY / (_SPEED_MEMORY + memory[PERIOD])
    memory[SPEED] = max(_CATCH_UP * sqrt(inner(twist, twist, 6)), faded)
    return ratio > 1.0 + 1e-9


@kernel
def pull_back(e: Reals, direction: Reals, kept: float, blocked: bool, ease: float) -> None:
    """Shorten the error e toward `kept` times its length, by the share `ease` of the way.

    The part along the command's `direction` goes first, so that the tool keeps its line.
    """
    ahead = max(inner(e, direction, 6), 0.0)
    aside = sqrt(max(inner(e, e, 6) - ahead * ahead, 0.0))
    across = min(1.0, 4.0 * kept if blocked else max(kept, _WIDEST / (aside + 1e-100)))
    across = across if ahead > 0.0 else kept
    assign(e, e, 1.0 - ease * (1.0 - across), 6)
    add_to(e, direction, ease * (kept - across) * ahead, 6)
