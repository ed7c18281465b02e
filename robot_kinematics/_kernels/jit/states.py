"""Turns a kernel of one state into a checked single call and a vectorised batch.

The kernel is `core(model, options, out, q, ...)`: pointers to the packed model, to room for the
result and to each input, with a tuple of options. It must follow the rules for `Real`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..layout import DOF, LARGEST
from .compiler import COMPILED, Entry, inline, kernel
from .primitives import LANES, Pointer, as_lanes, at, pointer, pointers, stack, vector_length

PER_JOINT = 0  # as an input's width: one number for each joint
_BLOCK = 4096  # states at once without Numba, whose arrays then stay in the cache


class StateKernel:
    """`single.call(model, options, inputs, out)` and `batch.call(..., start, stop)`.

    A batch's `out` is flat. Both return False if an input has the wrong shape or a number that is
    not usable. `inputs` maps each input's name to its width; `grain` is as in `threads.split`.

    `single` takes any objects as inputs, and returns False unless they are float vectors. `quick`
    is `single.call` once that is compiled, so that trying it first costs a batch no compiling.
    """

    def __init__(
        self, core: Callable[..., None], inputs: dict[str, int], axes: int, options: str, grain: int
    ) -> None:
        self.inputs = inputs
        self.grain = grain
        # Numba's cache key pickles the core. By value, that differs in each process on Numba 0.55.
        self.core, core.__qualname__ = core, f"{core.__name__}.core"
        widths = tuple(inputs.values())
        single = _single(kernel(core), widths)
        batch = _vectorised(core, widths) if COMPILED else _on_arrays(core, widths)
        for function in (single, batch):  # Numba's cache files go by these names.
            function.__module__ = core.__module__
            function.__qualname__ = f"{core.__name__}_{function.__name__}"
        shared = f"f8[::1], Tuple([{options}])"
        result = "f8[" + ":, " * (axes - 1) + "::1]"
        objects = f"UniTuple(Object(object), {len(widths)})"
        self.single = Entry(single, f"{shared}, {objects}, {result}")
        self.quick: Callable[..., bool] = lambda *_: False
        self.batch = Entry(
            batch, f"{shared}, UniTuple(f8[:, ::1], {len(widths)}), f8[::1], i8, i8", nogil=True
        )


def state_kernel(
    inputs: dict[str, int], axes: int, options: str = "", grain: int = 10_000
) -> Callable[[Callable[..., None]], StateKernel]:
    """Make a `StateKernel` whose result has `axes` axes. `options` lists Numba types."""
    return lambda core: StateKernel(core, inputs, axes, options, grain)


@inline
def usable(numbers: Pointer, count: int) -> bool:
    """Whether all are finite and below `LARGEST`."""
    good = True
    for i in range(count):
        good &= abs(numbers[i]) < LARGEST
    return good


def _single(core: Callable[..., None], widths: tuple[int, ...]) -> Callable[..., bool]:
    def single(model: np.ndarray, options: Any, inputs: Any, out: np.ndarray) -> bool:
        for i in range(len(widths)):
            if vector_length(inputs[i], model) != (widths[i] or int(model[DOF])):
                return False
        vectors = pointers(inputs)
        for i in range(len(widths)):
            if not usable(vectors[i], widths[i] or int(model[DOF])):
                return False
        core(pointer(model), options, pointer(out), *vectors)
        return True

    return single


def _on_arrays(core: Callable[..., None], widths: tuple[int, ...]) -> Callable[..., bool]:
    """The batch without Numba, where each `Real` is an array with an entry for each state."""

    def batch(
        model: np.ndarray, options: Any, inputs: Any, out: np.ndarray, start: int, stop: int
    ) -> bool:
        count = len(inputs[0])
        if any(rows.shape != (count, n or int(model[DOF])) for rows, n in zip(inputs, widths)):
            return False
        for first in range(start, stop, _BLOCK):
            block = slice(first, min(first + _BLOCK, stop))
            columns = [rows[block].T.copy() for rows in inputs]
            if not all((np.abs(numbers) < LARGEST).all() for numbers in columns):
                return False
            result = np.empty(len(out) // count, object)
            core(model, options, result, *columns)
            for column, values in zip(out.reshape(count, -1)[block].T, result):
                column[:] = values
        return True

    return batch


@kernel
def _rows_to_lanes(rows: Pointer, count: int, width: int, lanes: Pointer) -> None:
    """Transpose `count` rows, repeating the last to fill the lanes."""
    for j in range(width):
        for lane in range(LANES):
            lanes[j * LANES + lane] = rows[min(lane, count - 1) * width + j]


@kernel
def _lanes_to_rows(lanes: Pointer, count: int, width: int, rows: Pointer) -> None:
    for lane in range(count):
        for j in range(width):
            rows[lane * width + j] = lanes[j * LANES + lane]


def _vectorised(core: Callable[..., None], widths: tuple[int, ...]) -> Callable[..., bool]:
    arity = len(widths)
    if arity > 5:
        raise ValueError("a state kernel takes at most five inputs")

    def batch(
        model: np.ndarray, options: Any, inputs: Any, out: np.ndarray, start: int, stop: int
    ) -> bool:
        widest = 0
        for i in range(arity):
            if inputs[i].shape != (len(inputs[0]), widths[i] or int(model[DOF])):
                return False
            widest = max(widest, inputs[i].shape[1])
        size = len(out) // max(1, len(inputs[0]))
        result = stack(0.0, size * LANES)
        block = stack(0.0, arity * widest * LANES)
        a = as_lanes(block)
        slots = (a, at(a, widest), at(a, 2 * widest), at(a, 3 * widest), at(a, 4 * widest))
        for row in range(start, stop, LANES):
            count = min(LANES, stop - row)
            for i in range(arity):
                width = inputs[i].shape[1]
                rows = at(pointer(inputs[i]), row * width)
                if not usable(rows, count * width):
                    return False
                _rows_to_lanes(rows, count, width, at(block, i * widest * LANES))
            core(pointer(model), options, as_lanes(result), *slots[:arity])
            _lanes_to_rows(result, count, size, at(pointer(out), row * size))
        return True

    return batch
