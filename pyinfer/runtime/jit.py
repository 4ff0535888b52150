"""How kernels are compiled."""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral

from pyinfer.runtime import clock
from pyinfer.runtime.errors import notice
from pyinfer.runtime.stopping import Stopped, current_stop

F = TypeVar("F", bound=Callable[..., Any])

# Without the runtime (NRT) numba keeps no reference counts, which otherwise dominate short calls.
UNMANAGED = {"_nrt": False, "error_model": "numpy"}
PART = UNMANAGED | {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


@cache
def _sources() -> str:
    """A digest of every file that holds compiled code."""
    # One level is listed apart because `rglob` does not follow the links of an editable install.
    tops = sorted(top for root in sys.modules["pyinfer"].__path__ for top in Path(root).iterdir())
    paths = (path for top in tops for path in ([top] if top.suffix == ".py" else sorted(top.rglob("*.py"))))
    texts = (path.read_bytes() for path in paths if path.is_file())
    return hashlib.sha256(
        b"".join(text for text in texts if re.search(rb"jit import|numba|implement\(", text))
    ).hexdigest()


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        """numba watches only a kernel's own file, and would go on running a callee that has changed in another."""
        return (*super()._index_key(signature, codegen), _sources())

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import its whole library, half a second that a kernel without the runtime can skip."""
        try:
            return self._load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full, read-only or damaged cache costs only the next run's time
            super().save_overload(signature, compiled)


def kernel(function: F) -> F:
    """Compile an entry point that allocates nothing. It is cached on disk if possible, and releases the GIL."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **UNMANAGED)(function)
    with suppress(RuntimeError, OSError):  # no folder can be written
        compiled._cache = _KernelCache(function)
    return cast(F, compiled)


class _PartLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Code that only ever runs linked into a kernel, which optimises it and makes the machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _PartCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        context = self.state.targetctx
        self.state.library = _PartLibrary(context.codegen(), function.__qualname__)
        context.get_executable = lambda *_: [].clear  # numba takes any built-in as the key of a part
        return super().compile_extra(function)


class _Part(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """numba would compile it anew for each constant that it is called with."""
        return super().get_call_template(tuple(map(unliteral, arguments)), keywords)


def part_options() -> dict[str, Any]:
    """For `overload`, to compile like `subroutine`."""
    return PART | {"pipeline_class": _PartCompiler}


def subroutine(function: F, **options: bool) -> F:
    """Compile a function that allocates nothing and that only kernels call."""
    return cast(F, _Part(function, targetoptions=PART | options, pipeline_class=_PartCompiler))


def inline(function: F) -> F:
    """Like `subroutine`, for a short function in a hot loop."""
    return subroutine(function, forceinline=True)


class _Compiling(event.Listener):  # type: ignore[misc]
    """Stops the clock, explains the pause once, and lets Ctrl-C end it.

    numba compiles in one thread at a time, callees within callers.
    """

    told, depth = False, 0

    def on_start(self, compilation: Any) -> None:
        if current_stop().flag.is_set():
            raise Stopped
        self.depth += 1
        clock.pause(True)
        if not self.told and str(compilation.data["dispatcher"].py_func.__module__).startswith("pyinfer"):
            self.told = True
            lost = isinstance(compilation.data["dispatcher"]._cache, NullCache)
            later = "every run does, until NUMBA_CACHE_DIR is a writable folder" if lost else "later runs reuse it"
            notice(f"compiling the code that this job needs, which takes some seconds; {later}")

    def on_end(self, compilation: Any) -> None:
        self.depth -= 1
        clock.pause(self.depth > 0)


event.register("numba:compile", _Compiling())
