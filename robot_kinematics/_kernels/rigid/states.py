"""Turns a kernel of one state into a checked single call and a vectorised batch.

The kernel is `core(model, out, q, ..., options...)`. After the model and room for the result come
its inputs, annotated `Reals` for one number a joint, or `Three` or `Six`. Then come any
options: plain numbers that hold for the whole batch. It must follow the rules for `Real`.
"""

from collections.abc import Callable
from types import GenericAlias
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

from ..jit.compiler import Entry, kernel
from ..jit.lanes import WIDTH, block_to_rows, rows_to_block
from ..jit.primitives import (
    Floats,
    Matrix,
    Reals,
    as_lanes,
    at,
    pointer,
    pointers,
    stack,
    vector_length,
)
from ..linalg.checks import usable
from .model import Model

PER_JOINT = 0  # as an input's width: one number for each joint
Three = Annotated[Reals, 3]
Six = Annotated[Reals, 6]


class StateKernel:
    """`single.call(model, options, inputs, out)` and `batch.call(..., start, stop)`.

    A batch's `out` is flat. Both return False if an input has the wrong shape or a number that is
    not usable. `inputs` maps each input's name to its width; `grain` is as in `threads.split`.

    `single` takes any objects as inputs, and returns False unless they are float vectors. `quick`
    is `single.call` once that is compiled, so that trying it first costs a batch no compiling.
    """

    def __init__(self, core: Callable[..., None], axes: int, grain: int) -> None:
        given = list(get_type_hints(core, include_extras=True).items())[2:-1]
        options = tuple(kind for _, kind in given if kind in (int, float, bool))
        self.inputs = {
            name: get_args(kind)[1] if get_origin(kind) is Annotated else PER_JOINT
            for name, kind in given[: len(given) - len(options)]
        }
        self.grain = grain
        # Numba's cache key pickles the core. By value, that differs in each process on Numba 0.55.
        self.core, core.__qualname__ = core, f"{core.__name__}.core"
        widths = tuple(self.inputs.values())
        single, batch = _single(kernel(core), widths), _batch(core, widths)
        for function, item in ((single, object), (batch, Matrix)):
            function.__module__ = core.__module__  # Numba's cache files go by these names.
            function.__qualname__ = f"{core.__name__}_{function.__name__}"
            function.__annotations__["options"] = GenericAlias(tuple, options)
            function.__annotations__["inputs"] = GenericAlias(tuple, (item,) * len(widths))
        single.__annotations__["out"] = Annotated[np.ndarray, "f8[" + ":, " * (axes - 1) + "::1]"]
        self.single, self.batch = Entry(single), Entry(batch, nogil=True)
        self.quick: Callable[..., bool] = lambda *_: False


def state_kernel(axes: int, grain: int = 10_000) -> Callable[[Callable[..., None]], StateKernel]:
    """Make a `StateKernel` whose result for one state has `axes` axes."""
    return lambda core: StateKernel(core, axes, grain)


def _single(core: Callable[..., None], widths: tuple[int, ...]) -> Callable[..., bool]:
    def single(model: Model, options: Any, inputs: Any, out: np.ndarray) -> bool:
        for i in range(len(widths)):
            if vector_length(inputs[i], out) != (widths[i] or model.dof):
                return False
        vectors = pointers(inputs)
        for i in range(len(widths)):
            if not usable(vectors[i], widths[i] or model.dof):
                return False
        core(model, pointer(out), *(vectors + options))
        return True

    return single


def _batch(core: Callable[..., None], widths: tuple[int, ...]) -> Callable[..., bool]:
    arity = len(widths)
    if arity > 5:
        raise ValueError("a state kernel takes at most five inputs")

    def batch(model: Model, options: Any, inputs: Any, out: Floats, start: int, stop: int) -> bool:
        widest = 0
        for i in range(arity):
            if inputs[i].shape != (len(inputs[0]), widths[i] or model.dof):
                return False
            widest = max(widest, inputs[i].shape[1])
        size = len(out) // max(1, len(inputs[0]))
        result, block = stack(0.0, size * WIDTH), stack(0.0, arity * widest * WIDTH)
        a = as_lanes(block)
        slots = (a, at(a, widest), at(a, 2 * widest), at(a, 3 * widest), at(a, 4 * widest))
        for row in range(start, stop, WIDTH):
            count = min(WIDTH, stop - row)
            for i in range(arity):
                width = inputs[i].shape[1]
                rows = at(pointer(inputs[i]), row * width)
                if not usable(rows, count * width):
                    return False
                rows_to_block(rows, count, width, at(block, i * widest * WIDTH))
            core(model, as_lanes(result), *(slots[:arity] + options))
            block_to_rows(result, count, size, at(pointer(out), row * size))
        return True

    return batch
