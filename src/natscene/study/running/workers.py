"""Local worker processes.

They are plain child processes on pipes, because `multiprocessing` offers neither of two things: a
crash that costs only the call that caused it, and a start that never runs the user's script again.
Idle workers are kept for a short while, so that a second job starts at once.
"""

import atexit
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import Any

from natscene.study.running import worker
from natscene.study.running.memory import MemoryBudget

_START = f"import sys; sys.path[:] = sys.argv[2:]; import {worker.__name__} as w; w.serve()"
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # glibc would hand each large array back to the system, and the next image would pay a page
    # fault for every 4 kB of it.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 27),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 29),
}


class WorkerCrashed(Exception):
    """The process died during a call."""


class _Process:
    def __init__(self) -> None:
        self.setting = _setting()
        self.scratch = tempfile.mkdtemp(prefix="natscene-")
        self.child = subprocess.Popen(
            [sys.executable, "-c", _START, self.scratch, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            process_group=0,  # Ctrl-C is for the parent.
        )

    def exchange(self, message: object) -> tuple[int, Any]:
        assert self.child.stdin and self.child.stdout  # noqa: PT018
        try:
            worker.send(self.child.stdin, message)
            return pickle.loads(worker.receive(self.child.stdout))
        except (EOFError, OSError) as error:
            raise WorkerCrashed from error

    def is_usable(self) -> bool:
        return self.child.poll() is None and self.setting == _setting()

    def end(self) -> None:
        with suppress(BrokenPipeError), self.child:
            self.child.kill()
        shutil.rmtree(self.scratch, ignore_errors=True)


_idle: list[_Process] = []


class Workers:
    """Runs calls on ``count`` threads, each of which may hand its call to a process."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._threads = ThreadPoolExecutor(count, thread_name_prefix="natscene-worker")
        self._busy: set[_Process] = set()
        self._closed = False
        self._lock = threading.Lock()
        self._compiler: _Process | None = None
        self._compiled = threading.Event()

    @cached_property
    def memory(self) -> MemoryBudget:
        return MemoryBudget(self.count)

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        """Run ``call`` in a worker process."""
        slots = self.memory.processes

        def in_turn() -> Any:
            with slots:
                return self._in_process(call)

        return self._threads.submit(in_turn)

    def submit_to_thread(self, call: Callable[[], Any], pixels: int) -> Future[Any]:
        """Run ``call`` in this process, once there is memory for so many pixels."""
        return self._threads.submit(self.memory.reserved(pixels)(call))

    def close(self) -> None:
        """Drop what is waiting and stop what is running."""
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.child.kill()
        self._threads.shutdown(cancel_futures=True)

    def _in_process(self, call: Callable[[], Any]) -> Any:
        with self._lock:
            if self._closed:
                raise WorkerCrashed
            process = _take_process()
            self._busy.add(process)
        try:
            kind, value = self._converse(process, call)
        except BaseException:
            process.end()
            raise
        finally:
            with self._lock:
                self._busy.remove(process)
        if self._closed:
            process.end()
        else:
            _idle.append(process)
        if kind == worker.RAISED:
            raise value
        return value

    def _converse(self, process: _Process, call: Callable[[], Any]) -> tuple[int, Any]:
        with ExitStack() as held:
            kind, value = process.exchange(call)
            while kind in (worker.COMPILING, worker.RESERVE):
                if kind == worker.COMPILING:
                    self._await_compiler(process, held)
                else:
                    held.close()  # Waiting while holding anything could deadlock.
                    held.enter_context(self.memory.reserved(value))
                kind, value = process.exchange(None)
            # A large image leaves freed blocks behind, which would crowd out the next one's worker.
            if self.memory.is_exceeded_by(process.child.pid):
                process.end()
            return kind, value

    def _await_compiler(self, process: _Process, held: ExitStack) -> None:
        """The first to compile goes on alone; the others then find most kernels in the cache."""
        with self._lock:
            self._compiler = self._compiler or process
        if self._compiler is process:
            held.callback(self._compiled.set)
        else:
            self._compiled.wait()


def start_early() -> None:
    """Let one worker do its imports while this process does its own."""
    _idle.append(_take_process())


def has_idle_workers() -> bool:
    return any(process.is_usable() for process in _idle[-1:])


def _take_process() -> _Process:
    with suppress(IndexError):
        while process := _idle.pop():
            if process.is_usable():
                return process
            process.end()
    return _Process()


def _setting() -> tuple[object, ...]:
    """What decides which code a worker runs."""
    variables = [(k, os.environ[k]) for k in os.environ if k.startswith(("PYTHON", "NUMBA"))]
    return *sys.path, *variables


@atexit.register
def end_idle_workers() -> None:
    while _idle:
        _idle.pop().end()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
