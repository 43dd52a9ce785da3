"""The one way that a hot loop is compiled."""

import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.event import Event, Listener, register
from numba.extending import is_jitted

from natscene.core import compiling

Function = TypeVar("Function", bound=Callable[..., object])

# No "nnan" or "ninf": NaN marks a missing pixel and must keep its meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
}


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, on first use, and cache it on disk."""
    return _cached(function, _OPTIONS)


def bare_kernel(function: Function) -> Function:
    """A `kernel` that cannot allocate, and so counts no references when it slices or calls."""
    return _cached(function, _OPTIONS | {"_nrt": False})


def _cached(function: Function, options: dict[str, Any]) -> Function:
    # A kernel that is called, not inlined, adds in one order when fresh and another when cached.
    compiled = numba.njit(forceinline=True, **options)(function)
    with suppress(RuntimeError, OSError):  # No writable cache folder: compile in each process.
        function.__qualname__ += _imports_stamp(function)
        compiled.enable_caching()
    return cast(Function, compiled)


def _imports_stamp(function: Callable[..., object]) -> str:
    """A checksum of each other file that the kernel's own imports compiled code from.

    Numba watches only a kernel's own file, but names the cache after the kernel.
    """
    compiled = (value.py_func for value in function.__globals__.values() if is_jitted(value))
    files = set(map(inspect.getfile, compiled)) - {inspect.getfile(function)}
    return "".join(f"_{zlib.crc32(Path(file).read_bytes()):x}" for file in sorted(files))


def inlined(function: Function) -> Function:
    """Mark a piece of a kernel. Another file imports it by name, so that its cache follows it."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


class _Announcer(Listener):
    def on_start(self, event: Event) -> None:
        compiling.announce()

    def on_end(self, event: Event) -> None:
        """Only the start matters."""


register("numba:compile", _Announcer())
