"""The monotonic clock, for kernels that keep to a deadline."""

import time
from typing import Any

from .compiler import COMPILED
from .primitives import stack


def now() -> float:
    """Seconds since some fixed moment."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


if COMPILED:
    from numba import extending, types

    _MONOTONIC = time.CLOCK_MONOTONIC
    _OPTIONS: Any = {"_nrt": False}
    _clock_gettime: Any = types.ExternalFunction(
        "clock_gettime", types.intc(types.intc, types.CPointer(types.intp))
    )

    @extending.overload(now, jit_options=_OPTIONS)
    def _compiled_now() -> Any:
        def read() -> float:
            moment = stack(0, 2)
            _clock_gettime(_MONOTONIC, moment)
            return moment[0] + 1e-9 * moment[1]

        return read
