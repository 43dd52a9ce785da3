"""The one way that a hot loop is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# No "nnan" or "ninf": NaN marks a missing pixel and must keep its meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, on first use, and cache it on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # No writable cache folder: compile in each process.
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Mark a piece of a kernel. Keep it in its callers' file: the cache watches only that."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))
