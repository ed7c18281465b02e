"""Compiles kernels on first use and caches them on disk.

`@kernel` and `@inline` mark functions that other kernels call, with any argument types.
`@entry()` marks one that Python calls, with the types that its annotations give. Kernels have no
heap: they take scratch space from `primitives.stack` and write into what the caller made.
"""

import functools
import gc
import logging
import os
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar, get_type_hints

import numpy as np

_CURE = (
    "In a ROS workspace, run scripts/install in the clone of robot_kinematics and source the "
    "workspace again; elsewhere, pip install numba"
)


def _import_numba() -> Any:
    """With `coverage` out of sight: beside an old one, such as Ubuntu 24.04's, Numba raises."""
    theirs = sys.modules.get("coverage")
    if not os.environ.get("NUMBA_JIT_COVERAGE"):
        sys.modules["coverage"] = None  # type: ignore[assignment]
    try:
        import numba
    finally:
        sys.modules.pop("coverage", None)
        if theirs:
            sys.modules["coverage"] = theirs
    return numba


WHY_UNCOMPILED = ""  #: the cause and its cure
try:
    if _import_numba().config.DISABLE_JIT:
        WHY_UNCOMPILED = "Numba is disabled. Unset NUMBA_DISABLE_JIT"
    from numba.extending import register_jitable

    from . import cache, lowering, record_types  # noqa: F401
    from .callees import CalleeCompiler
except Exception as error:
    if isinstance(error, ModuleNotFoundError) and error.name == "numba":
        WHY_UNCOMPILED = f"Numba is not installed for {sys.executable}. {_CURE}"
    else:
        WHY_UNCOMPILED = f"Numba fails to load ({type(error).__name__}: {error}). {_CURE} --upgrade"
COMPILED = not WHY_UNCOMPILED

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract"}}
ENTRIES: list["Entry"] = []  #: those of the modules imported so far
_compiling = threading.Lock()


def kernel(function: F) -> F:
    """Let other kernels call `function`. From Python it stays a plain function."""
    return _callee(function, False)


def inline(function: F) -> F:
    """As `kernel`, for a small function that should melt into its callers."""
    return _callee(function, True)


def _callee(function: F, melts: bool) -> F:
    if not COMPILED:
        return function
    options = {"pipeline_class": CalleeCompiler, "no_cfunc_wrapper": True, "forceinline": melts}
    return register_jitable(**options, **_OPTIONS)(function)


class Entry:
    """A kernel that Python calls as `entry.call(...)`.

    `call` skips Numba's type dispatch, which costs as much as a pose does. So the caller must pass
    exactly what the signature says: the right dtype and number of axes, contiguous where stated.
    """

    def __init__(self, function: Callable[..., Any], *, nogil: bool = False) -> None:
        self.function = function
        self.call: Callable[..., Any] = self._first_call
        self._nogil = nogil
        ENTRIES.append(self)

    def prepare(self) -> None:
        """Compile now, or load from the cache, rather than at the first call."""
        with _compiling:
            if self.call == self._first_call:
                self.call = self._compile() if COMPILED else _uncompiled(self.function)

    def _first_call(self, *arguments: Any) -> Any:
        self.prepare()
        return self.call(*arguments)

    def _compile(self) -> Callable[..., Any]:
        hints = get_type_hints(self.function, include_extras=True)
        hints.pop("return", None)
        signature = tuple(map(record_types.numba_type, hints.values()))
        record_types.declare_constructors()
        collects = gc.isenabled()
        gc.disable()  # Searching Numba's many objects for cycles would be a fifth of the time.
        try:
            self.dispatcher, call = cache.compile_cached(
                self.function, signature, nogil=self._nogil, **_OPTIONS
            )
        finally:
            if collects:
                gc.enable()
        return call


def entry(*, nogil: bool = False) -> Callable[[Callable[..., Any]], Entry]:
    """Make an `Entry`. Annotate each argument as a number, a record, a `Table` or `Floats` etc.

    Set `nogil` for long work, so that other threads run meanwhile.
    """
    return lambda function: Entry(function, nogil=nogil)


def _uncompiled(function: Callable[..., Any]) -> Callable[..., Any]:
    _advise_once()

    def call(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*arguments)

    return call


@functools.cache
def _advise_once() -> None:
    logging.getLogger("robot_kinematics").warning(
        f"robot_kinematics runs uncompiled and far slower, because {WHY_UNCOMPILED}"
    )
