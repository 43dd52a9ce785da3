"""A cache of per-shape geometry, bounded in bytes: each image of a set may have its own shape."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, cast

import numpy as np

BUDGET_BYTES = 256 << 20
_ENTRY_BYTES = 1 << 14  # Counted for each entry, so that tiny ones are bounded in number too.

_entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
_lock = threading.Lock()
_held_bytes = 0


def geometry_cache[Builder: Callable[..., Any]](build: Builder) -> Builder:
    """Keep the most recently used results of ``build``, whose arrays become read-only."""

    @wraps(build)
    def cached(*arguments: Hashable) -> Any:
        key = (build, *arguments)
        try:
            _entries.move_to_end(key)
            return _entries[key][0]
        except KeyError:
            pass
        built = build(*arguments)
        _remember(key, (built, _freeze(built)))
        return built

    return cast(Builder, cached)


def _freeze(built: object) -> int:
    parts = [built] if isinstance(built, np.ndarray) else vars(built).values()
    arrays = [part for part in parts if isinstance(part, np.ndarray)]
    for array in arrays:
        array.flags.writeable = False
    return _ENTRY_BYTES + sum(array.nbytes for array in arrays)


def _remember(key: Hashable, entry: tuple[Any, int]) -> None:
    global _held_bytes
    # Never wait: keeping is optional, and a lock held across a fork is never released.
    if entry[1] > BUDGET_BYTES or not _lock.acquire(blocking=False):
        return
    try:
        if key not in _entries:
            _entries[key] = entry
            _held_bytes += entry[1]
        while _held_bytes > BUDGET_BYTES:
            _held_bytes -= _entries.popitem(last=False)[1][1]
    finally:
        _lock.release()
