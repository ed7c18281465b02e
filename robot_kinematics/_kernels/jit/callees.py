"""A Numba pipeline for functions that only other kernels call.

Numba optimises each function and makes machine code of it, with all that it calls, and again in
each of its callers. Here that happens once, in the entry, which halves the time to compile.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Unplaced:
    """Stands in for the code generator, which has no address for code that it never saw."""

    def set_env(self, name: str, environment: Any) -> None:
        pass


class _LinkOnly(JITCodeLibrary):
    codegen = _Unplaced()

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class CalleeCompiler(Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _LinkOnly(self.state.targetctx.codegen(), "callee")
