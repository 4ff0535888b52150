"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from pyinfer.runtime.errors import notice

F = TypeVar("F", bound=Callable[..., Any])

# Without the runtime (NRT) numba keeps no reference counts, which otherwise dominate short calls.
UNMANAGED = {"_nrt": False, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile an entry point that allocates nothing. It is cached on disk and releases the GIL."""
    return cast(F, numba.njit(cache=True, nogil=True, **UNMANAGED)(function))


def subroutine(function: F) -> F:
    """Compile a function that allocates nothing and that only kernels call."""
    return cast(F, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **UNMANAGED)(function))


def inline(function: F) -> F:
    """Like `subroutine`, for a short function in a hot loop."""
    return cast(F, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **UNMANAGED)(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    """Explains the pause of a first run, once."""

    told = False

    def on_start(self, compilation: Any) -> None:
        if not self.told and compilation.data["dispatcher"].py_func.__module__.startswith("pyinfer"):
            self.told = True
            notice("compiling for this machine; this takes some seconds and happens only once")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
