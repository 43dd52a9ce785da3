"""Arrays measured in this process, where sending them to another would cost more than the work."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from natscene.core.threads import limit_threads, map_threads
from natscene.study.sources import Source
from natscene.study.sources.arrays import PIXEL_BYTES

Value = TypeVar("Value")

# Smaller images spend their time in the interpreter, where threads only hinder each other.
_THREADED_BYTES = PIXEL_BYTES << 16
_BYTES_PER_THREAD = PIXEL_BYTES << 21


def map_in_threads(
    function: Callable[[Source], Value], sources: Iterable[Source], threads: int
) -> Iterator[Value]:
    """``function(source)`` for each, in order. Few or huge images share the threads."""
    batch: list[Source] = []
    held = 0
    for source in sources:
        batch.append(source)
        held += max(source.content.size, _THREADED_BYTES)
        # A batch that divides among the threads may be half as large, and leaves none idle.
        if held * (1 if len(batch) % threads else 2) >= threads * _BYTES_PER_THREAD:
            yield from _together(function, batch, threads)
            batch, held = [], 0
    if batch:
        yield from _together(function, batch, threads)


def _together(
    function: Callable[[Source], Value], batch: list[Source], threads: int
) -> list[Value]:
    if all(source.content.size < _THREADED_BYTES for source in batch):
        return [function(source) for source in batch]

    def with_its_share(source: Source) -> Value:
        with limit_threads(max(1, threads // len(batch))):
            return function(source)

    with limit_threads(threads):
        return map_threads(with_its_share, batch)
