"""How kernels are compiled."""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from pyinfer.runtime.errors import notice

F = TypeVar("F", bound=Callable[..., Any])

KERNEL_FOLDERS = ("dynamics", "heuristics", "runtime", "scoring")
# Without the runtime (NRT) numba keeps no reference counts, which otherwise dominate short calls.
UNMANAGED = {"_nrt": False, "error_model": "numpy"}


@cache
def _sources() -> str:
    """A digest of every file that holds compiled code."""
    folders = (Path(root, name) for root in sys.modules["pyinfer"].__path__ for name in KERNEL_FOLDERS)
    texts = (path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(
        b"".join(text for text in texts if re.search(rb"jit import|numba|implement\(", text))
    ).hexdigest()


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        """numba watches only a kernel's own file, and would go on running a callee that has changed in another."""
        return (*super()._index_key(signature, codegen), _sources())

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import its whole library, half a second that a kernel without the runtime can skip."""
        return self._load_overload(signature, context)


def kernel(function: F) -> F:
    """Compile an entry point that allocates nothing. It is cached on disk and releases the GIL."""
    compiled = numba.njit(nogil=True, **UNMANAGED)(function)
    compiled._cache = _KernelCache(function)
    return cast(F, compiled)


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
