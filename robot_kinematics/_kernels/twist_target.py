"""The pose that the twists add up to, and the error between it and the tool."""

import math

from .compiler import inline, kernel
from .ik_problem import rotation_vector, turn_between
from .primitives import Pointer, sqrt
from .twist_layout import FREE, LOCKED, MAX_ANGULAR, MAX_LINEAR, TARGET, TIERS
from .vectors import (
    Rotation,
    Transform,
    Vector,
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
)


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
def place_target(memory: Pointer, T: Transform, pivot: Vector, shift: Vector, turn: Vector) -> None:
    """Set the target to T, turned about the point `pivot` and then shifted."""
    for column in range(3):
        store_vector(memory, TARGET + 3 * column, turned(T[column], turn))
    store_vector(memory, TARGET + 9, add(add(pivot, shift), turned(subtract(T[3], pivot), turn)))


@kernel
def pose_error(memory: Pointer, T: Transform, offset: Vector, length: float, e: Pointer) -> None:
    """Set e, from the tip's pose T to the target, for the point at `offset` in the tip's frame."""
    target = load_transform(memory, TARGET)
    gap = subtract(add(target[3], rotate(target, offset)), add(T[3], rotate(T, offset)))
    v, w = turn_between(T, target, -1)
    store_vector(e, 0, scale(gap, 1.0 / length))
    store_vector(e, 3, rotate(target, rotation_vector(v, w)))


@kernel
def drop_tier(memory: Pointer, axes: Rotation, tier: int, twist: Pointer) -> None:
    """Zero the twist in the LOCKED or in the FREE axes."""
    for axis in range(6):
        if memory[TIERS + axis] == (LOCKED if tier == LOCKED else FREE):
            start, along = 3 * (axis // 3), axes[axis % 3]
            part = load_vector(twist, start)
            store_vector(twist, start, add_scaled(part, along, -dot(part, along)))


@inline
def speed_ratio(memory: Pointer, linear: Vector, angular: Vector) -> float:
    """The tool's speed over its cap."""
    turning = dot(angular, angular) / memory[MAX_ANGULAR] ** 2
    return sqrt(max(dot(linear, linear) / memory[MAX_LINEAR] ** 2, turning))
