"""One job's calls, each handed to the first worker process that is free."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from importlib import import_module
from typing import Any

from natscene.study.running import worker
from natscene.study.running.memory import MemoryBudget
from natscene.study.running.processes import Process, WorkerCrashed, idle

_deferred: list[str] = []


class Workers:
    """Runs calls on ``count`` threads, each of which may hand its call to a process."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._threads = ThreadPoolExecutor(count, thread_name_prefix="natscene-worker")
        self._idle = idle()
        self._busy: set[Process] = set()
        self._waiting = 0
        self._closed = False
        self._compiler: Process | None = None
        self._compiled = threading.Event()

    @cached_property
    def memory(self) -> MemoryBudget:
        return MemoryBudget(self.count)

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        """Run ``call`` in a worker process."""
        return self._threads.submit(self._in_process, call, self.memory.processes)

    def submit_to_thread(self, call: Callable[[], Any], pixels: int) -> Future[Any]:
        """Run ``call`` in this process, once there is memory for so many pixels."""
        return self._threads.submit(self.memory.reserved(pixels)(call))

    def close(self) -> None:
        """Drop what is waiting and stop what is running."""
        with self._idle.changed:
            self._closed = True
            for process in self._busy:
                process.child.kill()
            self._idle.changed.notify_all()
        self._threads.shutdown(cancel_futures=True)

    def _in_process(self, call: Callable[[], Any], most: int) -> Any:
        process, kind = self._borrow(most), None
        try:
            kind, value = self._converse(process, call)
        finally:
            self._give_back(process, is_sound=kind is not None)
        if kind == worker.RAISED:
            raise value
        return value

    def _borrow(self, most: int) -> Process:
        """No call is tied to a process that is starting, since another may be free sooner."""
        with self._idle.changed:
            self._waiting += 1
            while not self._closed:
                # While this process has imports of its own to do, it needs a core.
                room = max(1, most - bool(_deferred)) - len(self._busy)
                if (ready := self._idle.ready()) and len(self._busy) < most:
                    self._waiting -= 1
                    self._idle.processes.remove(ready[-1])
                    self._busy.add(ready[-1])
                    self._idle.changed.notify_all()
                    return ready[-1]
                if len(self._idle.processes) < min(self._waiting, room):
                    self._idle.start_one()
                else:
                    self._idle.changed.wait()
            raise WorkerCrashed

    def _give_back(self, process: Process, *, is_sound: bool) -> None:
        with self._idle.changed:
            self._busy.remove(process)
            if is_sound and not self._closed:
                self._idle.processes.append(process)
            else:
                process.end()
            self._idle.changed.notify_all()

    def _converse(self, process: Process, call: Callable[[], Any]) -> tuple[int, Any]:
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

    def _await_compiler(self, process: Process, held: ExitStack) -> None:
        """The first to compile goes on alone; the others then find most kernels in the cache."""
        with self._idle.changed:
            self._compiler = self._compiler or process
        if self._compiler is process:
            held.callback(self._compiled.set)
        else:
            self._compiled.wait()


def start_early(*later: str) -> None:
    """Let one worker do its imports while this process does its own.

    The modules needed ``later`` are imported here while the workers run their first calls.
    """
    _deferred[:] = later
    with idle().changed:
        if not idle().processes:
            idle().start_one()


def import_deferred() -> None:
    """Call this before waiting for a worker."""
    if _deferred:
        for name in _deferred:
            import_module(name)
        worker.warm_up()
        with idle().changed:
            _deferred.clear()
            idle().changed.notify_all()


def has_idle_workers() -> bool:
    with idle().changed:
        return bool(idle().ready())
