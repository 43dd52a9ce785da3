"""A few images at a time, one to a thread."""

from collections.abc import Callable, Iterator, Sequence

from natscene.core.threads import map_threads, strips, thread_count


def in_batches[Item, Outcome](
    job: Callable[[Item], Outcome], items: Sequence[Item]
) -> Iterator[Outcome]:
    """``job(item)`` for each item, in order. Only one outcome a thread is held at a time."""
    for batch in strips(len(items), thread_count()):
        yield from map_threads(job, items[batch])
