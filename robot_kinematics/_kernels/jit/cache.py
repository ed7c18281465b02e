"""Keeps compiled kernels on disk, in a folder named after all the source that they came from.

Numba's own cache goes by the path and the age of one source file. It would miss an edit to a callee
in another file, and it would compile again after each rebuild or move of a workspace. So Numba is
shown a copy of the file, in that folder and with a fixed age.
"""

import contextlib
import fcntl
import functools
import hashlib
import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np

from ...errors import KinematicsError
from ...saving import save_file

_IMPORT = re.compile(r"^\s*from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_FIXED_TIME = 10**9  # s since 1970
_LONGEST_WAIT = 120.0  # s for another process, which may have been suspended
_log = logging.getLogger("robot_kinematics")


def compile_cached(function: Any, signature: Any, **options: Any) -> tuple[Any, Callable[..., Any]]:
    """Numba's dispatcher for `function`, and its machine code. A bad cache only costs time."""
    code = function.__code__
    try:
        copy = _copy(Path(code.co_filename), _folder(function.__module__))
        function.__code__ = code.replace(co_filename=str(copy))
        dispatcher = numba.njit(cache=True, **options)(function)
        with _turn(copy.with_name(f"{copy.stem}.{function.__qualname__}.lock")):
            return dispatcher, _load_or_compile(dispatcher, signature)
    except (OSError, KinematicsError) as error:
        _warn_unwritable(str(_root()), getattr(error.__cause__ or error, "strerror", ""))
    finally:
        function.__code__ = code
    dispatcher = numba.njit(**options)(function)
    return dispatcher, dispatcher.compile(signature)


@contextlib.contextmanager
def _turn(path: Path) -> Iterator[None]:
    """Of processes that start together, one compiles a kernel and the others then load it."""
    deadline = time.monotonic() + _LONGEST_WAIT
    with path.open("a") as lock:
        while time.monotonic() < deadline:
            try:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except (BlockingIOError, PermissionError):
                time.sleep(0.02)
            except OSError:  # This file system has no locks.
                break
        yield


def _load_or_compile(dispatcher: Any, signature: Any) -> Callable[..., Any]:
    try:
        return dispatcher.compile(signature)
    except Exception as error:
        if dispatcher.signatures:  # It compiled, and could not be saved.
            _warn_unwritable(str(_root()), getattr(error, "strerror", repr(error)))
        elif dispatcher.stats.cache_misses:  # It does not compile.
            raise
        else:
            _log.warning(f"A cached kernel is damaged ({error!r}), so it compiles again.")
            dispatcher.recompile()  # which empties its cache
    return dispatcher.compile(signature)


def _root() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("NUMBA_CACHE_DIR") or home, "robot_kinematics", "kernels").absolute()


@functools.cache
def _folder(module: str) -> Path:
    """A writable folder named after `module`'s source and every kernel source that it reaches."""
    sources = _sources(Path(sys.modules[module].__file__ or ""))
    versions = (numba.__version__, np.__version__, sys.version)
    folder = _root() / hashlib.sha256(repr((sorted(sources), versions)).encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder


def _copy(source: Path, folder: Path) -> Path:
    copy = folder / source.name
    if not copy.is_file() or copy.read_bytes() != source.read_bytes():
        save_file(copy, source.read_bytes())
    if copy.stat().st_mtime != _FIXED_TIME:
        os.utime(copy, (_FIXED_TIME, _FIXED_TIME))
    return copy


def _sources(first: Path) -> list[str]:
    """The text of a file, and of every kernel source that its relative imports reach."""
    texts: dict[Path, str] = {}
    waiting = [first]
    while waiting:
        path = waiting.pop()
        if path not in texts:
            texts[path], imported = _read(path)
            waiting += imported
    return list(texts.values())


@functools.cache
def _read(path: Path) -> tuple[str, list[Path]]:
    """A file's text, and the files that it imports, but for this one, which shapes no code."""
    text, files = path.read_text(encoding="utf-8"), []
    for dots, module, names in _IMPORT.findall(text):
        target = path.parents[len(dots) - 1].joinpath(*module.split("."))
        files += [target.with_suffix(".py"), target / "__init__.py"]
        if target.is_dir():  # The names may be modules.
            files += [target / f"{name}.py" for name in re.findall(r"\w+", names)]
    return text, [file for file in files if file.is_file() and file != Path(__file__)]


@functools.cache
def _warn_unwritable(folder: str, reason: str) -> None:
    _log.warning(
        f"Cannot write to {folder} ({reason}), so kernels compile at every start. "
        "Set NUMBA_CACHE_DIR to a writable folder."
    )
