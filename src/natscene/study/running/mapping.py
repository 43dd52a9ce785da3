"""A function applied to every image of any sources, in order and in bounded memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from natscene.core.threads import thread_count
from natscene.io.options import ReadOptions
from natscene.study.running.in_memory import map_in_threads
from natscene.study.running.progress import progress_bar
from natscene.study.running.runner import check_count, open_runner
from natscene.study.running.tasks import Job, Part, answers, cause_of, open_frames
from natscene.study.sources import Source, Sources, list_sources
from natscene.study.sources.arrays import Array

if TYPE_CHECKING:
    from natscene.image import Image


@dataclass(slots=True)
class Outcome[Value]:
    """What came of one image: a ``value``, or else the cause of its failure in ``error``."""

    name: str
    group: str
    frame: int | None
    value: Value | None
    error: str | None

    @property
    def label(self) -> str:
        return self.name if self.frame is None else f"{self.name} (frame {self.frame})"


def map_images[Value](
    function: Callable[["Image"], Value],
    sources: Sources,
    *,
    reading: ReadOptions | None = None,
    channel_axis: int | None = None,
    every: int = 1,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> Iterator[Outcome[Value]]:
    """``function(image)`` for each image, in parallel. The order never depends on the workers.

    ``function`` must pickle. Whatever it raises, and any failure to read, becomes that image's
    ``error``.
    """
    reading, every = reading or ReadOptions(), check_count("every", every)
    listing = list_sources(sources, reading=reading, channel_axis=channel_axis, every=every)
    with progress_bar("Measuring", listing.total, shown=progress) as advance:
        if executor is None and not listing.files:
            threads = thread_count() if workers is None else check_count("workers", workers)
            measure = partial(_of_array, function, reading)
            for outcome in map_in_threads(measure, listing.arrays, threads):
                advance(1, 1)
                yield outcome
            return
        job = Job((function,), reading, every)
        with open_runner(job, workers=workers, executor=executor) as runner:
            for part, done in runner.run(map(Part, listing), listing.total):
                advance(done.next_index is None, len(done.answers))
                name, group = part.source.name, part.source.group
                yield from (Outcome(name, group, a.frame, a.value, a.error) for a in done.answers)


def _of_array[Value](
    function: Callable[["Image"], Value], reading: ReadOptions, source: Source
) -> Outcome[Value]:
    assert isinstance(source.content, Array)
    try:
        value = function(source.content.load(reading))
    except Exception as error:
        return Outcome(source.name, source.group, None, None, cause_of(error))
    return Outcome(source.name, source.group, None, value, None)


def iter_images(
    sources: Sources,
    *,
    reading: ReadOptions | None = None,
    channel_axis: int | None = None,
    every: int = 1,
) -> Iterator[Outcome["Image"]]:
    """Each image, read one at a time in this process."""
    job = Job((), reading or ReadOptions(), check_count("every", every))
    for source in list_sources(sources, reading=reading, channel_axis=channel_axis, every=every):
        for answer in answers(job, Part(source), open_frames(source, job.reading)):
            yield Outcome(source.name, source.group, answer.frame, answer.value, answer.error)
