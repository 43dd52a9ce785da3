"""Where tasks run: on this machine, on a `concurrent.futures` executor, or on a Dask cluster."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from natscene.core.errors import InputError
from natscene.core.threads import thread_count
from natscene.study.running.processes import WorkerCrashed
from natscene.study.running.tasks import Done, Job, Part, run_parts
from natscene.study.running.workers import Workers, has_idle_workers
from natscene.study.sources.arrays import PIXEL_BYTES
from natscene.study.sources.search import File

_START_SECONDS = 0.5
_SMALL_ARRAY_BYTES = 1 << 20


@dataclass(frozen=True)
class Backend:
    """``crash`` is what a task raises if its worker died; few images may share ``cores``."""

    submit: Callable[[Job, list[Part]], Future[tuple[list[Done], float]]]
    workers: int
    crash: type[Exception] = WorkerCrashed
    cores: int = 1


@contextmanager
def open_backend(workers: int | None, executor: Any) -> Iterator[Backend]:
    """Local workers are stopped afterwards; an executor stays its owner's."""
    count = workers or thread_count()
    if executor is None:
        with closing(Workers(count)) as pool:
            submit = partial(_submit_locally, pool, time.monotonic())
            yield Backend(submit, count, cores=min(count, thread_count()))
    elif hasattr(executor, "get_executor"):
        from distributed import KilledWorker

        count = workers or max(sum(executor.nthreads().values()), count)
        yield Backend(partial(_submit, executor.get_executor(pure=False)), count, KilledWorker)
    elif hasattr(executor, "submit"):
        yield Backend(partial(_submit, executor), count)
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
        largest = max(content.size for content in contents)
        is_large = largest > _SMALL_ARRAY_BYTES
        if is_large and job.threads < pool.count:
            return pool.submit_to_thread(call, largest // PIXEL_BYTES)
        # Small arrays spend their time in the interpreter, where threads only hinder each other.
        # Processes pay once the job has lasted about as long as they take to start.
        patience = _START_SECONDS / 50 if has_idle_workers() else _START_SECONDS
        if is_large or pool.count == 1 or time.monotonic() < began + patience:
            here: Future[Any] = Future()
            here.set_result(call())
            return here
    return pool.submit(partial(run_parts, replace(job, share=pool.memory.share), parts))
