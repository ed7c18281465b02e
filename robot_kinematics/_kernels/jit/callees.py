"""A Numba pipeline for functions that only other kernels call.

Numba optimises each function and makes machine code of it, with all that it calls, and again in
each of its callers. Here that happens once, in the entry, which halves the time to compile. That
takes two of Numba's private methods. If a trial of them fails, the stock pipeline is used.
"""

import functools
import logging
from typing import Any

import numba
from numba.core.compiler import Compiler
from numba.extending import register_jitable


class CalleeCompiler(Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if _passes_trial():
            _link_only(self.state)


class _Unplaced:
    """Stands in for the code generator, which has no address for code that it never saw."""

    def set_env(self, name: str, environment: Any) -> None:
        pass


def _link_only(state: Any) -> None:
    """Give a compilation a library that is only ever linked into others."""
    from numba.core.codegen import JITCodeLibrary

    class LinkOnly(JITCodeLibrary):
        codegen = _Unplaced()

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            self._finalized = True

    state.library = LinkOnly(state.targetctx.codegen(), "callee")


@functools.cache
def _passes_trial() -> bool:
    class Trial(Compiler):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments)
            _link_only(self.state)

    @register_jitable(pipeline_class=Trial, no_cfunc_wrapper=True)
    def double(x: int) -> int:
        return 2 * x

    try:
        return bool(numba.njit(lambda x: double(x))(21) == 42)
    except Exception as error:
        logging.getLogger("robot_kinematics").info(f"Using Numba's stock pipeline: {error!r}")
        return False
