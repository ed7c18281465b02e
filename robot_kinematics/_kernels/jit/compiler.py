"""Compiles kernels on first use and caches them on disk.

`@kernel` and `@inline` mark functions that other kernels call, with any argument types.
`@entry()` marks one that Python calls, with the types that its annotations give. Kernels have no
heap: they take scratch space from `primitives.stack` and write into what the caller made.
"""

import functools
import gc
import hashlib
import logging
import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np

try:
    import numba
    from numba.extending import register_jitable

    from . import lowering, record_types  # noqa: F401
    from .callees import CalleeCompiler

    COMPILED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]
except ImportError:
    COMPILED = False

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract"}}
_IMPORT = re.compile(r"^\s*from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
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

    def __init__(
        self, function: Callable[..., Any], signature: str = "", nogil: bool = False
    ) -> None:
        self.function = function
        self.call: Callable[..., Any] = self._first_call
        self._signature = signature
        self._nogil = nogil

    def _first_call(self, *arguments: Any) -> Any:
        with _compiling:
            if self.call == self._first_call:
                self.call = self._compile() if COMPILED else _uncompiled(self.function)
        return self.call(*arguments)

    def _compile(self) -> Callable[..., Any]:
        folder = _cache_folder(self.function.__module__)
        config: Any = numba.config
        theirs, config.CACHE_DIR = config.CACHE_DIR, folder or config.CACHE_DIR
        try:  # Numba reads the folder here, once for each function.
            jit = numba.njit(cache=bool(folder), nogil=self._nogil, **_OPTIONS)
            self.dispatcher = jit(self.function)
        finally:
            config.CACHE_DIR = theirs
        hints = get_type_hints(self.function, include_extras=True)
        hints.pop("return", None)
        record_types.declare_constructors()
        collects = gc.isenabled()
        gc.disable()  # Searching Numba's many objects for cycles would be a fifth of the time.
        try:
            if self._signature:
                return self.dispatcher.compile(f"({self._signature},)")
            return self.dispatcher.compile(tuple(map(record_types.numba_type, hints.values())))
        finally:
            if collects:
                gc.enable()


def entry(signature: str = "", nogil: bool = False) -> Callable[[Callable[..., Any]], Entry]:
    """Make an `Entry`. Annotate each argument as a number, a record, `Floats`, `Ints` or `Matrix`.

    Set `nogil` for long work, so that other threads run meanwhile.
    """
    return lambda function: Entry(function, signature, nogil)


def _uncompiled(function: Callable[..., Any]) -> Callable[..., Any]:
    _advise_once()

    def call(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*arguments)

    return call


@functools.cache
def _advise_once() -> None:
    logging.getLogger("robot_kinematics").warning(
        "Numba is missing or disabled, so robot_kinematics runs uncompiled and far slower. "
        "For full speed: pip install numba"
    )


@functools.cache
def _cache_folder(module: str) -> str:
    """A writable folder named after `module`'s source and every kernel source that it reaches.

    Numba alone would miss an edit to a callee in another file. Empty if nothing is writable.
    """
    sources = _sources(Path(sys.modules[module].__file__ or ""))
    versions = (numba.__version__, np.__version__, sys.version)
    key = hashlib.sha256(repr((sorted(sources), versions)).encode()).hexdigest()[:16]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or home, "robot_kinematics", "kernels", key)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        _warn_of_cache(str(folder.parent), error.strerror)
        return ""
    return str(folder)


def _sources(path: Path) -> list[str]:
    """The text of a file, and of every file that its relative imports reach, in any folder."""
    texts: dict[Path, str] = {}
    waiting = [path]
    while waiting:
        path = waiting.pop()
        if path in texts or not path.is_file():
            continue
        texts[path] = path.read_text(encoding="utf-8")
        for dots, module, names in _IMPORT.findall(texts[path]):
            target = path.parents[len(dots) - 1].joinpath(*module.split("."))
            waiting += [target.with_suffix(".py"), target / "__init__.py"]
            if target.is_dir():  # The names may be modules.
                waiting += [target / f"{name}.py" for name in re.findall(r"\w+", names)]
    return list(texts.values())


@functools.cache
def _warn_of_cache(folder: str, reason: str) -> None:
    logging.getLogger("robot_kinematics").warning(
        f"Cannot write to {folder} ({reason}), so kernels compile at every start. "
        "Set NUMBA_CACHE_DIR to a writable folder."
    )
