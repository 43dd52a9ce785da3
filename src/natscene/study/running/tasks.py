"""What a worker does: open some sources and take each of their images through some steps."""

import inspect
import itertools
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import natscene
from natscene.core.errors import InputError
from natscene.core.threads import limit_threads
from natscene.io.limits import TooManyPixels
from natscene.io.options import ReadOptions
from natscene.study.running import worker
from natscene.study.sources import Source, archives
from natscene.study.sources.arrays import Array

if TYPE_CHECKING:
    from natscene.image import Image

Loader = Callable[[], "Image"]
Frames = Generator[tuple[int, int | None, Loader]]

# After this long a task hands back what it has, so that a killed run loses little.
TASK_SECONDS = 1.0
_SMALL_PIXELS = 1 << 17


@dataclass(frozen=True, slots=True)
class Part:
    """A source's frames from ``start``: up to ``stop``, or else as many as there is time for."""

    source: Source
    start: int = 0
    stop: int | None = None


@dataclass(slots=True)
class Answer:
    """The image at ``index`` in its source, then each step's value, or why there is none."""

    index: int
    frame: int | None
    value: Any = None
    error: str | None = None
    unread: bool = False
    """The failure may lie with the machine or the installation, so a later run tries again."""
    waits: bool = False
    """The image is small enough to be held until the rest of its task have been read."""


@dataclass(slots=True)
class Done:
    """The answers for a part, and the index at which its source goes on, if it may."""

    answers: list[Answer] = field(default_factory=list)
    next_index: int | None = None


@dataclass(frozen=True)
class Job:
    """What to do with each image. Past ``share`` pixels, a local worker first asks for memory."""

    steps: tuple[Callable[[Any], Any], ...]
    """The first takes the image, and each of the others the value of the one before."""
    reading: ReadOptions
    every: int = 1
    threads: int = 1
    share: int | None = None
    token: bytes = b""
    """Tells this run from others that use the same workers."""
    version: str = natscene.__version__

    @cached_property
    def modest(self) -> Job:
        """The same job, but raising `TooManyPixels` for an image past its share."""
        if self.share is None or self.share >= self.reading.max_pixels:
            return replace(self, share=None)
        return replace(self, reading=replace(self.reading, max_pixels=self.share))


def run_parts(job: Job, parts: list[Part]) -> tuple[list[Done], float]:
    """Do the first part and as many more as there is time for; also the seconds taken."""
    if job.version != natscene.__version__:
        raise InputError(f"they run natscene {natscene.__version__}, and this is {job.version}")
    start = time.monotonic()
    done = []
    with limit_threads(job.threads):
        for part in parts:
            done.append(_within_memory(job, part, start + TASK_SECONDS))
            if time.monotonic() > start + TASK_SECONDS:
                break
        # Small images take each step together, while its code and tables are in the CPU's cache.
        _take_steps(job, [answer for each in done for answer in each.answers if answer.waits])
    return done, time.monotonic() - start


def open_frames(source: Source, reading: ReadOptions) -> Frames:
    """The index, frame number and loader of each image in ``source``."""
    content = source.content
    if isinstance(content, Array):
        yield 0, None, partial(content.load, reading)
        return
    if content.error:
        raise InputError(content.error)
    from natscene.io.reading import frame_loaders

    path, member = content.path, content.member
    with nullcontext(path) if member is None else archives.unpacked(path, member) as file:
        for index, (frame, load) in enumerate(frame_loaders(file, reading, name=source.name)):
            yield index, frame, load


def answers(job: Job, part: Part, frames: Frames) -> Iterator[Answer]:
    """An answer for each wanted frame. If the file fails, the next one wanted bears the error."""
    wanted = part.start
    try:
        for index, frame, load in frames:
            if index == wanted:
                yield _answer(job, part.source, index, frame, load)
                wanted += job.every
    except Exception as error:
        yield _unread(job, part.source, wanted, wanted or None, error)


def _within_memory(job: Job, part: Part, deadline: float) -> Done:
    try:
        return _run_part(job.modest, part, deadline)
    except TooManyPixels as error:
        pixels = error.pixels
    if pixels <= job.reading.max_pixels:
        worker.ask(worker.RESERVE, pixels)
    return _run_part(replace(job, share=None), part, deadline)


class _Bookmark(threading.local):
    """The file that this worker left half read, so that a video is not decoded again per part."""

    key: object = None
    index = 0
    frames: Frames | None = None


_bookmark = _Bookmark()


def _run_part(job: Job, part: Part, deadline: float) -> Done:
    key = (job.token, job.reading.max_pixels, part.source.name)
    frames = _bookmark.frames
    if frames is None or _bookmark.key != key or _bookmark.index > part.start:
        frames = open_frames(part.source, job.reading)
    _bookmark.frames = None
    done = Done()
    for answer in answers(job, part, frames):
        done.answers.append(answer)
        _take_steps(job, [] if answer.waits else [answer])
        following = answer.index + job.every
        is_over = time.monotonic() > deadline if part.stop is None else following >= part.stop
        if is_over and answer.frame is not None and not _has_ended(frames):
            done.next_index = following
            break
    # A finished file is marked too, since blocks that lie past its end are on their way.
    if reached := done.next_index or part.stop:
        _bookmark.key, _bookmark.index, _bookmark.frames = key, reached, frames
    return done


def _has_ended(frames: Frames) -> bool:
    return inspect.getgeneratorstate(frames) == inspect.GEN_CLOSED


def _answer(job: Job, source: Source, index: int, frame: int | None, load: Loader) -> Answer:
    try:
        image = load()
    except Exception as error:
        return _unread(job, source, index, frame, error)
    return Answer(index, frame, image, waits=frame is None and image.pixels.size <= _SMALL_PIXELS)


def _take_steps(job: Job, taking: list[Answer]) -> None:
    for step, answer in itertools.product(job.steps, taking):
        if answer.error is None:
            try:
                answer.value = step(answer.value)
            except Exception as error:
                answer.value, answer.error = None, cause_of(error)
                answer.unread = not isinstance(error, InputError)


def _unread(job: Job, source: Source, index: int, frame: int | None, error: Exception) -> Answer:
    if job.share is not None and isinstance(error, TooManyPixels):
        raise error
    return Answer(index, frame, None, cause_of(error).removeprefix(f"{source.name}: "), unread=True)


def cause_of(error: Exception) -> str:
    """Why an image failed, for its row."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for this image"
    return getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
