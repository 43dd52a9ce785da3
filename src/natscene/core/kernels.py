"""The one way that a hot loop is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.event import Event, Listener, register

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
    with suppress(RuntimeError):  # No writable cache folder: compile in each process.
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Mark a piece of a kernel. Keep it in its callers' file: the cache watches only that."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


class _Announcer(Listener):
    def on_start(self, event: Event) -> None:
        compiling.announce()

    def on_end(self, event: Event) -> None:
        """Only the start matters."""


register("numba:compile", _Announcer())
