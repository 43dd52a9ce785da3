"""Handing parts to workers, and their answers back in order, with a bounded number under way."""

import itertools
import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

from natscene.core.errors import InputError
from natscene.core.threads import thread_count
from natscene.study.search import File
from natscene.study.tasks import Answer, Done, Job, Part, run_parts
from natscene.study.workers import WorkerCrashed, Workers, has_idle_workers

CRASHED = "the decoder crashed on this file, or the system ended it for lack of memory"

_CHUNK_SECONDS = 0.15
_CHUNK_PARTS = 64
_CHUNK_BYTES = 1 << 24
_CHUNKS_AHEAD = 3
_START_SECONDS = 0.5
_SMALL_ARRAY_BYTES = 1 << 22

Submit = Callable[[Job, list[Part]], Future[tuple[list[Done], float]]]


def check_count(name: str, count: int) -> int:
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"{name} must be a whole number, at least 1, not {count!r}")
    return int(count)


@contextmanager
def open_runner(job: Job, *, workers: int | None, executor: Any) -> Iterator["Runner"]:
    """A runner on local workers, a `concurrent.futures` executor or a Dask client."""
    job = replace(job, token=os.urandom(8))
    count = thread_count() if workers is None else check_count("workers", workers)
    if executor is None:
        with closing(Workers(count)) as pool:
            submit = partial(_submit_locally, pool, time.monotonic())
            yield Runner(job, submit, count, WorkerCrashed, shares_cores=True)
    elif hasattr(executor, "get_executor"):
        from distributed import KilledWorker

        count = workers or max(sum(executor.nthreads().values()), count)
        yield Runner(job, partial(_submit, executor.get_executor(pure=False)), count, KilledWorker)
    elif hasattr(executor, "submit"):
        yield Runner(job, partial(_submit, executor), count, WorkerCrashed)
    else:
        raise InputError(
            f"executor must be a concurrent.futures executor or a Dask client, not {executor!r}"
        )


def _submit(executor: Any, job: Job, parts: list[Part]) -> Future[Any]:
    return executor.submit(partial(run_parts, job, parts))


def _submit_locally(pool: Workers, began: float, job: Job, parts: list[Part]) -> Future[Any]:
    """Files go to processes, since a decoder may crash. Arrays go where they are done soonest."""
    contents = [part.source.content for part in parts]
    call = partial(run_parts, job, parts)
    if not any(isinstance(content, File) and not content.error for content in contents):
        is_large = any(content.size > _SMALL_ARRAY_BYTES for content in contents)
        if is_large and job.threads < pool.count:
            return pool.submit_to_thread(call)
        # Small arrays spend their time in the interpreter, where threads only hinder each other.
        # Processes pay once the job has lasted about as long as they take to start.
        patience = _START_SECONDS / 50 if has_idle_workers() else _START_SECONDS
        if is_large or pool.count == 1 or time.monotonic() < began + patience:
            here: Future[Any] = Future()
            here.set_result(call())
            return here
    return pool.submit(partial(run_parts, replace(job, share=pool.memory.share), parts))


class _Pace:
    """How many images make a chunk long enough to hide its overhead, and short enough to lose."""

    def __init__(self) -> None:
        self.count = 1

    def learn(self, images: int, seconds: float) -> None:
        fitting = int(_CHUNK_SECONDS * images / max(seconds, 1e-6))
        self.count = max(1, min(fitting, 2 * self.count, _CHUNK_PARTS))


class Runner:
    """Runs one job over any parts."""

    def __init__(
        self,
        job: Job,
        submit: Submit,
        workers: int,
        crash: type[Exception],
        *,
        shares_cores: bool = False,
    ) -> None:
        self._job, self._submit, self._workers, self._crash = job, submit, workers, crash
        self._shares_cores = shares_cores

    def run(self, parts: Iterable[Part], total: int | None) -> Iterator[tuple[Part, Done]]:
        """What was done, in order. A file of many frames comes in several pieces."""
        job, pace = self._job, _Pace()
        if total and self._shares_cores:
            job = replace(job, threads=max(1, min(self._workers, thread_count()) // total))
        try:
            for part, done in self._in_order(job, _chunks(parts, pace), pace):
                yield part, done
                if done.next_index is not None:
                    yield from self._rest_of_file(replace(part, start=done.next_index))
        except BrokenExecutor as error:
            raise InputError(
                "the executor broke, perhaps because a file crashed its decoder; without "
                f"executor=, such a file costs only its own row ({error})"
            ) from error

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
    ) -> Generator[tuple[Part, Done], None, None]:
        under_way: deque[tuple[list[Part], Future[Any]]] = deque()
        try:
            while True:
                for chunk in itertools.islice(
                    chunks, _CHUNKS_AHEAD * self._workers - len(under_way)
                ):
                    under_way.append((chunk, self._submit(job, chunk)))
                if not under_way:
                    return
                yield from self._collect(job, *under_way.popleft(), pace)
        finally:
            for _, future in under_way:
                future.cancel()

    def _collect(
        self, job: Job, chunk: list[Part], future: Future[Any], pace: _Pace
    ) -> Iterator[tuple[Part, Done]]:
        try:
            done, seconds = future.result()
        except self._crash:
            # A worker may be killed for any reason: a part is blamed if it crashes twice alone.
            tries = min(len(chunk), 2)
            yield from ((part, self._alone(job, part, tries=tries)) for part in chunk)
            return
        pace.learn(sum(len(each.answers) for each in done), seconds)
        yield from zip(chunk, done, strict=False)
        yield from self._in_order(job, ([part] for part in chunk[len(done) :]), pace)

    def _alone(self, job: Job, part: Part, *, tries: int) -> Done:
        for _ in range(tries):
            with suppress(self._crash):
                return self._submit(job, [part]).result()[0][0]
        return Done([Answer(part.start, part.start or None, None, CRASHED, unread=True)])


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
