"""The one way that a hot loop is compiled."""

import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core.event import Event, Listener, register
from numba.extending import is_jitted

from natscene.core import compiling

# No "nnan" or "ninf": NaN marks a missing pixel and must keep its meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
}


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a serial loop that releases the GIL, on first use, and cache it on disk."""
    return _cached(function, _OPTIONS)


def bare_kernel[Function: Callable[..., object]](function: Function) -> Function:
    """A `kernel` that cannot allocate, and so counts no references when it slices or calls."""
    return _cached(function, _OPTIONS | {"_nrt": False})


def _cached[Function: Callable[..., object]](
    function: Function, options: dict[str, Any]
) -> Function:
    # A kernel that is called, not inlined, adds in one order when fresh and another when cached.
    compiled = numba.njit(forceinline=True, **options)(function)
    with suppress(RuntimeError, OSError):  # No writable cache folder: compile in each process.
        # Numba watches only a kernel's own file, but names the cache after the kernel.
        for file in sorted(_other_files(function)):
            function.__qualname__ += f"_{zlib.crc32(Path(file).read_bytes()):x}"
        compiled.enable_caching()
    return cast(Function, compiled)


def _other_files(function: Callable[..., object]) -> set[str]:
    """Those from which the function's own file imports compiled code, directly or not."""
    files: set[str] = set()
    for value in function.__globals__.values():
        if is_jitted(value) and value.py_func.__globals__ is not function.__globals__:
            files |= {inspect.getfile(value.py_func), *_other_files(value.py_func)}
    return files


def inlined[Function: Callable[..., object]](function: Function) -> Function:
    """Mark a piece of a kernel. Another file imports it by name, so that its cache follows it."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


class _Announcer(Listener):
    def on_start(self, event: Event) -> None:
        compiling.announce()

    def on_end(self, event: Event) -> None:
        """Only the start matters."""


register("numba:compile", _Announcer())

# Until it has seen a large block freed, glibc gives scratch arrays back to the system, and each
# image pays a fault for every page of them. This block is never touched.
np.empty(30 << 20, np.uint8)
