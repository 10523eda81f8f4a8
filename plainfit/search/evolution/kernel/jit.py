"""How kernel functions are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Link-time optimisation: only an entry point is optimised and turned into machine code.

    numba would do both for each function, with all that it calls, which takes twice as long.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # It keeps a copy, which is what callers link.
        for function in self.get_defined_functions():
            function.linkage = "available_externally"  # LLVM emits no code for these.
        super()._finalize_final_module()


class _LinkOnlyCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, _: None, *rest: Any) -> None:
        super().__init__(typing, target, _LinkOnlyLibrary(target.codegen(), "kernel"), *rest)


# Kernels make no arrays, so they need not count references to the ones that they pass on.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "pipeline_class": _LinkOnlyCompiler}


def entry_point(function: F) -> F:
    """Called from Python, without the GIL. Kept on disk if any cache folder can be written."""
    compiled = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return cast(F, compiled(cache=True))
    except RuntimeError:  # numba found no such folder, so each process compiles for itself.
        return cast(F, compiled())


def kernel(function: F) -> F:
    """Compiled into whichever entry point calls it. Division by zero gives inf, not an error."""
    return cast(F, register_jitable(fastmath={"contract"}, **_OPTIONS)(function))


def reduction(function: F) -> F:
    """A kernel whose sums may be reordered, so that they vectorise. NaN still propagates."""
    return cast(F, register_jitable(fastmath={"contract", "reassoc"}, **_OPTIONS)(function))
