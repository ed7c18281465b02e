"""Whether the kernels run compiled, and compiling all of them ahead of their first use."""

import importlib
import multiprocessing
import pkgutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed

from . import _kernels
from ._kernels.jit import compiler
from ._kernels.jit.threads import thread_count
from .errors import KinematicsError

_MOST_PROCESSES = 4  # Each takes some 500 MB, and compiles its own copy of shared callees.


def require_compiled() -> None:
    """Raise, with the cause and the cure, if kernels would run as plain Python."""
    if not compiler.COMPILED:
        raise KinematicsError(
            f"uncompiled code is too slow to control an arm, and {compiler.WHY_UNCOMPILED}"
        )


def compile_all() -> Iterator[tuple[int, int]]:
    """Fill the cache with every kernel. Yields how many are done, and how many there are."""
    if not compiler.COMPILED:
        raise KinematicsError(f"cannot compile, because {compiler.WHY_UNCOMPILED}")
    for module in pkgutil.walk_packages(_kernels.__path__, f"{_kernels.__name__}."):
        importlib.import_module(module.name)
    count = len(compiler.ENTRIES)
    processes = min(thread_count(), _MOST_PROCESSES)
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"))
    try:
        jobs = [pool.submit(_compile, index) for index in range(count)]
        for done, job in enumerate(as_completed(jobs), 1):
            job.result()
            yield done, count
    finally:
        pool.shutdown(cancel_futures=True)


def _compile(index: int) -> None:
    compiler.ENTRIES[index].prepare()
