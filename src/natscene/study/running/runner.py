"""Handing parts to workers, and their answers back in order, with a bounded number under way."""

import itertools
import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

from natscene.core.errors import InputError
from natscene.study.running.backends import Backend, open_backend
from natscene.study.running.tasks import Answer, Done, Job, Part
from natscene.study.running.workers import import_deferred

CRASHED = "the decoder crashed on this file, or the system ended it for lack of memory"

_CHUNK_SECONDS = 0.15
_CHUNK_PARTS = 64
_CHUNK_BYTES = 1 << 24
_CHUNKS_AHEAD = 3


def check_count(name: str, count: int) -> int:
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"{name} must be a whole number, at least 1, not {count!r}")
    return int(count)


@contextmanager
def open_runner(job: Job, *, workers: int | None, executor: Any) -> Iterator[Runner]:
    """A runner on local workers, a `concurrent.futures` executor or a Dask client."""
    workers = None if workers is None else check_count("workers", workers)
    with open_backend(workers, executor) as backend:
        yield Runner(replace(job, token=os.urandom(8)), backend)


class _Pace:
    """How many images make a chunk long enough to hide its overhead, and short enough to lose."""

    def __init__(self) -> None:
        self.count = 1

    def learn(self, images: int, seconds: float) -> None:
        fitting = int(_CHUNK_SECONDS * images / max(seconds, 1e-6))
        self.count = max(1, min(fitting, 2 * self.count, _CHUNK_PARTS))


class Runner:
    """Runs one job over any parts."""

    def __init__(self, job: Job, backend: Backend) -> None:
        self._job, self._backend = job, backend

    def run(self, parts: Iterable[Part], total: int | None) -> Iterator[tuple[Part, Done]]:
        """What was done, in order. A file of many frames comes in several pieces."""
        threads = max(1, self._backend.cores // total) if total else 1
        job, pace = replace(self._job, threads=threads), _Pace()
        for part, done in self._in_order(job, _chunks(parts, pace), pace):
            yield part, done
            if done.next_index is not None:
                yield from self._rest_of_file(replace(part, start=done.next_index))

    def _rest_of_file(self, rest: Part) -> Iterator[tuple[Part, Done]]:
        """How many frames there are is not known, so blocks go out until one meets the end."""
        pace = _Pace()

        def blocks(start: int) -> Iterator[list[Part]]:
            while True:
                stop = start + pace.count * self._job.every
                yield [Part(rest.source, start, stop)]
                start = stop

        with closing(self._in_order(self._job, blocks(rest.start), pace)) as results:
            for part, done in results:
                yield part, done
                if done.next_index is None:
                    return

    def _in_order(
        self, job: Job, chunks: Iterator[list[Part]], pace: _Pace
    ) -> Generator[tuple[Part, Done]]:
        under_way: deque[tuple[list[Part], Future[Any]]] = deque()
        try:
            while True:
                room = _CHUNKS_AHEAD * self._backend.workers - len(under_way)
                for chunk in itertools.islice(chunks, room):
                    with self._naming_failure():
                        under_way.append((chunk, self._backend.submit(job, chunk)))
                if not under_way:
                    return
                import_deferred()
                yield from self._collect(job, *under_way.popleft(), pace)
        finally:
            for _, future in under_way:
                future.cancel()

    def _collect(
        self, job: Job, chunk: list[Part], future: Future[Any], pace: _Pace
    ) -> Iterator[tuple[Part, Done]]:
        try:
            with self._naming_failure():
                done, seconds = future.result()
        except self._backend.crash:
            # A worker may be killed for any reason: a part is blamed if it crashes twice alone.
            tries = min(len(chunk), 2)
            yield from ((part, self._alone(job, part, tries=tries)) for part in chunk)
            return
        pace.learn(sum(len(each.answers) for each in done), seconds)
        yield from zip(chunk, done, strict=False)
        yield from self._in_order(job, ([part] for part in chunk[len(done) :]), pace)

    def _alone(self, job: Job, part: Part, *, tries: int) -> Done:
        for _ in range(tries):
            with suppress(self._backend.crash), self._naming_failure():
                return self._backend.submit(job, [part]).result()[0][0]
        return Done([Answer(part.start, part.start or None, None, CRASHED, unread=True)])

    @contextmanager
    def _naming_failure(self) -> Iterator[None]:
        """A task raises nothing for a bad image, so anything but a crash is its workers' fault."""
        try:
            yield
        except self._backend.crash:
            raise
        except BrokenExecutor as error:
            raise InputError(
                "the executor broke, perhaps because a file crashed its decoder; without "
                f"executor=, such a file costs only its own row ({error})"
            ) from error
        except Exception as error:
            raise InputError(f"the workers failed: {type(error).__name__}: {error}") from error


def _chunks(parts: Iterable[Part], pace: _Pace) -> Iterator[list[Part]]:
    chunk: list[Part] = []
    size = 0
    for part in parts:
        chunk.append(part)
        size += part.source.content.size
        if len(chunk) >= pace.count or size >= _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
