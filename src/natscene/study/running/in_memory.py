"""Arrays measured in this process, where sending them to another would cost more than the work."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext

from natscene.core.threads import iter_threads, limit_threads
from natscene.study.running.memory import MemoryBudget
from natscene.study.sources import Source
from natscene.study.sources.arrays import PIXEL_BYTES

# Smaller images spend their time in the interpreter, where threads only hinder each other.
_THREADED_BYTES = PIXEL_BYTES << 16
_BYTES_PER_THREAD = PIXEL_BYTES << 22
_MODEST_BYTES = PIXEL_BYTES << 20  # So few at once are not worth asking the system for its memory.


def map_in_threads[Value](
    function: Callable[[Source], Value], sources: Iterable[Source], threads: int
) -> Iterator[Value]:
    """``function(source)`` for each, in order. Few or huge images share the threads."""
    batch: list[Source] = []
    held = 0
    for source in sources:
        size = source.content.size
        if size < _THREADED_BYTES and not batch:
            yield function(source)
            continue
        batch.append(source)
        held += max(size, _THREADED_BYTES)
        # A batch that divides among the threads may be half as large, and leaves none idle.
        if held * (1 if len(batch) % threads else 2) >= threads * _BYTES_PER_THREAD:
            yield from _together(function, batch, threads)
            batch, held = [], 0
    if batch:
        yield from _together(function, batch, threads)


def _together[Value](
    function: Callable[[Source], Value], batch: list[Source], threads: int
) -> Iterator[Value]:
    at_once = min(threads, len(batch))
    may_crowd = at_once > 1 and at_once * max(each.content.size for each in batch) > _MODEST_BYTES
    reserved = MemoryBudget(threads).reserved if may_crowd else nullcontext

    def with_its_share(source: Source) -> Value:
        with reserved(source.content.size // PIXEL_BYTES), limit_threads(threads // at_once):
            return function(source)

    return iter_threads(with_its_share, batch, threads)
