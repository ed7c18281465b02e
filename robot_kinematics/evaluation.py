"""Runs a state kernel on what a caller passed: one state or a batch, arrays or lists."""

import math
from typing import Any

import numpy as np
from numpy import ascontiguousarray, empty
from numpy.typing import ArrayLike

from ._kernels.jit.threads import split
from ._kernels.rigid.states import PER_JOINT, StateKernel
from .arrays import FLOAT, NOT_FLOATS, Array, as_floats, batch_shape, check_finite
from .errors import KinematicsError
from .model import Arm


def evaluate(
    kernel: StateKernel, arm: Arm, shape: tuple[int, ...], options: tuple[Any, ...], q: ArrayLike
) -> Array:
    """A fresh result of `shape` for each state. For kernels with one input."""
    out, quick = empty(shape), kernel.quick
    if quick(arm.packed, options, (q,), out):
        return out
    try:
        state = ascontiguousarray(q, FLOAT)
    except NOT_FLOATS:
        return _evaluate_batch(kernel, arm, shape, options, (q,))
    if state.ndim == 1:
        if kernel.single.call(arm.packed, options, (state,), out):
            kernel.quick = kernel.single.call
            return out
    elif state.ndim == 2 and (count := len(state)) < kernel.grain:
        out = empty((count, *shape))
        if kernel.batch.call(arm.packed, options, (state,), out.ravel(), 0, count):
            return out
    return _evaluate_batch(kernel, arm, shape, options, (state,))


def evaluate_several(
    kernel: StateKernel,
    arm: Arm,
    shape: tuple[int, ...],
    options: tuple[Any, ...],
    *inputs: ArrayLike,
) -> Array:
    """As `evaluate`, for several inputs. One of them may serve a whole batch of the others."""
    out, quick = empty(shape), kernel.quick
    if quick(arm.packed, options, inputs, out):
        return out
    arrays: tuple[Array, ...] = ()
    axes = 0  # a bit for each number of axes among the inputs
    try:
        for value in inputs:
            array = ascontiguousarray(value, FLOAT)
            axes |= 1 << array.ndim
            arrays += (array,)
    except NOT_FLOATS:
        return _evaluate_batch(kernel, arm, shape, options, inputs)
    if axes == 1 << 1:
        if kernel.single.call(arm.packed, options, arrays, out):
            kernel.quick = kernel.single.call
            return out
    elif axes == 1 << 2 and (count := len(array)) < kernel.grain:
        out = empty((count, *shape))
        if kernel.batch.call(arm.packed, options, arrays, out.ravel(), 0, count):
            return out
    return _evaluate_batch(kernel, arm, shape, options, arrays)


def joint_vectors(arm: Arm, name: str, value: ArrayLike) -> Array:
    """`value` as floats with one number for each joint in its last axis. Values are not checked."""
    array = as_floats(name, value)
    if array.shape[-1] != arm.dof:
        raise KinematicsError(
            f"{name} has shape {array.shape}; it needs {arm.dof} values in its last axis, "
            f"one for each of: {', '.join(arm.joint_names)}"
        )
    return array


def _evaluate_batch(
    kernel: StateKernel,
    arm: Arm,
    shape: tuple[int, ...],
    options: tuple[Any, ...],
    inputs: tuple[ArrayLike, ...],
) -> Array:
    """The general case, which also explains bad input."""
    arrays = {}
    for (name, width), value in zip(kernel.inputs.items(), inputs, strict=True):
        array = joint_vectors(arm, name, value) if width == PER_JOINT else as_floats(name, value)
        if width != PER_JOINT and array.shape[-1] != width:
            raise KinematicsError(
                f"{name} has shape {array.shape}; it needs {width} values in its last axis"
            )
        arrays[name] = array
    leading = batch_shape({name: array.shape[:-1] for name, array in arrays.items()})
    out = empty(leading + shape)
    if leading:
        count = math.prod(leading)
        rows = tuple([_rows(array, leading) for array in arrays.values()])
        call, model, flat = kernel.batch.call, arm.packed, out.ravel()
        if all(split(lambda a, b: call(model, options, rows, flat, a, b), count, kernel.grain)):
            return out
    elif kernel.single.call(arm.packed, options, tuple(arrays.values()), out):
        return out
    for name, array in arrays.items():
        check_finite(name, array)
    raise AssertionError("a kernel refused valid input")


def _rows(array: Array, leading: tuple[int, ...]) -> Array:
    if array.shape[:-1] != leading:
        array = ascontiguousarray(np.broadcast_to(array, leading + array.shape[-1:]))
    return array if array.ndim == 2 else array.reshape(-1, array.shape[-1])
