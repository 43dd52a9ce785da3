"""A thread pool whose results never depend on its size.

Work is cut into pieces by the data's shape alone, and results come back in the pieces' order.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, lru_cache

from natscene.core.errors import InputError

_limit: ContextVar[int | None] = ContextVar("natscene_threads", default=None)


def core_count() -> int:
    """The cores that this process may run on."""
    return os.process_cpu_count() or 1


def thread_count() -> int:
    """The threads that one image may use here; also the ``workers`` to give ``scipy.fft``."""
    return _limit.get() or core_count()


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    """Within this block, use ``count`` threads for one image instead of every core.

    Results are identical for any count.
    """
    if count < 1:
        raise InputError(f"the number of threads must be at least 1, not {count}")
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


def strips(length: int, size: int, first: int = 0) -> list[slice]:
    """Consecutive slices of at most ``size`` that cover ``range(first, length)``."""
    return [slice(start, min(start + size, length)) for start in range(first, length, size)]


@lru_cache(maxsize=64)
def aligned_strips(lines: int, length: int, cells: int, multiple: int = 16) -> list[slice]:
    """Strips of about ``cells``, each a ``multiple`` of lines: the FFT takes several at a time."""
    return strips(lines, multiple * max(1, cells // (multiple * length)))


def map_threads[Piece, Outcome](
    function: Callable[[Piece], Outcome], pieces: Sequence[Piece]
) -> list[Outcome]:
    """``[function(piece) for piece in pieces]`` on all threads. Nested calls run serially."""
    if len(pieces) < 2 or thread_count() == 1:
        return [function(piece) for piece in pieces]
    return list(iter_threads(function, pieces, thread_count()))


def iter_threads[Piece, Outcome](
    function: Callable[[Piece], Outcome], pieces: Sequence[Piece], threads: int
) -> Iterator[Outcome]:
    """`map_threads` on so many ``threads``, giving outcomes while the later ones are made."""
    outcomes: dict[int, Outcome] = {}
    pending, given, serial = iter(range(len(pieces))), 0, copy_context()
    serial.run(_limit.set, 1)

    def drain() -> None:
        with limit_threads(1):
            try:
                for index in pending:
                    outcomes[index] = function(pieces[index])
            finally:
                list(pending)  # After an error, leave nothing for the other threads.

    futures = [_pool(os.getpid()).submit(drain) for _ in range(min(threads, len(pieces)) - 1)]
    try:
        for index in pending:  # The caller works too, so a busy pool delays nothing.
            outcomes[index] = serial.run(function, pieces[index])
            while given in outcomes:
                yield outcomes.pop(given)
                given += 1
    finally:  # Even after an error: the caller may be about to remove what the others write to.
        list(pending)
        errors = [future.exception() for future in futures if not future.cancel()]
    for error in filter(None, errors):
        raise error
    yield from map(outcomes.pop, range(given, len(pieces)))


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool per process, because threads do not survive a fork."""
    return ThreadPoolExecutor(max(core_count(), 8), thread_name_prefix=f"natscene-{process_id}")
