"""A few images at a time, one to a thread."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from natscene.core.threads import map_threads, strips, thread_count

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def in_batches(job: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
    """``job(item)`` for each item, in order. Only one outcome a thread is held at a time."""
    for batch in strips(len(items), thread_count()):
        yield from map_threads(job, items[batch])
