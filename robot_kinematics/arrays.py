"""Checks the numbers that callers pass."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._kernels.tolerances import LARGEST
from .errors import KinematicsError

Array = NDArray[np.float64]
FLOAT = np.dtype(np.float64)
NOT_FLOATS = (TypeError, ValueError, OverflowError, RuntimeError)  #: what converting may raise


def as_floats(name: str, value: Any) -> Array:
    """`value` as a C-contiguous float array with at least one axis. It is copied only if needed."""
    try:
        return np.ascontiguousarray(value, FLOAT)
    except NOT_FLOATS:
        pass
    try:
        return np.ascontiguousarray(_as_lists(value), FLOAT)
    except NOT_FLOATS as error:
        raise KinematicsError(
            f"{name} must be numbers, in rows of equal length; got {value!r:.80}"
        ) from error


def _as_lists(value: Any) -> Any:
    """For tensors that NumPy cannot read: in bfloat16, on a GPU, or with a gradient."""
    if isinstance(value, list | tuple):
        return [_as_lists(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def check_finite(name: str, array: Array) -> None:
    """Raise for the first number that is NaN, infinite or absurdly large."""
    if array.size <= 16 and math.hypot(*array.ravel().tolist()) < LARGEST:  # quicker than NumPy
        return
    bad = ~(np.abs(array) < LARGEST)
    if bad.any():
        index = np.unravel_index(bad.argmax(), array.shape)
        raise KinematicsError(
            f"{name}[{', '.join(map(str, index))}] is {array[index]}; "
            f"every value must be a finite number below {LARGEST:g}"
        )


def checked(name: str, value: Any, shape: tuple[int, ...], batch: bool = False) -> Array:
    """`value` as finite floats of `shape`, after any number of leading axes if `batch`."""
    array = as_floats(name, value)
    if (array.shape[-len(shape) :] if batch else array.shape) != shape:
        wanted = f"{shape}, or a batch of them" if batch else f"{shape}"
        raise KinematicsError(f"{name} has shape {array.shape}; it must have shape {wanted}")
    check_finite(name, array)
    return array


def positive(name: str, value: Any) -> float:
    """`value` as one finite number above zero."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = float("nan")
    if not 0 < number < LARGEST:
        raise KinematicsError(f"{name} is {value!r:.80}; it must be a finite number above 0")
    return number


def not_negative(name: str, value: Any) -> float:
    """As `positive`, but 0 is allowed."""
    return 0.0 if np.isscalar(value) and value == 0 else positive(f"{name}, if not 0,", value)


def batch_shape(shapes: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    """The batch shape that the named inputs' leading axes broadcast to."""
    distinct = set(shapes.values()) - {()}
    if len(distinct) <= 1:
        return distinct.pop() if distinct else ()
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        sizes = ", ".join(f"{name} has {shape}" for name, shape in shapes.items())
        raise KinematicsError(
            f"the batches differ in size ({sizes}); give the same number of each, or one for all"
        ) from None


def frozen(value: Any, dtype: Any = FLOAT) -> NDArray[Any]:
    """A read-only copy."""
    array = np.array(value, dtype)
    array.flags.writeable = False
    return array
